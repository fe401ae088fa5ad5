"""The two sides of a comparison. Each gives an outcome for a whole region, and an answer for a single case."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from ...case import Case
from ...chips import CORES, FITS_CHIP, UB
from ...claims.prove import assumptions_of
from ...errors import BrcError
from ...evaluate.host import evaluate
from ...evaluate.row import plan_and_trace
from ...language.pack import Pack
from ...language.source import PackError
from ...profiles import Operator
from ...symbolic import terms as T
from ...symbolic.terms import Int
from ...verdicts.text import command_for
from ..calls import COMBINATION, Call, Tiling
from ..ir import Inputs
from ..proving.regions import HostRegion, case_of
from ..proving.replay import Disagreement, compare, native
from ..proving.run import stated_assumptions
from ..proving.stated import preconditions
from ..proving.subject import HostSubject
from ..space import FolderSpace
from .frames import Prepared, collapses, empty_frames, frame, prepared
from .outcomes import FatalCheck, SideOutcome, outcome_of_host, outcome_of_pack, split_index

NUMBER, FLOAT, OTHER = "number", "float", "other"  # the kinds of field. Only two of the first or second are compared
REJECTED, _LEFT_OUT = SideOutcome(), SideOutcome(assumed=(False,))
_CPP_NAME = re.compile(r"#\s*in C\+\+:\s*([\w.\[\]]*[\w\]])")


@dataclass(frozen=True)
class SideAnswer:
    """`status` is planned, rejected or error; or excused, for a case that is no part of the comparison."""

    status: str
    plan: Mapping[str, Any] = field(default_factory=dict)
    reason: str = ""


def cpp_names(pack: Pack) -> dict[str, str]:
    """The names that the pack's fields have in C++, where a comment such as `# in C++: base.total` says so."""
    spans = ((name, node.decl.span) for name, nodes in pack.fields.items() for node in nodes)
    found = ((name, _CPP_NAME.search(span.source.lines[span.line - 1])) for name, span in spans)
    return {name: match[1] for name, match in found if match}


