// How a kernel gets its tiling data, and how a tiling key becomes the arguments of its template.
#ifndef BRC_KERNEL_TILING_H
#define BRC_KERNEL_TILING_H

#include <initializer_list>

#include "language.h"
#include "numbers.h"

// BRC_TILING_KEY and BRC_TILING_STRUCT come from the file that is generated for each variant of a kernel.
#define TILING_KEY_VAR BRC_TILING_KEY
#define TILING_KEY_IS(key) (BRC_TILING_KEY == (key))

#define REGISTER_TILING_DEFAULT(...)
#define REGISTER_TILING_FOR_TILINGKEY(condition, ...)
#define REGISTER_NONE_TILING

#define __tiling_data_ptr__
#define GET_TILING_DATA_WITH_STRUCT(Struct, name, tiling) auto name = brc::ReadTiling<Struct>(tiling)
#define GET_TILING_DATA(name, tiling) GET_TILING_DATA_WITH_STRUCT(BRC_TILING_STRUCT, name, tiling)
#define GET_TILING_DATA_PTR_WITH_STRUCT(Struct, name, tiling) Struct* name = reinterpret_cast<Struct*>(tiling)
#define GET_TILING_DATA_MEMBER(Struct, member, name, tiling) auto& name = reinterpret_cast<Struct*>(tiling)->member

// The codes of the graph engine's types, as macros so that `#if ORIG_DTYPE_X == DT_FLOAT` works.
#define DT_FLOAT 0
#define DT_FLOAT16 1
#define DT_INT8 2
#define DT_INT32 3
#define DT_UINT8 4
#define DT_INT16 6
#define DT_UINT16 7
#define DT_UINT32 8
#define DT_INT64 9
#define DT_UINT64 10
#define DT_DOUBLE 11
#define DT_BOOL 12
#define DT_COMPLEX64 16
#define DT_COMPLEX128 17
#define DT_BF16 27
#define DT_UNDEFINED 28
#define DT_INT4 29
#define DT_UINT1 30
#define DT_COMPLEX32 33
#define DT_HIFLOAT8 34
#define DT_FLOAT8_E5M2 35
#define DT_FLOAT8_E4M3FN 36
#define DT_FLOAT8_E8M0 37
#define DT_FLOAT4_E2M1 40
#define DT_FLOAT4_E1M2 41
#define FORMAT_NCHW 0
#define FORMAT_NHWC 1
#define FORMAT_ND 2

namespace brc {
template <typename Struct>
Struct ReadTiling(const void* tiling) {
    std::remove_const_t<Struct> data;
    std::memcpy(static_cast<void*>(&data), tiling, sizeof(Struct));
    return data;
}

// The element type of a code.
template <int64_t code>
struct Coded;
}  // namespace brc

#define BRC_DTYPE(name, Element)               \
    constexpr int64_t C_DT_##name = DT_##name; \
    template <>                                \
    struct brc::Coded<DT_##name> {             \
        using type = Element;                  \
    }
BRC_DTYPE(FLOAT, float);
BRC_DTYPE(FLOAT16, half);
BRC_DTYPE(INT8, int8_t);
BRC_DTYPE(INT32, int32_t);
BRC_DTYPE(UINT8, uint8_t);
BRC_DTYPE(INT16, int16_t);
BRC_DTYPE(UINT16, uint16_t);
BRC_DTYPE(UINT32, uint32_t);
BRC_DTYPE(INT64, int64_t);
BRC_DTYPE(UINT64, uint64_t);
BRC_DTYPE(DOUBLE, double);
BRC_DTYPE(BOOL, bool);
BRC_DTYPE(COMPLEX64, complex64);
BRC_DTYPE(BF16, bfloat16_t);
BRC_DTYPE(INT4, int4b_t);
BRC_DTYPE(COMPLEX32, complex32);
BRC_DTYPE(HIFLOAT8, hifloat8_t);
BRC_DTYPE(FLOAT8_E5M2, fp8_e5m2_t);
BRC_DTYPE(FLOAT8_E4M3FN, fp8_e4m3fn_t);
#undef BRC_DTYPE
constexpr int64_t C_FORMAT_NCHW = FORMAT_NCHW;
constexpr int64_t C_FORMAT_NHWC = FORMAT_NHWC;
constexpr int64_t C_FORMAT_ND = FORMAT_ND;

