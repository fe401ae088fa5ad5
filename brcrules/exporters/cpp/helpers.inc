// Members of the class Support, one function to a paragraph. A header gets those that its pack needs.

int64_t overflow(bool upwards) {
    fail(Status::kError, "no_overflow", "a value does not fit 64 bits");
    return upwards ? INT64_MAX : INT64_MIN;
}

int64_t zero_divisor() {
    fail(Status::kError, "no_division_by_zero", "a divisor is zero");
    return 0;
}

void bad_index() { fail(Status::kError, "indices_in_range", "an index is outside its list"); }

void undefined(const char* reason) { fail(Status::kError, "no_undefined_value", reason); }

// A value that only some paths define.
template <class T>
const T& need(bool defined, const T& value) {
    if (!defined) undefined("a value is read that this path does not define");
    return value;
}

template <class... Paths>
void at_most_one(Paths... applies) {
    if ((int{applies} + ...) > 1) undefined("a value has two definitions on this path");
}

Result reject(const char* name, const char* reason) {
    fail(Status::kRejected, name, reason);
    return result;
}

// The plan is still computed; only the first broken assumption is reported.
void assume(bool holds, const char* name, const char* reason) {
    if (!holds && !failed() && result.status == Status::kOk) result = {Status::kBrokenAssumption, name, reason, name};
}

