"""Constructs that once meant one thing on a case and another on unknowns."""

from pathlib import Path
from unittest.mock import patch

import pytest
from quick import invoke
from random_packs import pack_of
from support import header

from brcrules import Case, PackError, Space, diff, plan, plan_many, prove, simulate
from brcrules.symbolic import terms as T
from brcrules.symbolic.cases import Context

WRONG = Path(__file__).parent / "wrong"
VECTORS = Space(rank=1, inputs=1, dtypes=["float16"])


def statuses(report):
    return {result.name: result.status for result in report.results}


SLOW = {"surplus-core": pytest.mark.slow, "table-per-core": pytest.mark.slow}


@pytest.mark.parametrize(
    "path", [pytest.param(path, id=path.stem, marks=SLOW.get(path.stem, ())) for path in sorted(WRONG.glob("*.brc"))]
)
def test_a_wrong_pack_is_refuted_and_fails_where_it_says(path):
    assert invoke("prove", path, *header(path, "prove with"), "--jobs", 1).returncode == 1
    command = "simulate" if "@kernel" in path.read_text() else "explain"
    assert invoke(command, path, *header(path, "fails at")).returncode == 1


SCRATCH = """
used: i64 = ub_bytes
@kernel
def k(core, step):
    cores = 1
    steps = 0
    scratch = [slot(32 * (x.index + 1), copies=2) for x in inputs if x.numel == 1]
    return skip
"""
RANKS = "def rankOf(out):\n    return out.rank\nranks: i64 = [rankOf(x) for x in inputs]\n"
IN_A_RECORD = "ranks: i64 = fields(out=inputs[1]).out.rank\n"
# The inner list cannot be built for 2 rows, which is no error where the outer filter lets nothing through.
FAILS_WHERE_UNUSED = """
def inner():
    return [1 // 0 for i in [0] if out.dims[0] == 2]
n: i64 = sum(out.dims[0] for k in [0, 1] if k == 0 or out.dims[1] > 3 for j in (inner() if k == 1 else [0]))
"""


@pytest.mark.parametrize("text", [SCRATCH, RANKS, IN_A_RECORD, FAILS_WHERE_UNUSED])
def test_batches_agree_with_single_cases(text):
    pack = pack_of(text)
    cases = [Case.of([[a, b], shape]) for a in range(1, 9) for b in range(1, 9) for shape in ([b], [1], [a, 1], [])] * 2
    assert list(plan_many(pack, cases)) == [plan(pack, case) for case in cases]


@pytest.mark.parametrize(
    "search", ["prod(out.dims[k:]) <= 4", "k * k > out.numel", "k > 70 and k % 9 == out.numel % 9"]
)
def test_a_search_may_give_the_form_of_a_step(search):
    pack = pack_of(f"""
@kernel
def k(core, step):
    cores = 1
    steps = out.numel
    r = slot(32)
    found = first((k for k in range({100 if "70" in search else 32}) if {search}), default=0)
    zeros = [0 for j in range(found % 4)]
    return store(r, out, step + sum(zeros), 1, [element(x, step) for x in inputs])
""")
    assert all(simulate(pack, Case.of([[n]])).ok for n in (5, 10, 17))


def test_a_case_of_a_proof_says_nothing_of_the_passes_of_a_search():
    index, n = T.var("<pass 0>", 0, 99), T.var("n", 0, 999)
    divisor = T.ite(T.lt(index, 3), 1, 2)
    end = T.search(100, index, T.le(n, T.div(index, divisor)))
    assert Context().assuming(T.eq(divisor, 1)).simplify(end) is end
    assert Context().assuming(T.eq(n, 7)).simplify(end) is T.search(100, index, T.le(7, T.div(index, divisor)))


def test_only_the_slots_that_a_case_declares_are_counted():
    pack = pack_of(
        SCRATCH + "@invariant\ndef exact():\n    return used == sum(64 * (x.index + 1) for x in inputs if x.numel == 1)"
    )
    assert statuses(prove(pack, Space(rank=(1, 2), inputs=2), only=["exact"])) == {"exact": "proved"}


