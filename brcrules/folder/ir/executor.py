"""Runs routines on terms, following both sides of a branch and merging them where they meet again.

A path waits at its next segment, and the earliest segment always runs first. In source order that makes the arms of
an `if` reach their join together, with no need to find the join. A jump back waits until the loop's body is done.
"""

from __future__ import annotations

import itertools
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from ... import limits
from ...symbolic import terms as T
from ...symbolic.terms import Bool
from . import integers, library, loops, memory
from .module import Defined, Linked
from .paths import Thread, merge_all
from .routine import BRANCH, CALL, JUMP, RETURN, Routine, Segment
from .state import State
from .steps import branch_condition
from .summaries import Summaries
from .translate import Translation
from .values import UNSET, NeedsFork, NotModelled, PathEnds

_CLOCK_EVERY = 512  # segments
_SECOND_TRY = 12  # the turn at which any loop that is still going is tried as a search
_Work = tuple[State, list[Any], int, int]  # a thread, its segment, and how many of that segment's steps are done


class OutOfWork(Exception):
    """The whole run is given up. The message says which limit was reached."""

    def __init__(self, reason: str, state: State) -> None:
        super().__init__(reason)
        self.place = state.place


@dataclass
class _Turns:
    """How far one loop has come."""

    guard: tuple[Any, ...] = ()  # at the start of this turn
    symbolic: int = 0  # turns in which some case left the loop
    unseen: int = 0  # those of them that no sampled case took
    only_if: Bool = True  # what it takes to go round again, after a search

    def is_plain(self, s: State) -> bool:
        """Whether every case that began this turn is still on the path."""
        return self.only_if is True and s.trail.guard is self.guard


@dataclass
class _Flow:
    """One activation of a routine; or, with `loop`, one turn of the loop with that head."""

    routine: Routine
    loop: int = -1
    waiting: dict[tuple[int, int], list[Thread]] = field(default_factory=dict)
    turns: dict[int, _Turns] = field(default_factory=dict)
    forked: set[Segment] = field(default_factory=set)
    finished: list[Thread] = field(default_factory=list)


