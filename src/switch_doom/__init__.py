"""Doom for System Switch: level, engine, perception, executor, game loop, oracle and planner."""
