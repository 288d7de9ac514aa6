"""What is known about the present instant of a history. More is learnt by taking cases."""

from __future__ import annotations

from math import inf

from legos_py.logic.sorts import BOOL
from legos_py.logic.syntax import Var
from legos_py.sleec.conditions import ALWAYS, Conditions, Guard
from legos_py.sleec.duties import MET, Ban, Branches, Duty, Lost, Need, duty_of
from legos_py.sleec.model import Clause
from legos_py.sleec.reach import Reach


class Rules:
    """The rules as duties, and a guard for each fact that cases are taken on besides the measures."""

    def __init__(self, reach: Reach, conditions: Conditions) -> None:
        self.conditions = conditions
        self.facts: set[Guard] = set()
        self.occurs = {event: self._fact(f"{event} occurs") for event in reach.triggered}
        self.events = {guard: event for event, guard in self.occurs.items()}
        self.bans: dict[Guard, Ban] = {}
        self._obeys: dict[Ban, Guard] = {}
        self.counts: dict[str, Guard] = {}  # the rule is among those that the conflict uses
        self._dooms: dict[str, frozenset[Guard]] = {}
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
            self._obeys[ban] = guard = self._fact(str(ban))
            self.bans[guard] = ban
        return self._obeys[ban]

    def doom(self, event: str) -> frozenset[Guard]:
        """The rules by which the event, at a later instant, bans itself or its effects; if there are any."""
        if event not in self._dooms:
            self._dooms[event] = self._doom(event)
        return self._dooms[event]

    def _doom(self, event: str) -> frozenset[Guard]:
        queue, needs, bans = [event], {event: frozenset[Guard]()}, dict[str, frozenset[Guard]]()
        for cause in queue:
            for owner, duty in self.fired_by[cause]:
                match duty:
                    case Branches(((guard, Need(effect, 0, 0)),)) if guard == ALWAYS and effect not in needs:
                        needs[effect] = needs[cause] | {self._counts(owner)}
                        queue.append(effect)
                    case Branches(((guard, Ban(effect, 0, high)),)) if guard == ALWAYS and 0 <= high < inf:
                        bans.setdefault(effect, needs[cause] | {self._counts(owner)})
        return next((needs[effect] | bans[effect] for effect in bans if effect in needs), frozenset())

    def _counts(self, owner: str) -> Guard:
        self.counts[owner] = self._fact(f"{owner} counts")
        return self.counts[owner]

    def _fact(self, name: str) -> Guard:
        guard = self.conditions.number(Var(name, BOOL))
        self.facts |= {guard, -guard}
        return guard


class Present:
    def __init__(self, rules: Rules, known: frozenset[Guard]) -> None:
        self._rules, self._known = rules, known
        self._truths: dict[Guard, bool | None] = {sign * g: sign > 0 for g in known for sign in (1, -1)}
        self.events = {rules.events[abs(g)]: g > 0 for g in sorted(known) if abs(g) in rules.events}
        self.guards = known - rules.facts  # those about measures

    def truth(self, guard: Guard) -> bool | None:
        if guard not in self._truths:
            is_possible = self._rules.conditions.is_possible
            if is_possible(guard, self.guards) is False:
                self._truths[guard] = False
            else:
                self._truths[guard] = True if is_possible(-guard, self.guards) is False else None
        return self._truths[guard]

    def counts(self, owner: str) -> bool:
        return -self._rules.counts.get(owner, 0) not in self._known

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
