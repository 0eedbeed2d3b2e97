"""`serve`: one service, as compose runs it."""

import logging
from enum import StrEnum
from importlib import import_module
from typing import Annotated

import typer


class Service(StrEnum):
    GAME = "game"
    ACTOR = "actor"
    THINKER = "thinker"
    GATE = "gate"
    CONSOLE = "console"
    CARDS = "cards"


def command(service: Annotated[Service, typer.Argument(help="The service to run.")]) -> None:
    """Run one service until it is stopped, as compose does."""
    logging.getLogger().setLevel(logging.INFO)
    # httpx would log every request to a model.
    logging.getLogger("httpx").setLevel(logging.WARNING)
    module = "system_switch.serving.cards" if service is Service.CARDS else f"switch_{service}.main"
    import_module(module).serve()
