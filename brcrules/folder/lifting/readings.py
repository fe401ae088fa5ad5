"""Follows a host on the unknowns that a pack has, and tidies its terms for printing.

A proof keeps empty tensors apart and fixes the UB's size. Here one run has them all, so that the formulas name
`ubSize` and need no case for a size of 0.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from ...chips import CORES, UB
from ...engine.obligations import Effort
from ...symbolic import terms as T
from ...symbolic.cases import Context
from ...symbolic.rewriting import substitution
from ...symbolic.terms import Bool, Int, Term
from ..calls import COMBINATION, Call
from ..code import OperatorCode
from ..ir import Inputs, Run, integers
from ..ir.values import choose
from ..joining.matching import Matcher, Matching
from ..joining.outcomes import FatalCheck, Index, outcome_of_host
from ..proving.claims import demands
from ..proving.regions import HostRegion
from ..proving.stated import preconditions
from ..proving.subject import Followed


class Remark(NamedTuple):
    """A condition that becomes a reject or an assumption. Those of one `key` are one line for all dtypes."""

    key: tuple[str, int]
    test: Bool
    why: str


@dataclass(frozen=True, eq=False)
class Reading:
    """One run. `excused` has the cases of which the pack says nothing, as C++ does not."""

    region: HostRegion
    run: Run
    excused: tuple[Remark, ...]
    refusals: tuple[Remark, ...]
    fields: Mapping[str, Mapping[Index, Int]]
    names: Mapping[Term, str]

    @property
    def inputs(self) -> Inputs:
        return self.region.inputs

    @cached_property
    def ranks(self) -> tuple[int, ...]:
        return tuple(len(self.inputs.shapes[k]) for k in self.region.space.free)

    @cached_property
    def params(self) -> dict[str, Int]:
        told = Call((), self.region.dtypes, self.region.chip.platform).case().params
        return {**self.inputs.params, COMBINATION: told.get(COMBINATION, 0)}

    def dims(self, tensor: int) -> tuple[Int, ...]:
        """As a pack sees them. The output is tensor -1."""
        out = self.inputs.extents or (1,)
        own = out if tensor < 0 else () if tensor in self.region.space.fixed else self.inputs.shapes[tensor]
        return (*(1,) * (len(out) - len(own)), *own)

    @cached_property
    def admitted(self) -> Bool:
        return T.not_(T.or_(*(one.test for one in self.excused)))

    @cached_property
    def taken(self) -> Bool:
        return T.not_(T.or_(*(one.test for one in self.refusals)))


def with_empty_tensors(code: OperatorCode, region: HostRegion) -> HostRegion:
    inputs = region.inputs
    sizes = [x for x in (inputs.elements, *inputs.extents) if isinstance(x, Term)]
    rewrite = substitution({x: T.var(x.args[0], 0, x.hi, x.args[3]) for x in sizes})
    extents, facts = tuple(map(rewrite, inputs.extents)), tuple(map(rewrite, inputs.facts))
    if len(extents) > 1 and sizes:
        facts += (T.condition("le", T.product(T.maximum(x, 1) for x in extents), region.space.max_elements),)
    shapes = tuple(tuple(map(rewrite, shape)) for shape in inputs.shapes)
    inputs = replace(inputs, shapes=shapes, extents=extents, elements=rewrite(inputs.elements), facts=facts)
    assumed = preconditions(code, Call((), region.dtypes, region.chip.platform, region.space.attributes), inputs)
    return replace(region, inputs=replace(inputs, assumed=tuple(T.conjuncts(assumed))))


def reading_of(region: HostRegion, run: Run, matcher: Matcher) -> Reading:
    inputs = region.inputs
    outcome = outcome_of_host(Followed(run, demands(run, {}, {})))
    case = Matching(matcher, inputs, inputs.assumed)
    failures = [one for one in (*outcome.failures, *outcome.gaps) if not case.passes(one)]
    unwrapped, too_wide = _wraps(run, case)
    tidy = _tidier(case, unwrapped)
    excused = [(one.place, tidy(one.broken), f"{one.place}: {one.says}") for one in (*failures, *too_wide)]
    excused.insert(0, ("", T.not_(T.and_(*inputs.assumed)), "the folder's preconditions"))
    outside = T.or_(*(test for _, test, _ in excused))
    refusals = []
    for test in T.conjuncts(run.accepts):
        refused = tidy(T.not_(test))
        if outside is not False and case.proves(outside, (refused,)):
            continue
        if outside is not False and not case.proves(T.not_(outside), (refused,)):
            refused = T.and_(refused, T.not_(outside))  # a pack tries its rejects before its assumptions
        if not case.proves(T.not_(refused)):
            place, why = _deciding(run, test)
            refusals.append((place, refused, why))
    where_taken = _where(run.accepts)
    fields = {
        name: {index: tidy(where_taken(item.value)) for index, item in items.items()}
        for name, items in outcome.arrays.items()
        if not any(name == opaque.partition("[")[0] or name == opaque for opaque in run.opaque)
    }
    names: dict[Any, str] = {}
    for term, name in run.names.items():
        for form in (tidy(term), tidy(where_taken(term))):
            names.setdefault(form, name)
    return Reading(region, run, _numbered(excused), _numbered(refusals), fields, names)


def _where(accepts: Bool) -> Callable[[Any], Any]:
    """Leaves out the arms that only a refused case takes."""
    tests = [test for test in T.conjuncts(accepts) if isinstance(test, Term) and test.op != "eq"]
    return Context().assuming(T.and_(*tests)).simplify


def _numbered(remarks: list[tuple[str, Bool, str]]) -> tuple[Remark, ...]:
    kept = [remark for remark in remarks if remark[1] is not False]
    places = [place for place, _, _ in kept]
    return tuple(Remark((place, places[:k].count(place)), test, why) for k, (place, test, why) in enumerate(kept))


def _deciding(run: Run, test: Bool) -> tuple[str, str]:
    """The place of the branch that a refusal comes from, and what to say of it."""
    parts = set(T.walk([test]))
    for exact in (True, False):
        for branch in run.branches if exact else reversed(run.branches):
            both = {branch.condition, T.not_(branch.condition)}
            if isinstance(branch.condition, Term) and (test in both if exact else both & parts):
                return str(branch.place), f"{branch.place}: {branch.text}"
    return "", "the host refuses it"


def _wraps(run: Run, case: Matching) -> tuple[dict[Term, Int], list[FatalCheck]]:
    """The wraps that can be left out, and where one that a pack's 64 bits cannot express may happen."""
    lossy = [check for check in run.checks if not check.fatal]
    harmless = all(case.proves(check.condition, (*check.guard, *check.given)) for check in lossy)
    left_out: dict[Term, Int] = {}
    too_wide = []
    for wrapped, (plain, guards) in run.wraps.items():
        inside = T.within(plain, wrapped.lo, wrapped.hi)
        if harmless and _is_noticed(run, wrapped) or all(case.proves(inside, guard) for guard in dict.fromkeys(guards)):
            left_out[wrapped] = plain
        elif wrapped.hi - wrapped.lo >= 1 << 63:
            left_out[wrapped] = plain
            broken = T.and_(T.or_(*(T.and_(*guard) for guard in guards)), T.not_(inside))
            if not T.is_local(broken):
                too_wide.append(FatalCheck((), False, broken, "op_host", "a 64-bit value wraps"))
    return left_out, too_wide


