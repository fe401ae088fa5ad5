// Logs and checks. A log's arguments are always evaluated, so that a fault in one shows. Only errors are kept, and
// only in a native build: the first is given as the reason why the tiler refused a case.
#pragma once

#include <cstdio>
#include <string>
#include <type_traits>
#include <vector>

#include "shape.h"
#include "types.h"

namespace brc {

// Ends the case as `unknown`. Whatever runs the host defines it.
void NotModelled(const char* what);

template <typename... Arguments>
void Evaluate(const Arguments&... /*arguments*/)
{}

#ifdef BRC_NATIVE
void LogError(const char* file, int line, const char* format, ...);

template <typename T>
auto Printable(const T& value)
{
    if constexpr (std::is_same_v<T, std::string>) {
        return value.c_str();
    } else if constexpr (std::is_array_v<T>) {
        return &value[0];
    } else if constexpr (std::is_scalar_v<T>) {
        return value;
    } else {
        return "?";
    }
}

template <typename... Arguments>
void Error(const char* file, int line, const Arguments&... arguments)
{
    LogError(file, line, Printable(arguments)...);
}

template <typename... Arguments>
void Invalid(const char* file, int line, const char* macro, const Arguments&... arguments)
{
    std::string text = macro;
    const auto append = [&text](const auto& part) {
        if constexpr (std::is_arithmetic_v<std::decay_t<decltype(part)>>) {
            text += "; " + std::to_string(part);
        } else if constexpr (std::is_convertible_v<decltype(part), std::string>) {
            text += "; " + std::string(part);
        }
    };
    (append(arguments), ...);
    LogError(file, line, "%s", text.c_str());
}

#define BRC_ERROR(node, ...) (::brc::Evaluate(node), ::brc::Error(__FILE__, __LINE__, __VA_ARGS__))
#define BRC_INVALID(node, ...) (::brc::Evaluate(node), ::brc::Invalid(__FILE__, __LINE__, "invalid", __VA_ARGS__))
#else
#define BRC_ERROR(...) ::brc::Evaluate(__VA_ARGS__)
#define BRC_INVALID(...) ::brc::Evaluate(__VA_ARGS__)
#endif

} // namespace brc

#define OP_LOGD(...) ::brc::Evaluate(__VA_ARGS__)
#define OP_LOGI(...) ::brc::Evaluate(__VA_ARGS__)
#define OP_LOGW(...) ::brc::Evaluate(__VA_ARGS__)
#define OP_EVENT(...) ::brc::Evaluate(__VA_ARGS__)
#define OP_LOGE(...) BRC_ERROR(__VA_ARGS__)
#define OP_LOGE_WITHOUT_REPORT(...) BRC_ERROR(__VA_ARGS__)
#define OP_LOGE_LIBOPAPI_REPORT(...) BRC_ERROR(__VA_ARGS__)
#define REPORT_INNER_ERR_MSG(...) BRC_ERROR(__VA_ARGS__)
#define REPORT_INNER_ERROR(...) BRC_ERROR(__VA_ARGS__)
#define REPORT_PREDEFINED_ERR_MSG(...) ::brc::Evaluate(__VA_ARGS__)
#define D_OP_LOGD OP_LOGD
#define D_OP_LOGI OP_LOGI
#define D_OP_LOGW OP_LOGW
#define D_OP_LOGE OP_LOGE

