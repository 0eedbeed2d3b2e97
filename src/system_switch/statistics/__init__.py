"""What an actor's confidence is worth, with intervals that resample games.

A statistic takes `counts`, with a row for each resample and a column for each game, saying how
often that game was drawn. It gives one value, or one row of values, for each resample. Sorting
happens once, when the statistic is made, so a resample costs one pass over the answers.
"""
