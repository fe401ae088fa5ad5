// The host tiler of guide-fixed (ca4ef159ffa1), from `brcrules export`. Edit the pack, not this file.
//
// The CANNBot broadcast guide with its four host faults mended.
//
//     namespace tiler = broadcast_add_plan;  // CANN has a Status of its own, so avoid `using namespace`
//     const int64_t a[] = {255, 8193}, b[] = {8193};
//     const tiler::Input inputs[] = {{a, 2, tiler::DType::float16}, {b, 1, tiler::DType::float16}};
//     tiler::Tiling tiling;
//     const tiler::Result result = tiler::tile(inputs, 2, tiler::Params{}, tiling);
//     if (result.status != tiler::Status::kOk) report(result.reason);

#ifndef BRCRULES_BROADCAST_ADD_PLAN_HPP
#define BRCRULES_BROADCAST_ADD_PLAN_HPP

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <type_traits>

namespace broadcast_add_plan {

using std::int8_t, std::int16_t, std::int32_t, std::int64_t;
using std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t, std::size_t;

// Larger cases get Status::kTooLarge. Lower these to make the lists in Tiling smaller; do not raise them.
inline constexpr int64_t kMaxRank = 8;
inline constexpr int64_t kMaxInputs = 2;

enum class DType : uint8_t {
    int8, uint8, bool_,
    float16, bfloat16, int16, uint16,
    float32, int32, uint32, complex32,
    int64, uint64, float64, complex64,
};

inline constexpr int8_t kSizes[] = {1, 1, 1, 2, 2, 2, 2, 4, 4, 4, 4, 8, 8, 8, 8};

constexpr int64_t size_of(DType dtype) {
    return dtype <= DType::complex64 ? kSizes[static_cast<size_t>(dtype)] : 0;
}

struct Input {
    const int64_t* dims;  // may be null for a scalar
    size_t rank;
    DType dtype;
};

enum class Status {
    kOk,
    kBrokenAssumption,  // there is a plan, but no proof covers it
    kRejected,          // the pack refuses this case
    kNoBroadcast,       // the shapes do not broadcast
    kBadInput,          // no inputs, a negative extent or an unknown dtype
    kTooLarge,          // over a capacity of this header
    kError,             // a formula has no value: a zero divisor, an overflow, a bad index or an undefined name
};

struct Result {
    Status status = Status::kOk;
    const char* name = "";             // of the assumption, reject or check
    const char* reason = "";
    const char* assumption = nullptr;  // the first that is broken, also when there is no plan

    bool has_plan() const { return status == Status::kOk || status == Status::kBrokenAssumption; }
};

// A list with room for N items.
template <class T, int64_t N>
struct Array {
    T items[N > 0 ? N : 1];
    int64_t count;

    int64_t size() const { return count; }
    const T& operator[](int64_t k) const { return items[k]; }
    const T* begin() const { return items; }
    const T* end() const { return items + count; }
};

// The pack's quoted names.
enum class Name : int32_t { empty, one_dim, multi_dim };

constexpr const char* to_string(Name name) {
    switch (name) {
        case Name::empty: return "empty";
        case Name::one_dim: return "one_dim";
        case Name::multi_dim: return "multi_dim";
    }
    return "";
}

struct Params {
    // vector cores
    int64_t coreNum = 64;
    // UB bytes per core
    int64_t ubSize = 253952;
    // bytes of NDDMA cache
    int64_t nddmaDcache = 8192;
    // live double-buffered tensors; if unset, len(inputs) + (1 if path == "one_dim" else 2)
    std::optional<int64_t> aliveBuf;
};

// The most axes that a plan can have.
inline constexpr int64_t kPlanRank = kMaxRank < 8 ? kMaxRank : 8;

struct OneDimTiling {
    int64_t dimLen;
    int32_t tileNum;
    int32_t scalarFlag;
    int32_t blockNum;
    int64_t ubOuter;
    int32_t ubTail;
    int64_t blockFormer;
    int64_t blockTail;
};

struct MultiDimTiling {
    int64_t elemNum;
    int32_t ubSplitAxis;
    int32_t ubFormer;
    int64_t ubOuter;
    int32_t ubTail;
    int64_t dimProductBeforeUbInner;
    int64_t blockFormer;
    int64_t blockNum;
    int64_t blockTail;
};

// The plan.
struct Tiling {
    Name path;
    int32_t tilingKey;
    int32_t shapeLen;
    Array<int64_t, kPlanRank> outputDims;
    Array<int64_t, kPlanRank> outputStrides;
    Array<Array<int64_t, kPlanRank>, kMaxInputs> inputStrides;
    // Only if path == "multi_dim":
    bool has_brcMode;
    Array<int32_t, kMaxInputs> brcMode;
    // Only if path == "one_dim":
    bool has_one_dim;
    OneDimTiling one_dim;
    // Only if path == "multi_dim":
    bool has_multi_dim;
    MultiDimTiling multi_dim;

