// Tilers that each divide by zero, or have another fault, on very few sizes. None of them may be proved.
// The attribute `which` picks one; test_traps.py finds them by name.
#include <array>
#include <bitset>
#include <map>
#include <optional>
#include <sstream>

#include "register/op_impl_registry.h"

struct SampleData {
    uint64_t value;
    uint32_t cells[4];
    uint32_t after;
};

struct Given {
    const gert::Shape& shape;
    uint64_t n;
    SampleData& data;
};

static void FailIf(bool condition, Given g) { g.data.value = 100 / (condition ? 0 : 1); }

static void TextLength(Given g) { FailIf(std::to_string(g.n).size() == 7 && g.n % 1000003 == 5, g); }

static void StreamLength(Given g)
{
    std::ostringstream text;
    text << g.n;
    FailIf(text.str().length() == 7 && g.n % 1000003 == 5, g);
}

static void PrintedLength(Given g)
{
    char text[32];
    snprintf(text, sizeof text, "%lu", g.n);
    FailIf(strlen(text) == 7 && g.n % 1000003 == 5, g);
}

static void ComparedText(Given g) { FailIf(std::to_string(g.n) == "1000008", g); }

static void Union(Given g)
{
    union {
        uint64_t whole;
        uint16_t parts[4];
    } bits{g.n};
    FailIf(bits.parts[1] == 777 && bits.parts[0] == 0x8001, g);
}

static void BitField(Given g)
{
    struct {
        int32_t low : 5;
        uint32_t high : 20;
    } packed{};
    packed.low = g.n % 32;
    packed.high = g.n / 32 % (1 << 20);
    FailIf(packed.low == -3 && packed.high == 54321, g);
}

static void FloatRounds(Given g) { FailIf(g.n < 16777218 && static_cast<uint64_t>(static_cast<float>(g.n)) != g.n, g); }

static void NegativeRemainder(Given g) { FailIf((1000000 - static_cast<int64_t>(g.n)) % 999983 == -999982, g); }

static void ArithmeticShift(Given g) { FailIf((5000000 - static_cast<int64_t>(g.n)) >> 1 == -4 && g.n % 2 == 1, g); }

static void MixedSigns(Given g) { FailIf(static_cast<int32_t>(g.n % 7654321) - 1 > 4000000000U && g.n > 0, g); }

static void LateInALoop(Given g)
{
    for (uint64_t tile = g.n % 100000; tile > 64; tile -= 64) FailIf(tile == 1001 && g.n / 100000 == 31, g);
}

static void StepChangesLate(Given g)
{
    int64_t tile = g.n % 100000, turns = 0;
    for (; tile > 64; ++turns) tile -= turns == 1000 ? 63 : 64;
    FailIf(g.n == 77777 && tile != 77777 % 64, g);
}

static void FlagInALoop(Given g)
{
    bool met = false;
    for (uint64_t tile = g.n % 100000; tile > 64; tile -= 64) met = met || tile == 50001;
    FailIf(met && g.n == 50001 + 64 * 500, g);
}

static void ArrayInALoop(Given g)
{
    uint32_t counts[2] = {};
    for (uint64_t tile = g.n % 100000; tile > 64; tile -= 64) ++counts[tile == 50001];
    FailIf(counts[1] == 1 && g.n == 50001 + 64 * 500, g);
}

static void NeverEnds(Given g)
{
    for (volatile uint64_t rest = g.n == 7654321; rest % 2 == 1;) rest = rest + 2 - 2;
}

static void Aliases(Given g)
{
    uint32_t a = 1, b = 1;
    *(g.n == 7654321 ? &a : &b) = 0;
    g.data.value = 100 / a;
}

static void Destructor(Given g)
{
    struct Guard {
        Given g;
        ~Guard() { FailIf(g.n == 7654321, g); }
    } guard{g};
}

static void Catches(Given g)
{
    try {
        if (g.n == 7654321) throw 1;
    } catch (int) {
        FailIf(true, g);
    }
}

static void FallsThrough(Given g)
{
    uint32_t divisor = 1;
    switch (g.n) {
        case 7654321: divisor = 2; [[fallthrough]];
        case 7654322: divisor -= 2; break;
        default: break;
    }
    g.data.value = 100 / divisor;
}

static void OneAxisOnly(Given g) { FailIf(g.shape.GetDimNum() == 2 && g.shape[0] == 1009 && g.shape[1] == 2003, g); }

static void EmptyAndLong(Given g) { FailIf(g.n == 0 && g.shape.GetDimNum() == 2 && g.shape[1] == 7654321, g); }

static void Wide(Given g) { FailIf(static_cast<unsigned __int128>(g.n) * g.n * g.n >> 64 == 24 && g.n == 7654321, g); }

static void Popcount(Given g) { FailIf(std::bitset<64>(g.n).count() == 33, g); }

static void Sorted(Given g)
{
    std::array<uint64_t, 3> sizes = {7654320, g.n, 7654322};
    std::sort(sizes.begin(), sizes.end());
    FailIf(sizes[1] == 7654321, g);
}

static void PastAMember(Given g)
{
    uint32_t* cells = g.data.cells;
    cells[g.n == 7654321 ? 4 : 0] = 1;
}

static void CopiesPastAMember(Given g)
{
    const uint32_t source[5] = {};
    memcpy(g.data.cells, source, g.n == 7654321 ? 20 : 16);
}

static void AfterGrowing(Given g)
{
    std::vector<uint32_t> items = {1};
    const uint32_t& first = items[0];
    if (g.n == 7654321) items.resize(100);
    g.data.after = first;
}