class PackSide:
    """`params` are those of the pack that were set. The platform's come with each case."""

    def __init__(
        self, pack: Pack, space: FolderSpace, params: Mapping[str, int], operator: Operator | None = None
    ) -> None:
        self.pack, self.name, self.digest = pack, pack.name, pack.digest
        self.space, self.params, self.operator = space, params, operator
        self.aliases = cpp_names(pack)
        self._outcomes: dict[object, SideOutcome] = {}
        for name in (CORES, UB, COMBINATION):
            if name in pack.params and pack.is_switch(name):
                raise BrcError(f"`{name}` is a condition in {pack.name}, and an integer for a folder")

    @cached_property
    def kinds(self) -> dict[str, str]:
        fields = self.pack.fields.items()
        return {name: OTHER if any(node.decl.width == "name" for node in nodes) else NUMBER for name, nodes in fields}

    @property
    def assumptions(self) -> list[str]:
        said = assumptions_of(self.pack)
        unset = [name for name in self.pack.params if name not in (CORES, UB, COMBINATION, *self.params)]
        how = f"those of {self.operator.name}, or else their defaults" if self.operator else "their defaults"
        said += [f"in {self.name}, {name} is {value}" for name, value in self.params.items()]
        said += [f"in {self.name}, these parameters have {how}: {', '.join(unset)}"] if unset else []
        read = [str(k) for k, shape in self.space.fixed.items() if shape != (1,)]
        return said + [f"{self.name} is given the shape [1] for input {', '.join(read)}"] * bool(read)

    def _given(self, case: Case, platform: Mapping[str, Int]) -> dict[str, Int]:
        own = dict(self.params)
        if self.operator:
            own = dict(self.operator.apply(Case(case.shapes, case.dtypes, own)).params)
        given = {**own, **platform, COMBINATION: case.params.get(COMBINATION, 0)}
        kinds = {name: bool if self.pack.is_switch(name) else lambda x: x for name in self.pack.params}
        return {name: kinds[name](value) for name, value in given.items() if name in kinds}

    def _shapes(self, shapes: Sequence[Any]) -> tuple[Any, ...]:
        """An input whose values the host reads takes no part in the broadcast."""
        return tuple((1,) if k in self.space.fixed else shape for k, shape in enumerate(shapes))

    def outcome(self, region: HostRegion) -> SideOutcome:
        inputs, params = region.inputs, self._params_in(region)
        if seen := prepared(self.pack, inputs, self._shapes(inputs.shapes), params):
            return self._evaluated(seen, inputs, params)
        return self._on_any_empty(region) or self._gap("", "its `prepare` cannot be followed on these shapes")

    def _params_in(self, region: HostRegion) -> dict[str, Int]:
        return self._given(Call((), region.dtypes, region.chip.platform).case(), region.inputs.params)

    def needs_patterns(self, region: HostRegion) -> bool:
        """Whether the pack can be shown the region only one broadcast pattern at a time."""
        return collapses(self.pack) and region.rank > 1 and not self._on_any_empty(region)

    def _on_any_empty(self, region: HostRegion) -> SideOutcome | None:
        """For an empty region, if the pack rejects or leaves out every empty tensor, however it collapses."""
        if not region.empty or self.pack.prepare.align != "right":
            return None
        plain, params = Inputs((), region.inputs.dtypes, {}), self._params_in(region)
        frames = empty_frames(region.rank, self.space.inputs, self.space.max_elements)
        outcomes = [self._evaluated((*one, True), plain, params) for one in frames]
        if all(False in one.assumed and not one.gaps and not one.failures for one in outcomes):
            return _LEFT_OUT
        is_sure = all(one.planned is False and not (one.gaps or one.failures or one.assumed) for one in outcomes)
        return REJECTED if is_sure else None

    def _evaluated(self, seen: Prepared, inputs: Inputs, params: Mapping[str, Int]) -> SideOutcome:
        out, dims, broadcasts = seen
        ranks = tuple(map(len, self._shapes(inputs.shapes) if self.pack.reads_input_ranks else dims))
        if (key := (seen, ranks, inputs.dtypes, inputs.elements, *params.items())) not in self._outcomes:
            try:
                trace = evaluate(self.pack, frame(out, dims, ranks, inputs.dtypes, params), symbolic=True)
                self._outcomes[key] = outcome_of_pack(trace, broadcasts, inputs)
            except PackError as error:
                reason = f"it cannot be evaluated for all cases at once, as {error.message}"
                self._outcomes[key] = self._gap(str(error.span), reason)
        return self._outcomes[key]

    def _gap(self, place: str, reason: str) -> SideOutcome:
        return SideOutcome(gaps=(FatalCheck((), False, True, place, reason),))

    def case(self, case: Case) -> Case:
        """A case of the folder as the pack is given it."""
        params: Any = self._given(case, {name: case.params[name] for name in (CORES, UB)})
        return Case(self._shapes(case.shapes), case.dtypes, params)

    def answers(self, cases: Sequence[Case]) -> list[SideAnswer]:
        answers = []
        for case in cases:
            row, trace = plan_and_trace(self.pack, self.case(case))
            excused = trace is not None and not all(claim.holds for claim in trace.assumptions)
            answers.append(SideAnswer("excused" if excused else row.status, row.plan, row.reason))
        return answers

    def command(self, case: Case) -> str:
        return command_for("explain", self.name, self.case(case))


