"""From a seed to a small random pack, with a space that can be enumerated."""

import random
import tempfile
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from brcrules import Pack, Space, load
from brcrules.evaluate.row import plan_and_trace
from brcrules.evaluate.step import evaluate_step, kernels_of

from .claims import add_invariants, add_slip, change_a_field, excuse_failures, without_marks
from .hosts import random_host
from .kernels import random_kernel
from .spaces import every_case

_KERNEL_SHARE = 0.15
_WIDE_SHARE = 0.35
_DIFF_SHARE = 0.25
_MOST_CASES = 220
_MOST_EXCUSED = 8
# The rank, the inputs, the most elements and the dtypes. The first that has few enough cases is taken.
_SIZES = [
    (1, 1, 20, ["int64", "float32"]),
    (1, 2, 9, ["int64"]),
    (1, 2, 4, ["int64", "float32"]),
    (1, (1, 3), 3, ["int64"]),
    ((1, 2), 1, 6, ["int64"]),
    (2, 1, 9, ["float32"]),
    (2, 2, 2, ["int64"]),
    (2, 2, 4, ["int64"]),
    (2, 2, 6, ["int64"]),
    (3, 1, 4, ["int64"]),
]


@dataclass
class Trial:
    text: str
    pack: Pack
    space: Space
    cases: list
    variant: Pack | None  # the same but for one field, in one case at most


def text_of(draft):
    base = without_marks("\n".join(draft.lines)) + "\n"
    return base + ("\n".join(['extends("base.brc")', *draft.edits, ""]) if draft.edits else "")


def load_text(text):
    """What follows `extends` is a second pack."""
    base, extends, edits = text.partition('extends("base.brc")')
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "base.brc").write_text(base, encoding="utf-8")
        Path(folder, "edits.brc").write_text(extends + edits, encoding="utf-8")
        return load(Path(folder, "edits.brc" if edits else "base.brc"))


def _small_space(rng, draft, pack):
    short = ".rank" in text_of(draft) or (not pack.kernels and rng.random() < 0.2)
    for rank, inputs, most, dtypes in rng.sample(_SIZES, len(_SIZES)):
        if pack.prepare.merge or pack.prepare.drop_ones:  # which lower the rank, so that a proof covers the lower ones
            rank = (1, rank if isinstance(rank, int) else rank[1])
        space = Space(rank=rank, inputs=inputs, max_elements=most, dtypes=dtypes)
        cases = list(islice(every_case(space, draft.ranges, draft.align, short), _MOST_CASES + 1))
        if len(cases) <= _MOST_CASES // (2 if pack.kernels else 1):
            return space, cases
    raise AssertionError("no space is small enough")


def _first_step_fails(host):
    return any(next(evaluate_step(host, kernel, 0, 0)).trace.checks for kernel in kernels_of(host))


def _finished(rng, draft):
    """None if the draft fails on so many cases that nothing could be proved of it."""
    pack = load_text(text_of(draft))
    space, cases = _small_space(rng, draft, pack)
    runs, failures = [], []
    for case in rng.sample(cases, len(cases)):
        row, host = plan_and_trace(pack, case)
        if host is None or len(failures) > _MOST_EXCUSED:
            return None
        if host.checks:
            failures.append(host)
        elif row.status == "planned" and not row.broken_assumptions:
            runs.append((row, host))
    if not runs or _first_step_fails(runs[0][1]):
        return None
    draft.fields = {name: kind for name, kind in draft.fields.items() if all(name in row.plan for row, _ in runs)}
    excuse_failures(rng, draft, failures)
    if pack.kernels and rng.random() < 0.7:
        add_slip(rng, draft, runs)
    add_invariants(rng, draft, runs)
    if rng.random() < _WIDE_SHARE:
        # In a tiny space, the ranges of terms decide much with no query. In a wide one, the solver has to.
        draft.lines[0] = f"bounded = assume(prod(max(n, 1) for n in out.dims) <= {space.max_elements})"
        space = replace(space, max_elements=1 << 12)
    text = text_of(draft)
    variant = not pack.kernels and rng.random() < _DIFF_SHARE and change_a_field(rng, draft, runs)
    return Trial(text, load_text(text), space, cases, load_text(text_of(draft)) if variant else None)


def random_trial(seed):
    rng = random.Random(seed)
    begin = random_kernel if rng.random() < _KERNEL_SHARE else random_host
    while (trial := _finished(rng, begin(rng))) is None:
        pass
    return trial
