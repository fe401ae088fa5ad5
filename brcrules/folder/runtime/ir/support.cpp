// What libc and libc++ keep in their binaries, and a tiler may need. It is only ever run as LLVM IR.
#include <algorithm>
#include <cstddef>
#include <functional>
#include <memory>
#include <new>
#include <stdexcept>
#include <string>

// These are in folder/ir/library.py.
extern "C" char brc_unknown_character();
extern "C" bool brc_is_known(const char* character);
extern "C" bool brc_is_constant(unsigned long long value);

namespace {

// A number that depends on the case becomes one character that is not modelled, which is enough for a log.
std::string Digits(unsigned long long value)
{
    if (!brc_is_constant(value)) {
        return std::string(1, brc_unknown_character());
    }
    std::string text;
    do {
        text.insert(text.begin(), static_cast<char>('0' + value % 10));
        value /= 10;
    } while (value != 0);
    return text;
}

std::string SignedDigits(long long value)
{
    if (brc_is_constant(static_cast<unsigned long long>(value)) && value < 0) {
        return "-" + Digits(static_cast<unsigned long long>(-(value + 1)) + 1);
    }
    return Digits(static_cast<unsigned long long>(value));
}

int Order(char a, char b) { return static_cast<unsigned char>(a) - static_cast<unsigned char>(b); }

} // namespace

// Each is given its C name by an assembler label, as the headers declare it in their own way.
size_t Length(const char* text) __asm__("strlen");
int CompareBytes(const char* a, const char* b, size_t count) __asm__("memcmp");
int CompareTexts(const char* a, const char* b) __asm__("strcmp");
int CompareStarts(const char* a, const char* b, size_t count) __asm__("strncmp");
const char* FindByte(const char* bytes, int wanted, size_t count) __asm__("memchr");
const wchar_t* FindWord(const wchar_t* words, wchar_t wanted, size_t count) __asm__("wmemchr");
void* AllocateZeros(size_t count, size_t size) __asm__("calloc");

size_t Length(const char* text)
{
    size_t length = 0;
    while (brc_is_known(text + length) && text[length] != 0) {
        ++length;
    }
    return brc_is_known(text + length) ? length : length + 1;
}

int CompareBytes(const char* a, const char* b, size_t count)
{
    for (size_t k = 0; k < count; ++k) {
        if (a[k] != b[k]) {
            return Order(a[k], b[k]);
        }
    }
    return 0;
}

int CompareStarts(const char* a, const char* b, size_t count)
{
    for (size_t k = 0; k < count; ++k) {
        if (a[k] != b[k] || a[k] == 0) {
            return Order(a[k], b[k]);
        }
    }
    return 0;
}

int CompareTexts(const char* a, const char* b) { return CompareStarts(a, b, 1U << 30U); }

const char* FindByte(const char* bytes, int wanted, size_t count)
{
    for (size_t k = 0; k < count; ++k) {
        if (bytes[k] == static_cast<char>(wanted)) {
            return bytes + k;
        }
    }
    return nullptr;
}

// std::find calls this for any items of four bytes.
const wchar_t* FindWord(const wchar_t* words, wchar_t wanted, size_t count)
{
    const wchar_t* found = std::find_if(words, words + count, [wanted](wchar_t word) { return word == wanted; });
    return found == words + count ? nullptr : found;
}

void* AllocateZeros(size_t count, size_t size) { return __builtin_memset(operator new(count * size), 0, count * size); }

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl58-cpp): these are libc++'s own names.
namespace std {

const nothrow_t nothrow{};

exception::~exception() noexcept = default;

inline namespace __1 {

template class basic_string<char>;
template string operator+ <char, char_traits<char>, allocator<char>>(const char*, const string&);

string to_string(int value) { return SignedDigits(value); }
string to_string(long value) { return SignedDigits(value); }
string to_string(long long value) { return SignedDigits(value); }
string to_string(unsigned value) { return Digits(value); }
string to_string(unsigned long value) { return Digits(value); }
string to_string(unsigned long long value) { return Digits(value); }
string to_string(float /*value*/) { return string(1, brc_unknown_character()); }
string to_string(double /*value*/) { return string(1, brc_unknown_character()); }

// The number of buckets of a hash table, which need not really be a prime.
size_t __next_prime(size_t least) { return least | 1U; }

size_t __hash_memory(_LIBCPP_NOESCAPE const void* bytes, size_t count) noexcept
{
    return count == 0 ? 0 : count + *static_cast<const unsigned char*>(bytes);
}

// std::sort on plain integers is compiled into the library.
template <typename Compare, typename Iterator>
void __sort(Iterator first, Iterator last, Compare /*less*/)
{
    for (Iterator end = last; end != first; --end) {
        for (Iterator item = first; item + 1 != end; ++item) {
            if (item[1] < item[0]) {
                std::swap(item[0], item[1]);
            }
        }
    }
}

template void __sort<__less<int>&, int*>(int*, int*, __less<int>&);
template void __sort<__less<long>&, long*>(long*, long*, __less<long>&);
template void __sort<__less<unsigned>&, unsigned*>(unsigned*, unsigned*, __less<unsigned>&);
template void __sort<__less<unsigned long>&, unsigned long*>(unsigned long*, unsigned long*, __less<unsigned long>&);

__shared_count::~__shared_count() = default;
__shared_weak_count::~__shared_weak_count() = default;

void __shared_weak_count::__release_weak() noexcept
{
    if (__shared_weak_owners_-- == 0) {
        __on_zero_shared_weak();
    }
}

} // namespace __1
} // namespace std
// NOLINTEND(bugprone-reserved-identifier,cert-dcl58-cpp)
