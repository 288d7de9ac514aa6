"""A live line on the terminal while a search runs."""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from legos_py.analysis import Progress

# Quick answers never pay for loading the display.
_DELAY = 0.5
_REFRESH = 0.1


class LiveProgress:
    def __init__(self) -> None:
        self._latest: Progress | None = None

    def update(self, progress: Progress) -> None:
        self._latest = progress

    @contextmanager
    def showing(self, name: str) -> Iterator[None]:
        if not sys.stderr.isatty():
            yield
            return
        self._latest, done = None, threading.Event()
        display = threading.Thread(target=self._display, args=(name, done), daemon=True)
        display.start()
        try:
            yield
        finally:
            done.set()
            display.join()

    def _display(self, name: str, done: threading.Event) -> None:
        started = time.monotonic()
        if done.wait(_DELAY):
            return
        from rich.console import Console
        from rich.text import Text

        with Console(stderr=True).status("") as status:
            while not done.wait(_REFRESH):
                status.update(Text(f"{name}: {time.monotonic() - started:.0f} s{self._describe()}"))

    def _describe(self) -> str:
        if self._latest is None:
            return ""
        rounds, objects, ruled_out, best = self._latest
        text = f", round {rounds}, {objects} objects"
        text += "" if ruled_out is None else f", none up to volume {ruled_out}"
        return text + ("" if best is None else f", best trace {best}")
