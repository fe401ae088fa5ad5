"""Holds the executor to the natively compiled host: on samples at every proof, and on each counterexample."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from ...case import show_shape
from ...chips import FITS_CHIP
from ...engine.obligations import Topic
from ...errors import BrcError
from ..calls import Call, Fault, Tiling
from ..conditions import broken_invariants, flattened
from ..definition import ChipConfig
from ..host import Host
from ..ir import Inputs
from ..ir.point import NoValueHere
from .claims import GAP, SAYS, WRAPS, Demand
from .subject import HostSubject

_SAMPLES = 200  # over all regions, and at least two in each
_MOST_REGIONS = 2000  # past this, as when each broadcast pattern is one, only some are sampled
_CLOSER_LOOKS = {
    "indices_in_range": ("-fsanitize=bounds-strict", "-fsanitize=address"),
    "no_undefined_value": ("-ftrivial-auto-var-init=pattern", "-ftrivial-auto-var-init=zero"),
}
_MOST_WRAPS = 3
_MOST_BEHIND_GAPS = 12  # a loop that was cut may well be one that never ends, and each hang takes time


class Disagreement(AssertionError):
    """The terms and the compiled code differ on a case. No verdict can be trusted then."""


@dataclass(frozen=True)
class Replayed:
    """`shown` says whether the native run bore the fault out."""

    where: str
    message: str
    shown: bool


def native(subject: HostSubject, calls: Iterable[Call]) -> Iterator[Tiling]:
    by_chip: dict[ChipConfig, list[Call]] = defaultdict(list)
    for call in calls:
        by_chip[call.platform.chip].append(call)
    for chip, batch in by_chip.items():
        yield from subject.code.host(chip).run(batch)


def sample_calls(subject: HostSubject) -> list[Call]:
    calls: list[Call] = []
    count, hidden = max(2, _SAMPLES // len(subject.regions)), 0
    # The step is a prime, so that it does not keep meeting one dtype or one pattern.
    for region in subject.regions[:: 11 if len(subject.regions) > _MOST_REGIONS else 1]:
        gapped = any(demand.topic.claim == GAP for demand in subject.followed[region.inputs].demands)
        hidden += gapped
        if not gapped or hidden <= _MOST_BEHIND_GAPS:
            calls += map(region.call, region.draw(1 if region.empty else 2 if gapped else count, subject.most))
    return calls


def compare(subject: HostSubject, tiling: Tiling) -> list[Fault]:
    """Raise if the terms say anything else than this native run did. Give its faults that lie behind a gap."""
    faults = [fault for fault in tiling.faults if fault.severity == "fault"]
    try:
        if (found := subject.located(tiling.call)) is None or tiling.status == "skipped":
            return []
        followed, point = found
        fatal = [demand for demand in followed.broken_at(point) if demand.fatal]
        if fatal or followed.run.given_up:
            return faults if not fatal or fatal[0].topic.claim == GAP else []
        # The terms cannot show these: a search that takes too long, a state that outlives a call, a bad log format.
        if any(fault.kind in ("hang", "undefined", "crash") for fault in faults):
            return faults
        if unforeseen := [fault for fault in faults if fault.claim != FITS_CHIP]:
            if followed.run.keeps_state:  # a native call is made twice, and the second has the first one's leavings
                message = f"on a second call in one process, {unforeseen[0].message}: the host keeps state in a global"
                return [Fault("no_undefined_value", "undefined", unforeseen[0].where, message)]
            raise _disagreement(tiling, f"natively, {unforeseen[0].message} at {unforeseen[0].where}")
        if bool(point.of(followed.run.accepts)) != (tiling.status == "planned"):
            raise _disagreement(tiling, f"natively it is {tiling.status} {tiling.reason}")
        for field, whole in tiling.plan.items() if tiling.status == "planned" else ():
            for name, value in flattened(field, whole).items():
                ours = point.of(followed.run.fields.get(name))
                if ours != value and not (isinstance(whole, bool) and bool(ours) == whole):
                    raise _disagreement(tiling, f"`{name}` is {value} natively, and {ours} by the terms")
    except NoValueHere:
        pass
    return []


def _disagreement(tiling: Tiling, how: str) -> Disagreement:
    call = tiling.call
    case = f"{' '.join(map(show_shape, call.shapes))} {call.dtypes}, {call.platform.cores} cores, UB {call.platform.ub}"
    advice = "that can also come from what C++ leaves open, such as the order of the arguments in `f(k++, k++)`"
    return Disagreement(f"the symbolic executor and the compiled host disagree on {case}: {how}; {advice}")


def replay(subject: HostSubject, topic: Topic, tiling: Tiling) -> Replayed:
    """How a counterexample breaks its claim, in the numbers of that one case."""
    compare(subject, tiling)
    call = tiling.call
    found = subject.located(call)
    assert found
    demand = next(demand for demand in found[0].broken_at(found[1]) if demand.topic == topic)
    if topic.claim not in SAYS or topic.claim == FITS_CHIP:
        return _among([*tiling.faults, *broken_invariants(subject.code, tiling)], demand, topic.claim)
    inputs = Inputs.of_call(call)
    checks = subject.hosts[call.platform.chip].run(inputs, call.attributes, seconds=10).checks
    # With numbers for terms, a message has the values, and a wrap the line where it happened.
    failed = [c for c in checks if c.claim == topic.claim and c.fatal == demand.fatal and c.condition is False]
    if failed:
        # What a wrap does to the plan matters more than the branches on the way, of which one is enough.
        said = list(dict.fromkeys(check.says for check in failed))
        fields = [says for says in said[1:] if "changes `" in says]
        messages = [said[0], *fields][: 1 if demand.fatal else _MOST_WRAPS]
        demand = replace(demand, place=str(failed[0].place), says="\n".join(messages))
    if topic.part == WRAPS:  # `compare` has just seen the compiled code give the wrapped values
        return Replayed(demand.place, demand.says, True)
    return Replayed(demand.place, demand.says, _has_fault(tiling) or _shows_on_a_closer_look(subject, topic, tiling))


def _has_fault(tiling: Tiling) -> bool:
    return any(fault.claim != FITS_CHIP and fault.severity == "fault" for fault in tiling.faults)


def _shows_on_a_closer_look(subject: HostSubject, topic: Topic, tiling: Tiling) -> bool:
    """Some faults pass the usual build unseen. An old compiler may lack the flag that shows them."""
    code = subject.code
    for flag in _CLOSER_LOOKS.get(topic.claim, ()):
        with suppress(BrcError):
            (again,) = Host(code.folder, code.definition, tiling.call.platform.chip, [flag]).run([tiling.call])
            if _has_fault(again) or (again.status, repr(again.plan)) != (tiling.status, repr(tiling.plan)):
                return True
    return False


def _among(faults: Sequence[Fault], demand: Demand, claim: str) -> Replayed:
    for fault in faults:
        if fault.claim == claim:
            return Replayed(fault.where, fault.message, True)
    return Replayed(demand.place, demand.says, False)
