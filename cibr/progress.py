"""Progress bars and notices, on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import (
    BarColumn,
    Progress,
    TaskProgressColumn,
    TextColumn,
    TimeRemainingColumn,
)

console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def notice(message: str) -> None:
    """Tell the user something, above any bar that is showing."""
    console.print(message)


@contextmanager
def progress_bar(
    label: str, total: float | None, done: float = 0
) -> Iterator[Callable[[float], None]]:
    """Show a bar with the time left, and yield the function that advances it."""
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
    )
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task(label, total=total, completed=int(done))
        yield lambda amount: bar.advance(task, amount)
