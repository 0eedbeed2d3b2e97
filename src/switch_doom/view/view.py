"""What the two views have in common."""

from typing import Protocol

from switch_doom.facts import Facts
from switch_doom.perception.world import World
from system_switch.questions import Option, Question

COMMAND, WEAPON = "command", "weapon"


class View(Protocol):
    name: str

    def facts(self, world: World, *, everything: bool = False) -> Facts: ...

    def state(self, facts: Facts) -> str: ...

    def questions(self, facts: Facts) -> tuple[Question, Question]:
        """The actor's two questions: the command, from a short menu, and the weapon."""

    def uncut_menu(self, world: World, facts: Facts) -> tuple[Option, ...]:
        """Every known target, for the thinker."""
