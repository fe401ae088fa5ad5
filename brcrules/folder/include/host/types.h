// Status codes, element types and formats.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

// Name, code and size in bytes. A size of 1000 + n means n bits, and -1 that there is no fixed size.
#define BRC_DTYPES(X)                \
    X(DT_FLOAT, 0, 4)                \
    X(DT_FLOAT16, 1, 2)              \
    X(DT_INT8, 2, 1)                 \
    X(DT_INT32, 3, 4)                \
    X(DT_UINT8, 4, 1)                \
    X(DT_INT16, 6, 2)                \
    X(DT_UINT16, 7, 2)               \
    X(DT_UINT32, 8, 4)               \
    X(DT_INT64, 9, 8)                \
    X(DT_UINT64, 10, 8)              \
    X(DT_DOUBLE, 11, 8)              \
    X(DT_BOOL, 12, 1)                \
    X(DT_STRING, 13, -1)             \
    X(DT_DUAL_SUB_INT8, 14, 1)       \
    X(DT_DUAL_SUB_UINT8, 15, 1)      \
    X(DT_COMPLEX64, 16, 8)           \
    X(DT_COMPLEX128, 17, 16)         \
    X(DT_QINT8, 18, 1)               \
    X(DT_QINT16, 19, 2)              \
    X(DT_QINT32, 20, 4)              \
    X(DT_QUINT8, 21, 1)              \
    X(DT_QUINT16, 22, 2)             \
    X(DT_RESOURCE, 23, 8)            \
    X(DT_STRING_REF, 24, -1)         \
    X(DT_DUAL, 25, 5)                \
    X(DT_VARIANT, 26, 8)             \
    X(DT_BF16, 27, 2)                \
    X(DT_UNDEFINED, 28, -1)          \
    X(DT_INT4, 29, 1004)             \
    X(DT_UINT1, 30, 1001)            \
    X(DT_INT2, 31, 1002)             \
    X(DT_UINT2, 32, 1002)            \
    X(DT_COMPLEX32, 33, 4)           \
    X(DT_HIFLOAT8, 34, 1)            \
    X(DT_FLOAT8_E5M2, 35, 1)         \
    X(DT_FLOAT8_E4M3FN, 36, 1)       \
    X(DT_FLOAT8_E8M0, 37, 1)         \
    X(DT_FLOAT6_E3M2, 38, 1006)      \
    X(DT_FLOAT6_E2M3, 39, 1006)      \
    X(DT_FLOAT4_E2M1, 40, 1004)      \
    X(DT_FLOAT4_E1M2, 41, 1004)      \
    X(DT_HIFLOAT4, 42, 1004)

#define BRC_FORMATS(X)               \
    X(FORMAT_NCHW, 0)                \
    X(FORMAT_NHWC, 1)                \
    X(FORMAT_ND, 2)                  \
    X(FORMAT_NC1HWC0, 3)             \
    X(FORMAT_FRACTAL_Z, 4)           \
    X(FORMAT_NC1C0HWPAD, 5)          \
    X(FORMAT_NHWC1C0, 6)             \
    X(FORMAT_FSR_NCHW, 7)            \
    X(FORMAT_FRACTAL_DECONV, 8)      \
    X(FORMAT_C1HWNC0, 9)             \
    X(FORMAT_NC1HWC0_C04, 12)        \
    X(FORMAT_FRACTAL_Z_C04, 13)      \
    X(FORMAT_CHWN, 14)               \
    X(FORMAT_HWCN, 16)               \
    X(FORMAT_C1HWNCoC0, 25)          \
    X(FORMAT_MD, 26)                 \
    X(FORMAT_NDHWC, 27)              \
    X(FORMAT_FRACTAL_ZZ, 28)         \
    X(FORMAT_FRACTAL_NZ, 29)         \
    X(FORMAT_NCDHW, 30)              \
    X(FORMAT_DHWCN, 31)              \
    X(FORMAT_NDC1HWC0, 32)           \
    X(FORMAT_FRACTAL_Z_3D, 33)       \
    X(FORMAT_CN, 34)                 \
    X(FORMAT_NC, 35)                 \
    X(FORMAT_DHWNC, 36)              \
    X(FORMAT_FRACTAL_ZN_LSTM, 38)    \
    X(FORMAT_FRACTAL_Z_G, 39)        \
    X(FORMAT_RESERVED, 40)           \
    X(FORMAT_ALL, 41)                \
    X(FORMAT_NULL, 42)               \
    X(FORMAT_ND_RNN_BIAS, 43)        \
    X(FORMAT_FRACTAL_ZN_RNN, 44)     \
    X(FORMAT_NYUV, 45)               \
    X(FORMAT_NCL, 47)                \
    X(FORMAT_FRACTAL_NZ_C0_16, 50)   \
    X(FORMAT_FRACTAL_NZ_C0_32, 51)   \
    X(FORMAT_FRACTAL_NZ_C0_2, 52)    \
    X(FORMAT_FRACTAL_NZ_C0_4, 53)    \
    X(FORMAT_FRACTAL_NZ_C0_8, 54)    \
    X(FORMAT_END, 55)                \
    X(FORMAT_MAX, 255)

#define BRC_C_DTYPE(name, code, size) C_##name = (code),
#define BRC_C_FORMAT(name, code) C_##name = (code),
enum C_DataType { BRC_DTYPES(BRC_C_DTYPE) C_DT_MAX };
enum C_Format { BRC_FORMATS(BRC_C_FORMAT) };