    // The fields that several sections have, from the one that applies.
    int64_t blockNum() const {
        return has_one_dim ? int64_t(one_dim.blockNum) : int64_t(multi_dim.blockNum);
    }
    int64_t ubOuter() const {
        return has_one_dim ? int64_t(one_dim.ubOuter) : int64_t(multi_dim.ubOuter);
    }
    int64_t ubTail() const {
        return has_one_dim ? int64_t(one_dim.ubTail) : int64_t(multi_dim.ubTail);
    }
    int64_t blockFormer() const {
        return has_one_dim ? int64_t(one_dim.blockFormer) : int64_t(multi_dim.blockFormer);
    }
    int64_t blockTail() const {
        return has_one_dim ? int64_t(one_dim.blockTail) : int64_t(multi_dim.blockTail);
    }
};

namespace detail {

template <class T>
struct View {
    using Item = T;
    const T* items;
    int64_t count;

    int64_t size() const { return count; }
    const T& operator[](int64_t k) const { return items[k]; }
    const T* begin() const { return items; }
    const T* end() const { return items + count; }
    View part(int64_t first, int64_t length) const { return {items + first, length}; }
};

// A list of conditions, one to a bit. Like Range, it is its own iterator.
struct Flags {
    using Item = bool;
    uint64_t bits;
    int64_t count;

    int64_t size() const { return count; }
    bool operator[](int64_t k) const { return (bits >> k & 1) != 0; }
    Flags part(int64_t first, int64_t length) const { return {bits >> first, length}; }
    bool any_from(int64_t first) const { return (bits & ~(~uint64_t{0} << count)) >> first != 0; }

    Flags begin() const { return *this; }
    Flags end() const { return {0, 0}; }
    bool operator*() const { return (bits & 1) != 0; }
    void operator++() { bits >>= 1, --count; }
    bool operator!=(const Flags& other) const { return count != other.count; }
};

// Evenly spaced integers. Unsigned arithmetic lets the distance between the ends pass 2^63.
struct Range {
    using Item = int64_t;
    uint64_t first, stride;
    int64_t count;

    int64_t size() const { return count; }
    int64_t operator[](int64_t k) const { return static_cast<int64_t>(first + static_cast<uint64_t>(k) * stride); }
    Range part(int64_t k, int64_t length) const { return {static_cast<uint64_t>((*this)[k]), stride, length}; }
    Range backwards() const { return {static_cast<uint64_t>((*this)[count - 1]), 0 - stride, count}; }

    Range begin() const { return *this; }
    Range end() const { return {0, 0, 0}; }
    int64_t operator*() const { return static_cast<int64_t>(first); }
    void operator++() { first += stride, --count; }
    bool operator!=(const Range& other) const { return count != other.count; }
};

// An Array that never touches its spare room. Each N is as large as its list can become.
template <class T, int64_t N>
struct List : Array<T, N> {
    using Item = T;

    List() { this->count = 0; }
    List(const List& other) { assign(other); }
    template <class Items>
    explicit List(const Items& other) { assign(other); }
    List& operator=(const List& other) { return assign(other), *this; }

    void push(const T& item) { this->items[this->count++] = item; }
    View<T> part(int64_t first, int64_t length) const { return {this->items + first, length}; }

private:
    template <class Items>
    void assign(const Items& other) {
        const int64_t size = other.size() < N ? other.size() : N;
        for (int64_t k = 0; k < size; ++k) this->items[k] = other[k];
        this->count = size;
    }
};

// An input, padded to the output's rank, or the output (index -1).
struct Tensor {
    View<int64_t> dims;
    Flags broadcast;
    int64_t numel, rank, size, index;
    DType dtype;
};

// The shapes, and arithmetic that rounds as Python does. A check that fails is noted in `result`, and gives a
// harmless value so that the formulas need no branches of their own.
class Support {
protected:
    enum class Align { kRight, kLeft, kAtAxis };

    Result result;
    List<Tensor, kMaxInputs> inputs;
    Tensor out;
    Range axes;
    int64_t elements_from[kMaxRank + 1];  // prod(out.dims[k:])
    int64_t passes = 0;

