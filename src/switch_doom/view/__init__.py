"""The state and the menus in words: the full view, and the paper's."""
