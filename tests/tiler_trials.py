"""Holds the prover, with sampling off, to exhaustive native runs of generated tilers."""

from dataclasses import dataclass, replace
from unittest.mock import patch

from host_folders import write_host
from random_tilers import host_source

from brcrules.folder.ir import integers
from brcrules.folder.proving import prove_folder
from brcrules.folder.proving.replay import Disagreement, compare
from brcrules.folder.space import space_of
from brcrules.prover import investigate

MOST_ELEMENTS, MOST_CORES = 24, 4
INVARIANTS = {"ordered": "a <= d + 40", "not_seven": "c != 7", "not_negative": "b >= 0"}
HOLDS = {
    "ordered": lambda plan: plan["a"] <= plan["d"] + 40,
    "not_seven": lambda plan: plan["c"] != 7,
    "not_negative": lambda plan: plan["b"] >= 0,
}
_read, _wrap = integers.read, integers.wrap
# Faults to plant in the executor. A run that misses one of them is too weak to trust.
BUGS = {
    "sign": ("read", lambda s, value, bits, is_signed: _read(s, value, bits, is_signed and bits != 16)),
    "wrap": ("wrap", lambda x, bits, is_signed: x if bits == 32 else _wrap(x, bits, is_signed)),
    "rounding": ("_truncated", integers.T.div),
}


@dataclass
class Outcome:
    status: str  # of the tiler as a whole; `inconsistent` if the prover itself saw the native run disagree
    false_proofs: tuple = ()
    disagreement: str = ""
    claims: tuple = ()  # the status and reason of each


def build(path, seeds):
    code = write_host(path, host_source(seeds), invariants=INVARIANTS)
    space = space_of(code, rank=2, params={"coreNum": (1, MOST_CORES)})
    return code, replace(space, max_elements=MOST_ELEMENTS)


def every_call(space):
    (chip,) = space.chips
    sizes = range(MOST_ELEMENTS + 1)
    shapes = [(a, b) for a in sizes for b in sizes if max(a, 1) * max(b, 1) <= MOST_ELEMENTS]
    platforms = [chip.platform.told({"coreNum": cores}) for cores in range(1, MOST_CORES + 1)]
    return [space.call([shape], chip.combinations[0], platform) for shape in shapes for platform in platforms]


def broken_natively(tiling, twin):
    """The claims that one native run breaks. Its twin has key 1 if its own result does not fit the fields."""
    broken = {fault.claim for fault in tiling.faults[:1]}
    if broken - {"fits_chip"}:
        return broken  # nothing after undefined behaviour counts
    if tiling.status == "planned":
        broken |= {name for name, holds in HOLDS.items() if not holds(tiling.plan)}
    differs = twin.status != tiling.status or (twin.status == "planned" and twin.plan != tiling.plan)
    if differs and all(fault.claim == "fits_chip" for fault in twin.faults):
        broken.add("no_overflow")
    return broken


def judge(code, space, seed, timeout=20):
    space, subjects = replace(space, attributes={"which": seed}), []
    host, calls = code.host(space.chips[0].platform.chip), every_call(space)
    tilings = host.run(calls)
    twins = host.run([replace(call, attributes={"which": -1 - seed}) for call in calls])
    broken = set().union(*map(broken_natively, tilings, twins))
    try:
        with patch.object(investigate, "SAMPLING", False):
            report = prove_folder(code, space, cache=False, timeout=timeout, then=lambda one, _: subjects.append(one))
    except Disagreement as error:
        return Outcome("inconsistent", disagreement=str(error))
    statuses = {result.status for result in report.results}
    status = next(name for name in ("refuted", "unknown", "proved") if name in statuses)
    outcome = Outcome(status, tuple(r.name for r in report.results if r.status == "proved" and r.name in broken))
    try:
        for tiling in tilings:
            compare(subjects[0], tiling)
    except Disagreement as error:
        outcome.disagreement = str(error)
    outcome.claims = tuple((result.status, result.reason) for result in report.results)
    return outcome


def planted(bug):
    return patch.object(integers, *BUGS[bug])