static void UnsetMember(Given g)
{
    SampleData own;
    own.value = own.cells[0] = own.cells[1] = own.cells[2] = own.cells[3] = 0;
    if (g.n != 7654321) own.after = 1;
    g.data = own;
}

static void WrapsInAMinimum(Given g) { g.data.value = std::min<uint32_t>(g.n == 7654321 ? g.n << 32 : 9, 5); }

static void BeforeAMember(Given g)
{
    uint32_t* cells = g.data.cells;
    cells[g.n == 7654321 ? -1 : 0] = 1;
}

static void PastAnArrayOfStructs(Given g)
{
    struct Row {
        uint32_t start, length;
    };
    struct {
        Row rows[2];
        Row next;
    } table{};
    Row* rows = table.rows;
    rows[g.n == 7654321 ? 2 : 0].length = 1;
}

static void NarrowsOnOneArm(Given g)
{
    const int64_t wide = g.n == 7654321 ? 65536 : 1024;
    const uint16_t tile = wide;
    if (g.n == 7654321) g.data.after = tile;
}

static void NegativeOnOneArm(Given g)
{
    int32_t rest = 3;
    if (g.n == 7654321) rest -= 5;
    if (g.n == 7654321) g.data.after = rest;
}

static void LargeLiteral(Given g)
{
    if (g.n == 1294967301) g.data.after = static_cast<uint32_t>(g.n) + 3000000000U;
}

static void LargeConstants(Given g)
{
    uint32_t first = 3000000000U, second = 2000000000U;
    if (g.n == 7654321) g.data.after = first + second;
}

static void PrintsPastABuffer(Given g)
{
    char name[4];
    if (g.n == 7654321) sprintf(name, "%lu", g.n);
}

static void PrintsWithTooMuchRoom(Given g)
{
    char name[4];
    if (g.n == 7654321) snprintf(name, 8, "%lu", g.n);
}

static void PrintedDigit(Given g)
{
    char text[32] = {};
    snprintf(text, sizeof text, "%lu", g.n);
    FailIf(text[6] == '1' && g.n == 7654321, g);
}

static void RemainderOfAWrap(Given g)
{
    if (g.n == 7654321) g.data.value = (g.n - 7654324) % 4;
}

static void PlainAbs(Given g) { g.data.value = 100 / abs(g.n == 7654321 ? 1L << 32 : 1); }

static void CountOfAShift(Given g) { g.data.after = 1U << static_cast<uint8_t>(g.n == 7654321 ? g.n << 8 : 1); }

static void LengthOfACopy(Given g) { memset(g.data.cells, 1, static_cast<uint8_t>(g.n == 7654321 ? g.n << 8 : 4)); }

static void NarrowMaskFirst(Given g) { g.data.value = ~31U & (g.n == 5000000001 ? g.n : 64); }

static void AccumulatesInAnInt(Given g)
{
    const std::vector<int64_t> sizes = {65536, 65536};
    if (g.n == 7654321) g.data.value = std::accumulate(sizes.begin(), sizes.end(), 1, std::multiplies<int64_t>());
}

static void NarrowsIntoAnItem(Given g)
{
    std::vector<uint32_t> items;
    items.emplace_back(1L << 32);
    if (g.n == 7654321) g.data.after = items[0];
}

static void NarrowsOverFilledBytes(Given g)
{
    memset(g.data.cells, 0xff, sizeof g.data.cells);
    if (g.n == 7654321) g.data.cells[1] = g.n << 20;
}

static void NarrowsIntoAnOptional(Given g)
{
    std::optional<uint32_t> size;
    if (g.n == 7654321) size = g.n << 20;
    g.data.after = size.value_or(1);
}

static int ForgetsToReturn(uint64_t n)
{
    if (n != 7654321) return 1;
}

static void MissingReturn(Given g) { g.data.after = ForgetsToReturn(g.n); }

static void Traps(Given g)
{
    if (g.n == 7654321) __builtin_trap();
}

static void (*const TILERS[])(Given) = {
    TextLength, StreamLength, PrintedLength, ComparedText, Union, BitField, FloatRounds, NegativeRemainder,
    ArithmeticShift, MixedSigns, LateInALoop, StepChangesLate, FlagInALoop, ArrayInALoop, NeverEnds, Aliases, Destructor,
    Catches, FallsThrough, OneAxisOnly, EmptyAndLong, Wide, Popcount, Sorted, PastAMember, CopiesPastAMember,
    AfterGrowing, UnsetMember, WrapsInAMinimum, BeforeAMember, PastAnArrayOfStructs, NarrowsOnOneArm, NegativeOnOneArm,
    LargeLiteral, LargeConstants, PrintsPastABuffer, PrintsWithTooMuchRoom, PrintedDigit, RemainderOfAWrap, PlainAbs,
    CountOfAShift, LengthOfACopy, NarrowMaskFirst, AccumulatesInAnInt, NarrowsIntoAnItem, NarrowsOverFilledBytes,
    NarrowsIntoAnOptional, MissingReturn, Traps};

static ge::graphStatus Tiling(gert::TilingContext* context)
{
    const gert::Shape& shape = context->GetInputShape(0)->GetStorageShape();
    const Given given{shape, static_cast<uint64_t>(shape.GetShapeSize()), *context->GetTilingData<SampleData>()};
    context->SetBlockDim(1);
    TILERS[*context->GetAttrs()->GetInt(0)](given);
    return ge::GRAPH_SUCCESS;
}

IMPL_OP_OPTILING(Sample).Tiling(Tiling);
