"""The claims of one pack as a subject to investigate, and how an example is replayed against them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..evaluate.host import Evaluation
from ..evaluate.region import Region, regions
from ..evaluate.row import check_violation, plan_and_trace, summary
from ..evaluate.step import Step, evaluate_step, kernels_of
from ..language.instructions import (
    KERNEL_PROPERTIES,
    NDDMA_RANK,
    NO_EMPTY_BROADCAST,
    bound_requirements,
    limit_requirements,
)
from ..language.pack import Pack
from ..language.printer import show
from ..language.trace import CHECKS, Claim
from ..simulator.run import simulate
from ..space import Space
from ..symbolic.terms import bounds
from .decide import Decider
from .solver import Solver
from .subject import Example, Seen, steps_of_plan
from .survey import ADMITTED, KERNEL, PLANNED, Survey, Wanted, applies

_STEP_COST = 64  # simulating a step takes at least as long as this many elements


class Claims:
    """`says` has each claim with its meaning: the pack's invariants, its kernels' properties, then the checks."""

    def __init__(self, pack: Pack, kernels: bool) -> None:
        self.pack, self.kernels = pack, kernels and bool(pack.kernels)
        self.invariants = pack.of_kind("invariant")
        self.of_kernels = [name for name in KERNEL_PROPERTIES if self.kernels and self._has_notion(name)]
        self.says = {node.name: summary(node.decl.why) for node in self.invariants}
        self.says |= {name: self.says.get(name) or KERNEL_PROPERTIES[name] for name in self.of_kernels} | CHECKS
        self.nodes = set(pack.nodes if self.kernels else pack.host_order)

    def _has_notion(self, name: str) -> bool:
        pack = self.pack
        if name == NO_EMPTY_BROADCAST:
            return any(k.equal_broadcast == "garbage" and pack.calls(k, "broadcast") for k in pack.kernels)
        return name != NDDMA_RANK or any(pack.calls(kernel, "nddma") for kernel in pack.kernels)

    def rests_on(self, name: str) -> set[str]:
        """The nodes whose arithmetic must be sound for a proof of this claim to mean anything."""
        if name in CHECKS:
            return self.nodes
        pack = self.pack
        roots = [node.key for node in pack.of_kind("reject", "assume")]
        roots += [node.key for node in self.invariants if node.name == name]
        if name in self.of_kernels:
            roots += [node.key for node in pack.nodes.values() if pack.in_kernel(node)]
        return pack.needed_by(roots)

    def checks_for(self, names: Sequence[str]) -> frozenset[tuple[str, str]]:
        return frozenset(
            (check, key)
            for name in names
            for key in self.rests_on(name)
            for check in ([name] if name in CHECKS else CHECKS)
        )

    def regions(self, space: Space) -> list[Region]:
        return regions(self.pack, space)

    def survey(self, region: Region, solver: Solver, wanted: Wanted) -> Survey:
        survey = Survey(Decider(region, solver), wanted)
        survey.run()
        return survey

    def needs_simulation(self, name: str) -> bool:
        return name in self.of_kernels

    def observe(self, example: Example, simulated: int = 0) -> Seen:
        row, host = plan_and_trace(self.pack, example.case)
        seen = Seen(steps=steps_of_plan(row, host))
        if host is None or row.broken_assumptions:
            return seen
        seen.broken = {violation.name: violation.message for violation in row.violations}
        seen.broken |= {check.name: _shown(check) for check in reversed(host.checks) if check.name in seen.broken}
        if row.status == "error":
            return seen
        seen.reached = {ADMITTED, *(a.node.name for a in (*host.attempts, *host.rejects) if a.test)}
        if row.status == "planned":
            seen.reached |= {PLANNED, *(applies(claim.name) for claim in host.invariants)}
            if self.kernels:
                self._observe_kernel(example, host, seen, simulated)
        return seen

    def _observe_kernel(self, example: Example, host: Evaluation, seen: Seen, simulated: int) -> None:
        work = bounds(host.frame.out.numel)[1]
        for (core, number), step in probes(host, example.step):
            seen.reached |= {KERNEL, *(attempt.node.name for attempt in step.trace.attempts if attempt.test)}
            for name, message in _faults(step):
                seen.broken.setdefault(name, f"core {core}, step {number}: {message}")
            if isinstance(step.cores, int) and isinstance(step.steps, int):
                work = max(work, step.cores * step.steps * _STEP_COST)
        if 0 < work <= simulated:
            row = simulate(self.pack, example.case)
            if row.status == "planned":
                seen.broken = {violation.name: violation.message for violation in row.violations}


def probes(host: Evaluation, given: tuple[int, int] | None = None) -> Iterator[tuple[tuple[int, int], Step]]:
    """A few steps of a single case's kernel: the given one, and those at the ends of the first and last core."""
    for kernel in kernels_of(host):
        places, done = [*([given] if given else []), (0, 0)], set()
        for place in places:
            if place in done or min(place) < 0:
                continue
            done.add(place)
            step = next(evaluate_step(host, kernel, *place))
            cores, steps = (count if isinstance(count, int) else 1 for count in (step.cores, step.steps))
            places += [(place[0], steps - 1), (cores - 1, 0), (0, min(2, steps - 1))] if place[1] == 0 else []
            if step.trace.errors or (place[0] < cores and place[1] < steps):
                yield place, step


def _shown(check: Claim) -> str:
    return check_violation(check).message + (f", in `{show(check.expr)}`" if check.expr else "")


def _faults(step: Step) -> Iterator[tuple[str, str]]:
    yield from ((check.name, _shown(check)) for check in step.trace.checks)
    for i in step.instructions or ():
        needs = [*limit_requirements(i, step.kernel.equal_broadcast)]
        needs += bound_requirements(i, step.trace.frame.inputs, step.allowance)
        yield from ((n.name, f"{i.expr.span}: {i.op} breaks the rule that {n.says}") for n in needs if not n.holds)
