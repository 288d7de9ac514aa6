"""Random rule sets, against an automaton that shares nothing with the translation or the solver.

Its state is what the rules still ask for. Windows are short, so the states are few and its answers exact.
"""

import itertools
import os
import random
from functools import cache

import pytest

from legos_py import sleec

EVENTS = "ABC"
SETS = [frozenset(chosen) for n in range(4) for chosen in itertools.combinations(EVENTS, n)]
CONDITIONS = {"{p}": (True,), "(not {p})": (False,), "true": (False, True)}


def random_response(rng, depth=0):
    """Its text, and its tree."""
    event, wanted = rng.choice(EVENTS), rng.random() < 0.6
    low, high = rng.choice([(0, 0), (0, 0), (0, 1), (0, 2), (1, 1), (1, 2), (0, None)])
    window = "eventually" if high is None else f"within [{low} seconds, {high} seconds]" if high else ""
    text, tree = f"{'' if wanted else 'not'} {event} {window}", ("demand", event, wanted, low, high)
    if depth == 0 and rng.random() < 0.25:
        inner, other = random_response(rng, 1)
        word = rng.choice(["otherwise", "else"])
        delay = high or 0 if word == "otherwise" else 0
        text, tree = f"{text} {word} {{{inner}}}", ("or", tree, ("after", delay, other))
    if rng.random() < 0.2:
        inner, other = random_response(rng, 1) if depth == 0 and rng.random() < 0.6 else (None, True)
        text, tree = f"{text} unless {{p}}" + (f" then {{{inner}}}" if inner else ""), ("if", other, tree)
    return text, tree


def step(duty, events, p, is_open=False):
    """What is left of a duty after one instant. While that `is_open`, more events may join it."""
    match duty:
        case ("demand", event, wanted, low, high):
            if low == 0 and event in events:
                return wanted
            if high == 0:
                return is_open or not wanted
            return ("demand", event, wanted, max(low - 1, 0), high and high - 1)
        case ("after", delay, then):
            return ("after", delay - 1, then) if delay else step(then, events, p, is_open)
        case ("if", then, otherwise):
            return step(then if p else otherwise, events, p, is_open)
        case ("or", one, other):
            left = [part for side in (one, other) if (part := step(side, events, p, is_open)) is not False]
            return True if True in left else ("or", *left) if len(left) == 2 else left[0] if left else False
    return duty


class Automaton:
    def __init__(self, rules):
        self.rules = rules
        self.advance = cache(self.advance)
        self.dead = set()
        self.alive = {frozenset()}

    def fired(self, events, p):
        return [n for n, (event, values, _) in enumerate(self.rules) if event in events and p in values]

    def advance(self, state, events, p, waived=None, is_open=False):
        duties = [*state, *(self.rules[n][2] for n in self.fired(events, p) if n != waived)]
        left = frozenset(step(duty, events, p, is_open) for duty in duties)
        return None if False in left else left - {True}

    def reachable(self, start):
        queue, seen = [start], {start}
        for state in queue:
            yield state
            for events, p in itertools.product(SETS, (False, True)):
                if (after := self.advance(state, events, p)) is not None and after not in seen:
                    seen.add(after)
                    queue.append(after)

    def can_end(self, state):
        if state is None or state in self.dead:
            return False
        seen = []
        for later in self.reachable(state):
            if later in self.alive or all(map(needs_no_event, later)):
                self.alive.add(state)
                return True
            seen.append(later)
        self.dead.update(seen)
        return False

    def has_future(self, state, events, p, waived=None):
        return any(self.can_end(self.advance(state, more, p, waived)) for more in SETS if more >= events)


def needs_no_event(duty):
    match duty:
        case ("demand", _, wanted, _, _):
            return not wanted
        case ("after", _, then):
            return needs_no_event(then)
        case ("or" | "if", one, other):
            return needs_no_event(one) or needs_no_event(other)
    return duty


@pytest.mark.parametrize("seed", range(int(os.environ.get("LEGOS_SLEEC_SEEDS", "11"))))
def test_conflicts_agree_with_the_automaton(seed):
    rng, rules, lines = random.Random(seed), [], []
    for number in range(rng.choice([2, 3, 3])):
        event, condition = rng.choice(EVENTS), rng.choice([*CONDITIONS, "true", "true"])
        text, tree = random_response(rng)
        rules.append((event, CONDITIONS[condition], tree))
        lines.append(f"R{number} when {event} and {condition} then {text}")
    text = "\n".join(
        ["def_start event A event B event C measure p: boolean def_end rule_start", *lines, "rule_end"]
    )
    automaton = Automaton(rules)
    moments = list(itertools.product(automaton.reachable(frozenset()), SETS, (False, True)))
    for result in sleec.parse(text).check_all(["conflict", "situational"], timeout=None):
        rule = result.index - 1
        firings = [moment for moment in moments if rule in automaton.fired(*moment[1:])]
        if result.kind == "conflict":
            assert result.finding != any(automaton.can_end(automaton.advance(*m)) for m in firings), text
        elif result.finding:
            state, points = frozenset(), {point.time: point.events for point in result.trace}
            for time in range(result.trace[-1].time + 1):
                events = frozenset(event.name for event in points.get(time, ()) if not event.fields)
                p = any(event.args.get("p") for event in points.get(time, ()))
                moment, state = (state, events, p), automaton.advance(state, events, p)
            assert rule in automaton.fired(events, p), text
            assert automaton.advance(*moment, None, True) is not None, text
            assert not automaton.has_future(*moment), text
        else:
            unbroken = [m for m in firings if automaton.advance(*m, None, True) is not None]
            missed = [m for m in unbroken if not automaton.has_future(*m) and automaton.has_future(*m, rule)]
            # A duty that is still open is one cause, and so is each rule that fires at the last instant.
            causes = min((len(m[0]) + len(automaton.fired(*m[1:])) for m in missed), default=None)
            assert result.finding is False, text
            assert causes is None or (result.answer == "bounded-unsat" and causes > result.bound), text
