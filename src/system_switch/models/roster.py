"""From the name or URL that a user gives to an actor or a thinker."""

from collections.abc import Callable, Mapping

from system_switch.actor import Actor
from system_switch.actors.controls import Always, Uniform
from system_switch.errors import InputError
from system_switch.thinker import Thinker
from system_switch.thinkers.controls import Fixed


def open_actor(spec: str, builtins: Mapping[str, Callable[[], Actor]] | None = None) -> Actor:
    known = {**(builtins or {}), "random": Uniform}
    if spec in known:
        return known[spec]()
    if spec.startswith("always:") and (key := spec.removeprefix("always:")):
        return Always(key)
    raise InputError(f"unknown actor {spec!r}: give one of {', '.join(known)}, always:KEY")


def open_thinker(spec: str, builtins: Mapping[str, Callable[[], Thinker]] | None = None) -> Thinker:
    known = {
        **(builtins or {}),
        "rule": lambda: Fixed("rule", "explore"),
        "none": lambda: Fixed("none"),
    }
    if spec in known:
        return known[spec]()
    raise InputError(f"unknown thinker {spec!r}: give one of {', '.join(known)}")