namespace ge {

using char_t = char;
using float32_t = float;
using float64_t = double;
using graphStatus = uint32_t;
using Status = uint32_t;

constexpr graphStatus GRAPH_SUCCESS = 0;
constexpr graphStatus GRAPH_FAILED = 0xFFFFFFFF;
constexpr graphStatus GRAPH_NOT_CHANGED = 1343242304;
constexpr graphStatus GRAPH_PARAM_INVALID = 50331649;
constexpr graphStatus GRAPH_NULL_PTR = 50331655;
constexpr Status SUCCESS = 0;
constexpr Status FAILED = 0xFFFFFFFF;
constexpr Status PARAM_INVALID = 1343225857;
constexpr int64_t UNKNOWN_DIM = -1;
constexpr int64_t UNKNOWN_DIM_NUM = -2;
constexpr int32_t kDataTypeSizeBitOffset = 1000;

#define BRC_DTYPE(name, code, size) name = (code),
#define BRC_FORMAT(name, code) name = (code),
enum DataType { BRC_DTYPES(BRC_DTYPE) DT_MAX };
enum Format { BRC_FORMATS(BRC_FORMAT) };

inline int GetSizeByDataType(DataType type)
{
#define BRC_SIZE_CASE(name, code, size) \
    case name:                          \
        return size;
    switch (type) {
        BRC_DTYPES(BRC_SIZE_CASE) // NOLINT(bugprone-branch-clone)
        default:
            return -1;
    }
}

inline int64_t GetSizeInBytes(int64_t count, DataType type)
{
    const int size = GetSizeByDataType(type);
    if (count < 0 || size < 0) {
        return -1;
    }
    return size > kDataTypeSizeBitOffset ? (count * (size - kDataTypeSizeBitOffset) + 7) / 8 : count * size;
}

inline const char* GetFormatName(Format format)
{
#define BRC_FORMAT_CASE(name, code) \
    case name:                      \
        return &#name[sizeof "FORMAT"];
    switch (format) {
        BRC_FORMATS(BRC_FORMAT_CASE)
        default:
            return "UNKNOWN";
    }
}

inline int32_t GetPrimaryFormat(int32_t format) { return format & 0xFF; }

template <typename A, typename B, typename Result>
bool MulOverflow(A a, B b, Result& result)
{
    return __builtin_mul_overflow(a, b, &result);
}

template <typename A, typename B, typename Result>
bool AddOverflow(A a, B b, Result& result)
{
    return __builtin_add_overflow(a, b, &result);
}

class AscendString {
public:
    AscendString() = default;
    AscendString(const char* text) : text_(text == nullptr ? "" : text) {}
    const char* GetString() const { return text_.c_str(); }
    size_t GetLength() const { return text_.size(); }
    bool operator==(const AscendString& other) const { return text_ == other.text_; }
    bool operator!=(const AscendString& other) const { return text_ != other.text_; }
    bool operator<(const AscendString& other) const { return text_ < other.text_; }

private:
    std::string text_;
};

class TypeUtils {
public:
    static bool GetDataTypeLength(DataType type, uint32_t& length)
    {
        const int size = GetSizeByDataType(type);
        if (size < 0) {
            return false;
        }
        length = static_cast<uint32_t>(size);
        return true;
    }

    static const char* NameOf(DataType type)
    {
#define BRC_NAME_CASE(name, code, size) \
    case name:                          \
        return #name;
        switch (type) {
            BRC_DTYPES(BRC_NAME_CASE)
            default:
                return "UNDEFINED";
        }
    }

    static std::string DataTypeToSerialString(DataType type) { return NameOf(type); }
    static AscendString DataTypeToAscendString(DataType type) { return NameOf(type); }
    static std::string FormatToSerialString(Format format) { return GetFormatName(format); }
    static AscendString FormatToAscendString(Format format) { return GetFormatName(format); }
};

// The graph's own shape class, which the functions that size temporary buffers take.
class Shape {
public:
    Shape() = default;
    explicit Shape(std::vector<int64_t> dims) : dims_(std::move(dims)) {}
    size_t GetDimNum() const { return dims_.size(); }
    int64_t GetDim(size_t axis) const { return axis < dims_.size() ? dims_[axis] : 0; }
    std::vector<int64_t> GetDims() const { return dims_; }

    int64_t GetShapeSize() const
    {
        int64_t size = dims_.empty() ? 0 : 1;
        for (const int64_t extent : dims_) {
            size *= extent;
        }
        return size;
    }

private:
    std::vector<int64_t> dims_;
};

// A definition's functions take these to say which calls it supports. They are compiled, and never called.
class TensorDesc {
public:
    DataType GetDataType() const { return DT_UNDEFINED; }
    Format GetFormat() const { return FORMAT_ND; }
    Format GetOriginFormat() const { return FORMAT_ND; }
    Shape GetShape() const { return {}; }
    Shape GetOriginShape() const { return {}; }
};

class Operator {
public:
    TensorDesc GetInputDesc(uint32_t /*index*/) const { return {}; }
    TensorDesc GetOutputDesc(uint32_t /*index*/) const { return {}; }
    TensorDesc GetInputDescByName(const char* /*name*/) const { return {}; }
    TensorDesc GetOutputDescByName(const char* /*name*/) const { return {}; }
    size_t GetInputsSize() const { return 0; }
    size_t GetOutputsSize() const { return 0; }
    template <typename T>
    graphStatus GetAttr(const char* /*name*/, T& /*value*/) const
    {
        return GRAPH_FAILED;
    }
};

} // namespace ge
