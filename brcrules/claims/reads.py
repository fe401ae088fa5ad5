"""The premises from which each stored element is computed from the input elements that broadcasting picks.

The elements of a tile are followed backwards from the store, through whichever move last wrote each place, until
they are offsets in the inputs. A place that this step does not write must hold what an earlier step needed, and
that step is right by induction; or else what the first step left there, or what the step before loaded ahead.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

from ..engine.obligations import AllOf, AnyOf, Effort, Later, Obligation, Tree, Use
from ..language.instructions import inside
from ..language.moves import Access
from ..language.values import Slot, Tensor
from ..symbolic import terms as T
from ..symbolic.terms import Bool
from .domain import CORE, STEP
from .sights import Sight, sights_of
from .steps import AnyStep
from .trail import Passage, Trail, is_same_place, passages

INSIDE = "the tile is a box inside the output"
Guard = tuple[Bool, ...]


class Origin(NamedTuple):
    """A value must be computed from all the `required` inputs, and from none that is not `allowed`."""

    required: frozenset[int]
    allowed: frozenset[int]


def reads_match(run: AnyStep) -> Tree:
    if run.step.instructions is None:
        return Obligation("the step can be evaluated", run.active, False, run.place)
    parts = []
    for at, output in run.stores():
        inputs = frozenset(range(len(run.frame.inputs)) if output.of is None else output.of)
        move = run.moves[at]
        for source in move.sources:
            wanted = inputs if source.owner is None else frozenset([source.owner])
            walks = (_Follower(run, at, sight) for sight in sights_of(run, move.target))
            parts.append(AnyOf([Later(partial(walk.from_store, source, Origin(wanted, wanted))) for walk in walks]))
    return AllOf(parts)


class _Follower:
    """Follows the elements of one store, as one sight has them.

    A value that several instructions read is followed once, or a long computation would take exponential time.
    """

    def __init__(self, run: AnyStep, at: int, sight: Sight, looks_back: bool = False) -> None:
        self.run, self.at, self.sight, self.looks_back = run, at, sight, looks_back
        self._last_written, self._seems_from = cache(self._find_last_written), cache(self._guess_inputs)

    def _needs(self, what: str, guard: Guard, claim: Bool, at: int, effort: Effort = Effort.ALL) -> Obligation:
        return self.run.in_each_step(what, guard, claim, self.run.place_of(at), effort)

    def from_store(self, source: Access, origin: Origin) -> Tree:
        if (trail := self.sight.trail(source)) is None:
            return AnyOf([])
        guard = _joined(self.run.instructions[self.at].when, self.sight.guard)
        well_placed = T.and_(self.sight.inside, self.run.moves[self.at].forwards)
        fits = self._needs(INSIDE, guard, well_placed, self.at)._replace(use=Use.LEMMA)
        return AllOf([fits, self._read(guard, trail, origin, self.at)])

    def _read(self, guard: Guard, trail: Trail, origin: Origin, at: int) -> Tree:
        """That what the instruction `at` reads along the trail has this origin."""
        place, owner = trail.access.place, trail.access.owner
        if owner is not None:
            if owner not in origin.allowed or not origin.required <= {owner}:
                return self._needs(f"the result needs input {owner} alone here", guard, False, at)
            origin = Origin(frozenset([owner]), frozenset([owner]))
        if isinstance(place, Slot) or place.scratch:
            return self._last_written(guard, trail, origin, at, at, guard)
        if place.index not in origin.allowed or not origin.required <= {place.index}:
            inputs = " and ".join(map(str, sorted(origin.required or origin.allowed)))
            return self._needs(f"what is read here comes from input {inputs}", guard, False, at)
        *guesses, last = self.sight.expects(place, trail)
        options = [AllOf([self._needs(what, guard, c, at, Effort.FAIR) for what, c in claims]) for claims in guesses]
        options.append(AllOf([self._needs(what, guard, claim, at) for what, claim in last]))
        width = self._needs("an input is read at its own width", guard, T.eq(trail.access.size, place.size), at)
        return AllOf([width, AnyOf([option.parts[0] if len(option.parts) == 1 else option for option in options])])

    def _writers(self, place: Slot | Tensor, guard: Guard, among: Sequence[int]) -> Iterator[int]:
        """The instructions that may write or spoil the place where the guard holds."""
        for at in among:
            move, when = self.run.moves[at], self.run.instructions[at].when
            writes = any(access and is_same_place(access.place, place) for access in (move.target, move.spoils))
            if writes and not any(T.not_(test) in guard for test in when):
                yield at

    def _find_last_written(
        self, guard: Guard, trail: Trail, origin: Origin, before: int, reader: int, read: Guard
    ) -> Tree:
        """As `_read`, where no instruction from `before` on has written the trail. `read` is the reader's own guard."""
        place = trail.access.place
        at = next(self._writers(place, guard, range(before)[::-1]), None)
        if at is None:
            always = partial(self._needs, f"each step writes `{place.name}` before it is read", guard, False, reader)
            kept = Later(partial(self._kept, guard, trail, origin, reader, read))
            loaded_once = Later(partial(self._left_by_the_first_step, guard, trail, origin, reader))
            ahead = Later(partial(self._loaded_ahead, guard, trail, origin, reader))
            return always() if self.looks_back else AnyOf([always(Effort.GLANCE), loaded_once, kept, always(), ahead])
        move, when = self.run.moves[at], self.run.instructions[at].when
        runs, here = T.and_(*(test for test in when if test not in guard)), _joined(guard, when)

        def earlier(unless: Bool) -> Tree:
            rest = _joined(guard, [T.not_(unless)])
            return (
                AllOf([])
                if unless is True
                else Later(partial(self._last_written, rest, trail, origin, at, reader, read))
            )

        def options() -> Iterator[Tree]:
            ways = (
                list(passages(self.run, trail, self.sight.extents, move))
                if is_same_place(move.target.place, place)
                else []
            )
            for way in ways:
                yield AllOf([*self._written_by(here, trail, origin, at, way), earlier(runs)])
            yield AllOf(
                [
                    self._needs("the transfer writes another part of the slot", here, self._missed(trail, at), at),
                    earlier(False),
                ]
            )
            for way in (way for way in ways if way.exact):
                spared = self._needs(
                    "the transfer spoils nothing that is read",
                    _joined(here, [T.not_(way.reached)]),
                    self._missed(trail, at),
                    at,
                )
                written = self._written_by(_joined(here, T.conjuncts(way.reached)), trail, origin, at, way)
                yield AllOf([spared, *written, earlier(T.and_(runs, way.reached))])

        found = list(options())
        return AnyOf(
            found if self._starts_alike(trail.low, move.target.start) else [*found[1:2], *found[:1], *found[2:]]
        )

    def _starts_alike(self, a: T.Int, b: T.Int) -> bool:
        return a == b or self.run.expansion.normal(self.run.simplify(T.sub(a, b))) == 0

    def _missed(self, trail: Trail, at: int) -> Bool:
        move = self.run.moves[at]
        written = [a for a in (move.target, move.spoils) if a and is_same_place(a.place, trail.access.place)]
        return T.and_(move.forwards, *map(trail.misses, written))

    def _written_by(self, guard: Guard, trail: Trail, origin: Origin, at: int, way: Passage) -> list[Tree]:
        move, ours = self.run.moves[at], trail.access
        fits = inside(move.target, 0)  # what is written past the end of a place cannot be read back
        same_width = T.and_(T.eq(move.target.size, ours.size), move.target.bit == ours.bit)
        sound = T.and_(T.not_(move.junk), move.forwards, way.valid)
        return [
            self._needs("a value is read at the width that it was written with", guard, same_width, at),
            self._needs("the transfer writes all that is read", guard, way.reached, at),
            self._needs("the transfer gives no garbage", guard, sound, at),
            self._needs(fits.says, self.run.instructions[at].when, fits.holds, at),
            Later(partial(self._of_sources, guard, way.sources, origin, at)),
        ]

    def _of_sources(self, guard: Guard, sources: Sequence[Trail], origin: Origin, at: int) -> Tree:
        """Each required input is looked for in the first source that seems to carry it."""
        if len(sources) == 1:
            return self._read(guard, sources[0], origin, at)
        parts, missing = [], origin.required
        for source in sources:
            carried = self._seems_from(guard, source.access, at)
            parts.append(self._read(guard, source, Origin(missing & carried, origin.allowed & carried), at))
            missing -= carried
        lost = [self._needs(f"the result is computed from input {k}", guard, False, at) for k in sorted(missing)]
        return AllOf([*lost, *parts])

    def _guess_inputs(self, guard: Guard, access: Access, before: int) -> frozenset[int]:
        """A guess at the inputs that are read there."""
        place = access.place
        if access.owner is not None or (isinstance(place, Tensor) and not place.scratch):
            return frozenset([getattr(place, "index", -1) if access.owner is None else access.owner])
        writers = list(self._writers(place, guard, range(before)[::-1]))
        alike = [at for at in writers if self._starts_alike(access.start, self.run.moves[at].target.start)]
        inputs: frozenset[int] = frozenset()
        for at in alike or writers:
            when = self.run.instructions[at].when
            inputs = inputs.union(*(self._seems_from(_joined(guard, when), s, at) for s in self.run.moves[at].sources))
            if all(test in guard for test in when):
                break
        return inputs

    def _left_by_the_first_step(self, guard: Guard, trail: Trail, origin: Origin, reader: int) -> Tree:
        """Only the first step writes the slot, as with a table that is loaded once. A later one may read any part."""
        run, place = self.run, trail.access.place
        writers = list(self._writers(place, (), range(len(run.moves))))
        at_one = (run.at(CORE, 1, T.and_(*run.instructions[at].when))[0] for at in writers)
        if not isinstance(place, Slot) or any(runs is not False for runs in at_one):  # only a guess, to save time
            return AnyOf([])
        only_first = f"only the first step writes `{place.name}`"
        is_later = T.and_(T.le(1, STEP), T.eq(place.copies, 1), *run.at(CORE, 0, *run.active))
        first = _Follower(run.first, self.at, self.sight, looks_back=True)
        return AllOf(
            [
                *(self._needs(only_first, run.instructions[at].when, T.eq(STEP, 0), at) for at in writers),
                self._needs("the first step came before, and used the same copy", guard, is_later, reader),
                Later(partial(first._last_written, guard, trail, origin, len(run.moves), reader, guard)),
            ]
        )

    def _loaded_ahead(self, guard: Guard, trail: Trail, origin: Origin, reader: int) -> Tree:
        """The step that last used this copy of the slot wrote what this one reads, as a kernel that prefetches does."""
        run, place = self.run, trail.access.place
        if not isinstance(place, Slot) or not isinstance(copies := run.simplify(place.copies), int) or copies < 1:
            return AnyOf([])
        step = T.sub(STEP, copies)
        exists = _joined([T.le(copies, STEP)], run.at(CORE, step, *filter(T.is_local, run.active)))
        moved = run.with_moves_of(step, [test for test in exists if isinstance(test, T.Term)])
        before = _Follower(moved, self.at, self.sight, looks_back=True)
        there = _joined(guard, exists)
        return AllOf(
            [
                self._needs("a step came before to load ahead", guard, T.and_(*exists), reader),
                Later(partial(before._last_written, there, trail, origin, len(run.moves), reader, there)),
            ]
        )

    def _kept(self, guard: Guard, trail: Trail, origin: Origin, reader: int, read: Guard) -> Tree:
        """The step that last used this copy of the place read at least the same elements there, and left them."""
        run, place = self.run, trail.access.place
        copies = T.values(run.simplify(place.copies)) if isinstance(place, Slot) else [1]
        if copies is None:
            return AnyOf([])
        parts: list[Tree] = []
        for at in self._writers(place, read, range(reader, len(run.moves))):
            after = _joined(read, run.instructions[at].when)
            what = f"nothing overwrites `{place.name}` before a later step reads it"
            parts.append(self._needs(what, after, self._missed(trail, at), at, Effort.FAIR))
        for count in sorted(copies):
            here = _joined(guard, [T.eq(place.copies, count)] if isinstance(place, Slot) else [])
            parts.append(self._needs("an earlier step filled the slot", here, count > 0 and T.le(count, STEP), reader))
            before = partial(run.at, CORE, T.sub(STEP, count))
            layout = (trail.start, trail.access.size, *trail.strides)
            same = [*before(*read), *map(T.eq, layout, before(*layout))]
            same += map(T.le, self.sight.extents, before(*self.sight.extents))
            for x in (run.frame.inputs[k] for k in sorted(origin.allowed)):
                anchors = next(self.sight.anchors(x))
                same += [T.or_(excuse, T.eq(term, *before(term))) for excuse, term in anchors]
            what = "the earlier step needed the same elements"
            parts.append(self._needs(what, (*here, T.le(count, STEP)), T.and_(*same), reader)._replace(twins=True))
        return AllOf(parts)


def _joined(guard: Sequence[Bool], more: Sequence[Bool]) -> Guard:
    return tuple(test for test in dict.fromkeys((*guard, *more)) if test is not True)
