"""The difference between two JSON values, so that a value that grows is not stored again and again.

A patch is itself JSON, with one of these forms:

    {"set": value}
    {"keys": {key: patch}, "drop": [key]}        an object
    {"items": [[index, patch]]}                  a list of the same length
    {"pieces": [[start, stop] or {"new": part}]} a list or a text, from slices of the old one
"""

import math
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import compress, count
from operator import iadd, ne
from typing import Any

Patch = dict[str, Any]

# Shorter texts are stored whole.
LONG_TEXT = 200
# This much of a new text is looked for in the old one.
ANCHOR = 24
# Shorter runs out of their place are not worth a search each, as in a shuffled list.
SHORTEST_RUN = 4


class NotJsonError(ValueError):
    pass


class Differ:
    """Makes patches that share nothing mutable with the new value.

    `converted` turns true once it has met a tuple or a subclass, which come back as plain types.
    """

    def __init__(self) -> None:
        self.converted = False

    def diff(self, old: Any, new: Any) -> Patch:
        """`old` must be plain JSON. Raises `NotJsonError` for what is not JSON in `new`."""
        kind = type(new)
        if kind is type(old):
            if kind is dict and (patch := self._keys(old, new)):
                return patch
            if kind is list and (patch := self._items(old, new)):
                return patch
            if kind is list or (kind is str and len(new) >= LONG_TEXT):
                return {"pieces": list(self._pieces(old, new))}
        return {"set": self.copy(new)}

    def copy(self, value: Any) -> Any:
        kind = type(value)
        if kind in (str, int, bool) or value is None or (kind is float and math.isfinite(value)):
            return value
        self.converted |= kind not in (dict, list)
        if isinstance(value, dict):
            return {_key(key): self.copy(part) for key, part in value.items()}
        if isinstance(value, list | tuple):
            return [self.copy(part) for part in value]
        if isinstance(value, str):
            return str.__str__(value)
        if isinstance(value, int | float) and math.isfinite(value):
            return int(value) if isinstance(value, int) else float(value)
        raise NotJsonError(f"the {kind.__name__} {value!r:.60}")

    def _keys(self, old: dict[str, Any], new: dict[str, Any]) -> Patch | None:
        """None where the keys have changed their order, which a menu may depend on."""
        before, after, dropped = list(old), list(new), []
        if after[: len(before)] != before:
            dropped = [key for key in before if key not in new]
            before = [key for key in before if key in new]
            if after[: len(before)] != before:
                return None
        kept = map(old.__getitem__, before)
        changed = compress(before, map(_differ, kept, new.values()))
        keys = {key: self.diff(old[key], new[key]) for key in changed}
        keys |= {_key(key): {"set": self.copy(new[key])} for key in after[len(before) :]}
        return {"keys": keys, "drop": dropped} if dropped else {"keys": keys}

    def _items(self, old: list[Any], new: list[Any]) -> Patch | None:
        """None where items have moved rather than changed."""
        if len(old) != len(new):
            return None
        changed = list(compress(count(), map(ne, old, new)))
        if len(changed) > max(8, len(new) // 4):
            return None
        return {"items": [[index, self.diff(old[index], new[index])] for index in changed]}

    def _pieces(self, old: Any, new: Any) -> Iterator[list[int] | Patch]:
        # `new[done:at]` has no match. The stride doubles over it, to keep the work near linear.
        done = at = expected = 0
        stride = unit = ANCHOR if isinstance(new, str) else 1
        while at < len(new):
            start = _find(old, new[at : at + unit], expected)
            length = _run(old, start, new, at) if start >= 0 else 0
            if length < (1 if start == expected else SHORTEST_RUN):
                at, stride = at + stride, stride * 2
                continue
            if done < at:
                yield {"new": self.copy(new[done:at])}
            yield [start, start + length]
            done = at = at + length
            expected, stride = start + length, unit
        if done < len(new):
            yield {"new": self.copy(new[done:])}


def apply(old: Any, patch: Patch) -> Any:
    """The new value. It shares with `old` what did not change, and `old` is left as it was."""
    if "set" in patch:
        return patch["set"]
    if "pieces" in patch:
        parts = (
            piece["new"] if isinstance(piece, dict) else old[piece[0] : piece[1]]
            for piece in patch["pieces"]
        )
        return "".join(parts) if isinstance(old, str) else reduce(iadd, parts, [])
    new = old.copy()
    for index, part in patch.get("items", ()):
        new[index] = apply(old[index], part)
    for key in patch.get("drop", ()):
        del new[key]
    for key, part in patch.get("keys", {}).items():
        new[key] = apply(old.get(key), part)
    return new


def _differ(old: object, new: object) -> bool:
    return old is not new and (type(old) is not type(new) or old != new)


def _key(key: object) -> str:
    if not isinstance(key, str):
        raise NotJsonError(f"the key {key!r:.60}, which is not a text")
    return key


def _find(old: Any, anchor: Any, expected: int) -> int:
    """Where `anchor` starts in `old`, at or after `expected` if it can; -1 if nowhere."""
    for start, stop in ((expected, len(old)), (0, expected)):
        try:
            found: int = old.index(anchor if isinstance(old, str) else anchor[0], start, stop)
        except ValueError:
            continue
        return found
    return -1


def _run(old: Sequence[Any], start: int, new: Sequence[Any], at: int) -> int:
    """How far the two agree. Whole slices are compared, which is far faster than item by item."""
    most = min(len(old) - start, len(new) - at)
    length, stride, growing = 0, 64, True
    # Most runs reach the end. A look at that end first spares the others a whole comparison.
    ends_alike = old[start + most - 1] == new[at + most - 1]
    if ends_alike and old[start : start + most] == new[at : at + most]:
        return most
    while stride and length < most:
        end = min(length + stride, most)
        if old[start + length : start + end] == new[at + length : at + end]:
            length = end
        else:
            growing = False
        stride = stride * 2 if growing else stride // 2
    return length
