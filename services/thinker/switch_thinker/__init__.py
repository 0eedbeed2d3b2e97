"""The thinker service."""
