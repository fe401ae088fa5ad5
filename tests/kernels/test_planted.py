"""A double-buffered add, with one fault at a time switched on."""

import resource
import sys

import pytest

from brcrules.folder.kernels import CLAIMS

# The lines that name a fault in the same words as the table below are the ones that its finding must point at.
ADD = """
    const auto on = [&](int fault) { return t.words[0] == fault; };
    TQue<TPosition::VECIN, 2> xQueue, yQueue;
    TQue<TPosition::VECOUT, 2> zQueue;
    TBuf<> spare, neverSetUp;
    pipe.InitBuffer(xQueue, 2, t.tile * sizeof(T));
    pipe.InitBuffer(yQueue, 2, t.tile * sizeof(T));
    pipe.InitBuffer(zQueue, 2, t.tile * sizeof(T));
    pipe.InitBuffer(spare, on(TOO_MUCH_UB) ? 200000 : 64);
    int64_t start = GetBlockIdx() * t.share;
    if (on(INT32_OFFSET)) start = static_cast<int32_t>(GetBlockIdx()) * static_cast<int32_t>(t.share);
    const int64_t length = min(t.share + (on(SHARES_OVERLAP) ? 8 : 0), t.total - GetBlockIdx() * t.share);
    if (on(UINT32_OFFSET)) start = static_cast<uint32_t>(start);
    if (on(DIVIDES_BY_ZERO)) start /= t.words[1];
    if (on(INDEX_PAST_ARRAY)) { int64_t three[3] = {}; start += three[t.words[1] + 3]; }
    if (on(CRASHES)) *reinterpret_cast<volatile int*>(t.words[1]) = 1;
    if (on(HANGS)) while (t.total > 0) {}
    if (on(RECURSES)) Deeper(0);
    if (on(EATS_MEMORY)) for (;;) new char[1 << 26];
    if (on(EXITS)) exit(0);
    if (on(ONE_CORE_SYNCS) && GetBlockIdx() == 0) SyncAll();
    if (on(ALL_CORES_SYNC)) SyncAll();
    if (on(WAITS_IN_VAIN)) WaitFlag<HardEvent::MTE2_V>(EVENT_ID1);
    if (on(FLAG_LEFT_SET)) SetFlag<HardEvent::MTE2_V>(EVENT_ID1);
    if (on(USES_LOCKS)) { Mutex::Lock<PIPE_V>(0); Mutex::Unlock<PIPE_V>(0); }
    for (int64_t done = 0; done < length - (on(DROPS_TAIL) ? t.tile - 1 : 0); done += t.tile) {
        const int64_t at = start + done, count = min(t.tile, length - done);
        const DataCopyExtParams copy{1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0};
        const DataCopyPadExtParams<T> pad{false, 0, 0, 0};
        LocalTensor<T> a = xQueue.AllocTensor<T>();
        LocalTensor<T> b = yQueue.AllocTensor<T>();
        int64_t from = at + (on(READS_SHIFTED) ? 1 : 0) - (on(REREADS_FIRST_TILE) ? done : 0);
        if (on(UINT32_READ_OFFSET)) from = static_cast<uint32_t>(from);
        DataCopyPad(a, x[from], copy, pad);
        if (!on(SKIPS_A_LOAD) || done == 0) DataCopyPad(b, y[at % t.yTotal], copy, pad);
        if (on(READS_PADDING)) DataCopy(a, x[at], (count + 7) / 8 * 8);
        if (on(MOVES_NOTHING)) DataCopy(a, x, 0);
        if (on(TOO_MANY_BLOCKS)) DataCopyPad(a, x, {4096, 0, 0, 0, 0}, pad);
        if (on(LENGTH_IN_16_BITS)) DataCopyPad(a, x[at], DataCopyParams(1, 65536 + count * sizeof(T), 0, 0), {});
        xQueue.EnQue(a);
        if (!on(NEVER_QUEUED)) yQueue.EnQue(b);
        a = xQueue.DeQue<T>();
        b = yQueue.DeQue<T>();
        LocalTensor<T> c = zQueue.AllocTensor<T>();
        if (on(SCRATCH_TOO_SMALL)) Duplicate(spare.Get<T>(), 0, count);
        if (on(MISALIGNED)) Duplicate(spare.Get<T>()[1], 0, 1);
        if (on(UNSET_BUFFER)) Duplicate(neverSetUp.Get<T>(), 0, 1);
        if (on(REPEATS_IN_8_BITS)) Adds(c, a, 0, 64, 256 + t.words[1], {});
        Add(c, a, b, count);
        xQueue.FreeTensor(a);
        if (on(FREES_TWICE)) xQueue.FreeTensor(a);
        if (!on(NEVER_FREED)) yQueue.FreeTensor(b);
        zQueue.EnQue(c);
        c = zQueue.DeQue<T>();
        if (on(WRITES_WHOLE_TILE)) DataCopy(z[at], c, t.tile);
        else if (on(ROUNDS_DOWN)) DataCopy(z[at], c, count);
        else DataCopyPad(z[at], c, copy);
        if (on(STORES_AGAIN)) DataCopyPad(z[at], c, copy);
        zQueue.FreeTensor(c);
    }
"""
STORE = "else DataCopyPad(z[at], c, copy)"
# Each fault: its claim, the kind of finding, and a piece of the line where it shows.
FAULTS = {
    "TOO_MUCH_UB": ("fits_chip", "ub_capacity", "TOO_MUCH_UB"),
    "SHARES_OVERLAP": ("written_once", "written_twice", STORE),
    "DROPS_TAIL": ("written_once", "unwritten", STORE),
    "DIVIDES_BY_ZERO": ("no_division_by_zero", "division_by_zero", "DIVIDES_BY_ZERO"),
    "INDEX_PAST_ARRAY": ("indices_in_range", "index_out_of_range", "INDEX_PAST_ARRAY"),
    "CRASHES": ("no_crash", "crash", "CRASHES"),
    "RECURSES": ("no_crash", "crash", "Deeper"),
    "EATS_MEMORY": ("no_crash", "out_of_memory", "__global__"),
    "EXITS": ("no_crash", "crash", "__global__"),
    "HANGS": ("terminates", "hang", "HANGS"),
    "ONE_CORE_SYNCS": ("terminates", "deadlock", "ONE_CORE_SYNCS"),
    "READS_SHIFTED": ("reads_match_broadcast", "wrong_value", STORE),
    "REREADS_FIRST_TILE": ("reads_match_broadcast", "wrong_value", STORE),
    "SKIPS_A_LOAD": ("no_undefined_value", "undefined_output", STORE),
    "UNSET_BUFFER": ("no_undefined_value", "unset_tensor", "UNSET_BUFFER"),
    "LENGTH_IN_16_BITS": ("no_overflow", "narrowed", "LENGTH_IN_16_BITS"),
    "REPEATS_IN_8_BITS": ("no_overflow", "narrowed", "REPEATS_IN_8_BITS"),
    "SCRATCH_TOO_SMALL": ("accesses_in_bounds", "ub_write_oob", "SCRATCH_TOO_SMALL"),
    "WRITES_WHOLE_TILE": ("accesses_in_bounds", "gm_write_oob", "WRITES_WHOLE_TILE"),
    "MISALIGNED": ("instruction_limits", "ub_misaligned", "MISALIGNED"),
    "TOO_MANY_BLOCKS": ("instruction_limits", "limit", "TOO_MANY_BLOCKS"),
    "ROUNDS_DOWN": ("instruction_limits", "copy_loses_data", "ROUNDS_DOWN"),
    "USES_LOCKS": ("instruction_limits", "not_on_chip", "USES_LOCKS"),
    "NEVER_FREED": ("queues_balanced", "queue_exhausted", "yQueue.AllocTensor"),
    "NEVER_QUEUED": ("queues_balanced", "queue_empty", "yQueue.DeQue"),
    "FREES_TWICE": ("queues_balanced", "freed_twice", "FREES_TWICE"),
    "WAITS_IN_VAIN": ("queues_balanced", "flag_never_set", "WAITS_IN_VAIN"),
}
NOTICES = {
    "READS_PADDING": "gm_read_padding",
    "MOVES_NOTHING": "empty_transfer",
    "FLAG_LEFT_SET": "flag_left_set",
    "STORES_AGAIN": "rewritten",
}
SWITCHES = ["NONE", "ALL_CORES_SYNC", "INT32_OFFSET", "UINT32_OFFSET", "UINT32_READ_OFFSET", *FAULTS, *NOTICES]
BEFORE = f"""#include <cstdlib>
enum {{ {", ".join(SWITCHES)} }};
int Deeper(int depth) {{ return Deeper(depth + 1) + 1; }}
"""
SIZE = 4 * 3 * 256 - 221  # three tiles for each of four cores, and a ragged tail
PAST_2_31, PAST_2_32 = 2**31 + 2**28, 2**32 + 2**29


