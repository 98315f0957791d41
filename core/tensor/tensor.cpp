#include "core/tensor/tensor.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <mutex>

namespace sw {

Tensor::Tensor(DType dtype, Dims dims) : Tensor(dtype, std::move(dims), nullptr) {
    bytes_ = allocateBytes((Size(count_) * byteSize(dtype)).number());
}

Tensor::Tensor(DType dtype, Dims dims, Bytes bytes)
    : dtype_(dtype), dims_(std::move(dims)), count_(elementCount(dims_)), bytes_(std::move(bytes)) {}

struct Tensor::Deferred {
    std::mutex mutex;
    std::function<Tensor()> read;
    std::optional<Tensor> loaded;
    std::atomic<std::byte*> bytes = nullptr;
};

Tensor Tensor::deferred(DType dtype, Dims dims, std::function<Tensor()> read) {
    Tensor tensor(dtype, std::move(dims), nullptr);
    tensor.deferred_ = std::make_shared<Deferred>();
    tensor.deferred_->read = std::move(read);
    return tensor;
}

std::byte* Tensor::deferredBytes() const {
    if (std::byte* loaded = deferred_->bytes) return loaded;
    const std::scoped_lock lock(deferred_->mutex);
    if (!deferred_->loaded) deferred_->loaded = deferred_->read();
    return deferred_->bytes = deferred_->loaded->bytes();
}

bool Tensor::isLoaded() const {
    return !deferred_ || deferred_->bytes != nullptr;
}

std::weak_ptr<const void> Tensor::storage() const {
    return deferred_ ? std::shared_ptr<const void>(deferred_) : bytes_;
}

Tensor Tensor::of(DType dtype, Dims dims, const std::vector<Number>& values) {
    Tensor tensor(dtype, std::move(dims));
    assert(tensor.count() == std::ssize(values));
    for (int64_t i = 0; i < tensor.count(); ++i) tensor.set(i, values[i]);
    return tensor;
}

Tensor Tensor::filled(DType dtype, Dims dims, Number value) {
    Tensor tensor(dtype, std::move(dims));
    visitDType(dtype, [&]<typename T>(T) { std::ranges::fill(tensor.elements<T>(), value.castTo(dtype).as<T>()); });
    return tensor;
}

Number Tensor::at(int64_t index) const {
    return visitDType(dtype_, [&]<typename T>(T) { return Number(reinterpret_cast<const T*>(bytes())[index]); });
}

void Tensor::set(int64_t index, Number value) {
    visitDType(dtype_, [&]<typename T>(T) { reinterpret_cast<T*>(bytes())[index] = value.castTo(dtype_).as<T>(); });
}

Tensor Tensor::reshaped(Dims dims) const {
    assert(elementCount(dims) == count_);
    Tensor tensor = *this;
    tensor.dims_ = std::move(dims);
    return tensor;
}

Tensor Tensor::withQuantization(std::optional<Quantization> quantization) const {
    Tensor tensor = *this;
    tensor.quantization_ = quantization;
    return tensor;
}

Tensor Tensor::as(const TensorType& type) const {
    Tensor tensor = reshaped(*toDims(type.shape));
    tensor.quantization_ = type.quantization;
    tensor.items_ = type.items;
    return tensor;
}

Tensor Tensor::castTo(DType dtype) const {
    if (dtype == dtype_) return *this;
    Tensor result(dtype, dims_);
    for (int64_t i = 0; i < count_; ++i) result.set(i, at(i));
    return result;
}

bool Tensor::operator==(const Tensor& other) const {
    return dtype_ == other.dtype_ && dims_ == other.dims_ && quantization_ == other.quantization_ &&
           ((bytes_ == other.bytes_ && deferred_ == other.deferred_) ||
            std::memcmp(bytes(), other.bytes(), byteCount()) == 0);
}

}  // namespace sw
