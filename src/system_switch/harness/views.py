"""Token budgets for what a model is shown of a state."""

from collections.abc import Iterable

VIEW_TOKENS = 2000
# On the safe side for English and JSON; a model that disagrees says "too long".
CHARACTERS_PER_TOKEN = 3


def estimate_tokens(characters: int) -> int:
    return -(-characters // CHARACTERS_PER_TOKEN)


def within(tokens: int, lines: Iterable[str]) -> str:
    """As many of `lines` as fit in `tokens`, so put what matters most first.

    It reads no further than it must. A first line that is too long by itself is cut.
    """
    room = tokens * CHARACTERS_PER_TOKEN
    kept: list[str] = []
    for line in lines:
        if len(line) > room:
            return "\n".join(kept) if kept else line[:room]
        kept.append(line)
        room -= len(line) + 1
    return "\n".join(kept)
