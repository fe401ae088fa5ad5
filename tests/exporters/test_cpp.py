"""The exported C++ compiles cleanly and, under UBSan, agrees with its pack."""

import json
import random
import shutil
import subprocess
from pathlib import Path

import pytest
from exported import agree, ask, build_driver, compile_cpp
from quick import invoke, suite_for
from random_packs import pack_of, random_case, random_pack
from support import ROOT, golden, write_pack

import brcrules
from brcrules import BrcError, Case, export, load
from brcrules.dtypes import DTYPES

pytestmark = pytest.mark.skipif(not shutil.which("g++"), reason="g++ is not installed")

CONSTRUCTS = Path(__file__).parent / "constructs.brc"
EDGES = [0, 1, -1, 2, -2, 3, 5, -7, 13, 62, 63, 64, 127, 128, 255, 256, -200, 2**31, 2**62, 2**63 - 1, 1 - 2**63]
SUITE_OF = {"guide": "guide", "guide-fixed": "guide", "atvoss": "atvoss", "big-small": "big-small"}
GOLDEN = {"guide": ["guide", "guide-cann-bench"], "atvoss": ["atvoss", "atvoss-unit-tests"]}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """Builds a pack's driver, once."""
    programs = {}

    def build(pack):
        if pack.digest not in programs:
            programs[pack.digest] = build_driver(pack, tmp_path_factory.mktemp("cpp"))
        return programs[pack.digest]

    return build


def random_shapes(rng, most_rank=12):
    out, room = [], 2**62
    for _ in range(rng.choice([0, 1, 2, 2, 3, 3, 4, 5, 6, 7, 8, most_rank])):
        extent = rng.choice([1, 2, 3, 16, 17, 64, rng.randint(1, 300), rng.randint(1, 10**5), rng.randint(1, 2**36)])
        extent = extent if extent <= room else 1
        room //= extent
        out.append(0 if rng.random() < 0.01 else extent)
    shapes = []
    for _ in range(rng.choice([1, 2, 2, 2, 3, 4, 16])):
        keep = rng.choice([0, 0.6, 0.8, 1])
        shape = [extent if rng.random() < keep else 1 for extent in out]
        shapes.append(shape[rng.randint(0, len(out)) :] if rng.random() < 0.3 else shape)
    if rng.random() < 0.02:
        shapes[0] = [max(0, extent - 1) for extent in out]
    return shapes, [rng.choice(DTYPES) for _ in shapes]


def random_cases(pack, count, seed):
    rng = random.Random(seed)
    for _ in range(count):
        params = {name: rng.randint(*span) for name, span in pack.ranges.items()}
        if rng.random() < 0.3:
            name = rng.choice(list(pack.params))
            params[name] = rng.randint(0, 1) if pack.is_switch(name) else rng.choice(EDGES)
            params.update({"preferMultiCore": 0} if "preferMultiCore" in params and params[name] > 2**20 else {})
        yield Case.of(*random_shapes(rng), params)


@pytest.mark.parametrize("name", ["guide", pytest.param("atvoss", marks=pytest.mark.slow)])
@pytest.mark.parametrize("number", [0, 1])
def test_golden_files(built, name, number):
    lines = [line for _, line in golden(GOLDEN[name][number])]
    answers = ask(built(load(name)), lines)
    assert len(answers) == len(lines)
    for line, answer in zip(lines, answers):
        assert {key: answer.get(key) for key in line["expect"]} == line["expect"], line["id"]


@pytest.mark.parametrize("name", ["guide", *(pytest.param(n, marks=pytest.mark.slow) for n in ("atvoss", "big-small"))])
def test_random_cases(built, name):
    pack = load(name)
    assert {"kOk", "kError", "kNoBroadcast"} <= agree(built(pack), pack, list(random_cases(pack, 200, name)))


@pytest.mark.slow
@pytest.mark.parametrize("name", SUITE_OF)
def test_generated_suites(built, name):
    pack = load(name)
    assert "kOk" in agree(built(pack), pack, [case for case, _ in suite_for(SUITE_OF[name]).cases])


@pytest.mark.slow
def test_packs_compile_optimised_side_by_side(tmp_path):
    source = ""
    for k, name in enumerate(["guide", "atvoss"]):
        source += export(load(name), "cpp", namespace=f"packs::p{k}")
        source += f"namespace packs::p{k} {{ auto* entry = tile; }}\n"
    (tmp_path / "all.cpp").write_text(source, encoding="utf-8")
    compile_cpp("-O2", "-Wshadow", "-Wconversion", "-fno-exceptions", "-c", tmp_path / "all.cpp", "-o", tmp_path / "o")


