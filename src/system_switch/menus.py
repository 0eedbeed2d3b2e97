"""Cutting a menu to a size that a model can read."""

from collections.abc import Sequence

from system_switch.questions import Option


def cut(options: Sequence[Option], limit: int) -> tuple[Option, ...]:
    """The `limit` options of highest priority, in their first order; the earlier wins a tie.

    Pinned options always stay, even where they alone are more than `limit`.
    """
    if len(options) <= limit:
        return tuple(options)
    ranked = sorted(options, key=lambda option: (not option.pinned, -option.priority))
    kept = {option.key for option in ranked[:limit]}
    return tuple(option for option in options if option.pinned or option.key in kept)
