#pragma once

#include <unordered_map>

#include "compute/vulkan/memory_pool.h"
#include "compute/vulkan/staging.h"

namespace sw::vulkan {

/// A tensor's elements in device memory.
struct Resident {
    Allocation memory;
    /// Set and read only by `Residents::fill`.
    bool isFilled = false;
};

/// A tensor, and the place on the device that is to hold it.
struct Arrival {
    Tensor tensor;
    std::shared_ptr<Resident> resident;
};

/// The tensors that the device holds, known by their storage, for as long as that lives. So weights cross to the
/// device once, however many plans read them, and what one run leaves there serves the next.
class Residents {
public:
    /// Null if the tensor has no place.
    std::shared_ptr<Resident> find(const Tensor& tensor);
    /// A `copy` can be dropped, since the host has the tensor too.
    void add(const Tensor& tensor, std::shared_ptr<Resident> resident, bool isCopy);
    /// Uploads those that are not there yet.
    void fill(const std::vector<Arrival>& arrivals, Staging& staging);

    /// Drops those whose tensors are gone, and with `copiesToo` the copies that no plan uses. True if it dropped any.
    bool sweep(bool copiesToo);

private:
    struct Entry {
        std::weak_ptr<const void> storage;
        int64_t byteCount = 0;
        std::shared_ptr<Resident> resident;
        bool isCopy = false;
    };

    std::mutex mutex_;
    std::mutex filling_;
    std::unordered_map<const void*, Entry> entries_;
};

}  // namespace sw::vulkan