// The default of a parameter that has a range.
int64_t default_within(int64_t x, int64_t low, int64_t high, const char* reason) {
    if (x < low || x > high) fail(Status::kError, "no_overflow", reason);
    return x;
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

template <class T, class Items>
const Items& fit_each(const Items& items, const char* reason) {
    if constexpr (std::is_integral_v<Items>) {
        fit<T>(items, reason);
    } else {
        for (const auto& item : items) fit_each<T>(item, reason);
    }
    return items;
}

static int64_t as_int(bool condition) { return condition ? 1 : 0; }

int64_t abs(int64_t x) { return x < 0 ? sub(0, x) : x; }

int64_t clamp(int64_t x, int64_t low, int64_t high) { return min(max(x, low), high); }

int64_t down(int64_t x, int64_t multiple) { return mul(div(x, multiple), multiple); }

int64_t up(int64_t x, int64_t multiple) { return mul(cdiv(x, multiple), multiple); }

int64_t power(int64_t base, int64_t exponent) {
    if (exponent < 0 || exponent > 63) return overflow(true);
    int64_t value = 1;
    for (int64_t k = 0; k < exponent; ++k) value = mul(value, base);
    return value;
}

int64_t two_to(int64_t exponent) { return exponent < 0 || exponent > 62 ? overflow(true) : int64_t{1} << exponent; }

bool bit(int64_t mask, int64_t i) { return (mask & two_to(i)) != 0; }

template <class T, class... Items>
static List<T, sizeof...(Items)> list(const Items&... items) {
    List<T, sizeof...(Items)> all;
    (all.push(items), ...);
    return all;
}

template <class T, int64_t N, class Item>
bool append(List<T, N>& items, const Item& item) {
    if (items.size() == N) return fail(Status::kTooLarge, "", "a list has more than $list_length items");
    items.push(item);
    return true;
}

template <class Joined, class A, class B>
Joined concat(const A& a, const B& b) {
    Joined all;
    for (const auto& item : a) append(all, item);
    for (const auto& item : b) append(all, item);
    return all;
}

template <class Repeated, class Items>
Repeated repeat(const Items& items, int64_t times) {
    Repeated all;
    for (int64_t k = 0; k < times && items.size() > 0; ++k) {
        for (const auto& item : items) {
            if (!append(all, item)) return all;
        }
    }
    return all;
}

template <class Items>
typename Items::Item at(const Items& items, int64_t index) {
    if (0 <= index && index < items.size()) return items[index];
    bad_index();
    return {};
}

template <class Items>
typename Items::Item from_end(const Items& items, int64_t back) { return at(items, items.size() - back); }

// Only a literal counts from the end of a list; a computed bound must not be negative.
int64_t bound(int64_t index) {
    if (index < 0) bad_index();
    return max(index, 0);
}

// items[first:last], as in Python.
template <class Items>
auto slice(const Items& items, int64_t first, int64_t last = INT64_MAX) {
    const int64_t size = items.size();
    first = first < 0 ? max(first + size, 0) : min(first, size);
    last = last < 0 ? max(last + size, 0) : min(last, size);
    return items.part(first, max(last - first, 0));
}

template <class T, int64_t N>
static List<T, N> reversed(const List<T, N>& items) {
    List<T, N> all;
    for (int64_t k = items.size() - 1; k >= 0; --k) all.push(items[k]);
    return all;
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

// Counts the passes of loops over ranges, so that no input keeps the tiler busy for long.
bool spend(int64_t more) {
    if (more > $passes - passes) return fail(Status::kTooLarge, "", "the loops take more than $passes passes");
    passes += more;
    return !failed();
}

// Python's range(start, stop, step), of any length.
Range search(int64_t start, int64_t stop, int64_t step = 1) {
    if (step == 0) zero_divisor();
    if (step == 0 || (step > 0 ? start >= stop : start <= stop)) return {0, 0, 0};
    const uint64_t first = static_cast<uint64_t>(start), end = static_cast<uint64_t>(stop);
    const uint64_t stride = static_cast<uint64_t>(step);
    const uint64_t last = step > 0 ? (end - first - 1) / stride : (first - end - 1) / (0 - stride);
    if (last < INT64_MAX) return {first, stride, static_cast<int64_t>(last) + 1};
    fail(Status::kTooLarge, "", "the length of a range does not fit 64 bits");
    return {0, 0, 0};
}

Range range(int64_t start, int64_t stop, int64_t step = 1) {
    const Range all = search(start, stop, step);
    if (all.size() > $list_length) fail(Status::kTooLarge, "", "a list has more than $list_length items");
    return spend(all.size()) ? all : Range{0, 0, 0};
}

template <int64_t N>
List<int64_t, N> strides(const List<int64_t, N>& dims) {
    List<int64_t, N> all = dims;
    for (int64_t k = dims.size() - 1; k >= 0; --k) {
        all.items[k] = k == dims.size() - 1 ? 1 : mul(all[k + 1], dims[k + 1]);
    }
    return all;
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

// Row-major digits. The first is not wrapped, so a number that is too large runs past the end.
template <int64_t N>
List<int64_t, N> unravel(int64_t number, const List<int64_t, N>& dims) {
    List<int64_t, N> digits = dims;
    for (int64_t k = dims.size() - 1; k > 0; --k) {
        digits.items[k] = mod(number, dims[k]);
        number = div(number, dims[k]);
    }
    if (dims.size() > 0) digits.items[0] = number;
    return digits;
}

// Where the element that the output has at these leading coordinates lies in `x`.
template <class Items>
int64_t offset(const Tensor& x, const Items& coordinates) {
    const List<int64_t, kMaxRank> steps = strides_of(x);
    int64_t place = 0;
    for (int64_t k = 0; k < coordinates.size(); ++k) place = add(place, mul(coordinates[k], at(steps, k)));
    return place;
}

// An output that the pack declares: the shape of `out`, with a dtype of its own.
Tensor output(DType dtype, int64_t index) {
    return {out.dims, out.broadcast, out.numel, out.rank, size_of(dtype), index, dtype};
}

// The UB bytes that a slot takes.
int64_t slot(int64_t bytes, int64_t copies) {
    if (bytes < 0 || copies < 0) fail(Status::kError, "indices_in_range", "the size of a slot is negative");
    return mul(up(bytes, $block), copies);
}

template <class Items>
int64_t total_bytes(const Items& slots) {
    int64_t bytes = 0;
    for (int64_t one : slots) bytes = add(bytes, one);
    return bytes;
}

// Drops the output's axes of extent 1, and merges neighbouring axes on which the same inputs have extent 1.
void collapse(bool drop_ones, bool merge) {
    int64_t kept = 0;
    uint64_t previous = 0;
    for (int64_t k = 0; k < out.rank; ++k) {
        if (drop_ones && out_extents[k] == 1) continue;
        uint64_t ones = 0;
        for (int64_t i = 0; i < inputs.size(); ++i) ones |= uint64_t{extents[i][k] == 1} << i;
        if (merge && kept > 0 && ones == previous) {
            out_extents[kept - 1] *= out_extents[k];
            for (int64_t i = 0; i < inputs.size(); ++i) extents[i][kept - 1] *= extents[i][k];
        } else {
            out_extents[kept] = out_extents[k];
            for (int64_t i = 0; i < inputs.size(); ++i) extents[i][kept] = extents[i][k];
            ++kept;
        }
        previous = ones;
    }
    const int64_t rank = max(kept, 1);  // if every axis went, the first still holds ones
    for (int64_t i = 0; i < inputs.size(); ++i) {
        Tensor& x = inputs.items[i];
        x.dims.count = rank;
        x.broadcast = {0, rank};
        for (int64_t k = 0; k < rank; ++k) x.broadcast.bits |= uint64_t{extents[i][k] < out_extents[k]} << k;
    }
    describe_output(rank);
}
