// Template keys. The arguments are packed from bit 0: a dtype or a format in 8 bits, a bool in one, and an integer as
// its position among the declared values.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>

#define ASCENDC_TPL_1_BW 1
#define ASCENDC_TPL_2_BW 2
#define ASCENDC_TPL_4_BW 4
#define ASCENDC_TPL_8_BW 8
#define ASCENDC_TPL_UI_RANGE 0
#define ASCENDC_TPL_UI_LIST 1
#define ASCENDC_TPL_UI_MIX 2
#define ASCENDC_TPL_INPUT(index) (100000000 + (index))
#define ASCENDC_TPL_OUTPUT(index) (900000000 + (index))
#define ASCENDC_TPL_AIV_ONLY 0
#define ASCENDC_TPL_AIC_ONLY 1
#define ASCENDC_TPL_MIX_AIV_1_0 4
#define ASCENDC_TPL_MIX_AIC_1_0 5
#define ASCENDC_TPL_MIX_AIC_1_1 6
#define ASCENDC_TPL_MIX_AIC_1_2 7

constexpr uint64_t INVALID_TILING_KEY = UINT64_MAX;

namespace brc {

struct KeyParameter {
    static constexpr size_t kMostValues = 264;

    uint32_t bits;
    size_t count; // of `declared`; 0 where the value itself is packed
    // UI_LIST and the values; or else UI_RANGE or UI_MIX, the number of ranges, their ends, and any single values.
    uint64_t declared[kMostValues];
};

constexpr KeyParameter IntegerParameter(uint32_t bits, std::initializer_list<uint64_t> values)
{
    KeyParameter parameter = {bits, 0, {}};
    for (const uint64_t value : values) {
        parameter.declared[parameter.count++] = value;
    }
    return parameter;
}

inline uint64_t PositionOf(const KeyParameter& parameter, uint64_t value)
{
    const uint64_t* declared = parameter.declared;
    uint64_t position = 0;
    size_t next = 1;
    if (declared[0] != ASCENDC_TPL_UI_LIST) {
        for (next = 2; next < 2 + 2 * declared[1]; next += 2) {
            if (value >= declared[next] && value <= declared[next + 1]) {
                return position + value - declared[next];
            }
            position += declared[next + 1] - declared[next] + 1;
        }
    }
    for (; next < parameter.count; ++next, ++position) {
        if (declared[next] == value) {
            return position;
        }
    }
    return INVALID_TILING_KEY;
}

struct KeyArgument {
    template <typename T>
    KeyArgument(T given) : value(static_cast<uint64_t>(given)) {}
    uint64_t value;
};

template <size_t Count, size_t Given>
uint64_t PackKey(const KeyParameter (&parameters)[Count], const KeyArgument (&arguments)[Given])
{
    uint64_t key = 0;
    uint32_t shift = 0;
    for (size_t k = 0; k < Count && k < Given; ++k) {
        const uint64_t given = arguments[k].value;
        const uint64_t code = parameters[k].count == 0 ? given : PositionOf(parameters[k], given);
        if (code == INVALID_TILING_KEY || shift + parameters[k].bits > 64) {
            return INVALID_TILING_KEY;
        }
        key |= code << shift;
        shift += parameters[k].bits;
    }
    return key;
}

} // namespace brc

#define ASCENDC_TPL_DTYPE_DECL(...) ::brc::KeyParameter{8, 0, {}}
#define ASCENDC_TPL_DATATYPE_DECL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_FORMAT_DECL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_KERNEL_TYPE_DECL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_BOOL_DECL(...) ::brc::KeyParameter{1, 0, {}}
#define ASCENDC_TPL_UINT_DECL(name, bits, ...) ::brc::IntegerParameter(bits, {__VA_ARGS__})
#define ASCENDC_TPL_ARGS_DECL(op, ...) static const ::brc::KeyParameter brcKeyParameters[] = {__VA_ARGS__}

// Which keys have a kernel is checked on the kernel's side.
#define ASCENDC_TPL_SEL(...)

// In braces, since a macro that passes on an empty list leaves a comma at the end.
#define GET_TPL_TILING_KEY(...) ::brc::PackKey(brcKeyParameters, {__VA_ARGS__})
#define ASCENDC_TPL_SEL_PARAM(context, ...) (context)->SetTilingKey(GET_TPL_TILING_KEY(__VA_ARGS__))