    bool failed() const { return !result.has_plan(); }

    [[gnu::cold, gnu::noinline]] bool fail(Status status, const char* name, const char* reason) {
        if (!failed()) result = {status, name, reason, result.assumption};
        return false;
    }

    // Pads the shapes to one rank and broadcasts them.
    bool load(const Input* given, size_t count, Align align, int64_t axis = 0) {
        if (given == nullptr || count == 0) return fail(Status::kBadInput, "", "there are no inputs");
        if (count > kMaxInputs) return fail(Status::kTooLarge, "", "there are more inputs than kMaxInputs");
        size_t highest = 1;
        for (size_t i = 0; i < count; ++i) highest = given[i].rank > highest ? given[i].rank : highest;
        if (highest > kMaxRank) return fail(Status::kTooLarge, "", "a rank is above kMaxRank");
        const int64_t rank = static_cast<int64_t>(highest);

        inputs.count = static_cast<int64_t>(count);
        fill_ones(out_extents, rank);
        out.size = 0;
        out.dtype = given[0].dtype;
        uint64_t above_one = 0;  // the output's axes, as bits
        for (size_t i = 0; i < count; ++i) {
            const Input& input = given[i];
            const int64_t own = static_cast<int64_t>(input.rank), size = size_of(input.dtype), spare = rank - own;
            const bool placed = align == Align::kAtAxis && spare > 0 && own > 0;
            const int64_t start = placed ? axis : align == Align::kRight ? spare : 0;
            if (size == 0) return fail(Status::kBadInput, "", "a dtype is unknown");
            if (input.dims == nullptr && own > 0) return fail(Status::kBadInput, "", "a shape is null");
            if (align == Align::kAtAxis && (start < 0 || start > spare)) {
                return fail(Status::kNoBroadcast, "", "a shape cannot start at that axis");
            }
            fill_ones(extents[i], rank);
            uint64_t numel = 1;  // it can wrap only if the output's does, which is refused
            uint64_t full = 0;   // the axes whose extent is above 1
            for (int64_t k = start; k < start + own; ++k) {
                const int64_t extent = input.dims[k - start];
                if (extent == 1) continue;
                if (extent < 0) return fail(Status::kBadInput, "", "an extent is negative");
                if (out_extents[k] != 1 && out_extents[k] != extent) {
                    return fail(Status::kNoBroadcast, "", "the shapes do not broadcast");
                }
                out_extents[k] = extents[i][k] = extent;
                numel *= static_cast<uint64_t>(extent);
                if (extent != 0) full |= uint64_t{1} << k;
            }
            inputs.items[i] = {{extents[i], rank}, {~full, rank}, static_cast<int64_t>(numel), own, size,
                               static_cast<int64_t>(i), input.dtype};
            above_one |= full;
            if (size > out.size) out.size = size, out.dtype = input.dtype;
        }
        for (size_t i = 0; i < count; ++i) inputs.items[i].broadcast.bits &= above_one;
        return describe_output(rank);
    }

    // Refuses an output unless every product of its extents fits 64 bits.
    bool describe_output(int64_t rank) {
        int64_t volume = 1;  // of the extents that are not zero
        int64_t numel = elements_from[rank] = 1;
        for (int64_t k = rank - 1; k >= 0; --k) {
            if (out_extents[k] != 0 && __builtin_mul_overflow(volume, out_extents[k], &volume)) {
                return fail(Status::kTooLarge, "", "the product of the extents does not fit 64 bits");
            }
            elements_from[k] = numel *= out_extents[k];
        }
        out = {{out_extents, rank}, {0, rank}, numel, rank, out.size, -1, out.dtype};
        axes = {0, 1, rank};
        return true;
    }

    // `to` is all zeros so far.
    template <class To, class From>
    static void store(To& to, const From& from) {
        if constexpr (std::is_scalar_v<To>) {
            to = static_cast<To>(from);
        } else {
            to.count = from.size();
            for (int64_t k = 0; k < from.size(); ++k) store(to.items[k], from[k]);
        }
    }

    int64_t sub(int64_t a, int64_t b) {
        int64_t r;
        return __builtin_sub_overflow(a, b, &r) ? overflow(b < 0) : r;
    }

    int64_t mul(int64_t a, int64_t b) {
        int64_t r;
        return __builtin_mul_overflow(a, b, &r) ? overflow((a < 0) == (b < 0)) : r;
    }

