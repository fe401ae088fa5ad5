"""A loop that steps a size until something fits, as one `search` term and not as thousands of turns.

The state at turn k is guessed: each variable either moves by a fixed step, or is some function of the turn before.
One turn is then run on an unknown k. If it takes the guess for k to the guess for k + 1, induction makes the guess
right, and the turn at which the loop stops is the first k whose path does not come back.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ... import limits
from ...symbolic import terms as T
from ...symbolic.rewriting import Rewriter
from ...symbolic.terms import Bool, Int, Term
from . import memory
from .paths import Thread
from .run import Run
from .state import State
from .values import Either, Unmergeable, Wrapped, as_number, merge, pair, paired

Variable = tuple[Any, ...]  # (register,), or (object, offset, size)
Turn = Callable[[Thread], list[Thread]]


class _NoSearch(Exception):
    pass


def summarise(thread: Thread, live: set[int], turn: Turn) -> tuple[Thread, Bool] | None:
    """The path at the start of the loop's last turn, and what it would take for that not to be the last."""
    try:
        return _Summary(thread, live, turn).made()
    except (_NoSearch, Unmergeable):
        return None


def _get(thread: Thread, variable: Variable) -> Any:
    s, registers = thread
    if len(variable) == 1:
        return registers[variable[0]]
    key, offset, size = variable
    return (s.memory.get(key) or s.initial(key)).read(s, offset, size)


def _exact(value: Any) -> Int | None:
    actual, ideal = pair(as_number(value))
    return actual if type(actual) in (int, Term) and actual == ideal and not T.is_bool(actual) else None


def _step(before: Any, after: Any) -> Int | None:
    old, new = _exact(before), _exact(after)
    if isinstance(old, int) and isinstance(new, int):
        return new - old
    if old is None or not isinstance(new, Term) or new.op not in ("add", "sub") or new.args[0] != old:
        return None
    return new.args[1] if new.op == "add" else T.sub(0, new.args[1])


