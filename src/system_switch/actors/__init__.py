"""Actors: the built-in controls, the model clients and the remote form."""
