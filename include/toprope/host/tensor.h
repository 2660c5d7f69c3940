// What tiling and inference functions see of tensors and attributes.
// Built packages share these layouts with the library, so a member may only be added at the end of a context.
#pragma once

#include <initializer_list>
#include <limits>

#include "graph/types.h"

namespace gert {

class Shape {
public:
    static constexpr size_t kMaxDimNum = 25;
    static constexpr int64_t kInvalidDimValue = std::numeric_limits<int64_t>::min();

    Shape() = default;
    Shape(std::initializer_list<int64_t> dims) {
        for (const int64_t dim : dims) AppendDim(dim);
    }

    size_t GetDimNum() const { return rank_; }
    void SetDimNum(size_t rank) { rank_ = rank < kMaxDimNum ? rank : +kMaxDimNum; }
    int64_t GetDim(size_t index) const { return index < kMaxDimNum ? dims_[index] : +kInvalidDimValue; }
    void SetDim(size_t index, int64_t value) {
        if (index >= kMaxDimNum) return;
        dims_[index] = value;
        if (rank_ <= index) rank_ = index + 1;
    }
    Shape& AppendDim(int64_t value) {
        SetDim(rank_, value);
        return *this;
    }
    bool IsScalar() const { return rank_ == 0; }
    void SetScalar() { rank_ = 0; }
    int64_t GetShapeSize() const {
        int64_t size = 1;
        for (size_t i = 0; i < rank_; ++i) {
            if (__builtin_mul_overflow(size, dims_[i], &size)) return kInvalidDimValue;
        }
        return size;
    }
    const int64_t& operator[](size_t index) const { return dims_[index]; }
    int64_t& operator[](size_t index) { return dims_[index]; }
    bool operator==(const Shape& other) const {
        for (size_t i = 0; i < rank_; ++i) {
            if (dims_[i] != other.dims_[i]) return false;
        }
        return rank_ == other.rank_;
    }
    bool operator!=(const Shape& other) const { return !(*this == other); }

private:
    size_t rank_ = 0;
    int64_t dims_[kMaxDimNum] = {};
};

class StorageShape {
public:
    StorageShape() = default;
    StorageShape(std::initializer_list<int64_t> origin, std::initializer_list<int64_t> storage)
        : origin_(origin), storage_(storage) {}

    const Shape& GetOriginShape() const { return origin_; }
    const Shape& GetShape() const { return origin_; }
    const Shape& GetStorageShape() const { return storage_; }
    Shape& MutableOriginShape() { return origin_; }
    Shape& MutableShape() { return origin_; }
    Shape& MutableStorageShape() { return storage_; }
    bool operator==(const StorageShape& other) const { return origin_ == other.origin_ && storage_ == other.storage_; }
    bool operator!=(const StorageShape& other) const { return !(*this == other); }

private:
    Shape origin_;
    Shape storage_;
};

struct StorageFormat {
    ge::Format origin;
    ge::Format storage;

    ge::Format GetOriginFormat() const { return origin; }
    ge::Format GetStorageFormat() const { return storage; }
};

struct CompileTimeTensorDesc {
    ge::DataType data_type;
    StorageFormat formats;

    ge::DataType GetDataType() const { return data_type; }
    const StorageFormat& GetFormat() const { return formats; }
    ge::Format GetOriginFormat() const { return formats.origin; }
    ge::Format GetStorageFormat() const { return formats.storage; }
};

struct Tensor : CompileTimeTensorDesc {
    StorageShape shapes;
    const void* values;  // in tiling and inference, null unless the input is declared with ValueDepend

    const StorageShape& GetShape() const { return shapes; }
    const Shape& GetOriginShape() const { return shapes.GetOriginShape(); }
    const Shape& GetStorageShape() const { return shapes.GetStorageShape(); }
    int64_t GetShapeSize() const { return GetStorageShape().GetShapeSize(); }
    size_t GetSize() const { return static_cast<size_t>(ge::GetSizeInBytes(GetShapeSize(), data_type)); }
    const void* GetAddr() const { return values; }
    void* GetAddr() { return const_cast<void*>(values); }
    template <class T>
    const T* GetData() const {
        return static_cast<const T*>(values);
    }
    template <class T>
    T* GetData() {
        return static_cast<T*>(GetAddr());
    }
};

struct ContinuousVector {
    size_t size;
    void* data;

    size_t GetSize() const { return size; }
    size_t GetCapacity() const { return size; }
    const void* GetData() const { return data; }
    void* MutableData() const { return data; }
};

template <class T>
struct TypedContinuousVector : ContinuousVector {
    const T* GetData() const { return static_cast<const T*>(data); }
    T* MutableData() const { return static_cast<T*>(data); }
};

struct ContinuousVectorVector : TypedContinuousVector<ContinuousVector> {
    const ContinuousVector* Get(size_t index) const { return index < size ? GetData() + index : nullptr; }
};

struct RuntimeAttrs {
    size_t count;
    const void* const* values;

    size_t GetAttrNum() const { return count; }
    template <class T>
    const T* GetAttrPointer(size_t index) const {
        return index < count ? static_cast<const T*>(values[index]) : nullptr;
    }
    const int64_t* GetInt(size_t index) const { return GetAttrPointer<int64_t>(index); }
    const float* GetFloat(size_t index) const { return GetAttrPointer<float>(index); }
    const bool* GetBool(size_t index) const { return GetAttrPointer<bool>(index); }
    const char* GetStr(size_t index) const { return GetAttrPointer<char>(index); }
    const TypedContinuousVector<int64_t>* GetListInt(size_t index) const { return list<int64_t>(index); }
    const TypedContinuousVector<float>* GetListFloat(size_t index) const { return list<float>(index); }
    const TypedContinuousVector<bool>* GetListBool(size_t index) const { return list<bool>(index); }
    const ContinuousVectorVector* GetListListInt(size_t index) const {
        return GetAttrPointer<ContinuousVectorVector>(index);
    }

private:
    template <class T>
    const TypedContinuousVector<T>* list(size_t index) const {
        return GetAttrPointer<TypedContinuousVector<T>>(index);
    }
};

struct TilingData {
    void* data;
    size_t capacity;
    size_t size;

    void* GetData() const { return data; }
    size_t GetCapacity() const { return capacity; }
    size_t GetDataSize() const { return size; }
    void SetDataSize(size_t bytes) { size = bytes; }
    template <class T>
    ge::graphStatus Append(const T* values, size_t count) {
        if (size > capacity || count > (capacity - size) / sizeof(T)) return ge::GRAPH_FAILED;
        __builtin_memcpy(static_cast<char*>(data) + size, values, count * sizeof(T));
        size += count * sizeof(T);
        return ge::GRAPH_SUCCESS;
    }
    template <class T>
    ge::graphStatus Append(const T& value) {
        return Append(&value, 1);
    }
};

}  // namespace gert