class _Summary:
    def __init__(self, start: Thread, live: set[int], turn: Turn) -> None:
        self.start, self.live, self.turn = start, live, turn
        self.state: State = start[0]
        self.index = T.local(f"turn{len(self.state.run.turns)}", 0)  # until its bound is known
        self.steps: dict[Variable, Int] = {}
        self.derived: dict[Variable, Any] = {}  # its value at the end of turn `index`

    def made(self) -> tuple[Thread, Bool]:
        s = self.state
        after, _ = self._trial(self._at(0))
        changed = self._changed(after)
        self.steps = {v: step for v in changed if (step := _step(_get(self.start, v), _get(after, v))) is not None}
        count = self._count()
        number = len(s.run.turns)
        index, position = T.local(f"turn{number}", T.bounds(count)[1]), T.var(f"pass{number}", 0, T.bounds(count)[1])
        assert isinstance(position, Term)
        self.index = index
        self.inside = s.trail.taking(T.lt(index, count))
        if others := [v for v in changed if v not in self.steps]:
            guess, _ = self._trial(self._at(index))
            self.derived = {v: _get(guess, v) for v in others}
        after, found = self._trial(self._at(index))
        self._verify(after, changed)

        goes_on = T.and_(*after[0].trail.since(self.inside))
        stops = Rewriter({index: position})(T.not_(goes_on))
        if Rewriter({position: limits.HOST_SHORT_LOOP})(stops) is True:
            raise _NoSearch  # a few plain turns make simpler terms
        last = T.search(count, position, stops)
        went_on = T.or_(T.eq(index, 0), Rewriter({index: T.sub(index, 1)})(goes_on))
        happens = T.lt(index, last), went_on
        s.run.checks += [replace(check, guard=(*check.guard, *happens)) for check in found.checks]
        s.run.branches += [replace(branch, guard=(*branch.guard, *happens)) for branch in found.branches]
        s.run.visits += [visit._replace(guard=(*visit.guard, *happens)) for visit in found.visits]
        s.run.turns.update({**found.turns, index: last})
        s.run.wraps = found.wraps | s.run.wraps
        s.run.assumptions |= found.assumptions
        thread = self._at(last)
        if thread[0].shows(T.lt(last, count)):
            thread[0].trail = thread[0].trail.granting(Rewriter({position: last})(stops))
        return thread, T.le(count, last)

    def _count(self) -> Int:
        """How many turns the guess is good for: until a shrinking variable would go below 0."""
        s = self.state
        for variable, step in self.steps.items():
            first = _exact(_get(self.start, variable))
            assert first is not None
            size = step.args[1] if isinstance(step, Term) and step.op == "sub" and step.args[0] == 0 else T.sub(0, step)
            if s.trail.range(size)[1] > 0 and s.shows(T.le(1, size)) and s.shows(T.le(0, first)):
                return T.add(T.maximum(T.div(first, size), 0), 1)
        if not self.steps:
            raise _NoSearch
        return limits.HOST_SEARCH_TURNS

    def _at(self, k: Int) -> Thread:
        """The guess at the state when turn k starts."""
        generic = isinstance(k, Term) and k.op == "var"
        s, registers = self.state.copy(self.inside if generic else self.state.trail), self.start[1].copy()
        values = {v: self._moved(v, k) for v in self.steps}
        first = T.eq(k, 0)
        for variable, value in self.derived.items():
            earlier = Rewriter({self.index: T.sub(k, 1)})
            if type(value := as_number(value)) not in (int, Term, Wrapped):
                raise _NoSearch
            value = paired(*map(earlier, pair(value)))
            old = _get(self.start, variable)
            values[variable] = merge(first, old, value) if isinstance(first, Term) else old if first else value
        for variable, value in values.items():
            if len(variable) == 1:
                registers[variable[0]] = value
            else:
                key, offset, size = variable
                memory.writable(s, key, s.memory.get(key) or s.initial(key)).write(s, offset, size, value, s.site)
        return s, registers

    def _moved(self, variable: Variable, k: Int) -> Any:
        first = _get(self.start, variable)
        if k == 0:
            return first
        value = T.add(pair(as_number(first))[0], T.mul(k, self.steps[variable]))
        return value if isinstance(value, Term) else Wrapped(value, value)

    def _trial(self, thread: Thread) -> tuple[Thread, Run]:
        """One turn, whose findings are kept apart."""
        run = self.state.run
        thread[0].run = found = Run(run.inputs, turns={**run.turns, self.index: 0}, arrays=run.arrays, unset=run.unset)
        back = self.turn(thread)
        if len(back) != 1 or found.gaps:
            raise _NoSearch
        return back[0], found

    def _changed(self, after: Thread) -> list[Variable]:
        s, other = self.state, after[0]
        changed: list[Variable] = [(k,) for k in sorted(self.live)]
        for key in s.memory.keys() | other.memory.keys():
            a, b = s.memory.get(key), other.memory.get(key)
            if a is not b:
                a, b = a or s.initial(key), b or s.initial(key)
                if a is None or b is None:
                    raise _NoSearch
                changed += [(key, *piece) for piece in memory.differences(a, b)]
        changed.sort(key=lambda variable: (len(variable), repr(variable)))
        return [v for v in changed if (old := _get(self.start, v)) is not (new := _get(after, v)) and old != new]

    def _verify(self, after: Thread, changed: list[Variable]) -> None:
        if not set(self._changed(after)) <= set(changed):
            raise _NoSearch
        for variable in changed:
            value = _get(after, variable)
            if variable in self.steps:
                now = self._moved(variable, self.index)
                if _step(now, value) == self.steps[variable]:
                    continue
                expected = self._moved(variable, T.add(self.index, 1))
            else:
                expected = self.derived[variable]
            if Either in (type(value), type(expected)) or type(value) not in (int, Term, Wrapped):
                raise _NoSearch
            if not all(after[0].shows(T.eq(a, b)) for a, b in zip(pair(value), pair(expected))):
                raise _NoSearch
