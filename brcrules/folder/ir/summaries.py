"""Remembers what a call did, so that a later call which would read the very same values need not be run.

Thousands of runs, one for each broadcast pattern and dtype, mostly repeat each other: the code that collapses axes is
the same for every dtype, and the code after it is the same for every pattern that collapses alike.

A call is a function of its arguments, of the memory that it touches and of what is known on its path. Its summary
has each piece of memory in the order in which it was first touched, with the value that was there. Objects are
numbered as they are met, so it does not matter where they lie.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from . import memory
from .run import Run
from .state import State, Touch
from .trail import BranchTrail
from .values import Packed, Partial, Unmergeable

Returned = list[tuple[State, Any]]
Arrays = dict[object, dict[int, int]]
Write = tuple[Any, int, int, Any, Any]  # an object, an offset, a size, a value and its site
_WORTHWHILE = 40  # segments
_FREE_MISSES, _MISSES_PER_HIT = 24, 3  # a function that is seldom met again is no longer remembered
_LISTS = ("checks", "branches", "variables")
_GONE = -1  # the key of no object


class _Objects:
    """Numbers the objects that a call meets. A global keeps its name, and what the call allocates counts from -1."""

    def __init__(self, allocations: int) -> None:
        self.keys: list[Any] = []
        self._numbers: dict[Any, int] = {}
        self._allocations = allocations

    def number(self, key: Any) -> Any:
        if type(key) is str:
            return key
        if type(key) is tuple and key[1] > self._allocations:
            return self._allocations - key[1]
        if key not in self._numbers:
            self._numbers[key] = len(self.keys)
            self.keys.append(key)
        return self._numbers[key]

    def key(self, number: Any) -> Any:
        if type(number) is str:
            return number
        if number < 0:
            return "heap", self._allocations - number
        return self.keys[number] if number < len(self.keys) else _GONE  # a local of the call

    def has(self, key: Any) -> bool:
        return type(key) is str or key in self._numbers


def _renamed(value: Any, name: Callable[[Any], Any]) -> Any:
    kind = type(value)
    if kind is tuple:
        return name(value[0]), value[1]
    if kind is Packed:
        return Packed(tuple([(at, size, _renamed(part, name)) for at, size, part in value.cells]))
    if kind is list:
        return [_renamed(item, name) for item in value]
    return Partial(value.defined, _renamed(value.value, name), value.missing) if kind is Partial else value


def _label(value: Any, objects: _Objects) -> Any:
    """A value as the key of a dict, in which 0, False, 0.0 and -0.0 must all differ."""
    kind = type(value)
    if kind is int:
        return value
    if kind is Packed:
        return tuple([(at, size, _label(part, objects)) for at, size, part in value.cells])
    if kind is list:
        return list, *[_label(item, objects) for item in value]
    return repr(value) if kind in (bool, float) else _renamed(value, objects.number)


def _seen(s: State, touch: Touch, objects: _Objects, arrays: Arrays) -> Any:
    key, start, size = touch
    if (block := s.memory.get(key) or s.initial(key)) is None:
        return None
    value = block.size, size and _label(block.read(s, start, size), objects)
    return (value, *arrays[key].items()) if key in arrays else value


@dataclass
class _Effect:
    """What a call leaves behind. Objects go by their numbers."""

    result: Any
    trail: BranchTrail
    site: Any
    allocated: int
    found: Run
    freed: list[Any] = field(default_factory=list)
    made: list[tuple[Any, memory.Block]] = field(default_factory=list)
    written: list[Write] = field(default_factory=list)


@dataclass(slots=True)
class _Step:
    """The next piece of memory that such a call touches, and where each value there leads; or else its effect."""

    touch: Touch | None = None
    after: dict[Any, _Step] = field(default_factory=dict)
    effect: _Effect | None = None


class _Start(NamedTuple):
    """A call as it began."""

    state: State
    arguments: list[Any]
    arrays: Arrays


class Summaries:
    """`clock` counts the segments that have been run."""

    def __init__(self, clock: Callable[[], int]) -> None:
        self._clock = clock
        self._first: dict[tuple[Any, ...], _Step] = {}
        self._credit: Counter[str] = Counter()  # the misses that a function may still have

    def forget(self) -> None:
        self._first.clear()

    def call(self, name: str, s: State, arguments: list[Any], run: Callable[[], Returned]) -> Returned:
        """`run` makes the call."""
        if name in self._credit:
            return self._remembered(name, s, arguments, run) if self._credit[name] > 0 else run()
        start, returned = self._clock(), run()
        if self._clock() - start >= _WORTHWHILE:
            self._credit[name] = _FREE_MISSES
        return returned

    def _remembered(self, name: str, s: State, arguments: list[Any], run: Callable[[], Returned]) -> Returned:
        log, objects, found = s.touched, _Objects(s.allocations), s.run
        assert log is not None
        first = len(log)
        key = (
            name,
            s.site,
            s.trail,
            s.advisor.setting,
            found.unset is None,
            len(found.turns),
            _label(arguments, objects),
        )
        step = self._first.get(key)
        while step and step.touch:
            log.append(touch := (objects.key(step.touch[0]), step.touch[1], step.touch[2]))
            step = step.after.get(_seen(s, touch, objects, found.arrays))
        if step and step.effect:
            self._credit[name] += _MISSES_PER_HIT
            return [(s, _apply(step.effect, s, objects))]
        del log[first:]
        self._credit[name] -= 1
        start = _Start(s.copy(s.trail), arguments, {where: dict(known) for where, known in found.arrays.items()})
        marks, peculiar = {kind: len(getattr(found, kind)) for kind in _LISTS}, _peculiar(s)
        returned = run()
        older = start.state.memory
        log[first:] = [touch for touch in dict.fromkeys(log[first:]) if type(touch[0]) is str or touch[0] in older]
        if len(returned) == 1 and peculiar == _peculiar(s):
            news = Run(found.inputs, turns=dict(found.turns), assumptions=set(found.assumptions))
            for kind in _LISTS:
                setattr(news, kind, getattr(found, kind)[marks[kind] :])
            # A check that fails for certain may have met an object that is gone, of which the log says nothing.
            if not any(check.condition is False for check in news.checks):
                self._keep(key, start, log[first:], returned[0], news)
        return returned

    def _keep(
        self, key: tuple[Any, ...], start: _Start, touches: list[Touch], end: tuple[State, Any], news: Run
    ) -> None:
        objects, step = _Objects(start.state.allocations), self._first.setdefault(key, _Step())
        _label(start.arguments, objects)
        for touch in touches:
            numbered = (objects.number(touch[0]), touch[1], touch[2]) if objects.has(touch[0]) else None
            if not numbered or step.effect or step.touch not in (None, numbered):
                return
            step.touch = numbered
            step = step.after.setdefault(_seen(start.state, touch, objects, start.arrays), _Step())
        if not step.touch:
            step.effect = _effect(start.state, list(dict.fromkeys(touch[0] for touch in touches)), *end, news, objects)


def _peculiar(s: State) -> tuple[int, ...]:
    """Counts the things that would not be the same in another run."""
    return len(s.run.gaps), len(s.run.unset or ()), s.advisor.asked_of_shapes


def _effect(before: State, met: list[Any], after: State, result: Any, news: Run, objects: _Objects) -> _Effect | None:
    allocated = after.allocations - before.allocations
    effect = _Effect(_renamed(result, objects.number), after.trail, after.site, allocated, news)
    made = [key for key in after.memory.keys() - before.memory.keys() if type(key) is not str]
    effect.made = [(objects.number(key), _block(after.memory[key], objects.number, 0)) for key in made]
    news.arrays = {objects.number(key): dict(after.run.arrays[key]) for key in (*met, *made) if key in after.run.arrays}
    try:
        for key in met:
            if key in before.memory and key not in after.memory:
                effect.freed.append(objects.number(key))
            elif after.memory.get(key) is not before.memory.get(key):
                effect.written += _writes(after, key, before.memory.get(key) or before.initial(key), objects)
    except Unmergeable:
        return None
    return effect


def _writes(s: State, key: Any, old: memory.Block, objects: _Objects) -> Iterator[Write]:
    new = s.memory[key]
    for at, size in memory.differences(old, new):
        site = new.cells[at][2] if at in new.cells else None
        yield objects.number(key), at, size, _renamed(new.read(s, at, size), objects.number), site


def _block(block: memory.Block, name: Callable[[Any], Any], owner: int) -> memory.Block:
    other = memory.Block(block.size, owner, block.zeros)
    other.cells = {at: (size, _renamed(value, name), site) for at, (size, value, site) in block.cells.items()}
    return other


def _apply(effect: _Effect, s: State, objects: _Objects) -> Any:
    key, run = objects.key, s.run
    for number, at, size, value, site in effect.written:
        where = key(number)
        block = memory.writable(s, where, s.memory.get(where) or s.initial(where))
        block.write(s, at, size, _renamed(value, key), site)
    for number in effect.freed:
        del s.memory[key(number)]
    for number, block in effect.made:
        s.memory[key(number)] = _block(block, key, s.owner)
    s.trail, s.site, s.allocations = effect.trail, effect.site, s.allocations + effect.allocated
    for kind in _LISTS:
        getattr(run, kind).extend(getattr(effect.found, kind))
    run.turns.update(effect.found.turns)
    run.assumptions |= effect.found.assumptions
    run.arrays.update({key(number): dict(known) for number, known in effect.found.arrays.items()})
    return _renamed(effect.result, key)
