"""Guards that can also try out several steps and take them back, as enumeration needs."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

from legos_py.guards.events import checked, every_event
from legos_py.guards.guard import ALLOWED, Decision, Guard
from legos_py.logic.source import InputError
from legos_py.logic.theory import EventType
from legos_py.logic.trace import Event


class StepwiseGuard(Guard[Event]):
    """Here `_advance` comes after `push`, in place of `pop`, so a step that is taken is worked out once."""

    def __init__(self, events: Mapping[str, EventType]) -> None:
        super().__init__()
        self._events = events

    @abstractmethod
    def push(self, event: Event) -> bool:
        """Within `exploring`: go past the event, and say if it was allowed. `pop` must always follow."""

    @abstractmethod
    def pop(self) -> None: ...

    @abstractmethod
    def _reasons(self, event: Event) -> Iterable[str]:
        """Why the event, which was just pushed, is refused."""

    @contextmanager
    def exploring(self) -> Iterator[None]:
        with self._lock:
            if self._steps:
                raise InputError.at(None, "a run starts from the empty trace, so it needs a new guard")
            yield

    def _checked(self, event: Event) -> Event:
        return checked(event, self._events) if self._events else event

    def _allows(self, step: Event) -> bool:
        event = self._checked(step)
        try:
            return self.push(event)
        finally:
            self.pop()

    def _decide(self, step: Event) -> Decision:
        event = self._checked(step)
        try:
            return ALLOWED if self.push(event) else self._refusal(event)
        finally:
            self.pop()

    def _take(self, step: Event) -> Decision:
        event, is_allowed = self._checked(step), False
        try:
            is_allowed = self.push(event)
            return ALLOWED if is_allowed else self._refusal(event)
        finally:
            if is_allowed:
                self._advance(event)
            else:
                self.pop()

    def _refusal(self, event: Event) -> Decision:
        return Decision(False, tuple(self._reasons(event)))

    def _candidates(self) -> Iterable[Event]:
        return every_event(self._events) if self._events else super()._candidates()
