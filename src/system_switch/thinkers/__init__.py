"""Thinkers: the built-in controls, the model client and the remote form."""
