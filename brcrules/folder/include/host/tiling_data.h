// The bytes that go from the host to the kernel, and the macros that declare their struct.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "log.h"
#include "types.h"

namespace brc {

constexpr size_t kTilingCapacity = 16384;

// The address of NoteTiling<T> for the struct last sent. The debug information at that address describes T.
inline const void* notedTiling = nullptr;

template <typename T>
void NoteTiling(T* /*data*/)
{
    notedTiling = reinterpret_cast<const void*>(&NoteTiling<T>);
}

// The base of a struct declared by the macros. It has no data, so the fields begin at offset 0.
template <typename Fields>
struct MacroTiling {
    size_t GetDataSize() const { return sizeof(Fields); }
    void SetDataPtr(void* /*buffer*/) { NotModelled("SetDataPtr of the tiling data"); }

    void SaveToBuffer(void* to, size_t capacity)
    {
        if (capacity >= sizeof(Fields)) {
            std::memcpy(to, static_cast<Fields*>(this), sizeof(Fields));
            NoteTiling(static_cast<Fields*>(to));
        }
    }
};

} // namespace brc

namespace gert {

class TilingData {
public:
    size_t GetCapacity() const { return brc::kTilingCapacity; }
    size_t GetDataSize() const { return size; }
    void SetDataSize(size_t used) { size = used; }
    void* GetData() const { return bytes; }

    template <typename T>
    ge::graphStatus Append(const T* items, size_t count)
    {
        if (size + count * sizeof(T) > GetCapacity()) {
            return ge::GRAPH_FAILED;
        }
        std::memcpy(bytes + size, items, count * sizeof(T));
        size += count * sizeof(T);
        return ge::GRAPH_SUCCESS;
    }

    template <typename T>
    ge::graphStatus Append(const T& item)
    {
        if constexpr (std::is_class_v<T>) {
            if (size == 0) {
                brc::NoteTiling(static_cast<T*>(GetData()));
            }
        }
        return Append(&item, 1);
    }

    size_t size = 0;
    unsigned char* bytes = nullptr; // kTilingCapacity of them
};

} // namespace gert

// NOLINTBEGIN(bugprone-macro-parentheses): these arguments are types and names.
#define BEGIN_TILING_DATA_DEF(Name) \
    class alignas(8) Name : public ::brc::MacroTiling<Name> { \
    public:

#define TILING_DATA_FIELD_DEF(Type, name)             \
    Type name = {};                                   \
    void set_##name(Type brcValue) { name = brcValue; } \
    Type get_##name() const { return name; }

#define TILING_DATA_FIELD_DEF_ARR(Type, count, name)                                     \
    Type name[count] = {};                                                               \
    void set_##name(const Type* brcItems) { std::memmove(name, brcItems, sizeof name); } \
    Type* get_##name() { return name; }

#define TILING_DATA_FIELD_DEF_STRUCT(Type, name) Type name;
#define END_TILING_DATA_DEF }
// NOLINTEND(bugprone-macro-parentheses)

// Which struct is sent is seen when it is saved.
#define REGISTER_TILING_DATA_CLASS(op, Name)
