// Small tilers for the tests of the C++ prover. The attribute `which` picks one; test_host.py finds them by name.
#include <map>
#include <sstream>
#include <stdexcept>
#include <unordered_map>

#include "register/op_impl_registry.h"

struct SampleData {
    uint64_t total;
    uint32_t tile;
    uint32_t narrow;
    int64_t dims[8];
};

struct Given {
    gert::TilingContext* context;
    const gert::Shape& shape;
    uint64_t total, ub;
    uint32_t cores;
    SampleData& data;
};

static uint64_t Ceil(uint64_t a, uint64_t b) { return (a + b - 1) / b; }

static bool Right(Given g)
{
    g.data.tile = g.ub / 6 & ~31UL;
    g.context->SetBlockDim(std::clamp<uint64_t>(Ceil(g.total, g.data.tile), 1, g.cores));
    return true;
}

static bool DividesByZero(Given g)
{
    g.data.tile = 4096 / (g.total % 1000003 == 999999 ? 0 : 2); // DividesByZero
    return true;
}

static bool Narrows(Given g)
{
    uint32_t bytes = g.total * 2; // Narrows
    g.data.total = bytes;
    return true;
}

static bool WrapsHarmlessly(Given g)
{
    uint32_t below = static_cast<uint32_t>(g.total % 8) - 100;
    g.data.narrow = below + 100 + static_cast<uint32_t>(g.total) % 32;
    g.data.tile = g.total > 5 ? UINT32_MAX : 7;
    return true;
}

static bool Overflows(Given g)
{
    int32_t rows = g.total % 100000;
    g.data.total = rows * rows; // Overflows
    return true;
}

static bool IndexesPastTheEnd(Given g)
{
    g.data.dims[g.total % 9] = 1; // IndexesPastTheEnd
    return true;
}

static bool LeavesUnset(Given g)
{
    uint32_t tile;
    if (g.total != 77777) tile = 64;
    g.data.tile = tile; // LeavesUnset
    return true;
}

static bool TakesTooManyCores(Given g)
{
    g.context->SetBlockDim(g.total == 123456789 ? g.cores + 1 : 1); // TakesTooManyCores
    return true;
}

static bool Throws(Given g)
{
    const std::map<uint64_t, uint32_t> tiles = {{0, 8}, {1, 16}, {3, 32}};
    g.data.tile = tiles.at(g.total % 4); // Throws
    return true;
}

static bool Halves(Given g)
{
    uint64_t tile = std::max<uint64_t>(g.total, 1);
    while (tile * 6 > g.ub) tile /= 2;
    g.data.tile = tile;
    return true;
}

static bool Shrinks(Given g)
{
    uint64_t tile = std::max<uint64_t>(g.total % (1 << 20), 32);
    uint64_t need = tile * 6;
    while (tile > 32 && need > g.ub) {
        tile -= 32;
        need = tile * 6;
    }
    g.data.tile = tile;
    return true;
}

static bool ShrinksPastZero(Given g)
{
    uint32_t tile = 4096 + g.total % 2;
    while (tile * 100 > g.total) tile -= 32; // ShrinksPastZero
    g.data.tile = tile % 1024 + 1;
    return true;
}

static bool SkipsOnes(Given g)
{
    size_t count = 0;
    for (size_t axis = 0; axis < g.shape.GetDimNum(); ++axis) {
        if (g.shape.GetDim(axis) != 1) g.data.dims[count++] = g.shape.GetDim(axis);
    }
    g.data.narrow = count;
    return true;
}

struct Policy {
    virtual ~Policy() = default;
    virtual uint32_t Tile(size_t axes) const { return 64 + axes; }
};

struct WidePolicy : Policy {
    uint32_t Tile(size_t axes) const override { return 256 + axes; }
};

