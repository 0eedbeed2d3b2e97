"""The progress bar of the lab's long commands."""

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn


def progress_bar(*, only_live: bool = False) -> Progress:
    """It writes to standard error, so that a command's result can be piped.

    With `only_live`, it leaves no line in a log, where one would get in the way of an error.
    """
    console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(elapsed_when_finished=True),
        console=console,
        disable=only_live and not console.is_terminal,
        refresh_per_second=2,
    )
