"""What to do while the exit is out of reach, or before setting off for it: look, and stock up."""

from collections import Counter
from dataclasses import replace

import numpy as np

from switch_doom.facts import Inventory, KnownItem
from switch_doom.level.specials import SECRET_SECTOR
from switch_doom.perception.sight import UNSEEN
from switch_doom.planner.depth import depths
from switch_doom.planner.model import SETBACK_COST, Model, Prospect, State
from switch_doom.planner.search import hope, solve
from switch_doom.tactics import BAIT_RANGE, with_item, worth
from switch_doom.things import ITEMS, Key
from switch_doom.units import Floats

# What makes ground less inviting, in units of running.
SCRAP_COST, SCRAP_CELLS = 1200, 60
SECRET_COST, HARM_COST = 2500, 6000
ONE_WAY_COST = 1500
SEEN_COST = 20_000
# A switch usually leads on, so one is pressed in preference to ground this much nearer.
SWITCH_BONUS = 4000
# For each step by which ground is less deep in the level than the deepest within reach.
SHALLOW_COST, MOST_SHALLOW_COST = 600, 4000
MOST_TRIES = 6
MOST_SUPPLIES = 6
# With the exit nearer than this, less is fetched.
LONG_WAY_OUT = 12_000
THRIFT, THRIFT_AFTER_DEATH = 1.8, 3.0
# Ground this near a place that the plan visits is taken to be seen from there.
IN_SIGHT = 256


def leads_to_trap(model: Model, state: State) -> bool:
    """Where the exit is beyond hope already, nothing is lost by trying."""
    return _hopeless(model, state) and not _hopeless(model, model.start)


def _hopeless(model: Model, state: State) -> bool:
    """Whether the exit would be beyond hope from there, with every key and every boss dead."""
    for mechanism in model.level.mechanisms:
        if mechanism.bosses and model.known.monsters_met:
            state = replace(
                state, heights=state.heights.widened(model.level.possible_moves[mechanism.index])
            )
    prospect = Prospect(model, replace(state, keys=frozenset(Key)))
    return hope(prospect, Prospect.exit_node).goal_node is None


def stock_up(prospect: Prospect, setbacks: Counter[str]) -> Prospect:
    """Fetch the known items that are worth their detours."""
    model, taken = prospect.model, list[KnownItem]()
    inventory: Inventory = model.known.inventory
    # A death shows that the level asks for more than the player brought.
    thrift = THRIFT_AFTER_DEATH if model.known.deaths else THRIFT
    if not model.known.deaths and (way_out := prospect.exit_node()) is not None:
        thrift *= min(1, prospect.reach.distance.item(way_out) / LONG_WAY_OUT) ** 2
    while len(taken) < MOST_SUPPLIES:
        offers = []
        here = model.level.patches.at[model.atlas.patch[prospect.state.nodes[0]]].tolist()
        for item in model.known.items:
            repays = thrift * worth(ITEMS[item.name], inventory, model.known.monsters_met)
            repays -= SETBACK_COST * setbacks[f"collect_{item.id}"]
            if (
                repays < abs(complex(item.x, item.y) - complex(*here))
                or ITEMS[item.name].key
                or item in taken
            ):
                continue
            node = prospect.pickup_node(item)
            if (
                node is not None
                and prospect.returnable[node]
                and not _perilous(model, model.atlas.patch.item(node))
                and prospect.reach.distance[node] < repays
            ):
                offers.append((repays / (prospect.reach.distance[node] + 100), item.id, item, node))
        if not offers:
            break
        _, _, item, node = max(offers)
        taken.append(item)
        inventory = with_item(ITEMS[item.name], inventory)
        prospect = Prospect(model, prospect.take(item, node))
    return prospect


def _perilous(model: Model, patch: int) -> bool:
    level = model.level
    return bool(level.under_crusher[patch]) or level.near_any(patch, model.known.deaths, BAIT_RANGE)


