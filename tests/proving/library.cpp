// Right tilers that lean on the standard library, which differs between GCC and the clang that the proof uses.
// The attribute `which` picks one; test_library.py finds them by name.
#include <optional>

#include "register/op_impl_registry.h"

struct SampleData {
    uint64_t value;
    uint32_t cells[64];
};

struct Given {
    int64_t n;
    uint32_t cores;
    SampleData& data;
};

static void PlainRootOfAFloat(Given g) { g.data.value = sqrt(static_cast<float>(g.cores)) * 100000000; }

static void LastBitOfALogarithm(Given g) { g.data.value = std::log10(g.cores) * 1e15; }

static void QualifiedAbs(Given g) { g.data.value = 100 / std::abs(g.n == 7654321 ? 1L << 32 : 1); }

static std::optional<uint32_t> IfSmall(int64_t n)
{
    if (n > 1000) return std::nullopt;
    return n;
}

static void Optional(Given g) { g.data.value = IfSmall(g.n).value_or(7); }

static void NegativeKey(Given g)
{
    const std::unordered_map<int64_t, uint32_t> sizes = {{-1, 4}, {0, 5}, {1, 6}};
    g.data.value = sizes.at(g.n % 3 - 1);
}

static void Finds(Given g)
{
    const std::vector<int64_t> wide = {3, 5, 8};
    const std::vector<int32_t> narrow = {3, 5, 8};
    g.data.cells[0] = std::find(wide.begin(), wide.end(), g.n) - wide.begin();
    g.data.cells[1] = std::find(narrow.begin(), narrow.end(), static_cast<int32_t>(g.n % 9)) - narrow.begin();
}

static void CountsToAnIndex(Given g)
{
    uint32_t count = 0;
    for (uint32_t k = 0; k < 40; ++k) {
        if ((g.n >> k % 30) % 3 == 1) ++count;
    }
    g.data.cells[count] = 1;
}

#include <stdlib.h> // from here on, GCC too has a plain `abs` for wide integers

static void PlainAbsOfTheCHeader(Given g) { g.data.value = 100 / abs(g.n == 7654321 ? 1L << 32 : 1); }

static void (*const TILERS[])(Given) = {
    PlainRootOfAFloat, LastBitOfALogarithm, QualifiedAbs, Optional, NegativeKey, Finds, CountsToAnIndex,
    PlainAbsOfTheCHeader};

static ge::graphStatus Tiling(gert::TilingContext* context)
{
    const int64_t n = context->GetInputShape(0)->GetStorageShape().GetShapeSize();
    const uint32_t cores = platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetCoreNumAiv();
    context->SetBlockDim(1);
    TILERS[*context->GetAttrs()->GetInt(0)]({n, cores, *context->GetTilingData<SampleData>()});
    return ge::GRAPH_SUCCESS;
}

IMPL_OP_OPTILING(Sample).Tiling(Tiling);