namespace brc {
constexpr int64_t undeclaredValue = -1;
constexpr int64_t ofATensor = -2;  // in a list of dtypes: whichever an input or an output has
enum KeyListing : uint8_t { keyRanges, keyList, keyRangesAndList, keyItself };

// One template parameter: how many bits of the key it takes, and the values that they choose from.
struct KeyField {
    int64_t bits;
    KeyListing listing;
    std::initializer_list<int64_t> declared;

    constexpr int64_t ValueAt(int64_t index) const {
        if (listing == keyItself) {
            bool listsAny = false;
            for (const int64_t value : declared) {
                if (value == index) {
                    return index;
                }
                listsAny = listsAny || value != ofATensor;
            }
            return listsAny ? undeclaredValue : index;
        }
        const int64_t* next = declared.begin();
        const int64_t ranges = listing == keyList ? 0 : *next++;
        for (int64_t range = 0; range < ranges; ++range, next += 2) {
            if (index <= next[1] - next[0]) {
                return next[0] + index;
            }
            index -= next[1] - next[0] + 1;
        }
        return index < declared.end() - next ? next[index] : undeclaredValue;
    }
};

// Fields are packed from bit 0, in the order of their declaration.
constexpr int64_t DecodeKey(std::initializer_list<KeyField> fields, uint64_t key, int position) {
    for (const KeyField& field : fields) {
        if (position-- == 0) {
            return field.ValueAt(static_cast<int64_t>(key & ((uint64_t{1} << field.bits) - 1)));
        }
        key >>= field.bits;
    }
    return undeclaredValue;
}

// A kernel may declare its key in any namespace. Defining this friend from there lets the entry find it.
struct KeyTag {
    friend constexpr const int64_t* KeyValues(KeyTag tag);
};

// A header with no guard may declare its key twice. That names the same class again, and so defines nothing new.
template <int64_t... values>
struct KeyDeclared {
    static constexpr int64_t all[] = {values...};
    friend constexpr const int64_t* KeyValues(KeyTag /*tag*/) { return KeyDeclared::all; }
};
}  // namespace brc

#define BRC_KEY_2(at, ...) \
    brc::DecodeKey({__VA_ARGS__}, BRC_TILING_KEY, at), brc::DecodeKey({__VA_ARGS__}, BRC_TILING_KEY, (at) + 1)
#define BRC_KEY_8(at, ...)                                                                            \
    BRC_KEY_2(at, __VA_ARGS__), BRC_KEY_2((at) + 2, __VA_ARGS__), BRC_KEY_2((at) + 4, __VA_ARGS__), \
        BRC_KEY_2((at) + 6, __VA_ARGS__)
#define ASCENDC_TPL_ARGS_DECL(op, ...) \
    static_assert(                     \
        sizeof(brc::KeyDeclared<BRC_KEY_8(0, __VA_ARGS__), BRC_KEY_8(8, __VA_ARGS__), BRC_KEY_8(16, __VA_ARGS__)>) > 0);

// clang-format off
#define ASCENDC_TPL_UINT_DECL(name, bits, listing, ...) brc::KeyField{bits, listing, {__VA_ARGS__}}
#define ASCENDC_TPL_BOOL_DECL(name, ...) brc::KeyField{1, brc::keyItself, {}}
#define ASCENDC_TPL_DTYPE_DECL(name, ...) brc::KeyField{8, brc::keyItself, {__VA_ARGS__}}
#define ASCENDC_TPL_DATATYPE_DECL(name, ...) brc::KeyField{8, brc::keyItself, {}}
// clang-format on
#define ASCENDC_TPL_INPUT(position) brc::ofATensor
#define ASCENDC_TPL_OUTPUT(position) brc::ofATensor
#define ASCENDC_TPL_FORMAT_DECL ASCENDC_TPL_DATATYPE_DECL
#define ASCENDC_TPL_KERNEL_TYPE_DECL ASCENDC_TPL_DATATYPE_DECL
#define ASCENDC_TPL_SEL(...)
#define ASCENDC_TPL_UI_RANGE brc::keyRanges
#define ASCENDC_TPL_UI_LIST brc::keyList
#define ASCENDC_TPL_UI_MIX brc::keyRangesAndList
#define ASCENDC_TPL_1_BW 1
#define ASCENDC_TPL_2_BW 2
#define ASCENDC_TPL_4_BW 4
#define ASCENDC_TPL_8_BW 8

#endif