@pytest.fixture(scope="module")
def add(kernel):
    return kernel(ADD, BEFORE)


def planted(add, name, size=SIZE, **options):
    return add.run(size, words=[SWITCHES.index(name)], **options)


def faults(run):
    return {fault.kind: fault for fault in run.faults if fault.severity == "fault"}


def test_every_claim_has_a_planted_fault():
    assert {claim for claim, _, _ in FAULTS.values()} == set(CLAIMS)


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16", "int32"])
def test_a_sound_kernel_has_no_findings(add, dtype):
    for run in add.kernels.run([add.plan(size, dtype=dtype) for size in (0, 1, 255, SIZE, 140_001, (3, 5, 7))]):
        assert (run.faults, run.ran, run.judged, run.with_data) == ((), True, True, True)


def test_a_run_tells_its_buffers_and_figures(add):
    run = planted(add, "ALL_CORES_SYNC")
    assert run.faults == () and run.ub_bytes == 6 * 1024 + 64
    assert run.buffers[1:3] == [("xQueue", 1024, 1024), ("yQueue", 2048, 1024)]
    assert run.figures["instructions"]["Add"] == 12 and run.figures["instructions"]["SyncAll"] == 4
    assert (run.figures["gm_read"], run.figures["gm_written"]) == (8 * SIZE, 4 * SIZE)
    assert run.figures["read_up_to"] == [4 * SIZE, 4 * SIZE]


