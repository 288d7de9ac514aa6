"""Looks for one way to meet some duties that works whatever the history, without the solver.

Times count from the present. The history decides the present's guards, so a guard that is not yet known
counts as true, and so does its negation. Later instants all get the same measures, which are ours to choose,
like the alternatives and the time of each event. Failing proves nothing, but says where a conflict may be.

A duty of another cause is *forced* if a future of the other causes must meet it in just that way. A clash
between two forced duties is passed over: rules that lead to both have no future even without our firing.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import inf
from typing import NamedTuple

from legos_py.logic.sorts import BOOL
from legos_py.logic.syntax import Var
from legos_py.sleec.conditions import ALWAYS, Conditions, Guard
from legos_py.sleec.duties import MET, Ban, Branches, Choice, Duty, Later, Lost, Need, Stay, duty_of
from legos_py.sleec.model import INSTANT, Clause
from legos_py.sleec.reach import Reach

_STEPS, _CASES = 2000, 200
# What something rests on: rules by key, guards of the present that are not yet known, and choices.
Reasons = frozenset[object]


class Case(NamedTuple):
    """What is true at the present of some histories for which no plan was found."""

    guards: frozenset[Guard]
    events: dict[str, bool]
    rules: frozenset[str]  # those that were in the way


class _Task(NamedTuple):
    duty: Duty | _Occur | _Assume
    first: float  # it arises at some time from `first` to `last`. If `first` is 0, so is `last`
    last: float
    is_forced: bool
    reasons: Reasons
    path: tuple[str, ...] = ()  # the later events that led to it


class _Occur(NamedTuple):
    event: str
    low: float  # the window that it is chosen from
    high: float


class _Assume(NamedTuple):
    guard: Guard
    duty: Duty


class _Plan(NamedTuple):
    events: dict[str, tuple[_Task, ...]]
    bans: dict[str, tuple[_Task, ...]]  # each from its `first` to its `last`
    guards: dict[Guard, Reasons]  # true at later instants

    def copy(self) -> _Plan:
        return _Plan(self.events.copy(), self.bans.copy(), self.guards.copy())


class _Clash(Exception):
    def __init__(self, reasons: Reasons) -> None:
        self.reasons = reasons


class Planner:
    def __init__(self, reach: Reach, conditions: Conditions) -> None:
        self._reach, self._conditions = reach, conditions
        self._duties: dict[int, tuple[Guard, Duty]] = {}
        self._occurs = {event: conditions.number(Var(f"{event} occurs", BOOL)) for event in reach.triggered}
        self._events = {guard: event for event, guard in self._occurs.items()}
        self._known: frozenset[Guard] = frozenset()
        self._truths: dict[Guard, bool | None] = {}
        self._rule = ""
        self._steps = 0

    def duty(self, clause: Clause) -> tuple[Guard, Duty]:
        """When the clause fires, and what it then asks for."""
        if id(clause) not in self._duties:
            guard = self._conditions.number(clause.trigger.condition)
            self._duties[id(clause)] = guard, duty_of(clause.response, self._conditions)
        return self._duties[id(clause)]

    def failures(self, rule: Clause, firing: Sequence[Clause], left: Sequence[Duty]) -> Iterator[Case]:
        """The rule and the `firing` clauses fire at the present, and earlier causes have `left` duties.

        In a history that is in none of the cases, the rule's firing takes part in no conflict with them.
        """
        known: frozenset[Guard] = frozenset()
        for clause in (rule, *firing):
            if self._conditions.is_possible(guard := self.duty(clause)[0], known) is False:
                return
            known |= {guard, self._occurs[clause.trigger.event]}
        tasks = [_Task(duty, 0, 0, True, frozenset()) for duty in (*left, *(self.duty(c)[1] for c in firing))]
        tasks.append(_Task(self.duty(rule)[1], 0, 0, False, frozenset([rule.owner])))
        stack, budget = [known], _CASES
        while stack:
            known, budget = stack.pop(), budget - 1
            self._rule, self._known, self._truths, self._steps = rule.owner, known, {}, 0
            if self._is_broken():
                continue
            if (reasons := self._complete(_Plan({}, {}, {}), [*tasks], [])) is None:
                continue
            unknown = [reason for reason in reasons if isinstance(reason, int)]
            if unknown and budget > 0:
                guard = min(unknown, key=abs)
                stack += [known | {-guard}, known | {guard}]
                continue
            events = {self._events[abs(g)]: g > 0 for g in sorted(known) if abs(g) in self._events}
            guards = frozenset(guard for guard in known if abs(guard) not in self._events)
            yield Case(guards, events, frozenset(reason for reason in reasons if isinstance(reason, str)))

    def _truth(self, guard: Guard) -> bool | None:
        """At the present."""
        if guard not in self._truths:
            known, is_possible = self._known, self._conditions.is_possible
            if guard in known or -guard in known or guard in self._events:
                self._truths[guard] = True if guard in known else False if -guard in known else None
            elif is_possible(guard, known) is False:
                self._truths[guard] = False
            else:
                self._truths[guard] = True if is_possible(-guard, known) is False else None
        return self._truths[guard]

    def _is_broken(self) -> bool:
        """The events that are known to be in the history's last instant break a rule there."""

        def breaks(guard: Guard, duty: Duty) -> bool:
            match duty:
                case Branches(branches):
                    return any(breaks(*branch) for branch in branches) and self._truth(guard) is True
                case Ban(event, 0, high) if 0 <= high < inf:  # a measure may make the window empty
                    return self._occurs[event] in self._known and self._truth(guard) is True
                case Lost(True):
                    return self._truth(guard) is True
            return False

        events = [self._events[guard] for guard in self._known if guard in self._events]
        return any(breaks(*self.duty(clause)) for event in events for clause in self._reach.triggered[event])

    def _complete(self, plan: _Plan, tasks: list[_Task], open_: list[_Task]) -> Reasons | None:
        """None if the plan can be completed. A choice that is not among the reasons is not tried again."""
        try:
            while tasks:
                self._steps += 1
                self._do(plan, tasks.pop(), tasks, open_)
        except _Clash as clash:
            return clash.reasons
        if not open_:
            return None
        task, choice = open_.pop(), object()
        blamed = task.reasons
        for option in self._options(plan, task):
            if self._steps > _STEPS:
                break
            option = option._replace(reasons=option.reasons | {choice})
            reasons = self._complete(plan.copy(), [option], [*open_])
            if reasons is None or choice not in reasons:
                return reasons
            blamed |= reasons - {choice}
        return blamed

    def _do(self, plan: _Plan, task: _Task, tasks: list[_Task], open_: list[_Task]) -> None:
        """Do what leaves no choice, and leave the rest open."""
        duty, first, last, is_forced, reasons, path = task
        match duty:
            case Branches(branches) if first == 0:
                for guard, inner in branches:
                    if (truth := self._truth(guard)) is not False:
                        tasks.append(_Task(inner, 0, 0, is_forced, reasons if truth else reasons | {guard}))
            case Branches(branches):
                for guard, inner in branches:
                    if guard == ALWAYS:
                        tasks.append(_Task(inner, first, last, False, reasons, path))
                    elif -guard not in plan.guards:
                        open_.append(_Task(Branches(((guard, inner),)), first, last, False, reasons, path))
            case _Assume(guard, inner) | Stay(guard, inner):
                self._assume(plan, guard, reasons)
                tasks.append(task._replace(duty=inner))
            case Need(event, low, high) if (
                first == 0 and low <= 0 <= high and self._truth(self._occurs[event])
            ):
                pass
            case Need(event, 0, 0):
                self._occur(plan, event, task, tasks)
            case Need(_, _, high) if high < 0 and is_forced:
                pass
            case Need() | Choice():
                open_.append(task)
            case _Occur(event):
                self._occur(plan, event, task, tasks)
            case Ban(event, low, high) if low <= high:
                self._ban(plan, event, _Task(duty, first + low, last + high, is_forced, reasons))
            case Later(low, high, inner):
                later = _Task(inner, first + low, last + high, False, reasons, path)
                self._occur(plan, INSTANT, later, tasks)
                tasks.append(later)
            case Lost(is_certain) if not (is_certain and is_forced):
                raise _Clash(reasons)

    def _assume(self, plan: _Plan, guard: Guard, reasons: Reasons) -> None:
        if guard not in plan.guards:
            if not self._conditions.is_possible(guard, plan.guards):
                tied = self._conditions.tied(guard, plan.guards)
                raise _Clash(reasons.union(*[plan.guards.get(other, ()) for other in tied]))
            plan.guards[guard] = reasons

    def _ban(self, plan: _Plan, event: str, ban: _Task) -> None:
        if ban.first == 0 and not ban.is_forced:
            # The history has obeyed what the rule in question bans outright.
            is_obeyed = all(isinstance(reason, int) or reason == self._rule for reason in ban.reasons)
            if not is_obeyed and (truth := self._truth(self._occurs[event])) is not False:
                raise _Clash(ban.reasons if truth else ban.reasons | {self._occurs[event]})
        for other in plan.events.get(event, ()):
            _keep_apart(other, ban)
        plan.bans[event] = (*plan.bans.get(event, ()), ban)

    def _occur(self, plan: _Plan, event: str, task: _Task, tasks: list[_Task]) -> None:
        duty, first, last, is_forced, reasons, path = task
        planned = plan.events.get(event, ())
        for other in planned:
            is_same = other.first == first and other.last == last
            if is_same and (not other.is_forced or (is_forced and other.duty == duty)):
                return
        for ban in plan.bans.get(event, ()):
            _keep_apart(task, ban)
        plan.events[event] = (*planned, task)
        clauses = [clause for clause in self._reach.triggered[event] if not clause.is_invariant]
        if first > 0 and clauses:
            if event in path:  # this may go on for ever
                raise _Clash(reasons)
            path = (*path, event)
        for clause in clauses:
            if (branch := self.duty(clause))[1] is not MET:
                tasks.append(
                    _Task(Branches((branch,)), first, last, is_forced, reasons | {clause.owner}, path)
                )
        if first > 0 and event != INSTANT:
            self._occur(plan, INSTANT, task, tasks)

    def _options(self, plan: _Plan, task: _Task) -> Iterator[_Task]:
        is_forced, task = task.is_forced, task._replace(is_forced=False)
        match task.duty:
            case Branches(((guard, inner),)):
                yield task._replace(duty=_Assume(-guard, MET))
                yield task._replace(duty=_Assume(guard, inner))
            case Choice(first, second):
                yield task._replace(duty=first)
                yield task._replace(duty=second)
                if is_forced:  # be ready for whichever side the other causes' future takes
                    yield task._replace(duty=Branches(((ALWAYS, first), (ALWAYS, second))), is_forced=True)
            case Need(event, low, high):
                # These limits hold wherever in its range the duty arises.
                start, end = max(0, task.last + low), task.first + high
                if any(
                    start <= o.first and o.last <= end and not o.is_forced for o in plan.events.get(event, ())
                ):
                    yield task._replace(duty=MET)
                    return
                bans = plan.bans.get(event, ())
                times = [
                    end,
                    max(start, 1),
                    *(t for ban in bans for t in (ban.last + 1, ban.first - 1)),
                    start,
                ]
                spans = [(time, time) for time in times if start <= time <= end and time < inf]
                spans += [(task.first + d, task.last + d) for d in (high, low) if 0 <= low <= d <= high < inf]
                is_covered = is_forced and _is_derived(task) and any(_covers(ban, start, end) for ban in bans)
                for early, late in dict.fromkeys(spans):
                    occurs = _Occur(event, start, end)
                    yield task._replace(
                        duty=occurs, first=early, last=late, is_forced=is_covered and early > 0
                    )


def _keep_apart(event: _Task, ban: _Task) -> None:
    if event.first <= ban.last and ban.first <= event.last:
        duty = event.duty
        is_hopeless = _covers(ban, duty.low, duty.high) if isinstance(duty, _Occur) else ban.is_forced
        if not (event.is_forced and is_hopeless):
            raise _Clash(event.reasons | ban.reasons)


def _covers(ban: _Task, low: float, high: float) -> bool:
    return ban.is_forced and _is_derived(ban) and ban.first <= low and high <= ban.last < inf


def _is_derived(task: _Task) -> bool:
    """It comes from a rule that fires in the future. So it is no remnant, whose window may be inexact."""
    return any(isinstance(reason, str) for reason in task.reasons)
