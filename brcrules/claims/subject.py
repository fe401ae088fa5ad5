"""The claims of one pack as a subject for the prover: its obligations, and how a case is replayed against them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache

from .. import limits
from ..chips import FITS_CHIP, FITS_CHIP_SAYS
from ..engine.obligations import Obligation, Problem, Scope, Setting, Task, Topic, Use
from ..evaluate.fit import fit_claims
from ..evaluate.host import Evaluation
from ..evaluate.region import Region
from ..evaluate.row import Row, check_violation, plan_and_trace, summary
from ..evaluate.step import Step, probes
from ..language.graph import UB_BYTES
from ..language.instructions import KERNEL_PROPERTIES, NDDMA_RANK, NO_EMPTY_BROADCAST, WRITTEN_ONCE
from ..language.pack import Pack
from ..language.printer import show
from ..language.source import PackError
from ..language.trace import CHECKS, Claim
from ..prover.subject import UNREACHED, Domain, Example, Seen
from ..simulator.addresses import faults_of, run_addresses
from ..simulator.run import simulate, workspaces_of
from ..space import Space
from ..symbolic.terms import bounds
from . import host
from .cases import PackCases
from .domain import PackDomain, setting_of
from .host import ADMITTED, KERNEL, PLANNED, Wanted, applies, topic_of
from .kernel import kernel_tasks

_STEP_COST = 64  # a step counts as this many elements towards the size of a simulation
_QUICK = 1 << 16  # a simulation of this size takes no longer than a run with addresses alone
# In steps of evaluation, simulating a step takes 16. One goes to 512 elements, or to the addresses of 16 steps.
_WORK_OF_A_STEP, _ELEMENTS_IN_WORK, _STEPS_IN_WORK = 16, 512, 16
_USUAL_TRANSFERS = 4  # in a step. A longer step is that much more work


def claims_of(pack: Pack, kernels: bool = True) -> dict[str, str]:
    """Each claim with its meaning: the pack's invariants, its kernels' properties, then the checks."""
    says = {
        node.name: summary(node.decl.why) for node in pack.of_kind("invariant") if kernels or not pack.in_kernel(node)
    }
    if kernels and pack.kernels:
        built_in = {FITS_CHIP: FITS_CHIP_SAYS} | {n: KERNEL_PROPERTIES[n] for n in _kernel_properties(pack)}
        says |= {name: says.get(name) or meaning for name, meaning in built_in.items()}
    return says | CHECKS


def _kernel_properties(pack: Pack) -> list[str]:
    """All of them, but for those about an instruction that no kernel uses."""
    unused = []
    if not any(k.equal_broadcast == "garbage" and pack.calls(k, "broadcast") for k in pack.kernels):
        unused.append(NO_EMPTY_BROADCAST)
    if not any(pack.calls(kernel, "nddma") for kernel in pack.kernels):
        unused.append(NDDMA_RANK)
    return [name for name in KERNEL_PROPERTIES if name not in unused]


class PackClaims(PackCases):
    def __init__(self, pack: Pack, space: Space, kernels: bool) -> None:
        super().__init__(pack, space)
        self.kernels = kernels and bool(pack.kernels)
        self.says = claims_of(pack, kernels)
        self.invariants = {node.name for node in pack.of_kind("invariant")}
        self.of_kernels = _kernel_properties(pack) if self.kernels else []
        rules = pack.of_kind("rule", "reject")
        self.rules = [node for node in rules if self.kernels or not pack.in_kernel(node)]
        self._nodes_behind = cache(self._find_nodes_behind)
        self._simulations: dict[str, Row] = {}

    def needs_simulation(self, claim: str) -> bool:
        return claim in self.of_kernels

    def rests_on(self, claim: str, topic: Topic) -> bool:
        return topic.claim == claim or (topic.claim in CHECKS and topic.part in self._nodes_behind(claim))

    def _find_nodes_behind(self, claim: str) -> set[str]:
        """The nodes whose arithmetic must be sound for a proof of this claim to mean anything."""
        if claim in CHECKS:
            return set()
        pack = self.pack
        roots = [node.key for node in pack.of_kind("reject", "assume", "param")]
        roots += [node.key for node in pack.of_kind("invariant") if node.name == claim]
        if claim in self.of_kernels or any(pack.in_kernel(pack.nodes[key]) for key in roots):
            roots += [node.key for node in pack.nodes.values() if pack.in_kernel(node)]
        if claim == FITS_CHIP and self.kernels:
            roots += [UB_BYTES, *(f"{kernel.key}.cores" for kernel in pack.kernels)]
        return pack.needed_by(roots)

    def reached_by(self, claim: str) -> str:
        """What some case must reach, or a proof of the claim would be vacuous."""
        if claim in self.invariants:
            return applies(claim)
        return PLANNED if claim in CHECKS else KERNEL

    def problem(self, domain: Domain, wanted: Wanted) -> Problem:
        assert isinstance(domain, PackDomain)
        try:
            setting = setting_of(domain.region, named=True)
            return Problem(setting, list(self._tasks(domain.region, setting, wanted)))
        except PackError as error:  # past a limit with unknowns, though single cases may still run
            what = f"the pack can be evaluated for all cases at once, but {error.message}"
            return Problem(
                Setting(domain.region.facts), list(self._all_in_doubt(Obligation(what, (), False, str(error.span))))
            )

    def _all_in_doubt(self, obligation: Obligation) -> Iterator[Task]:
        sought = [ADMITTED, *map(self.reached_by, self.says), *(node.name for node in self.rules)]
        topics = [*map(Topic, self.says), *(Topic(UNREACHED, name) for name in dict.fromkeys(sought))]
        return (Task(topic, obligation, exact=False) for topic in topics)

    def _tasks(self, region: Region, setting: Setting, wanted: Wanted) -> Iterator[Task | Scope]:
        trace = region.host
        live = (*trace.assumed, *trace.guard)
        if region.empty and trace.assumed:
            yield host.ruled_out(trace.assumed)
        yield from host.values(trace, wanted)
        yield host.unreached(ADMITTED, trace.assumed)
        if not trace.stopped:
            yield host.unreached(PLANNED, live)
        elif not trace.rejects or trace.rejects[-1].test is not True:
            error = Obligation("evaluation gets past an error", live, False)
            yield from (Task(Topic(claim), error, exact=False) for claim in self.says if claim not in CHECKS)
        yield from host.invariants(trace.invariants, wanted)
        yield from host.overflows(trace, wanted)
        if self.kernels and not trace.stopped:
            for claim in fit_claims(trace) if wanted(Topic(FITS_CHIP)) else ():
                yield from host.claimed(claim, wanted, Use.NONE)
            if self._looks_into_kernels(wanted):
                yield from host.equal_sizes(trace)
                yield from kernel_tasks(region, setting, wanted)

    def _looks_into_kernels(self, wanted: Wanted) -> bool:
        inside = [node for node in self.pack.nodes.values() if node.kind == "kernel" or self.pack.in_kernel(node)]
        topics = [*map(Topic, self.of_kernels), Topic(UNREACHED, KERNEL)]
        topics += [Topic(UNREACHED, node.name) for node in inside if node.kind == "rule"]
        stated = [node.name for node in inside if node.kind == "invariant"]
        topics += [*map(Topic, stated), *(Topic(UNREACHED, applies(name)) for name in stated)]
        return any(map(wanted, topics)) or any(wanted(Topic(check, node.key)) for node in inside for check in CHECKS)

    def observe(self, examples: Iterable[Example], simulated: int = 0) -> Iterator[Seen]:
        return (self._observe(example, simulated) for example in examples)

    def _observe(self, example: Example, simulated: int) -> Seen:
        row, trace = plan_and_trace(self.pack, example.case)
        seen = Seen(work=work_of_plan(row, trace))
        if trace is None or row.broken_assumptions:
            return seen
        seen.broken = {topic_of(check): _shown(check) for check in reversed(trace.checks)}
        seen.broken |= {Topic(v.name): v.message for v in row.violations if v.name not in CHECKS}
        if row.status == "error":
            return seen
        seen.reached = {ADMITTED, *(a.node.name for a in (*trace.attempts, *trace.rejects) if a.test)}
        if row.status == "planned":
            seen.reached |= {PLANNED, *(applies(claim.name) for claim in trace.invariants)}
            if self.kernels:
                self._observe_kernel(example, trace, seen, simulated)
        return seen

    def _observe_kernel(self, example: Example, trace: Evaluation, seen: Seen, simulated: int) -> None:
        elements, steps, transfers = max(1, bounds(trace.frame.out.numel)[1]), 0, _USUAL_TRANSFERS
        for place, step in probes(trace, example.step):
            _note_step(place, step, seen)
            transfers = max(transfers, len(step.instructions or ()))
            if isinstance(step.cores, int) and isinstance(step.steps, int):
                steps = max(steps, step.cores * step.steps)
        size = max(elements, steps * _STEP_COST)
        if simulated and size > _QUICK and example.claim == WRITTEN_ONCE and self._stores_decide(trace, seen):
            seen.work += min(steps, limits.SIMULATED_STEPS) // _STEPS_IN_WORK
            return
        if size > simulated:
            return
        if (key := repr(example.case)) not in self._simulations:
            self._simulations[key] = simulate(self.pack, example.case)
            seen.work += (steps * _WORK_OF_A_STEP + elements // _ELEMENTS_IN_WORK) * transfers // _USUAL_TRANSFERS
        row = self._simulations[key]
        if "simulation" in row.details:  # the whole run has the last word on the kernel's properties
            seen.broken = {topic: how for topic, how in seen.broken.items() if topic.claim not in self.of_kernels}
            for violation in row.violations:
                if violation.name not in CHECKS:
                    seen.broken[Topic(violation.name)] = violation.message
                elif "core" in violation.details:
                    _note_step(*next(probes(trace, (violation.details["core"], violation.details["step"]))), seen)

    def _stores_decide(self, trace: Evaluation, seen: Seen) -> bool:
        """Whether addresses alone show that the case breaks `written_once`, or that it does not."""
        findings, whole = run_addresses(trace)
        if fault := findings.violations.get(WRITTEN_ONCE):
            seen.broken[Topic(WRITTEN_ONCE)] = fault.message
        return bool(fault) or (whole and not workspaces_of(trace))


def work_of_plan(row: Row, trace: Evaluation | None) -> int:
    """An error that leaves no evaluation has run into a limit, as a long search can."""
    return trace.steps if trace else limits.EXPANSION_STEPS * (row.status == "error")


def _note_step(place: tuple[int, int], step: Step, seen: Seen) -> None:
    seen.reached |= {KERNEL, *(attempt.node.name for attempt in step.trace.attempts if attempt.test)}
    seen.work += step.trace.steps
    seen.reached |= {applies(claim.name) for claim in step.trace.invariants}
    faults = [(topic_of(check), _shown(check)) for check in step.trace.checks]
    faults += [(Topic(name), how) for name, how in faults_of(step) if name not in CHECKS]
    for topic, message in faults:
        seen.broken.setdefault(topic, f"core {place[0]}, step {place[1]}: {message}")


def _shown(check: Claim) -> str:
    return check_violation(check).message + (f", in `{show(check.expr)}`" if check.expr else "")