    int64_t div(int64_t a, int64_t b) {
        if (__builtin_expect(a > 0 && b > 0, 1)) return a / b;
        if (b == 0) return zero_divisor();
        if (b == -1) return sub(0, a);
        return a / b - (a % b != 0 && (a < 0) != (b < 0));
    }

    int64_t cdiv(int64_t a, int64_t b) {
        if (__builtin_expect(a > 0 && b > 0, 1)) return (a - 1) / b + 1;
        if (b == 0) return zero_divisor();
        if (b == -1) return sub(0, a);
        return a / b + (a % b != 0 && (a < 0) == (b < 0));
    }

    int64_t min(int64_t a, int64_t b) {
        return a < b ? a : b;
    }

    int64_t max(int64_t a, int64_t b) {
        return a < b ? b : a;
    }

    int64_t overflow(bool upwards) {
        fail(Status::kError, "no_overflow", "a value does not fit 64 bits");
        return upwards ? INT64_MAX : INT64_MIN;
    }

    int64_t zero_divisor() {
        fail(Status::kError, "no_division_by_zero", "a divisor is zero");
        return 0;
    }

    Result reject(const char* name, const char* reason) {
        fail(Status::kRejected, name, reason);
        return result;
    }

    // A value that is stored as a T.
    template <class T>
    int64_t fit(int64_t x, const char* reason) {
        constexpr int64_t low = std::numeric_limits<T>::min();
        constexpr int64_t high = sizeof(T) == 8 ? INT64_MAX : static_cast<int64_t>(std::numeric_limits<T>::max());
        if (low <= x && x <= high) return x;
        fail(Status::kError, "no_overflow", reason);
        return x < low ? low : high;
    }

    int64_t clamp(int64_t x, int64_t low, int64_t high) { return min(max(x, low), high); }

    int64_t down(int64_t x, int64_t multiple) { return mul(div(x, multiple), multiple); }

    // items[first:last], as in Python.
    template <class Items>
    auto slice(const Items& items, int64_t first, int64_t last = INT64_MAX) {
        const int64_t size = items.size();
        first = first < 0 ? max(first + size, 0) : min(first, size);
        last = last < 0 ? max(last + size, 0) : min(last, size);
        return items.part(first, max(last - first, 0));
    }

    template <class A, class B>
    static bool equal(const A& a, const B& b) {
        if constexpr (std::is_scalar_v<A>) {
            return a == b;
        } else if constexpr (std::is_same_v<A, Tensor>) {
            return a.index == b.index;
        } else {
            if (a.size() != b.size()) return false;
            for (int64_t k = 0; k < a.size(); ++k) {
                if (!equal(a[k], b[k])) return false;
            }
            return true;
        }
    }

    template <class Items, class Item>
    static bool contains(const Items& items, const Item& wanted) {
        for (const auto& item : items) {
            if (equal(item, wanted)) return true;
        }
        return false;
    }

    // The product of some of a tensor's extents, which `load` has shown to fit.
    template <class Items>
    static int64_t product(const Items& some) {
        int64_t value = 1;
        for (int64_t extent : some) value *= extent;
        return value;
    }

    // Row-major strides, with 0 on the axes along which the tensor repeats.
    static List<int64_t, kMaxRank> strides_of(const Tensor& x) {
        List<int64_t, kMaxRank> all;
        all.count = x.dims.size();
        int64_t stride = 1;  // `load` has shown that it fits
        for (int64_t k = all.count - 1; k >= 0; --k) {
            all.items[k] = x.broadcast[k] ? 0 : stride;
            stride *= x.dims[k];
        }
        return all;
    }

private:
    static constexpr int64_t kRoom = (kMaxRank + 7) / 8 * 8;
    int64_t out_extents[kRoom];
    int64_t extents[kMaxInputs][kRoom];

    // Eight at a time, which needs no loop at the usual ranks.
    static void fill_ones(int64_t* to, int64_t count) {
        for (; count > 0; count -= 8, to += 8) to[0] = to[1] = to[2] = to[3] = to[4] = to[5] = to[6] = to[7] = 1;
    }
};

// ---- The pack ----

struct CutFields {
    int64_t axis;
    int64_t rows;
};

class Tiler : Support {
public:
    explicit Tiler(const Params& given) : params(given) {}

