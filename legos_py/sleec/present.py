"""What is known about the present instant of a history. More is learnt by taking cases."""

from __future__ import annotations

from math import inf

from legos_py.logic.sorts import BOOL
from legos_py.logic.syntax import Var
from legos_py.sleec.conditions import Conditions, Guard
from legos_py.sleec.duties import MET, Ban, Branches, Duty, Lost, duty_of
from legos_py.sleec.model import Clause
from legos_py.sleec.reach import Reach


class Rules:
    """The rules as duties, and a guard for each fact that a history decides besides its measures."""

    def __init__(self, reach: Reach, conditions: Conditions) -> None:
        self.conditions = conditions
        self.occurs = {event: conditions.number(Var(f"{event} occurs", BOOL)) for event in reach.triggered}
        self.events = {guard: event for event, guard in self.occurs.items()}
        self.bans: dict[Guard, Ban] = {}
        self._obeys: dict[Ban, Guard] = {}
        self._duties: dict[int, tuple[Guard, Duty]] = {}
        self.fired_by = {
            event: [
                (clause.owner, Branches((self.duty(clause),)))
                for clause in clauses
                if not clause.is_invariant and self.duty(clause)[1] is not MET
            ]
            for event, clauses in reach.triggered.items()
        }

    def duty(self, clause: Clause) -> tuple[Guard, Duty]:
        """When the clause fires, and what it then asks for."""
        if id(clause) not in self._duties:
            guard = self.conditions.number(clause.trigger.condition)
            self._duties[id(clause)] = guard, duty_of(clause.response, self.conditions)
        return self._duties[id(clause)]

    def obeys(self, ban: Ban) -> Guard:
        """The other causes' future obeys the ban: so it needs no event there, or else has no such ban."""
        if ban not in self._obeys:
            self._obeys[ban] = guard = self.conditions.number(Var(str(ban), BOOL))
            self.bans[guard] = ban
        return self._obeys[ban]


class Present:
    def __init__(self, rules: Rules, known: frozenset[Guard]) -> None:
        self._rules, self._known = rules, known
        self._truths: dict[Guard, bool | None] = {sign * g: sign > 0 for g in known for sign in (1, -1)}
        self.events = {rules.events[abs(g)]: g > 0 for g in sorted(known) if abs(g) in rules.events}
        self.guards = frozenset(g for g in known if abs(g) not in rules.events and abs(g) not in rules.bans)

    def truth(self, guard: Guard) -> bool | None:
        if guard not in self._truths:
            is_possible = self._rules.conditions.is_possible
            if is_possible(guard, self.guards) is False:
                self._truths[guard] = False
            else:
                self._truths[guard] = True if is_possible(-guard, self.guards) is False else None
        return self._truths[guard]

    def is_absent(self, event: str, low: float, high: float) -> bool:
        """From the other causes' future, throughout this window."""
        bans = filter(None, map(self._rules.bans.get, self._known))
        return any(ban.event == event and ban.low <= low and high <= ban.high for ban in bans)

    def is_broken(self) -> bool:
        """The events that are known to occur break a rule at once, so there is no such history."""
        fired = [self._rules.fired_by[event] for event, occurs in self.events.items() if occurs]
        return any(self._breaks(duty) for duties in fired for _, duty in duties)

    def _breaks(self, duty: Duty) -> bool:
        match duty:
            case Branches(branches):
                return any(self._breaks(inner) and self.truth(guard) for guard, inner in branches)
            case Ban(event, 0, high):
                # A window without a known end may be empty.
                return 0 <= high < inf and self.events.get(event, False)
        return isinstance(duty, Lost) and duty.is_certain