@pytest.mark.slow
def test_every_construct(built):
    pack, rng, cases = load(CONSTRUCTS), random.Random(1), []
    for which in [*range(41), 99]:
        for _ in range(15):
            p, q = (rng.choice([rng.choice(EDGES), rng.randint(-3, 6)]) for _ in "pq")
            params = {"which": which, "p": p, "q": q, "switch": rng.random() < 0.5, "derived": 1, "核数": 3}
            if which in (19, 20, 21, 29):  # keep the pack's own loops short
                params.update(p=rng.randint(-30, 30), q=rng.randint(-4, 30))
            if rng.random() < 0.2:
                params = {"which": which, "start": rng.randint(-1, 2), "auto": True, "q": rng.choice([1, 400, 4000])}
            shapes, dtypes = random_shapes(rng, 4)
            cases.append(Case.of([[min(extent, 99) for extent in shape] for shape in shapes], dtypes, params))
    assert agree(built(pack), pack, cases) >= {"kOk", "kBrokenAssumption", "kRejected", "kNoBroadcast", "kError"}


@pytest.mark.slow
@pytest.mark.parametrize(
    "params", [{"which": 21, "p": 0, "q": 2**62}, {"which": 29, "p": 2**62}, {"which": 20, "p": -(2**62) + 1, "q": 3}]
)
def test_long_loops_end_with_a_status(built, params):
    [answer] = ask(built(load(CONSTRUCTS)), [{"shapes": [[2]], "params": {"derived": 0, **params}}], "--status")
    assert answer["$result"]["status"] == "kTooLarge"


@pytest.mark.parametrize(
    ("line", "status", "name"),
    [
        ({"shapes": [[0, 3], [3]]}, "kError", "no_division_by_zero"),
        ({"shapes": [[2] * 9]}, "kRejected", "rank_too_high"),
        ({"shapes": [[4]], "params": {"ubSize": 2**40}}, "kError", "no_overflow"),
        ({"shapes": [[2], [3]]}, "kNoBroadcast", ""),
        ({"shapes": [[1] * 33]}, "kTooLarge", ""),
        ({"shapes": [[1]] * 17}, "kTooLarge", ""),
        ({"shapes": [[2**40, 2**40]]}, "kTooLarge", ""),
        ({"shapes": [[-1]]}, "kBadInput", ""),
        ({"shapes": []}, "kBadInput", ""),
        ({"shapes": [[2.5]]}, "kBadInput", ""),
        ({"shapes": [[2]], "dtypes": ["float8"]}, "kBadInput", ""),
        ({"shapes": [[2]], "params": {"cores": 1}}, "kBadInput", ""),
        ('{"shapes": [[2]]', "kBadInput", ""),
        ("[" * 100_000, "kBadInput", ""),
    ],
    ids=lambda value: str(value)[:30],
)
def test_no_plan_has_a_status(built, line, status, name):
    [answer] = ask(built(load("guide")), [line], "--status")
    assert (answer["rejected"], answer["$result"]["status"], answer["$result"]["name"]) == (True, status, name)