def test_the_rank_of_the_output_can_be_read_under_any_name_after_merging():
    pack = pack_of("p = prepare(merge=True)\ndef f(t):\n    return t.rank\nr: i64 = f(out) + fields(rank=1).rank")
    assert plan(pack, Case.of([[2, 3]])).plan == {"r": 2}
    with pytest.raises(PackError, match="no `rank` of its own"):
        pack_of("p = prepare(merge=True)\n" + RANKS)


def test_a_list_of_transfers_may_turn_out_empty():
    pack = pack_of("""
@kernel
def k(core, step):
    cores = 1
    steps = 1
    r = slot(32)
    write = store(r, out, 0, 1, [element(x) for x in inputs])
    return [[write for x in inputs if x.numel == 1]] if out.numel < 5 else skip
""")
    assert simulate(pack, Case.of([[1]])).ok
    assert [v.name for v in simulate(pack, Case.of([[2]])).violations] == ["written_once"]
    assert statuses(prove(pack, VECTORS))["written_once"] == "refuted"


def test_a_count_of_steps_that_a_path_does_not_define_is_an_error():
    pack = pack_of("""
@kernel
def k(core, step):
    cores = 1
    @table(when=out.numel != 777)
    def steps():
        one = rule(1)
    return skip
""")
    assert "no_undefined_value" in [v.name for v in simulate(pack, Case.of([[777]])).violations]
    assert statuses(prove(pack, VECTORS))["no_undefined_value"] == "refuted"


@pytest.mark.parametrize("declared_ranges", [True, False])
@pytest.mark.parametrize(
    "default, claim",
    [
        ("9 if out.numel == 12345 else 1", "no_overflow"),
        ("1 + 0 // (out.numel - 12345) ** 2", "no_division_by_zero"),
        ("min(other, 8) + int(out.numel == 12345)", "no_overflow"),
    ],
)
def test_a_formula_default_is_checked(default, claim, declared_ranges):
    pack = pack_of(f"other = param(8, within=(1, 8))\ntile = param({default}, within=(1, 8))\nv: i64 = tile")
    space = Space(rank=1, inputs=1, max_elements=1 << 20, declared_ranges=declared_ranges)
    (result,) = prove(pack, space, only=[claim]).results
    assert result.status == "refuted" and plan(pack, result.counterexample).status == "error"
    assert plan(pack, Case.of([[12345]], params={"tile": 3})).plan == {"v": 3}


def test_a_formula_default_inside_its_range_is_proved():
    pack = pack_of("tile = param(len(range(3)) + min(out.numel, 5), within=(1, 8))\nv: i64 = 64 // tile")
    assert set(statuses(prove(pack, VECTORS)).values()) == {"proved"}


def test_names_with_one_checksum_stay_apart():
    both = pack_of('mode: name = "plumless" if out.numel == 12345 else "buckeroo"')
    one = pack_of('mode: name = "buckeroo"')
    rows = plan_many(both, [Case.of([[n]]) for n in range(12345, 12445)])
    assert [row.plan["mode"] for row in rows] == ["plumless", *["buckeroo"] * 99]
    assert statuses(diff(both, one, VECTORS))["mode"] == "refuted"
    assert statuses(diff(pack_of('mode: name = "plumless"'), one, VECTORS))["mode"] == "refuted"


def test_a_parameter_cannot_be_taken_for_a_side():
    with pytest.raises(PackError, match="rename"):
        pack_of("left = param(1)\np = prepare(align=left)")


def test_an_internal_error_has_a_status_of_its_own():
    with patch("brcrules.evaluate.row.evaluate", side_effect=KeyError("oops")):
        result = invoke("explain", "guide", "4")
    assert result.returncode == 70 and "internal error" in result.stderr and "KeyError" in result.stderr
