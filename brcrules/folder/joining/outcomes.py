"""What a pack or a host makes of all the cases of one region, in a form that is the same for both."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from ... import limits
from ...claims.host import hypotheses_of
from ...evaluate.host import Evaluation
from ...language.values import Choice, LongList, Value
from ...symbolic import terms as T
from ...symbolic.rewriting import Rewriter
from ...symbolic.terms import Bool, Int, Term
from ..calls import LAUNCH
from ..ir import Inputs, Run
from ..ir.inputs import bits_of
from ..proving.claims import GAP, NO_CRASH, at_some_turn
from ..proving.subject import Followed

Index = tuple[int, ...]  # of an item in an array, and () for a field that is one number


def is_of_launch(name: str) -> bool:
    """Whether a host's field is a part of the launch, and not a member of the tiling data."""
    return name in LAUNCH or name.startswith("launch.")


class FatalCheck(NamedTuple):
    """A check that ends a case if it fails. With `undefined`, the compiled code then goes on with any value at all."""

    hypotheses: tuple[Bool, ...]
    holds: Bool
    broken: Bool  # where it fails. The two above may speak of one turn of a loop, and this does not
    place: str
    says: str
    undefined: bool = False


class Item(NamedTuple):
    exists: Bool
    value: Int  # 0 where it does not exist


@dataclass(frozen=True, eq=False)
class SideOutcome:
    """`planned` and the fields mean something only where no check fails and no gap is met."""

    assumed: tuple[Bool, ...] = ()
    planned: Bool = False
    failures: tuple[FatalCheck, ...] = ()
    gaps: tuple[FatalCheck, ...] = ()
    arrays: Mapping[str, Mapping[Index, Item]] = field(default_factory=dict)  # a host's fields
    lists: Mapping[str, tuple[Bool, Value | None]] = field(default_factory=dict)  # a pack's, each with where it is set
    sends_data: Bool = True
    paths: tuple[Bool, ...] = ()  # where each of a pack's sections applies
    rewrite: Callable[[Any], Any] = field(default=lambda x: x)  # for the terms in `lists`, or those of `base`
    base: SideOutcome | None = None  # whose fields it has

    @cached_property
    def unknowns(self) -> int:
        """The bits of those that it depends on."""
        return bits_of([*self.terms, *(test for one in (*self.failures, *self.gaps) for test in one.hypotheses)])

    def rewritten(self, rewrite: Callable[[Any], Any]) -> SideOutcome:
        """The same, for cases in which `rewrite` gives equal terms."""

        def left(failures: Sequence[FatalCheck]) -> Iterator[FatalCheck]:
            for one in failures:
                if (broken := rewrite(one.broken)) is not False:
                    hypotheses = tuple(T.conjuncts(T.and_(*map(rewrite, one.hypotheses))))
                    yield one._replace(hypotheses=hypotheses, holds=rewrite(one.holds), broken=broken)

        conditions = tuple(map(rewrite, self.assumed)), rewrite(self.planned)
        checks = tuple(left(self.failures)), tuple(left(self.gaps))
        return SideOutcome(*conditions, *checks, sends_data=rewrite(self.sends_data), rewrite=rewrite, base=self)

    @cached_property
    def terms(self) -> list[Any]:
        checks = (one.broken for one in (*self.failures, *self.gaps))
        items = (item for name in (*self.arrays, *self.lists) for item in self.items(name, limits.LIST_LENGTH).values())
        return list(dict.fromkeys([*self.assumed, self.planned, *checks, *(part for item in items for part in item)]))

    @cached_property
    def content(self) -> object:
        """Equal for outcomes that are the same, as those of two dtypes of one size often are."""
        fields = ((name, *self.items(name, limits.LIST_LENGTH).items()) for name in (*self.arrays, *self.lists))
        return self.assumed, self.planned, self.failures, self.gaps, self.sends_data, self.paths, *fields

    def items(self, name: str, most: int) -> Mapping[Index, Item]:
        """The items of a field, or of a part such as `dims[0]`. Of a long list there are only the first `most`."""
        if (name, most) not in self._items:
            self._items[name, most] = self._listed(name, most)
        return self._items[name, most]

    @cached_property
    def _items(self) -> dict[tuple[str, int], Mapping[Index, Item]]:
        return {}

    def _listed(self, name: str, most: int) -> Mapping[Index, Item]:
        if self.base:
            before = self.base.items(name, most).items()
            return {index: Item(self.rewrite(item.exists), self.rewrite(item.value)) for index, item in before}
        base, start = split_index(name)
        items = self.arrays.get(base, {})
        if base in self.lists:
            where, value = self.lists[base]
            items = {}
            for index, exists, number in _listed(value, where, (), most):
                old = items.get(index, Item(False, 0))
                exists, number = self.rewrite(exists), self.rewrite(number)
                items[index] = Item(T.or_(old.exists, exists), T.ite(exists, number, old.value))
        return {index[len(start) :]: item for index, item in items.items() if index[: len(start)] == start}


