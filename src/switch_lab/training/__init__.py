"""Distilling a teacher's choices into reflex."""
