"""ViZDoom: buttons in; a look at the screen, or a survey of the sectors, out."""
