"""A recorded game, played again: checked, shown at any tic, or forked."""
