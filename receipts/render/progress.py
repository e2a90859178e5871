"""Progress on standard error: bars in a terminal, and an occasional line in a log or a notebook."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress as bars

from receipts.render.console import console, plain
from receipts.runner.session import Progress
from receipts.text.display import printable

_SECONDS_BETWEEN_LINES = 30


class _Shown(Progress):
    def __init__(self) -> None:
        self._console, self._last_line = console(stderr=True), time.monotonic()
        name = bars.TextColumn("{task.description}", markup=False)
        columns = (name, bars.BarColumn(), bars.MofNCompleteColumn(), bars.TimeRemainingColumn())
        self.bars = bars.Progress(*columns, console=self._console, transient=True, redirect_stdout=False)
        self._tasks: dict[str, bars.Task] = {}

    def say(self, message: str) -> None:
        self._console.print(plain(message), soft_wrap=True)

    def start(self, task: str, total: int, done: int = 0) -> None:
        if self._console.is_terminal:
            self.bars.start()
        self.bars.add_task(printable(task), total=total, completed=done, visible=done < total)
        self._tasks[task] = self.bars.tasks[-1]

    def advance(self, task: str) -> None:
        counted = self._tasks[task]
        self.bars.update(counted.id, advance=1, visible=counted.completed + 1 < (counted.total or 0))
        if not self.bars.live.is_started and time.monotonic() - self._last_line > _SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            going = (each for each in self._tasks.values() if each.visible or each is counted)
            self.say("; ".join(f"{each.description}: {each.completed:.0f} of {each.total}" for each in going))


@contextmanager
def shown_progress(*, quiet: bool) -> Iterator[Progress]:
    """Yield what shows a command's notices and counts, and clear its bars afterwards."""
    shown = _Shown()
    try:
        yield Progress() if quiet else shown
    finally:
        if shown.bars.live.is_started:
            shown.bars.stop()
