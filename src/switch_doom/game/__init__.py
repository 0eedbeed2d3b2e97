"""A game: the loop, its two clocks, and the run folder that it leaves."""
