$intro
//
//     namespace tiler = $namespace;  // CANN has a Status of its own, so avoid `using namespace`
//     const int64_t a[] = {255, 8193}, b[] = {8193};
//     const tiler::Input inputs[] = {{a, 2, tiler::DType::float16}, {b, 1, tiler::DType::float16}};
//     tiler::Tiling tiling;
//     const tiler::Result result = tiler::tile(inputs, 2, tiler::Params{}, tiling);
//     if (result.status != tiler::Status::kOk) report(result.reason);

#ifndef $guard
#define $guard

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <type_traits>

namespace $namespace {

using std::int8_t, std::int16_t, std::int32_t, std::int64_t;
using std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t, std::size_t;

// Larger cases get Status::kTooLarge. Lower these to make the lists in Tiling smaller; do not raise them.
inline constexpr int64_t kMaxRank = $rank;
inline constexpr int64_t kMaxInputs = $inputs;

$dtypes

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

$declarations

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
$helpers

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

$tiler

}  // namespace detail

// Plans one case. `tiling` is all zeros unless the result has a plan.
#ifdef __OPTIMIZE__  // a debugger, and the prover, follow the calls more easily where they are kept
[[gnu::flatten]]
#endif
[[nodiscard]] inline Result tile(const Input* inputs, size_t count, const Params& params, Tiling& tiling) {
    tiling = Tiling{};
    return detail::Tiler(params).run(inputs, count, tiling);
}

}  // namespace $namespace

#endif  // $guard
