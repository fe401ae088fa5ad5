"""A list of unknown length, held as a formula, means what the list itself does at each length."""

import pytest
from random_packs import pack_of

from brcrules import Case, PackError, Space, plan, plan_many
from brcrules.evaluate.host import evaluate
from brcrules.evaluate.region import regions
from brcrules.evaluate.row import plan_and_trace
from brcrules.language.values import LongList, differ
from brcrules.symbolic.arrays import evaluate_terms

TABLE = "n = param(1, within=(0, 1024))\nm = out.numel\ntable: i16 = [c * m for c in range(n)]\n"
FORMULAS = [
    "len(table)",
    "table[m]",
    "table[-1]",
    "table[len(table) // 2] + table[0]",
    "int(all(s < 700 for s in table))",
    "int(any(s == 21 for s in table))",
    "int(all(s % 2 == 0 for s in table if s > 30))",
    "int(all(table[c] < table[c + 1] for c in range(n - 1)))",
    "int(all(table[c] < table[c + 1] for c in range(n)))",
    "int(all(table[2 * c] // 2 == table[c] for c in range(n // 2)))",
    "int(all([c // 2 for c in range(2 * n)][2 * c] == c for c in range(n)))",
    "int(any(100 // (s - 14) == 0 for s in table))",
    "int(all(any(t > s for t in table) for s in table if s < 9))",
    "first((s for s in table if s > 100), default=-1)",
    "last(s for s in table if s < 100)",
    "[s + 1 for s in table][3]",
    "[100 // (c - 70) for c in range(n)][0]",
    "[fields(a=c, b=[c, m]) for c in range(n, 0, -2)][1].b[0]",
    "[first(k for k in range(99) if k * k >= c) for c in range(n)][n // 2]",
    "len(table if m > 3 else [1, 2])",
]
SPACE = Space(rank=1, inputs=1, dtypes=["float16"], max_elements=1000)


def region_of(pack):
    return next(region for region in regions(pack, SPACE) if not region.empty)


def value_in(region, case, term):
    return evaluate_terms([term], region.assignment(case))[0].item()


def cases():
    return [Case.of([[m]], params={"n": n}) for n in (0, 1, 2, 5, 71, 200) for m in (1, 2, 7, 200)]


@pytest.mark.parametrize("formula", FORMULAS)
def test_terms_agree_with_single_cases(formula):
    pack = pack_of(f"{TABLE}v: i64 = {formula}")
    region = region_of(pack)
    assert isinstance(region.host.values["table"], LongList)
    planned = 0
    for case in cases():
        row, host = plan_and_trace(pack, case)
        broken = {check.name for check in region.host.errors if value_in(region, case, check.broken)}
        assert bool(broken) == (row.status == "error") and {check.name for check in host.errors} <= broken, case
        if not broken:
            planned += 1
            assert value_in(region, case, region.host.values["v"]) == row.plan["v"], case
    assert planned


@pytest.mark.parametrize("other", ["[c * m for c in range(n)]", "[min(c * m, 400) for c in range(n)]", "[0, m]"])
def test_two_tables_differ_where_their_cases_do(other):
    ours, theirs = pack_of(TABLE), pack_of(TABLE.replace("[c * m for c in range(n)]", other))
    region = region_of(ours)
    unlike = differ(region.host.values["table"], evaluate(theirs, region.frame, symbolic=True).values["table"])
    for case in (case for case in cases() if plan(ours, case).ok):
        assert value_in(region, case, unlike) == (plan(ours, case).plan != plan(theirs, case).plan), case


def test_a_batch_plans_tables():
    pack = pack_of(TABLE)
    assert [row.plan for row in plan_many(pack, cases() * 9)] == [plan(pack, case).plan for case in cases()] * 9


@pytest.mark.parametrize("formula", ["sum(table)", "table[1:][0]", "len([s for s in table if s > 3])"])
def test_what_needs_each_item_is_refused_in_place(formula):
    with pytest.raises(PackError, match=r"(?s):4:.*limit of 64 values"):
        region_of(pack_of(f"{TABLE}v: i64 = {formula}")).host  # noqa: B018
