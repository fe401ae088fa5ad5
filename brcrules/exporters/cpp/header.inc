$intro
//
//     using namespace $namespace;
//     const int64_t a[] = {255, 8193}, b[] = {8193};
//     const Input inputs[] = {{a, 2, DType::float16}, {b, 1, DType::float16}};
//     Tiling tiling;
//     const Result result = tile(inputs, 2, Params{}, tiling);
//     if (result.status != Status::kOk) report(result.reason);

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

// Evenly spaced integers. Unsigned arithmetic lets the distance between the ends pass 2^63.
struct Range {
    using Item = int64_t;
    uint64_t first, stride;
    int64_t count;

    int64_t size() const { return count; }
    int64_t operator[](int64_t k) const { return static_cast<int64_t>(first + static_cast<uint64_t>(k) * stride); }
    Range part(int64_t k, int64_t length) const { return {static_cast<uint64_t>((*this)[k]), stride, length}; }
    Range backwards() const { return {static_cast<uint64_t>((*this)[count - 1]), 0 - stride, count}; }

    // A range is its own iterator.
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
    View<bool> broadcast;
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

    bool failed() const { return !result.has_plan(); }

    [[gnu::cold]] bool fail(Status status, const char* name, const char* reason) {
        if (!failed()) result = {status, name, reason, result.assumption};
        return false;
    }

    // Pads the shapes to one rank and broadcasts them. The loops over axes only gather flags: a branch on an
    // extent would be mispredicted half of the time.
    bool load(const Input* given, size_t count, Align align, int64_t axis = 0) {
        if (given == nullptr || count == 0) return fail(Status::kBadInput, "", "there are no inputs");
        if (count > kMaxInputs) return fail(Status::kTooLarge, "", "there are more inputs than kMaxInputs");
        size_t highest = 1;
        for (size_t i = 0; i < count; ++i) highest = given[i].rank > highest ? given[i].rank : highest;
        if (highest > kMaxRank) return fail(Status::kTooLarge, "", "a rank is above kMaxRank");
        const int64_t rank = static_cast<int64_t>(highest);

        inputs.count = static_cast<int64_t>(count);
        out = {{out_extents, rank}, {kNever, rank}, 1, rank, 0, -1, DType{}};
        axes = {0, 1, rank};
        for (int64_t& extent : out_extents) extent = 1;
        bool negative = false, clash = false;
        for (int64_t i = 0; i < inputs.count; ++i) {
            const Input& input = given[i];
            const int64_t own = static_cast<int64_t>(input.rank), size = size_of(input.dtype), spare = rank - own;
            const bool placed = align == Align::kAtAxis && spare > 0 && own > 0;
            const int64_t start = placed ? axis : align == Align::kRight ? spare : 0;
            if (size == 0) return fail(Status::kBadInput, "", "a dtype is unknown");
            if (input.dims == nullptr && own > 0) return fail(Status::kBadInput, "", "a shape is null");
            if (start < 0 || start > spare) return fail(Status::kNoBroadcast, "", "a shape cannot start at that axis");
            for (int64_t& extent : extents[i]) extent = 1;
            uint64_t numel = 1;  // it can wrap only if the output's does, which is refused below
            for (int64_t k = 0; k < own; ++k) {
                const int64_t extent = input.dims[k], so_far = out_extents[start + k];
                negative |= extent < 0;
                clash |= (extent != 1) & (so_far != 1) & (extent != so_far);
                extents[i][start + k] = extent;
                out_extents[start + k] = so_far == 1 ? extent : so_far;
                numel *= static_cast<uint64_t>(extent);
            }
            inputs.items[i] = {{extents[i], rank}, {repeated[i], rank}, static_cast<int64_t>(numel), own, size, i,
                               input.dtype};
            out.dtype = size > out.size ? input.dtype : out.dtype;
            out.size = size > out.size ? size : out.size;
        }
        if (negative) return fail(Status::kBadInput, "", "an extent is negative");
        if (clash) return fail(Status::kNoBroadcast, "", "the shapes do not broadcast");

        int64_t volume = 1;  // of the extents that are not zero, so that every product of extents fits
        bool wraps = false, empty = false;
        for (int64_t k = 0; k < rank; ++k) {
            const int64_t extent = out_extents[k];
            empty |= extent == 0;
            wraps |= __builtin_mul_overflow(volume, extent + (extent == 0), &volume);
            for (size_t i = 0; i < count; ++i) repeated[i][k] = extents[i][k] < extent;
        }
        out.numel = empty ? 0 : volume;
        return !wraps || fail(Status::kTooLarge, "", "the product of the extents does not fit 64 bits");
    }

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

    int64_t passes = 0;

private:
    static constexpr bool kNever[kMaxRank] = {};
    int64_t out_extents[kMaxRank];
    int64_t extents[kMaxInputs][kMaxRank];
    bool repeated[kMaxInputs][kMaxRank];
};

// ---- The pack ----

$tiler

}  // namespace detail

// Plans one case. `tiling` is all zeros unless the result has a plan.
[[nodiscard, gnu::flatten]] inline Result tile(const Input* inputs, size_t count, const Params& params, Tiling& tiling) {
    tiling = Tiling{};
    return detail::Tiler(params).run(inputs, count, tiling);
}

}  // namespace $namespace

#endif  // $guard
