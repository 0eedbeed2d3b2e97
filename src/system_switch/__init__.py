"""A fast actor takes every decision; a gate asks a slow thinker when acting stops working."""