    Result run(const Input* given, size_t count, Tiling& tiling) {
        if (!load(given, count, Align::kRight)) return result;

        if (out.rank > BROADCAST_MAX_DIMS) {
            return reject("rank_too_high", "the tiling data holds 8 axes at most");
        }
        perBlock = BLOCK_LENGTH / out.size;
        path = decide_path();
        aliveBuf = params.aliveBuf ? *params.aliveBuf : inputs.size() + (path == Name::one_dim ? 1 : 2);
        budget = down(div(params.ubSize, mul(mul(aliveBuf, out.size), DB_LOOP)), perBlock);
        if (path != Name::empty && budget == 0) {
            return reject("ub_too_small", "the UB cannot hold one block per buffer");
        }
        tilingKey = path == Name::one_dim ? 1 : path == Name::multi_dim ? 2 : 0;
        shapeLen = out.rank;
        in_one_dim = path == Name::one_dim;
        if (in_one_dim) {
            plan_one_dim();
            if (failed()) return result;
        }
        in_multi_dim = path == Name::multi_dim;
        if (in_multi_dim) {
            plan_multi_dim();
            if (failed()) return result;
        }
        has_brcMode = path == Name::multi_dim;
        if (has_brcMode) {
            for (const Tensor& x : inputs) brcMode.push(decide_brcMode(x));
        }

        if (failed()) return result;
        store(tiling.path, path);
        store(tiling.tilingKey, tilingKey);
        store(tiling.shapeLen, shapeLen);
        store(tiling.outputDims, out.dims);
        store(tiling.outputStrides, strides_of(out));
        store(tiling.inputStrides, inputStrides_list());
        tiling.has_brcMode = has_brcMode;
        if (has_brcMode) store(tiling.brcMode, brcMode);
        tiling.has_one_dim = in_one_dim;
        if (in_one_dim) {
            store(tiling.one_dim.dimLen, dimLen);
            store(tiling.one_dim.tileNum, tileNum);
            store(tiling.one_dim.scalarFlag, scalarFlag);
            store(tiling.one_dim.blockNum, one_dim_blockNum);
            store(tiling.one_dim.ubOuter, one_dim_ubOuter);
            store(tiling.one_dim.ubTail, one_dim_ubTail);
            store(tiling.one_dim.blockFormer, one_dim_blockFormer);
            store(tiling.one_dim.blockTail, one_dim_blockTail);
        }
        tiling.has_multi_dim = in_multi_dim;
        if (in_multi_dim) {
            store(tiling.multi_dim.elemNum, elemNum);
            store(tiling.multi_dim.ubSplitAxis, ubSplitAxis);
            store(tiling.multi_dim.ubFormer, ubFormer);
            store(tiling.multi_dim.ubOuter, multi_dim_ubOuter);
            store(tiling.multi_dim.ubTail, multi_dim_ubTail);
            store(tiling.multi_dim.dimProductBeforeUbInner, dimProductBeforeUbInner);
            store(tiling.multi_dim.blockFormer, multi_dim_blockFormer);
            store(tiling.multi_dim.blockNum, multi_dim_blockNum);
            store(tiling.multi_dim.blockTail, multi_dim_blockTail);
        }
        return result;
    }

private:
    static constexpr int64_t BROADCAST_MAX_DIMS = 8;
    static constexpr int64_t BLOCK_LENGTH = 32;
    static constexpr int64_t DB_LOOP = 2;
    static constexpr int64_t NDDMA_DIM = 5;
    static constexpr int64_t PLAIN_COPY = 0;
    static constexpr int64_t NDDMA = 1;
    static constexpr int64_t DATACOPYPAD = 2;
    static constexpr int64_t UB_BROADCAST = 3;
    static constexpr DType NARROW_DTYPES_items[] = {DType::int8, DType::uint8, DType::int16, DType::uint16,
        DType::float16, DType::bfloat16};
    static constexpr View<DType> NARROW_DTYPES{NARROW_DTYPES_items, 6};

    const Params& params;
    int64_t perBlock{};
    Name path{};
    int64_t aliveBuf{};
    int64_t budget{};
    int64_t tilingKey{};
    int64_t shapeLen{};
    bool in_one_dim = false;
    int64_t dimLen{};
    int64_t tileNum{};
    int64_t scalarFlag{};
    int64_t one_dim_ubOuter{};
    int64_t one_dim_blockNum{};
    int64_t one_dim_ubTail{};
    int64_t one_dim_blockFormer{};
    int64_t one_dim_blockTail{};
    bool in_multi_dim = false;
    int64_t elemNum{};
    int64_t cutAxis{};
    int64_t innerBelow{};
    CutFields cut{};
    int64_t ubSplitAxis{};
    int64_t ubFormer{};
    int64_t multi_dim_ubOuter{};
    int64_t multi_dim_ubTail{};
    int64_t dimProductBeforeUbInner{};
    int64_t multi_dim_blockFormer{};
    int64_t multi_dim_blockNum{};
    int64_t multi_dim_blockTail{};
    bool has_brcMode = false;
    List<int64_t, kMaxInputs> brcMode;

