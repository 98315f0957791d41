#pragma once

#include <cassert>
#include <span>
#include <vector>

#include <functional>
#include "core/tensor/memory.h"
#include "core/tensor/number.h"
#include "core/tensor/shape.h"

namespace sw {

/// A dense row-major array. Copies share their elements, so only whoever made a tensor writes to it.
class Tensor {
public:
    /// An empty float32 vector.
    Tensor() : Tensor(DType::Float32, {0}) {}
    /// Uninitialised.
    Tensor(DType dtype, Dims dims);
    /// Over memory from `allocateBytes`, or a part of it.
    Tensor(DType dtype, Dims dims, Bytes bytes);
    /// Its elements are those that `read` gives when any copy first asks for them, so asking may throw Error.
    static Tensor deferred(DType dtype, Dims dims, std::function<Tensor()> read);
    static Tensor of(DType dtype, Dims dims, const std::vector<Number>& values);
    static Tensor filled(DType dtype, Dims dims, Number value);

    DType dtype() const { return dtype_; }
    const Dims& dims() const { return dims_; }
    int rank() const { return static_cast<int>(dims_.size()); }
    int64_t count() const { return count_; }
    int64_t byteCount() const { return count_ * byteSize(dtype_); }
    const std::optional<Quantization>& quantization() const { return quantization_; }
    TensorType type() const { return {dtype_, toShape(dims_), quantization_, {}, items_}; }
    /// Null unless this vector holds a sequence.
    const ItemsPtr& items() const { return items_; }

    const std::byte* bytes() const { return deferred_ ? deferredBytes() : bytes_.get(); }
    std::byte* bytes() { return deferred_ ? deferredBytes() : bytes_.get(); }
    std::string_view byteView() const {
        return {reinterpret_cast<const char*>(bytes()), static_cast<size_t>(byteCount())};
    }
    /// Tells whether two tensors share their elements, and whether those still exist.
    std::weak_ptr<const void> storage() const;
    /// Reads the elements now, if they were deferred.
    void load() const { bytes(); }
    bool isLoaded() const;
    template <typename T>
    std::span<const T> elements() const {
        assert(sizeof(T) == byteSize(dtype_));
        return {reinterpret_cast<const T*>(bytes()), static_cast<size_t>(count_)};
    }
    template <typename T>
    std::span<T> elements() {
        assert(sizeof(T) == byteSize(dtype_));
        return {reinterpret_cast<T*>(bytes()), static_cast<size_t>(count_)};
    }

    /// The stored value at a flat index.
    Number at(int64_t index) const;
    /// Stores by the rule of `cast`.
    void set(int64_t index, Number value);

    /// These three share their elements with this tensor.
    Tensor reshaped(Dims dims) const;
    Tensor withQuantization(std::optional<Quantization> quantization) const;
    /// With the type's shape, which is all numbers, and with its quantization and items.
    Tensor as(const TensorType& type) const;
    Tensor castTo(DType dtype) const;

    /// Same type, shape and bits.
    bool operator==(const Tensor& other) const;

private:
    struct Deferred;

    std::byte* deferredBytes() const;

    DType dtype_;
    Dims dims_;
    int64_t count_;
    std::optional<Quantization> quantization_;
    ItemsPtr items_;
    Bytes bytes_;
    std::shared_ptr<Deferred> deferred_;
};

}  // namespace sw