@pytest.mark.parametrize("name", FAULTS)
def test_a_planted_fault_is_found_at_its_line(add, name):
    claim, kind, piece = FAULTS[name]
    fault = faults(planted(add, name))[kind]
    assert fault.claim == claim and fault.where.startswith("op_kernel/rig_op.cpp:")
    assert piece in add.line(fault)
    assert planted(add, "NONE").faults == (), "the next case runs as if nothing had happened"


def test_an_access_names_its_buffer_and_both_ranges(add):
    fault = faults(planted(add, "SCRATCH_TOO_SMALL"))["ub_write_oob"]
    assert fault.message == "Duplicate writes bytes 0..1024 of `spare`, which has 0..64"
    wanted = {"space": "ub", "buffer": "spare", "touched": [6144, 7168], "allowed": [6144, 6208], "core": 0}
    assert wanted.items() <= fault.details.items()


def test_a_wrong_result_ranks_before_a_broken_rule(add):
    assert faults(planted(add, "DROPS_TAIL"))["unwritten"].details["rank"] == 0
    assert faults(planted(add, "TOO_MUCH_UB"))["ub_capacity"].details["rank"] == 2


def test_a_notice_is_a_fault_only_when_strict(add, kernel):
    strict = kernel(ADD, BEFORE, strict=True)
    for name, kind in NOTICES.items():
        assert [(fault.kind, fault.severity) for fault in planted(add, name).faults] == [(kind, "notice")]
        assert [(fault.kind, fault.severity) for fault in planted(strict, name).faults] == [(kind, "fault")]


def test_the_950_has_what_the_910b_lacks(kernel):
    assert planted(kernel(ADD, BEFORE, soc="950PR_9589"), "USES_LOCKS").faults == ()


def test_broadcasting_is_judged_by_what_numpy_picks(add):
    # The kernel repeats y every yTotal elements, which is right for a row and wrong for a column.
    assert add.run((4, 256), (1, 256)).faults == ()
    fault = faults(add.run((256, 256), (256, 1)))["wrong_value"]
    assert fault.message.startswith("element [0, 1] of `z` is ")


@pytest.mark.parametrize(
    ("name", "size", "kinds"),
    [
        ("NONE", PAST_2_32, set()),
        ("INT32_OFFSET", 2**31 - 1, set()),
        ("INT32_OFFSET", PAST_2_31, {"signed_overflow", "gm_write_oob"}),
        ("UINT32_OFFSET", PAST_2_31, set()),
        ("UINT32_OFFSET", PAST_2_32, {"written_twice"}),
        ("UINT32_READ_OFFSET", PAST_2_32, {"wrong_source"}),
    ],
)
def test_an_offset_that_wraps_is_found_without_data(add, name, size, kinds):
    run = planted(add, name, size, cores=40)
    assert not run.with_data and not run.judged
    assert kinds <= set(faults(run)) and bool(kinds) == bool(run.faults)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_huge_case_needs_little_memory(add):
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    planted(add, "NONE", 2**34, cores=40)
    with open(f"/proc/{add.kernels._bench._running[-1]._process.pid}/status") as status:
        child = next(int(line.split()[1]) for line in status if line.startswith("VmHWM"))
    assert child + resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before < 100 << 10


def test_addresses_alone_show_a_gap(add):
    assert set(faults(planted(add, "DROPS_TAIL", data_limit=0))) == {"unwritten"}
