"""Batches give what one-case evaluation gives."""

import itertools
import json
import random

import numpy as np
import pytest
from support import golden, write_pack

from brcrules import BrcError, Case, load, plan, plan_arrays, plan_many
from brcrules.batch import groups, rows
from brcrules.dtypes import DTYPES

AWKWARD = """
    n = param(3)
    on = param(False)
    too_deep = reject(when=out.rank > 3)
    small = assume(out.numel < 1000)
    square: i64 = out.numel * out.numel
    narrow: i16 = out.dims[0] if on else 0
    share: i64 = 100 // (out.dims[-1] - n) if out.dims[0] != 2 else 7
    picked: i64 = out.dims[n % 3] if out.numel > 50 else -1
    long: i64 = [d for d in out.dims if d > 2]
    ranks: i32 = [x.rank for x in inputs]
    wide: bool = out.size > inputs[0].size
    kind: name = "odd" if out.numel % 2 == 1 else "even"
    root: i64 = first((k for k in range(40) if k * k >= out.numel // (k - 30 + 31 * int(not on))), default=-1)

    @invariant
    def modest():
        return square < 400
"""


@pytest.fixture(autouse=True)
def always_compile(monkeypatch):
    monkeypatch.setattr(rows, "WORTH_COMPILING", 0)


def random_case(rng, params, rank=None):
    pool = [0, 1, 1, 1, 2, 2, 3, 4, 5, 16, 33, 4096, 70000, 1 << 31, 1 << 40]
    out = [rng.choice(pool) for _ in range(rank or rng.randint(0, 4))]
    shapes = [[rng.choice([d] * 30 + [1] * 15 + [7]) for d in out] for _ in range(2)]
    shapes[1] = shapes[1][1 if rank else rng.randint(0, len(out)) :]
    return Case.of(shapes, rng.choices(DTYPES, k=2), {name: rng.choice(values) for name, values in params.items()})


def packs(tmp_path):
    chip = {"coreNum": [0, 1, 48, 64], "ubSize": [-5, 100, 196608, 253952, 1 << 62]}
    yield load("guide"), chip
    yield load("atvoss"), {**chip, "ubSize": [100, 253952], "preferMultiCore": [False, True]}
    for prepare in ("", "shapes = prepare(align='left')", "shapes = prepare(align=n)"):
        yield load(write_pack(tmp_path, f"{AWKWARD}\n    {prepare}")), {"n": [-1, 0, 1, 2], "on": [False, True]}
    for option in ("merge", "drop_ones"):
        yield load(write_pack(tmp_path, f"p = prepare({option}=True)\ndims: i64 = [x.dims for x in inputs]")), {}
    yield load(write_pack(tmp_path, "n = param(1)\nlong: i64 = [k for k in range(n)]")), {"n": [1, 2, 100]}


def same_rows(pack, cases):
    for case, row in zip(cases, plan_many(pack, cases), strict=True):
        assert json.dumps(row.to_json()) == json.dumps(plan(pack, case).to_json())


def test_rows_equal_plan(tmp_path, monkeypatch):
    alone, rng = [], random.Random(1)
    monkeypatch.setattr(rows, "plan", lambda pack, case: alone.append(plan(pack, case)) or alone[-1])
    for pack, params in packs(tmp_path):
        same_rows(pack, [random_case(rng, params) for _ in range(200)])
    assert {row.status for row in alone} == {"planned", "rejected", "error"}
    assert sum(row.status == "planned" for row in alone) < 550  # the arrays did the rest


@pytest.mark.slow
def test_recorded_cases():
    same_rows(load("atvoss"), [case for case, _ in golden("atvoss") if len(case.shapes) == 2][::3])


def test_rows_stream():
    endless = (Case.of([[n, 2], [2]], params={"cores": 1} if n == 2 else {}) for n in itertools.count(1))
    first = itertools.islice(plan_many(load("guide"), endless), 3)
    assert [row.status for row in first] == ["planned", "error", "planned"]


def unmasked(value):
    if not isinstance(value, list):
        return value
    return [item for item in map(unmasked, value) if item not in (None, [])]


@pytest.mark.parametrize("specialise", [1, 10_000])
def test_arrays_equal_plan(tmp_path, monkeypatch, specialise):
    monkeypatch.setattr(groups, "_WORTH_SPECIALISING", specialise)
    rng = random.Random(2)
    for pack, params in packs(tmp_path):
        cases = [random_case(rng, params, rank=3) for _ in range(80)]
        shapes, dtypes = zip(*(case.shapes for case in cases)), zip(*(case.dtypes for case in cases))
        columns = {name: [case.params[name] for case in cases] for name in params}
        plans = plan_arrays(pack, list(shapes), list(dtypes), params=columns)
        fields = {name: values.tolist() for name, values in plans.fields.items()}
        for k, row in enumerate(plan(pack, case) for case in cases):
            assert (plans.planned[k], plans.rejected[k]) == (row.status == "planned", row.status == "rejected")
            ours = {name: unmasked(values[k]) for name, values in fields.items()}
            assert {n: v for n, v in ours.items() if v not in (None, [])} == {
                n: v for n, v in row.plan.items() if v != []
            }


def test_arrays_of_chosen_fields():
    lengths = np.arange(1, 100_001)[:, None] * 100
    plans = plan_arrays(load("guide"), [lengths, np.empty((len(lengths), 0), int)], "fp16", fields=["blockNum"])
    assert list(plans.fields) == ["blockNum"]
    assert plans.fields["blockNum"].tolist() == np.minimum(64, -(-lengths[:, 0] // 21152)).tolist()


@pytest.mark.parametrize(
    "change, message",
    [
        ({"shapes": [[[1.5]]]}, "must be integers"),
        ({"shapes": [[[-1]]]}, "negative"),
        ({"shapes": [[[1], [2, 3]]]}, "rectangular"),
        ({"shapes": [[[1]], [[1], [2]]]}, "same number of cases"),
        ({"dtypes": "float17"}, "unknown dtype"),
        ({"params": {"coreNum": [1, 2]}}, "one for each"),
        ({"params": {"cores": 1}}, "no parameter"),
        ({"fields": ["blocknum"]}, "blockNum"),
    ],
)
def test_bad_arrays(change, message):
    with pytest.raises(BrcError, match=message):
        plan_arrays(load("guide"), **{"shapes": [[[4]]], **change})