class HostSide:
    def __init__(self, subject: HostSubject) -> None:
        self.subject, self.code = subject, subject.code
        self.name, self.digest = self.code.folder.given, self.code.digest
        self.aliases: dict[str, str] = {}
        self._platforms = {chip.platform.device: chip.platform for chip in subject.space.chips}
        self.regions = {region_key(region): region for region in subject.regions}
        self._outcomes: dict[object, SideOutcome] = {}

    @cached_property
    def kinds(self) -> dict[str, str]:
        kinds: dict[str, str] = {}
        seen = set()
        for run in (followed.run for followed in self.subject.followed.values()):
            for name in run.sent:
                kind = NUMBER if name in run.fields else FLOAT if name not in run.unknown_floats else OTHER
                if (name, kind) not in seen:
                    seen.add((name, kind))
                    base = split_index(name)[0]
                    kinds[base] = kind if kinds.get(base, kind) == kind else OTHER
        return kinds

    @property
    def assumptions(self) -> list[str]:
        return list(stated_assumptions(self.subject))

    def outcome(self, region: HostRegion) -> SideOutcome:
        """What its definition does not list, it refuses."""
        if (own := self.regions.get(region_key(region))) is None:
            if not self._takes(region):
                return REJECTED
            call = Call((), region.dtypes, self._platforms[region.chip.platform.device], self.subject.space.attributes)
            assumed = preconditions(self.code, call, region.inputs)
            reason = "it was not followed on the same parts of the space; raise --timeout, or narrow the space"
            return SideOutcome((assumed,), gaps=(FatalCheck((), False, True, "", reason),))
        followed = self.subject.followed[own.inputs]
        run = followed.run
        asked = [(demand.topic, demand.broken) for demand in followed.demands if demand.fatal]
        key = (own.inputs.assumed, run.accepts, *asked, *run.fields.items(), *run.floats.items(), *run.sent.values())
        if key not in self._outcomes:
            self._outcomes[key] = replace(outcome_of_host(followed), assumed=own.inputs.assumed)
        return self._outcomes[key]

    def is_sometimes_left_out(self, name: str) -> bool:
        """Whether some case may send a struct without this field."""
        for outcome in (one for one in self._outcomes.values() if one.planned is not False):
            sent = T.or_(*(item.exists for item in outcome.items(split_index(name)[0], 0).values()))
            if T.implies(outcome.sends_data, sent) is not True and sent is not outcome.sends_data:
                return True
        return False

    def _takes(self, region: HostRegion) -> bool:
        device = region.chip.platform.device
        return any(c.platform.device == device and region.dtypes in c.combinations for c in self.subject.space.chips)

    def call(self, case: Case) -> Call | None:
        """None if the definition has no such chip or dtypes. A case of a comparison always names its outputs."""
        for chip in self.subject.space.chips:
            for dtypes in chip.combinations if chip.platform.device.name == case.soc else ():
                if (dtypes.inputs, dtypes.outputs) == (case.dtypes, case.outputs):
                    return Call(case.shapes, dtypes, chip.platform.told(case.params), self.subject.space.attributes)
        return None

    def answers(self, cases: Sequence[Case]) -> list[SideAnswer]:
        """From the natively compiled code, to which the terms are held."""
        calls = list(map(self.call, cases))
        tilings = {tiling.call: tiling for tiling in native(self.subject, dict.fromkeys(filter(None, calls)))}
        unlisted = SideAnswer("rejected", reason="its definition does not list these dtypes for this chip")
        return [self._answer(tilings[call]) if call else unlisted for call in calls]

    def _answer(self, tiling: Tiling) -> SideAnswer:
        try:
            compare(self.subject, tiling)
        except Disagreement:  # a proof is about the first call in a process
            (tiling,) = native(self.subject, [tiling.call])
            compare(self.subject, tiling)
        return answer_of(tiling) if self.subject.located(tiling.call) else SideAnswer("excused")

    def command(self, case: Case) -> str:
        call = self.call(case)
        return self.code.folder.command("explain", case_of(call)) if call else ""


def answer_of(tiling: Tiling) -> SideAnswer:
    for fault in tiling.faults:
        if fault.claim != FITS_CHIP and fault.severity == "fault":
            return SideAnswer("error", reason=f"{fault.where}: {fault.message}")
    if tiling.status == "planned":
        return SideAnswer("planned", tiling.plan)
    return SideAnswer("rejected" if tiling.status == "rejected" else "excused", reason=tiling.reason)


def region_key(region: HostRegion) -> tuple[object, ...]:
    """Regions of two folders that have one key hold the same cases, in the same unknowns."""
    inputs = region.inputs
    return region.chip.platform.device.name, region.dtypes, inputs.shapes, inputs.elements, *inputs.params.values()


Side = PackSide | HostSide