def _is_noticed(run: Run, wrapped: Term) -> bool:
    """Whether the checks on lost bits cover this wrap. The standard library's own are not among them."""
    return any(wrapped in T.walk([check.condition]) for check in run.checks if not check.fatal) or not any(
        wrapped is term for term in T.walk([run.accepts, *run.fields.values()])
    )


def _tidier(case: Matching, unwrapped: Mapping[Term, Int]) -> Callable[[Any], Any]:
    """Leaves out those wraps and the arms that no case takes, and then looks again for the idioms that they hid."""
    done: dict[Any, Any] = {}
    seen: set[Term] = set()

    def tidy(root: Any) -> Any:
        for term in T.walk([root], seen):
            if term in unwrapped:
                done[term] = tidy(unwrapped[term])
            elif term.op != "var":
                args = [done.get(a, a) if isinstance(a, Term) else a for a in term.args]
                if term.op == "ite" and isinstance(test := args[0], Term) and not T.is_local(test):
                    args[0] = True if case.proves(test, (), Effort.GLANCE) else test
                    args[0] = False if case.proves(T.not_(test), (), Effort.GLANCE) else args[0]
                done[term] = case.inputs.whole(_idiom(term.op, args))
        return done.get(root, root) if isinstance(root, Term) else root

    return tidy


def _idiom(op: str, args: list[Any]) -> Any:
    if op == "ite":
        return choose(*args)
    if op == "div" and T.bounds(args[1])[0] >= 0:
        return integers.quotient(*args)
    a, b = args[0], args[-1]
    if op == "add" and b == 1 and _is(a, "div") and _is(a.args[0], "sub") and a.args[0].args[1] == 1:
        return T.cdiv(a.args[0].args[0], a.args[1]) if T.bounds(a.args[1])[0] >= 0 else T.add(a, b)
    if op == "sub" and _is(b, "mod") and b.args[0] is a:
        return T.mul(T.div(*b.args), b.args[1])
    return T.BUILD[op](*args)


def _is(x: Any, op: str) -> bool:
    return isinstance(x, Term) and x.op == op


def platform_of(readings: list[Reading]) -> Iterator[tuple[str, int, int]]:
    """Each parameter of the platform, with its lowest and highest value."""
    for name in (CORES, UB):
        spans = [T.bounds(reading.params[name]) for reading in readings]
        yield name, min(low for low, _ in spans), max(high for _, high in spans)
