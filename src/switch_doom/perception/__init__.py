"""What the player knows: its body, what has been on screen, and the state of the level."""