#define OP_LOGE_WITH_INVALID_INPUT BRC_INVALID
#define OP_LOGE_WITH_INVALID_INPUT_SHAPE BRC_INVALID
#define OP_LOGE_WITH_INVALID_INPUT_SHAPESIZE BRC_INVALID
#define OP_LOGE_WITH_INVALID_INPUT_FORMAT BRC_INVALID
#define OP_LOGE_WITH_INVALID_INPUT_DTYPE BRC_INVALID
#define OP_LOGE_WITH_INVALID_ATTR BRC_INVALID
#define OP_LOGE_WITH_INVALID_ATTR_SIZE BRC_INVALID
#define OP_LOGE_FOR_INVALID_SHAPE BRC_INVALID
#define OP_LOGE_FOR_INVALID_SHAPE_WITH_REASON BRC_INVALID
#define OP_LOGE_FOR_INVALID_SHAPES_WITH_REASON BRC_INVALID
#define OP_LOGE_FOR_INVALID_SHAPEDIM BRC_INVALID
#define OP_LOGE_FOR_INVALID_SHAPEDIM_WITH_REASON BRC_INVALID
#define OP_LOGE_FOR_INVALID_SHAPEDIMS_WITH_REASON BRC_INVALID
#define OP_LOGE_FOR_INVALID_SHAPESIZE BRC_INVALID
#define OP_LOGE_FOR_INVALID_SHAPESIZE_WITH_REASON BRC_INVALID
#define OP_LOGE_FOR_INVALID_SHAPESIZES_WITH_REASON BRC_INVALID
#define OP_LOGE_FOR_INVALID_FORMAT BRC_INVALID
#define OP_LOGE_FOR_INVALID_FORMAT_WITH_REASON BRC_INVALID
#define OP_LOGE_FOR_INVALID_FORMATS_WITH_REASON BRC_INVALID
#define OP_LOGE_FOR_INVALID_DTYPE BRC_INVALID
#define OP_LOGE_FOR_INVALID_DTYPE_WITH_REASON BRC_INVALID
#define OP_LOGE_FOR_INVALID_DTYPES_WITH_REASON BRC_INVALID
#define OP_LOGE_FOR_INVALID_VALUE BRC_INVALID
#define OP_LOGE_FOR_INVALID_VALUE_WITH_REASON BRC_INVALID
#define OP_LOGE_FOR_INVALID_VALUES_WITH_REASON BRC_INVALID
#define OP_LOGE_FOR_INVALID_TENSORNUM BRC_INVALID
#define OP_LOGE_FOR_INVALID_TENSORNUM_WITH_REASON BRC_INVALID
#define OP_LOGE_FOR_INVALID_TENSORNUMS_WITH_REASON BRC_INVALID
#define OP_LOGE_FOR_INVALID_CONFIG BRC_INVALID
#define OP_LOGE_FOR_INVALID_CONFIG_WITH_REASON BRC_INVALID
#define OP_LOGE_FOR_INVALID_CONFIGS_WITH_REASON BRC_INVALID
#define OP_LOGE_FOR_INVALID_LISTSIZE BRC_INVALID
#define OP_LOGE_FOR_INVALID_LISTSIZE_WITH_REASON BRC_INVALID
#define OP_LOGE_FOR_INVALID_STRIDE BRC_INVALID
#define OP_LOGE_FOR_INVALID_ARGUMENT_WITH_REASON BRC_INVALID
#define OP_LOGE_FOR_INVALID_GRAPH_NODE BRC_INVALID

#define DLOG_DEBUG 0
#define DLOG_INFO 1
#define DLOG_WARN 2
#define DLOG_ERROR 3
constexpr int32_t OP_MODULE_ID = 63;
inline int32_t CheckLogLevel(int32_t /*module*/, int32_t level) { return level == DLOG_ERROR ? 1 : 0; }
#define DlogRecord(...) ::brc::Evaluate(__VA_ARGS__)

#define likely(condition) (condition)
#define unlikely(condition) (condition)

// NOLINTBEGIN(bugprone-macro-parentheses): these arguments are statements.
#define OP_CHECK_IF(failed, report, leave) \
    do {                                   \
        if (failed) {                      \
            report;                        \
            leave;                         \
        }                                  \
    } while (false)
// NOLINTEND(bugprone-macro-parentheses)

#define OP_CHECK_NULL_WITH_CONTEXT(context, pointer) \
    OP_CHECK_IF((pointer) == nullptr, OP_LOGE(context, "%s is null", #pointer), return ge::GRAPH_FAILED)

namespace Ops::Base {

inline std::string ToString(ge::DataType type) { return ge::TypeUtils::NameOf(type); }
inline std::string ToString(ge::Format format) { return ge::GetFormatName(format); }

inline std::string ToString([[maybe_unused]] const gert::Shape& shape)
{
    std::string text = "[";
#ifdef BRC_NATIVE
    for (size_t axis = 0; axis < shape.GetDimNum(); ++axis) {
        text += (axis == 0 ? "" : ", ") + std::to_string(shape.GetDim(axis));
    }
#endif
    return text += "]";
}

inline std::string ToString(const std::vector<const gert::Shape*>& shapes)
{
    std::string text;
    for (const gert::Shape* shape : shapes) {
        text += ToString(*shape);
    }
    return text;
}

template <typename Node>
const char* GetOpInfo(const Node& /*node*/)
{
    return "";
}

template <typename Text>
const char* GetSafeStr(const Text& /*text*/)
{
    return "";
}

} // namespace Ops::Base