def test_the_driver_answers_each_line_at_once_and_ignores_other_keys(built):
    line = {"id": 'a"\\]', "expect": {"shapes": [1e9, None]}, "shapes": [[255, 8193], [8193]], "dtypes": ["int8"] * 2}
    with subprocess.Popen([built(load("guide"))], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as tiler:
        print(json.dumps(line), file=tiler.stdin, flush=True)
        answer = json.loads(tiler.stdout.readline())
        tiler.stdin.close()
    assert answer == brcrules.plan(load("guide"), Case.of(line["shapes"], "int8")).plan


def test_the_header_serves_two_translation_units_with_new_defaults(tmp_path):
    done = invoke(
        "export", "guide", "--to", "cpp", "--set", "coreNum=5", "--set", "aliveBuf=9", "--out", tmp_path / "g.h"
    )
    assert (done.returncode, done.stdout) == (0, "")
    row = brcrules.plan(load("guide"), Case.of([[255, 8193], [8193]], params={"coreNum": 5, "aliveBuf": 9}))
    (tmp_path / "a.cpp").write_text("""
        #include "g.h"
        #include "g.h"
        using namespace guide_tiling;
        static_assert(std::is_trivially_copyable_v<Tiling> && std::is_same_v<decltype(OneDimTiling::tileNum), int32_t>);
        long share() {
            const int64_t a[] = {255, 8193}, b[] = {8193};
            const Input inputs[] = {{a, 2, DType::float16}, {b, 1, DType::float16}};
            Tiling tiling;
            return tile(inputs, 2, Params{}, tiling).has_plan() ? tiling.blockFormer() : 0;
        }""")
    (tmp_path / "b.cpp").write_text(f"""
        #include "g.h"
        long share();
        auto* also = guide_tiling::tile;
        int main() {{ return share() != {row.plan["blockFormer"]}; }}""")
    # Without the C++ library, `new` would not link.
    compile_cpp(
        tmp_path / "a.cpp", tmp_path / "b.cpp", "-fno-exceptions", "-nodefaultlibs", "-lc", "-o", tmp_path / "p"
    )
    assert subprocess.run([tmp_path / "p"]).returncode == 0


def test_a_plan_has_room_for_the_packs_own_rank_and_is_zero_where_it_says_nothing(tmp_path):
    (tmp_path / "g.h").write_text(export(load("guide"), "cpp"))
    (tmp_path / "a.cpp").write_text("""
        #include "g.h"
        using namespace guide_tiling;
        static_assert(kPlanRank == 8 && sizeof(Tiling::inputStrides) < 16 * 10 * 8);
        int main() {
            const int64_t dims[] = {2, 2, 2, 2, 2, 2, 2, 2, 2};
            const Input deep{dims, 8, DType::int8}, flat{dims, 1, DType::int8}, deeper{dims, 9, DType::int8};
            Tiling tiling;
            if (!tile(&deep, 1, Params{}, tiling).has_plan() || tiling.inputStrides[0][0] != 128) return 1;
            if (!tile(&flat, 1, Params{}, tiling).has_plan() || tiling.inputStrides[0].items[7] != 0) return 2;
            return tile(&deeper, 1, Params{}, tiling).status != Status::kRejected || tiling.outputDims.size() != 0;
        }""")
    compile_cpp(tmp_path / "a.cpp", "-o", tmp_path / "p")
    assert subprocess.run([tmp_path / "p"]).returncode == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    "text",
    [
        "x = 1",
        "b = optional(1)\ny = output(int8 if present(b) else out.dtype)\nsame: bool = y == out\n"
        "n: i64 = [y.size, y.numel, sizeof(int32), sizeof(b) + sizeof(b.dtype) if present(b) else 0]",
        'shapes = prepare(merge=True, align="left")\ndims: i64 = [x.dims for x in inputs]',
        'shapes = prepare(align="left")\nranks: u8 = [x.rank for x in inputs]\nn: i64 = [x.numel for x in inputs]',
    ],
)
def test_small_packs(built, tmp_path, text):
    pack, rng = load(write_pack(tmp_path, text, "2 odd-name")), random.Random(2)
    side, drawn = -1 if pack.prepare.align == "left" else 1, (random_shapes(rng) for _ in range(150))
    cases = [Case.of([shape[::side] for shape in shapes], dtypes) for shapes, dtypes in drawn]
    assert "kOk" in agree(built(pack), pack, cases)


@pytest.mark.slow
def test_a_random_pack(built):
    rng = random.Random(0)
    pack = pack_of(random_pack(rng))
    cases = [random_case(rng, pack, rng.randint(1, 4), rng.randint(1, 3)) for _ in range(100)]
    assert agree(built(pack), pack, cases)


def test_only_what_the_plan_needs_is_exported():
    header = export(load("guide"), "cpp")
    assert "NDDMA expands as it copies" in header
    assert "BLOCK_LENGTH / out.size" in header  # no check where none can fail
    assert not any(word in header for word in ("tileShape", "hasTiles", "unravel", "main("))


def test_a_list_too_large_for_the_stack_is_refused(tmp_path):
    pack = load(write_pack(tmp_path, "n = param(2)\ngrid: i64 = [[j for j in range(n)] for k in range(n)]"))
    with pytest.raises(BrcError, match=r"mine.brc:2:13: .* limit"):
        export(pack, "cpp")


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["guide", "--namespace", "a;b"], "cannot name a C++ namespace"),
        (["guide", "3x4"], "for dot and svg"),
        (["guide", "--set", "cores=1"], "no parameter `cores`"),
        (["atvoss", "--op", "mod"], "--dtype"),
    ],
)
def test_bad_usage(arguments, says):
    done = invoke("export", "--to", "cpp", *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert says in done.stderr


def test_the_manuals_example_compiles_beside_the_names_of_cann(tmp_path):
    header = export(load("guide"), "cpp")
    (tmp_path / "guide.hpp").write_text(header, encoding="utf-8")
    example = (ROOT / "docs/export.md").read_text(encoding="utf-8").split("```cpp\n")[1].split("```")[0]
    include, _, manual = example.partition("\n")
    comment = "\n".join(line[2:] for line in header.splitlines() if line.startswith("//     "))
    (tmp_path / "use.cpp").write_text(f"""
        #include <cstdint>
        namespace ge {{ using Status = uint32_t; struct Tensor; struct Input; struct Result; struct Params; }}
        using namespace ge;
        {include}
        void report(const char*);
        template <class T> void launch(int64_t, const T&) {{}}
        void from_the_manual() {{ {manual} }}
        void from_the_header() {{ {comment} }}
    """)
    compile_cpp("-fsyntax-only", tmp_path / "use.cpp")