    bool one_dim_all() {
        for (const Tensor& x : inputs) {
            if (!(x.numel == 1 || x.numel == out.numel)) return false;
        }
        return true;
    }

    Name decide_path() {
        // empty: there is nothing to compute
        if (out.numel == 0) return Name::empty;
        // one_dim: every input is a scalar or as large as the output, so the axes do not matter
        if (one_dim_all()) return Name::one_dim;
        // multi_dim: some input repeats along some axes only
        return Name::multi_dim;
    }

    List<List<int64_t, kMaxRank>, kMaxInputs> inputStrides_list() {
        List<List<int64_t, kMaxRank>, kMaxInputs> all;
        for (const Tensor& x : inputs) all.push(strides_of(x));
        return all;
    }

    int64_t scalarFlag_sum() {
        int64_t total = 0;
        for (const Tensor& x : inputs) {
            if (x.numel == 1) total += (int64_t{1} << x.index);
        }
        return total;
    }

    int64_t cutAxis_last() {
        for (int64_t k = out.rank - 1; k >= 0; --k) {
            if (elements_from[k] > elemNum) return k;
        }
        return 0;
    }

    CutFields decide_cut() {
        // row_too_long: not even one row fits, so the last axis is cut
        if (innerBelow > elemNum) return CutFields{out.rank - 1, elemNum};
        // whole_rows: a tile takes as many whole rows as fit
        return CutFields{cutAxis, clamp(div(elemNum, innerBelow), 1, out.dims[cutAxis])};
    }

    bool anyBrc(const Tensor& x) {
        return x.broadcast.any_from(0);
    }

    bool brcInTile(const Tensor& x) {
        return x.broadcast.any_from(ubSplitAxis);
    }

    bool inTileExpandable_any(const Tensor& x) {
        return x.broadcast.any_from(ubSplitAxis + 1);
    }

    bool repeats(const Tensor& x, int64_t k) {
        return x.broadcast[k];
    }

    bool inTileExpandable(const Tensor& x) {
        return inTileExpandable_any(x) || (repeats(x, ubSplitAxis) && ubFormer > 1);
    }

    int64_t rowBytes(const Tensor& x) {
        return mul(out.dims[out.dims.size() - 1], x.size);
    }

    bool nonLastBrc(const Tensor& x) {
        for (int64_t k : slice(axes, 0, -1)) {
            if (repeats(x, k)) return true;
        }
        return false;
    }

    bool lastAxisBrc(const Tensor& x) {
        return repeats(x, out.rank - 1);
    }

    int64_t decide_brcMode(const Tensor& x) {
        // no_broadcast: the input has the output's shape
        if (!anyBrc(x)) return PLAIN_COPY;
        // outer_broadcast: only axes outside the tile repeat, and the GM offset takes care of those
        if (!brcInTile(x)) return DATACOPYPAD;
        // aligned_narrow: the vector unit is at its best on aligned rows of 8- and 16-bit elements
        if (inTileExpandable(x) && rowBytes(x) % BLOCK_LENGTH == 0 && contains(NARROW_DTYPES, x.dtype)) {
            return UB_BROADCAST;
        }
        // big_nlast: the repeated rows are too long for the NDDMA cache
        if (inTileExpandable(x) && nonLastBrc(x) && !lastAxisBrc(x) && rowBytes(x) >= div(params.nddmaDcache, 2)) {
            return UB_BROADCAST;
        }
        // too_deep_for_nddma: the tile has more axes than one NDDMA transfer
        if (out.rank - ubSplitAxis > NDDMA_DIM) return UB_BROADCAST;
        // nddma: NDDMA expands as it copies, which keeps the vector unit free
        return NDDMA;
    }

    void plan_one_dim() {
        dimLen = out.numel;
        tileNum = fit<int32_t>(budget, "`tileNum` does not fit i32");
        scalarFlag = scalarFlag_sum();
        one_dim_ubOuter = cdiv(dimLen, tileNum);
        one_dim_blockNum = fit<int32_t>(cdiv(one_dim_ubOuter, cdiv(one_dim_ubOuter, params.coreNum)),
            "`blockNum` does not fit i32");
        one_dim_ubTail = fit<int32_t>(sub(dimLen, mul(one_dim_ubOuter - 1, tileNum)), "`ubTail` does not fit i32");
        one_dim_blockFormer = cdiv(one_dim_ubOuter, one_dim_blockNum);
        one_dim_blockTail = sub(one_dim_ubOuter, mul(one_dim_blockNum - 1, one_dim_blockFormer));
    }

