// Shapes and tensors, as InferShape and a tiler see them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>

#include "types.h"

namespace gert {

class Shape {
public:
    static constexpr size_t kMaxDimNum = 25;
    static constexpr int64_t kInvalidDimValue = INT64_MIN;

    Shape() = default;
    Shape(const std::initializer_list<int64_t>& dims)
    {
        for (const int64_t extent : dims) {
            AppendDim(extent);
        }
    }

    size_t GetDimNum() const { return rank_; }
    void SetDimNum(size_t rank) { rank_ = rank; }
    bool IsScalar() const { return rank_ == 0; }
    void SetScalar() { rank_ = 0; }
    // As in CANN, an axis past the rank is no error, and reads what was there.
    int64_t GetDim(size_t axis) const { return axis < kMaxDimNum ? dims_[axis] : kInvalidDimValue; }
    const int64_t& operator[](size_t axis) const { return dims_[axis]; }
    int64_t& operator[](size_t axis) { return dims_[axis]; }

    void SetDim(size_t axis, int64_t extent)
    {
        if (axis < kMaxDimNum) {
            dims_[axis] = extent;
            rank_ = rank_ < axis ? axis : rank_;
        }
    }

    Shape& AppendDim(int64_t extent)
    {
        if (rank_ < kMaxDimNum) {
            dims_[rank_++] = extent;
        }
        return *this;
    }

    int64_t GetShapeSize() const
    {
        int64_t size = 1;
        for (size_t axis = 0; axis < rank_; ++axis) {
            size *= dims_[axis];
        }
        return size;
    }

    bool operator==(const Shape& other) const
    {
        if (rank_ != other.rank_) {
            return false;
        }
        for (size_t axis = 0; axis < rank_; ++axis) {
            if (dims_[axis] != other.dims_[axis]) {
                return false;
            }
        }
        return true;
    }

    bool operator!=(const Shape& other) const { return !(*this == other); }

private:
    size_t rank_ = 0;
    int64_t dims_[kMaxDimNum] = {};
};

// Every tensor here is contiguous, so no view ever has strides.
class Stride : public Shape {
public:
    using Shape::Shape;
    int64_t GetStride(size_t axis) const { return GetDim(axis); }
    void SetStride(size_t axis, int64_t stride) { SetDim(axis, stride); }
    Stride& AppendStride(int64_t stride)
    {
        AppendDim(stride);
        return *this;
    }
};

class StorageShape {
public:
    StorageShape() = default;
    StorageShape(const std::initializer_list<int64_t>& origin, const std::initializer_list<int64_t>& storage)
        : origin_(origin), storage_(storage)
    {}
    const Shape& GetShape() const { return origin_; }
    const Shape& GetOriginShape() const { return origin_; }
    const Shape& GetStorageShape() const { return storage_; }
    Shape& MutableShape() { return origin_; }
    Shape& MutableOriginShape() { return origin_; }
    Shape& MutableStorageShape() { return storage_; }
    bool operator==(const StorageShape& other) const { return origin_ == other.origin_ && storage_ == other.storage_; }
    bool operator!=(const StorageShape& other) const { return !(*this == other); }

private:
    Shape origin_;
    Shape storage_;
};

class ExpandDimsType {};

class StorageFormat {
public:
    StorageFormat() = default;
    StorageFormat(ge::Format origin, ge::Format storage, const ExpandDimsType& /*expanded*/)
        : origin_(origin), storage_(storage)
    {}
    ge::Format GetOriginFormat() const { return origin_; }
    ge::Format GetStorageFormat() const { return storage_; }

private:
    ge::Format origin_ = ge::FORMAT_ND;
    ge::Format storage_ = ge::FORMAT_ND;
};

class CompileTimeTensorDesc {
public:
    ge::DataType GetDataType() const { return type_; }
    void SetDataType(ge::DataType type) { type_ = type; }
    const StorageFormat& GetFormat() const { return format_; }
    ge::Format GetOriginFormat() const { return format_.GetOriginFormat(); }
    ge::Format GetStorageFormat() const { return format_.GetStorageFormat(); }

private:
    ge::DataType type_ = ge::DT_UNDEFINED;
    StorageFormat format_;
};

enum TensorPlacement { kOnDeviceHbm, kOnHost, kFollowing };

class Tensor : public CompileTimeTensorDesc {
public:
    const StorageShape& GetShape() const { return shape_; }
    StorageShape& GetShape() { return shape_; }
    const Shape& GetOriginShape() const { return shape_.GetOriginShape(); }
    const Shape& GetStorageShape() const { return shape_.GetStorageShape(); }
    Shape& MutableOriginShape() { return shape_.MutableOriginShape(); }
    Shape& MutableStorageShape() { return shape_.MutableStorageShape(); }
    int64_t GetShapeSize() const { return GetStorageShape().GetShapeSize(); }
    size_t GetSize() const { return static_cast<size_t>(ge::GetSizeInBytes(GetShapeSize(), GetDataType())); }
    TensorPlacement GetPlacement() const { return values_ == nullptr ? kOnDeviceHbm : kOnHost; }

    // Null, unless the host depends on this input's values.
    const void* GetAddr() const { return values_; }
    void SetAddr(const void* values) { values_ = values; }
    template <typename T>
    const T* GetData() const
    {
        return static_cast<const T*>(values_);
    }

private:
    StorageShape shape_;
    const void* values_ = nullptr;
};

template <typename T>
class Range {
public:
    Range() = default;
    Range(T* low, T* high) : low_(low), high_(high) {}
    T* GetMin() const { return low_; }
    T* GetMax() const { return high_; }
    void SetMin(T* low) { low_ = low; }
    void SetMax(T* high) { high_ = high; }

private:
    T* low_ = nullptr;
    T* high_ = nullptr;
};

using ShapeRange = Range<Shape>;
using TensorRange = Range<Tensor>;

} // namespace gert
