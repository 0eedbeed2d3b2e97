"""Turns the one command in force into buttons, tic by tic. It never chooses a command."""
