// An operator's attributes, in the order of its definition.
#pragma once

#include <cstddef>
#include <cstdint>

namespace gert {

class ContinuousVector {
public:
    size_t GetSize() const { return size; }
    size_t GetCapacity() const { return size; }
    const void* GetData() const { return items; }

    size_t size = 0;
    const void* items = nullptr;
};

template <typename T>
class TypedContinuousVector : public ContinuousVector {
public:
    const T* GetData() const { return static_cast<const T*>(items); }
};

class ContinuousVectorVector {
public:
    size_t GetSize() const { return size; }
    const ContinuousVector* Get(size_t index) const { return index < size ? &rows[index] : nullptr; }

    size_t size = 0;
    const ContinuousVector* rows = nullptr;
};

// Each value is an int64_t, a float, a bool, the characters of a string or a ContinuousVector. As in CANN, nothing
// checks that it is read as what it is.
class RuntimeAttrs {
public:
    size_t GetAttrNum() const { return count; }

    template <typename T>
    const T* GetAttrPointer(size_t index) const
    {
        return index < count ? static_cast<const T*>(values[index]) : nullptr;
    }

    const int64_t* GetInt(size_t index) const { return GetAttrPointer<int64_t>(index); }
    const float* GetFloat(size_t index) const { return GetAttrPointer<float>(index); }
    const bool* GetBool(size_t index) const { return GetAttrPointer<bool>(index); }
    const char* GetStr(size_t index) const { return GetAttrPointer<char>(index); }
    const TypedContinuousVector<int64_t>* GetListInt(size_t index) const { return List<int64_t>(index); }
    const TypedContinuousVector<float>* GetListFloat(size_t index) const { return List<float>(index); }
    const TypedContinuousVector<bool>* GetListBool(size_t index) const { return List<bool>(index); }
    const ContinuousVectorVector* GetListListInt(size_t index) const
    {
        return GetAttrPointer<ContinuousVectorVector>(index);
    }

    size_t count = 0;
    const void* const* values = nullptr;

private:
    template <typename T>
    const TypedContinuousVector<T>* List(size_t index) const
    {
        return GetAttrPointer<TypedContinuousVector<T>>(index);
    }
};

} // namespace gert