static bool UsesTheLibrary(Given g)
{
    static const std::set<ge::DataType> taken = {ge::DT_FLOAT, ge::DT_FLOAT16};
    static const std::unordered_map<std::string, int> extra = {{"none", 0}, {"a name that is too long to be short", 8}};
    std::vector<int64_t> long_axes;
    for (size_t axis = 0; axis < g.shape.GetDimNum(); ++axis) {
        if (g.shape.GetDim(axis) > 1) long_axes.push_back(g.shape.GetDim(axis));
    }
    std::ostringstream text;
    text << "total " << g.total << std::endl;
    OP_LOGD(g.context, "%s", (text.str() + " on " + std::to_string(g.cores) + " cores, and more words").c_str());
    std::shared_ptr<Policy> policy = g.total > 999 ? std::make_shared<WidePolicy>() : std::make_shared<Policy>();
    const std::function<uint32_t()> tile = [&] { return policy->Tile(long_axes.size()); };
    g.data.tile = tile() + extra.at("a name that is too long to be short");
    g.data.narrow = std::accumulate(long_axes.begin(), long_axes.end(), int64_t{0}) % 1000;
    return taken.count(g.context->GetInputDesc(0)->GetDataType()) == 1;
}

static bool UsesFloats(Given g)
{
    g.data.total = std::ceil(static_cast<double>(g.total) / g.cores);
    g.data.tile = g.ub * 0.9 / 8 + std::sqrt(g.cores);
    g.data.narrow = static_cast<float>(g.total % (1 << 26)) * 0.75F;
    g.data.dims[0] = std::ldexp(static_cast<float>(std::atan(1.0)), 10) + typeid(int).name()[0];
    return true;
}

static bool AsksTheClock(Given g)
{
    if (g.total == 4242) g.data.tile = clock() % 2 + 1; // AsksTheClock
    return true;
}

static bool Collatz(Given g)
{
    for (uint32_t x = g.total % 4096 + 1; x != 1; ++g.data.narrow) x = x % 2 ? (x * 3 + 1) % 65536 : x / 2; // Collatz
    return true;
}

static bool RefusesAll(Given g) { return g.total * g.total % 4 == 3; }

static bool Broadcasts(Given g)
{
    const gert::Shape& other = g.context->GetInputShape(1)->GetStorageShape();
    const size_t rank = std::max(g.shape.GetDimNum(), other.GetDimNum());
    int64_t stride = 1;
    for (size_t back = 1; back <= rank; ++back) {
        const int64_t extent = back <= other.GetDimNum() ? other.GetDim(other.GetDimNum() - back) : 1;
        g.data.dims[rank - back] = extent == 1 ? 0 : stride;
        stride *= extent;
    }
    return true;
}

static bool TakesOneRankForBoth(Given g)
{
    const gert::Shape& other = g.context->GetInputShape(1)->GetStorageShape();
    for (size_t axis = 0; axis < g.shape.GetDimNum() && g.total > 0; ++axis) {
        g.data.dims[axis] = other.GetDim(axis) / g.shape.GetDim(axis);
        if (other.GetShapeSize() > 0) g.data.dims[axis] = g.shape.GetDim(axis) / other.GetDim(axis); // TakesOneRankForBoth
    }
    return true;
}

static bool (*const TILERS[])(Given) = {
    Right, DividesByZero, Narrows, WrapsHarmlessly, Overflows, IndexesPastTheEnd, LeavesUnset, TakesTooManyCores, Throws,
    Halves, Shrinks, ShrinksPastZero, SkipsOnes, UsesTheLibrary, UsesFloats, AsksTheClock, Collatz, RefusesAll,
    Broadcasts, TakesOneRankForBoth};

static ge::graphStatus Tiling(gert::TilingContext* context)
{
    platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    uint64_t ub = 0;
    platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, ub);
    const gert::Shape& shape = context->GetInputShape(0)->GetStorageShape();
    SampleData& data = *context->GetTilingData<SampleData>();
    data.tile = 32;
    context->SetBlockDim(1);
    const Given given{context, shape, static_cast<uint64_t>(shape.GetShapeSize()), ub, platform.GetCoreNum(), data};
    return TILERS[*context->GetAttrs()->GetInt(0)](given) ? ge::GRAPH_SUCCESS : ge::GRAPH_FAILED;
}

IMPL_OP_OPTILING(Sample).Tiling(Tiling);
