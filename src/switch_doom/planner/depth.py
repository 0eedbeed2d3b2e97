"""How deep in a level each patch lies: how many keys and switches it takes to get there.

Mappers put the next key behind what the last one opened, so the deepest ground that is within reach
is the first place to look.
"""

from collections import Counter
from dataclasses import replace
from functools import lru_cache

import numpy as np

from switch_doom.facts import Inventory, Knowledge
from switch_doom.level.store import KEPT_LEVELS
from switch_doom.planner.atlas import Atlas
from switch_doom.planner.model import Model, Prospect
from switch_doom.planner.search import hope
from switch_doom.things import Key
from switch_doom.units import Flags, Floats

# A lock counts for as much as this many switches in a row.
LOCK_DEPTH = 4


@lru_cache(maxsize=KEPT_LEVELS)
def depths(atlas: Atlas) -> Floats:
    level, first = atlas.level, atlas.level.first_heights
    floors, ceilings = tuple(first.low.tolist()), tuple(first.ceiling.tolist())
    known = Knowledge(level.id, level.start, Inventory(), floors, floors, ceilings)
    model = Model(atlas, known, Counter())

    def shut_out(keys: frozenset[Key]) -> list[Flags]:
        """For each round of hope with these keys, the patches not reached yet."""
        rounds = hope(Prospect(model, replace(model.start, keys=keys)), lambda _: None).rounds
        return [np.isinf(prospect.reach.distance[: len(level.patches)]) for prospect in rounds]

    every_key = frozenset(Key)
    locks = {m.special.key for m in level.mechanisms} & every_key
    behind_locks = sum(shut_out(every_key - {key})[-1] for key in locks)
    return np.asarray(np.sum(shut_out(every_key), axis=0) + LOCK_DEPTH * behind_locks, float)