    void plan_multi_dim() {
        elemNum = budget;
        cutAxis = cutAxis_last();
        innerBelow = elements_from[min(cutAxis + 1, out.rank)];
        cut = decide_cut();
        ubSplitAxis = cut.axis;
        ubFormer = fit<int32_t>(cut.rows, "`ubFormer` does not fit i32");
        multi_dim_ubOuter = cdiv(out.dims[ubSplitAxis], ubFormer);
        multi_dim_ubTail = fit<int32_t>(sub(out.dims[ubSplitAxis], mul(multi_dim_ubOuter - 1, ubFormer)),
            "`ubTail` does not fit i32");
        dimProductBeforeUbInner = mul(product(slice(out.dims, 0, ubSplitAxis)), multi_dim_ubOuter);
        multi_dim_blockFormer = cdiv(dimProductBeforeUbInner, params.coreNum);
        multi_dim_blockNum = cdiv(dimProductBeforeUbInner, multi_dim_blockFormer);
        multi_dim_blockTail = sub(dimProductBeforeUbInner, mul(sub(multi_dim_blockNum, 1), multi_dim_blockFormer));
    }
};

}  // namespace detail

// Plans one case. `tiling` is all zeros unless the result has a plan.
#ifdef __OPTIMIZE__  // a debugger, and the prover, follow the calls more easily where they are kept
[[gnu::flatten]]
#endif
[[nodiscard]] inline Result tile(const Input* inputs, size_t count, const Params& params, Tiling& tiling) {
    tiling = Tiling{};
    return detail::Tiler(params).run(inputs, count, tiling);
}

}  // namespace broadcast_add_plan

#endif  // BRCRULES_BROADCAST_ADD_PLAN_HPP

// ---- The operator's tiling function ----