class Executor:
    def __init__(self, linked: Linked, translation: Callable[[str, Defined], Translation] = Translation) -> None:
        self.linked, self._translation = linked, translation
        self._routines: dict[str, Routine | None] = {}
        self._globals: dict[str, memory.Block] = {}
        self.summaries = Summaries(lambda: self.segments)
        self._keys = itertools.count()
        self._stack: list[Routine] = []
        self.segments, self._most, self._deadline = 0, limits.HOST_SEGMENTS, float("inf")

    def allow(self, seconds: float, segments: int) -> None:
        """Start a run that may take this much CPU time, and this many segments."""
        self.segments, self._most, self._deadline, self._stack = 0, segments, time.process_time() + seconds, []

    def routine(self, name: str) -> Routine | None:
        if name not in self._routines:
            source = self.linked.function(name)
            self._routines[name] = self._translation(name, source).done() if source else None
        return self._routines[name]

    def initial(self, key: Any) -> memory.Block | None:
        """A global as the program starts. Any other key is of an object that no longer exists."""
        if not isinstance(key, str):
            return None
        if key not in self._globals:
            if (source := self.linked.variable(key)) is None:
                if key in ("stderr", "stdout"):
                    return memory.Block(8, 0, ((0, 8),))
                if re.fullmatch("_ZT[IS][a-z]", key):
                    return library.type_information(key)
                raise NotModelled(f"the variable `{key}`, which no source file defines,")
            tokens = source.module.tokens(source.text)
            tokens.words()
            kind = tokens.type()
            value = None if tokens.peek() == "zeroinitializer" else tokens.constant(kind)
            self._globals[key] = memory.constant_block(kind, value)
        return self._globals[key]

    def call(self, name: str, s: State, arguments: list[Any]) -> list[tuple[State, Any]]:
        """The paths that return, each with its result."""
        if s.touched is None or not self._stack:
            return self._called(name, s, arguments)
        return self.summaries.call(name, s, arguments, partial(self._called, name, s, arguments))

    def _called(self, name: str, s: State, arguments: list[Any]) -> list[tuple[State, Any]]:
        routine = self.routine(name)
        if routine is None:
            if (model := library.builtin(name, 64)) is None:
                raise NotModelled(f"the function `{name}`, which no source file defines,")
            return [(s, model(s, *arguments))]
        if len(self._stack) >= limits.HOST_CALL_DEPTH:
            raise NotModelled(f"a call that is {limits.HOST_CALL_DEPTH} deep")
        r = routine.registers.copy()
        for register, value in zip(routine.parameters, arguments):
            r[register] = value
        keys = []
        for register, size in routine.objects + routine.copied if routine.copied else routine.objects:
            keys.append(key := next(self._keys))
            s.memory[key] = memory.Block(size, s.owner)
            if r[register] is not UNSET:
                memory.copy(s, (key, 0), r[register], size)
            r[register] = key, 0
        self._stack.append(routine)
        finished = self._flow(_Flow(routine), s, r, 0)
        self._stack.pop()
        for state, _ in finished:
            for key in keys:
                del state.memory[key]
        if len(finished) > 1:
            finished = merge_all(finished, {0}, self._check_limits)
        return [(state, registers[0]) for state, registers in finished]

    def _turn(self, routine: Routine, head: int, thread: Thread) -> list[Thread]:
        """The paths that come back to the head of a loop after one turn."""
        return merge_all(self._flow(_Flow(routine, head), *thread, head), routine.live[head], self._check_limits)

    def _flow(self, flow: _Flow, s: State, r: list[Any], at: int) -> list[Thread]:
        work: list[_Work] = [(s, r, at, 0)]
        while work or flow.waiting:
            if work:
                self._advance(flow, work, *work.pop())
            else:
                work = self._resume(flow)
        return flow.finished

    def _advance(self, flow: _Flow, work: list[_Work], s: State, r: list[Any], at: int, done: int) -> None:
        """Run one path until it has to wait for others."""
        segments, step = flow.routine.segments, None
        depth = len(self._stack)
        try:
            while True:
                segment = segments[at]
                self.segments += 1
                if not self.segments % _CLOCK_EVERY:
                    self._check_limits(s)
                if segment.loop_end >= 0:
                    flow.turns.setdefault(at, _Turns()).guard = s.trail.guard
                for step in segment.steps[done:] if done else segment.steps:
                    step(s, r)
                step, done = None, 0
                target = self._end(flow, segment, at, s, r)
                if target is None:
                    return
                if (turns := flow.turns.get(target)) and target > at:
                    del flow.turns[target]  # the loop is entered anew
                plain = target > at or (turns and turns.is_plain(s))
                if not plain or flow.waiting or work or flow.loop >= 0:
                    self._wait(flow, at, target, (s, r))
                    return
                at = target
        except NeedsFork as fork:
            done = segment.steps.index(step) if step else len(segment.steps)
            sides = (s.trail.taking(test) for test in (T.not_(fork.test), fork.test))
            work += [(s.copy(trail), r.copy(), at, done) for trail in sides if not trail.impossible]
        except NotModelled as error:
            s.gap(f"{error} is not modelled")
        except library.Thrown as thrown:
            if any(routine.catches for routine in self._stack):
                s.gap("catching an exception is not modelled")
            else:
                s.fail(thrown.claim, thrown.says)
        except PathEnds:
            pass
        del self._stack[depth:]

    def _check_limits(self, s: State) -> None:
        if time.process_time() > self._deadline:
            raise OutOfWork("the time ran out while following the tiler here; raise --timeout, or narrow the space", s)
        if self.segments > self._most:
            raise OutOfWork(f"the tiler was cut here after {self._most:,} jumps; it may never end", s)
        if s.trail.weight() > limits.HOST_TRAIL_WEIGHT:
            raise OutOfWork("the tiler has too many branches to follow in the memory allowed; narrow the space", s)

    def _end(self, flow: _Flow, segment: Segment, at: int, s: State, r: list[Any]) -> Any:
        """The one segment that the path goes on to, or None if it has ended or forked."""
        ending = segment.ending
        if ending == JUMP:
            return segment.targets[0]
        value = r[segment.operand]
        if ending == RETURN:
            if flow.loop < 0:
                flow.finished.append((s, [value]))
            return None
        if ending == BRANCH and type(value) is bool:
            return segment.targets[not value]
        s.site = site = segment.site or s.site
        if ending == CALL:
            if type(value) is not tuple and type(value := s.present(value)) is not tuple:
                raise s.fail("indices_in_range", "a null pointer is called")
            returned = self.call(str(value[0]), s, [r[k] for k in segment.arguments])
            if len(returned) == 1 and returned[0][0] is s:
                s.site, r[segment.result] = site, returned[0][1]
                return at + 1
            for state, result in returned:
                state.site, r[segment.result] = site, result
                self._wait(flow, at, at + 1, (state, r.copy()))
            return None
        if ending == BRANCH:
            tests = [branch_condition(s, value)]
        else:
            tests = [
                branch_condition(s, integers.compare(s, "eq", value, k, segment.result)) for k in segment.arguments
            ]
        trail, arms = s.trail, []
        for test, target in zip([*tests, True], segment.targets):
            if test is not False and not trail.impossible:
                arms.append((trail.taking(test), target))
                if test is True:
                    break
                trail = trail.taking(T.not_(test))
        arms = [arm for arm in arms if not arm[0].impossible]
        if len(arms) == 1:
            return arms[0][1]
        flow.forked.add(segment)
        for trail, target in arms:
            self._wait(flow, at, target, (s.copy(trail), r.copy()))
        return None

    def _wait(self, flow: _Flow, at: int, target: int, thread: Thread) -> None:
        segments = flow.routine.segments
        if flow.loop >= 0 and not flow.loop < target <= segments[flow.loop].loop_end:
            if target == flow.loop:
                flow.finished.append(thread)
            return
        turn = (segments[target].loop_end * 2 + 1, -target) if target <= at else (target * 2, -target)
        flow.waiting.setdefault(turn, []).append(thread)

    def _resume(self, flow: _Flow) -> list[_Work]:
        turn = min(flow.waiting)
        threads, at = flow.waiting.pop(turn), -turn[1]
        if len(threads) > 1:
            threads = merge_all(threads, flow.routine.live[at], self._check_limits)
        if turn[0] % 2:
            threads = self._go_round(flow, at, threads)
        elif at in flow.turns:
            del flow.turns[at]
        return [(s, r, at, 0) for s, r in threads]

    def _go_round(self, flow: _Flow, head: int, threads: list[Thread]) -> list[Thread]:
        """Those of the paths at the end of a loop's body that some case may take round again."""
        routine = flow.routine
        if len(flow.turns) > 1:
            flow.turns = {at: turns for at, turns in flow.turns.items() if at <= head}
        turns = flow.turns.setdefault(head, _Turns())
        if all(turns.is_plain(s) for s, _ in threads):
            return threads
        for s, _ in threads:
            s.trail = s.trail.taking(turns.only_if)
        threads = [(s, r) for s, r in threads if not s.trail.impossible and not s.advisor.shows(s.trail, False)]
        turns.symbolic += 1
        turns.unseen += not any(s.advisor.reaches(s.trail) for s, _ in threads)
        searched, turns.only_if = turns.only_if is not True, True
        if searched:  # it ran past the end of its range, and will hardly stop now
            turns.symbolic = limits.HOST_LOOP_TURNS - 2
        if turns.symbolic > limits.HOST_LOOP_TURNS or turns.unseen > limits.HOST_UNSEEN_TURNS:
            for s, _ in threads:
                s.gap("this loop was cut, as its number of turns depends on the case; bound it, or narrow the space")
            return []
        first = turns.symbolic == 1 and routine.first_exit(head) in flow.forked
        if len(threads) == 1 and (first or turns.symbolic == _SECOND_TRY) and routine.entered_only_at(head):
            search = loops.summarise(threads[0], routine.live[head], lambda thread: self._turn(routine, head, thread))
            if search:
                threads, turns.only_if = [search[0]], search[1]
        return threads
