"""A game as a film, rendered from its buttons."""