def split_index(name: str) -> tuple[str, Index]:
    """`rows[1].dims[2][3]` is the item (2, 3) of the field `rows[1].dims`."""
    if name[-1:] != "]" or not (found := re.search(r"(\[\d{1,9}\])+$", name)):
        return name, ()
    return name[: found.start()], tuple(map(int, found[0][1:-1].split("][")))


def _listed(value: Value | None, where: Bool, index: Index, most: int) -> Iterator[tuple[Index, Bool, Int]]:
    if where is False or value is None:
        return
    if isinstance(value, Choice):
        for selected, option in value.options.items():
            yield from _listed(option, T.and_(where, T.eq(value.selector, selected)), index, most)
    elif isinstance(value, LongList):
        for k in range(min(T.bounds(value.length)[1], value.position.hi + 1, most)):
            yield from _listed(value.at(k), T.and_(where, T.lt(k, value.length)), (*index, k), most)
    elif isinstance(value, tuple):
        for k, item in enumerate(value):
            yield from _listed(item, where, (*index, k), most)
    else:
        assert isinstance(value, (int, Term))
        yield index, where, T.ite(value, 1, 0) if T.is_bool(value) else value  # type: ignore[arg-type]


def outcome_of_pack(trace: Evaluation, broadcasts: Bool, inputs: Inputs) -> SideOutcome:
    """Where the shapes do not broadcast as the pack aligns them, it rejects the case before anything else."""
    whole = T.product(inputs.extents)
    named = isinstance(whole, Term) and inputs.elements is not None
    rewrite = Rewriter({whole: inputs.elements} if named else {})  # type: ignore[dict-item]
    failures = []
    for check in trace.errors:
        hypotheses, holds = tuple(map(rewrite, (broadcasts, *hypotheses_of(check)))), rewrite(check.holds)
        if (broken := T.and_(*hypotheses, T.not_(holds))) is not False:
            place = str(check.expr.span) if check.expr else ""
            failures.append(FatalCheck(tuple(T.conjuncts(T.and_(*hypotheses))), holds, broken, place, check.name))
    lists = {} if trace.stopped else {name: trace.field(name) for name in trace.pack.fields}
    assumed = tuple(T.implies(broadcasts, rewrite(test)) for test in trace.assumed)
    planned = rewrite(T.and_(broadcasts, *trace.guard, not trace.stopped))
    paths = tuple(rewrite(trace.defined.get(node.key, True)) for node in trace.pack.of_kind("section"))
    return SideOutcome(assumed, planned, tuple(failures), lists=lists, paths=paths, rewrite=rewrite)


def outcome_of_host(followed: Followed) -> SideOutcome:
    run = followed.run
    failures: list[FatalCheck] = []
    gaps: list[FatalCheck] = []
    for demand in (demand for demand in followed.demands if demand.fatal):
        undefined = demand.topic.claim not in ("no_division_by_zero", NO_CRASH)
        broken = at_some_turn(demand.broken, run.turns)
        failure = FatalCheck(demand.obligation.hypotheses, demand.holds, broken, demand.place, demand.says, undefined)
        (gaps if demand.topic.claim == GAP else failures).append(failure)
    members = (where for name, where in run.sent.items() if not is_of_launch(name))
    sends_data = _within(run, T.or_(*dict.fromkeys(members)))
    return SideOutcome((), run.accepts, tuple(failures), tuple(gaps), _arrays(run), sends_data=sends_data)


def _within(run: Run, where: Bool) -> Bool:
    """A condition that is only ever asked of the cases that the host takes."""
    return True if where is run.accepts else where


def _arrays(run: Run) -> dict[str, dict[Index, Item]]:
    arrays: dict[str, dict[Index, Item]] = {}
    for name, value in {**run.floats, **run.fields}.items():
        base, index = split_index(name)
        exists = _within(run, run.sent[name])
        arrays.setdefault(base, {})[index] = Item(exists, T.ite(exists, value, 0))
    return arrays
