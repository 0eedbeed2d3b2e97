"""The words of each game's latest thought, as they stream. No file holds them."""

from dataclasses import dataclass, replace

from system_switch.events import Opening
from system_switch.stream import Notice
from system_switch.thinker import Words

KEPT_GAMES = 128
KEPT_CHARS = 4000


@dataclass(frozen=True, slots=True)
class Said:
    reasoning: str = ""
    answer: str = ""


class Speech:
    def __init__(self) -> None:
        self._said: dict[str, Said] = {}

    def hear(self, notice: Notice) -> None:
        game, body = notice.game, notice.body
        if isinstance(body, Opening):
            self._said.pop(game, None)
        elif isinstance(body, Words):
            said = self.of(game)
            if body.reasoning:
                self._said[game] = replace(
                    said, reasoning=(said.reasoning + body.text)[-KEPT_CHARS:]
                )
            else:
                self._said[game] = replace(said, answer=(said.answer + body.text)[-KEPT_CHARS:])
            if len(self._said) > KEPT_GAMES:
                del self._said[next(iter(self._said))]

    def of(self, game: str) -> Said:
        return self._said.get(game, Said())