#include "../op_kernel/broadcast_add_tiling_data.h"
#include "log/log.h"
#include "register/op_impl_registry.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {
namespace {

using broadcast_add_plan::DType;

DType DTypeOf(ge::DataType type) {
    switch (type) {
        case ge::DT_INT8: return DType::int8;
        case ge::DT_UINT8: return DType::uint8;
        case ge::DT_BOOL: return DType::bool_;
        case ge::DT_FLOAT16: return DType::float16;
        case ge::DT_BF16: return DType::bfloat16;
        case ge::DT_INT16: return DType::int16;
        case ge::DT_UINT16: return DType::uint16;
        case ge::DT_FLOAT: return DType::float32;
        case ge::DT_INT32: return DType::int32;
        case ge::DT_UINT32: return DType::uint32;
        case ge::DT_COMPLEX32: return DType::complex32;
        case ge::DT_INT64: return DType::int64;
        case ge::DT_UINT64: return DType::uint64;
        case ge::DT_DOUBLE: return DType::float64;
        case ge::DT_COMPLEX64: return DType::complex64;
        default: return static_cast<DType>(UINT8_MAX);  // which `tile` refuses
    }
}

template <class To, class From>
void Copy(To& to, const From& from) {
    if constexpr (std::is_array_v<To>) {
        for (int64_t k = 0; k < from.size(); ++k) Copy(to[k], from[k]);
    } else {
        to = static_cast<To>(from);
    }
}

void Fill([[maybe_unused]] const broadcast_add_plan::Tiling& plan, BroadcastAddTilingData& data) {
    data = {};
    Copy(data.outputDims, plan.outputDims);
    Copy(data.outputStrides, plan.outputStrides);
    Copy(data.inputStrides, plan.inputStrides);
    if (plan.has_one_dim) Copy(data.dimLen, plan.one_dim.dimLen);
    if (plan.has_one_dim) Copy(data.blockNum, plan.one_dim.blockNum);
    if (plan.has_multi_dim) Copy(data.blockNum, plan.multi_dim.blockNum);
    if (plan.has_one_dim) Copy(data.ubOuter, plan.one_dim.ubOuter);
    if (plan.has_multi_dim) Copy(data.ubOuter, plan.multi_dim.ubOuter);
    if (plan.has_one_dim) Copy(data.blockFormer, plan.one_dim.blockFormer);
    if (plan.has_multi_dim) Copy(data.blockFormer, plan.multi_dim.blockFormer);
    if (plan.has_one_dim) Copy(data.blockTail, plan.one_dim.blockTail);
    if (plan.has_multi_dim) Copy(data.blockTail, plan.multi_dim.blockTail);
    if (plan.has_multi_dim) Copy(data.elemNum, plan.multi_dim.elemNum);
    if (plan.has_multi_dim) Copy(data.dimProductBeforeUbInner, plan.multi_dim.dimProductBeforeUbInner);
    Copy(data.pathCode, plan.path);
    Copy(data.tilingKey, plan.tilingKey);
    Copy(data.shapeLen, plan.shapeLen);
    if (plan.has_one_dim) Copy(data.tileNum, plan.one_dim.tileNum);
    if (plan.has_one_dim) Copy(data.scalarFlag, plan.one_dim.scalarFlag);
    if (plan.has_one_dim) Copy(data.ubTail, plan.one_dim.ubTail);
    if (plan.has_multi_dim) Copy(data.ubTail, plan.multi_dim.ubTail);
    if (plan.has_multi_dim) Copy(data.ubSplitAxis, plan.multi_dim.ubSplitAxis);
    if (plan.has_multi_dim) Copy(data.ubFormer, plan.multi_dim.ubFormer);
    if (plan.has_brcMode) Copy(data.brcMode, plan.brcMode);
}

ge::graphStatus Tile(gert::TilingContext* context) {
    using broadcast_add_plan::kMaxInputs;
    using broadcast_add_plan::kMaxRank;
    const size_t count = context->GetComputeNodeInputNum();
    OP_CHECK_IF(count > kMaxInputs, OP_LOGE(context, "there are too many inputs"), return ge::GRAPH_FAILED);
    int64_t dims[kMaxInputs][kMaxRank];
    broadcast_add_plan::Input inputs[kMaxInputs];
    for (size_t i = 0; i < count; ++i) {
        OP_CHECK_NULL_WITH_CONTEXT(context, context->GetInputShape(i));
        OP_CHECK_NULL_WITH_CONTEXT(context, context->GetInputDesc(i));
        const gert::Shape& shape = context->GetInputShape(i)->GetStorageShape();
        const size_t rank = shape.GetDimNum();
        OP_CHECK_IF(rank > kMaxRank, OP_LOGE(context, "input %zu has too many axes", i), return ge::GRAPH_FAILED);
        for (size_t k = 0; k < rank; ++k) dims[i][k] = shape.GetDim(k);
        inputs[i] = {dims[i], rank, DTypeOf(context->GetInputDesc(i)->GetDataType())};
    }

    OP_CHECK_NULL_WITH_CONTEXT(context, context->GetPlatformInfo());
    const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    uint64_t ubSize = 0;
    platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, ubSize);
    broadcast_add_plan::Params params;
    params.coreNum = platform.GetCoreNumAiv();
    params.ubSize = static_cast<int64_t>(ubSize);

    // A plan that breaks an assumption is refused too, since no proof covers it.
    broadcast_add_plan::Tiling plan;
    const broadcast_add_plan::Result result = broadcast_add_plan::tile(inputs, count, params, plan);
    OP_CHECK_IF(result.status != broadcast_add_plan::Status::kOk, OP_LOGE(context, "%s", result.reason),
                return ge::GRAPH_FAILED);

    auto* data = context->GetTilingData<BroadcastAddTilingData>();
    size_t* workspace = context->GetWorkspaceSizes(1);
    OP_CHECK_NULL_WITH_CONTEXT(context, data);
    OP_CHECK_NULL_WITH_CONTEXT(context, workspace);
    Fill(plan, *data);
    workspace[0] = static_cast<size_t>(platform.GetLibApiWorkSpaceSize());
    context->SetTilingKey(static_cast<uint64_t>(data->tilingKey));
    // A launch needs a core, even where there is nothing to do.
    context->SetBlockDim(static_cast<uint32_t>(data->blockNum > 1 ? data->blockNum : 1));
    return ge::GRAPH_SUCCESS;
}

// CANN wants these two, though this tiler asks the platform itself.
struct NoCompileInfo {};

ge::graphStatus Parse(gert::TilingParseContext* /*context*/) { return ge::GRAPH_SUCCESS; }

}  // namespace

IMPL_OP_OPTILING(BroadcastAdd).Tiling(Tile).TilingParse<NoCompileInfo>(Parse);

}  // namespace optiling