class Scout:
    """Chooses ground to look over, one place after another."""

    def __init__(self, model: Model, setbacks: Counter[str]) -> None:
        self._model, level = model, model.level
        self._obscurity = np.frombuffer(model.known.obscurity, np.uint8)
        unseen = self._obscurity == UNSEEN
        zone_cells = np.bincount(level.zone, level.patches.size * unseen)[level.zone]
        self._zone_unseen = zone_cells > 0
        secret = level.data.sectors["type"][level.sector_of_patch] == SECRET_SECTOR
        # For each patch, what it costs to choose it, besides the way there.
        self._aversion: Floats = (
            SCRAP_COST * np.exp(-zone_cells / SCRAP_CELLS)
            + SECRET_COST * secret
            + HARM_COST * (level.patches.damage > 0)
            + SEEN_COST * (UNSEEN - self._obscurity.astype(float))
        )
        self._aversion[(self._obscurity == 0) | (self._zone_unseen & ~unseen)] = np.inf
        for command, count in setbacks.items():
            if command.startswith(("scout_", "search_")):
                self._aversion[level.zone == int(command.partition("_")[2])] += (
                    3 * SETBACK_COST * count**2
                )
        self._uses = Counter({use.index: use.count for use in model.known.uses})

    def next(self, prospect: Prospect) -> State | None:
        """The state after the most promising look, or a switch that opens new ground."""
        atlas = self._model.atlas
        costs = prospect.reach.distance + self._aversion[atlas.patch]
        costs += ONE_WAY_COST * ~prospect.returnable
        depth = depths(atlas)[atlas.patch]
        deepest = depth[costs < SEEN_COST].max(initial=0)
        costs += (SHALLOW_COST * (deepest - depth)).clip(0, MOST_SHALLOW_COST)
        switches = self._switches(prospect)
        for _ in range(MOST_TRIES):
            node = int(costs.argmin())
            if switches and switches[0][0] < min(costs[node], SEEN_COST):
                state, safe = prospect.work(self._model.level.mechanisms[switches.pop(0)[1]]), False
            elif costs[node] > HARM_COST and (further := self._beyond_reach(prospect)):
                return further
            elif np.isfinite(costs[node]):
                state = self._look(prospect, node)
                safe = prospect.returnable[node] and state.heights is prospect.state.heights
                # If it is a trap, so is all the ground that is joined to it.
                costs[prospect.components == prospect.components[node]] += SEEN_COST * UNSEEN
            else:
                return None
            if safe or not leads_to_trap(self._model, state):
                return state
        return None

    def _look(self, prospect: Prospect, node: int) -> State:
        level, patch = self._model.level, self._model.atlas.patch[node]
        verb = "scout" if self._zone_unseen[patch] else "search"
        near = np.hypot(*(level.patches.at - level.patches.at[patch]).T) < IN_SIGHT
        self._aversion[near | (level.zone == level.zone[patch])] = np.inf
        return prospect.go(node, f"{verb}_{level.zone[patch]}")

    def _switches(self, prospect: Prospect) -> list[tuple[float, int]]:
        """The mechanisms within reach that open a way to somewhere new, the cheapest first."""
        model, heights = self._model, prospect.state.heights
        network, footing = model.atlas.network, model.atlas.footing
        reached, found = np.isfinite(prospect.reach.distance), []
        outward = (
            reached[network.links.start] & ~reached[network.links.end] & (network.links.spot < 0)
        )
        frontier = np.concatenate([network.links.start[outward], network.links.end[outward]])
        bordering = set(footing.sector[np.isin(footing.patch, frontier)].tolist())
        for mechanism in prospect.lasting():
            moves = model.level.machinery.extremes(mechanism, heights.low, heights.ceiling)
            if not mechanism.harmful and not any(move.sector in bordering for move in moves):
                continue
            widened = footing.under(
                model.atlas.with_layers(heights.widened(moves), prospect.state.keys)
            )
            opens = (
                network.links.crosses == mechanism.index
                if mechanism.harmful
                else network.open(widened)
            )
            if (opens & outward & ~prospect.open).any():
                node = prospect.spot_node(mechanism.index)
                cost = (
                    prospect.reach.distance[node] + model.reluctance[mechanism.index] - SWITCH_BONUS
                )
                # Two switches may undo each other for ever.
                cost += SEEN_COST * (
                    self._uses[mechanism.index] + prospect.state.commands.count(mechanism.command)
                )
                found.append(
                    (cost + ONE_WAY_COST * (not prospect.returnable[node]), mechanism.index)
                )
        return sorted(found)

    def _beyond_reach(self, prospect: Prospect) -> State | None:
        """A look at unseen ground that takes several acts to get to."""
        patches = np.flatnonzero(self._aversion < HARM_COST)
        patches = patches[~np.isfinite(prospect.reach.distance[patches])]
        there = solve(prospect, lambda later: later.nearest_of(patches))
        node = there.nearest_of(patches) if there else None
        if there is None or node is None:
            self._aversion[patches] = np.inf
            return None
        state = self._look(there, node)
        return None if leads_to_trap(self._model, state) else state
