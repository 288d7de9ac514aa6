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

from legos_py.sleec.conditions import ALWAYS, Guard
from legos_py.sleec.duties import MET, Ban, Branches, Choice, Duty, Later, Lost, Need, Stay
from legos_py.sleec.model import INSTANT, Clause
from legos_py.sleec.present import Present, Rules

_STEPS, _CASES = 2000, 200
# What something rests on: rules by key, guards of the present that are not yet known, and choices.
Reasons = frozenset[object]


class Case(NamedTuple):
    """Histories for which no plan was found."""

    present: Present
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


def failures(rules: Rules, rule: Clause, firing: Sequence[Clause], left: Sequence[Duty]) -> Iterator[Case]:
    """The rule and the `firing` clauses fire at the present, and earlier causes have `left` duties.

    In a history that is in none of the cases, the rule's firing takes part in no conflict with them.
    """
    known: frozenset[Guard] = frozenset()
    for clause in (rule, *firing):
        if rules.conditions.is_possible(guard := rules.duty(clause)[0], known) is False:
            return
        known |= {guard, rules.occurs[clause.trigger.event]}
    tasks = [_Task(duty, 0, 0, True, frozenset()) for duty in left]
    tasks += [_Task(rules.duty(c)[1], 0, 0, c is not rule, frozenset([c.owner])) for c in (*firing, rule)]
    stack, budget = [known], _CASES
    while stack:
        known, budget = stack.pop(), budget - 1
        present = Present(rules, known)
        if present.is_broken():
            continue
        if (
            reasons := _Planner(rules, present, rule.owner).complete(_Plan({}, {}, {}), [*tasks], [])
        ) is None:
            continue
        if budget > 0 and (unknown := [reason for reason in reasons if isinstance(reason, int)]):
            guard = min(unknown, key=abs)
            stack += [known | {-guard}, known | {guard}]
        else:
            yield Case(present, frozenset(reason for reason in reasons if isinstance(reason, str)))


class _Planner:
    def __init__(self, rules: Rules, present: Present, rule: str) -> None:
        self._rules, self._present, self._rule = rules, present, rule
        self._steps = 0

    def complete(self, plan: _Plan, tasks: list[_Task], open_: list[_Task]) -> Reasons | None:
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
            reasons = self.complete(plan.copy(), [option], [*open_])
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
                    if (truth := self._present.truth(guard)) is not False:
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
            case Need() if self._is_moot(duty, task):
                pass
            case Need(event, 0, 0):
                self._occur(plan, event, task, tasks)
            case Need(event, low) if is_forced and (doom := self._rules.doom(event)):
                truths = {guard: self._present.truth(guard) for guard in doom}
                if not all(truths.values()):
                    unknown = () if False in truths.values() else [g for g in doom if truths[g] is None]
                    open_.append(task._replace(reasons=reasons.union(unknown)))
                elif low <= 0:  # only the present is left
                    tasks.append(task._replace(duty=Need(event, 0, 0)))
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

    def _is_moot(self, need: Need, task: _Task) -> bool:
        """The history has met it, or the other causes would have no future if it were there."""
        if task.first == 0 and need.low <= 0 <= need.high and self._present.events.get(need.event):
            return True
        is_exact = need.high == 0 or _is_fresh(task)
        return task.is_forced and (need.high < 0 or (is_exact and self._present.is_absent(*need)))

    def _assume(self, plan: _Plan, guard: Guard, reasons: Reasons) -> None:
        conditions = self._rules.conditions
        if guard not in plan.guards:
            if not conditions.is_possible(guard, plan.guards):
                tied = conditions.tied(guard, plan.guards)
                raise _Clash(reasons.union(*[plan.guards.get(other, ()) for other in tied]))
            plan.guards[guard] = reasons

    def _ban(self, plan: _Plan, event: str, ban: _Task) -> None:
        if ban.first == 0 and not ban.is_forced:
            # The history has obeyed what the rule in question bans outright.
            is_obeyed = all(isinstance(reason, int) or reason == self._rule for reason in ban.reasons)
            if not is_obeyed and (occurs := self._present.events.get(event)) is not False:
                raise _Clash(ban.reasons if occurs else ban.reasons | {self._rules.occurs[event]})
        if ban.is_forced and ban.last < inf and _is_fresh(ban):
            guard = self._rules.obeys(Ban(event, ban.first, ban.last))
            if (truth := self._present.truth(guard)) is False:
                return
            ban = ban if truth else ban._replace(reasons=ban.reasons | {guard})
        for other in plan.events.get(event, ()):
            _keep_apart(other, ban)
        plan.bans[event] = (*plan.bans.get(event, ()), ban)

    def _occur(self, plan: _Plan, event: str, task: _Task, tasks: list[_Task]) -> None:
        _, first, last, is_forced, reasons, path = task
        planned = plan.events.get(event, ())
        if any(o.first == first and o.last == last and o.is_forced <= is_forced for o in planned):
            return
        for ban in plan.bans.get(event, ()):
            _keep_apart(task, ban)
        plan.events[event] = (*planned, task)
        fired = [(owner, duty) for owner, duty in self._rules.fired_by[event] if self._present.counts(owner)]
        if first > 0 and fired:
            if event in path:  # this may go on for ever
                raise _Clash(reasons)
            path = (*path, event)
        tasks += [_Task(duty, first, last, is_forced, reasons | {owner}, path) for owner, duty in fired]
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
                for early, late in dict.fromkeys(spans):
                    yield task._replace(duty=_Occur(event), first=early, last=late)


def _keep_apart(event: _Task, ban: _Task) -> None:
    if event.first <= ban.last and ban.first <= event.last and not (event.is_forced and ban.is_forced):
        raise _Clash(event.reasons | ban.reasons)


def _is_fresh(task: _Task) -> bool:
    """It comes from a firing at the present or later. So it is no remnant, whose window may be inexact."""
    return any(isinstance(reason, str) for reason in task.reasons)
