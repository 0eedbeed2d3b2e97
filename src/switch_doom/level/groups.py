"""Grouping things that touch."""

from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")


def joined(things: Iterable[tuple[T, set[int]]]) -> list[list[T]]:
    """The things, in groups that are joined by a shared part."""
    groups: list[tuple[list[T], set[int]]] = []
    for thing, own in things:
        members, parts = [thing], own
        for other in [group for group in groups if group[1] & own]:
            groups.remove(other)
            members, parts = other[0] + members, other[1] | parts
        groups.append((members, parts))
    return [members for members, _ in groups]
