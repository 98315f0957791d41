#include "compute/vulkan/residents.h"

#include <set>

namespace sw::vulkan {

std::shared_ptr<Resident> Residents::find(const Tensor& tensor) {
    const std::scoped_lock lock(mutex_);
    const auto found = entries_.find(tensor.storage().lock().get());
    // An address alone could be that of a new tensor, where an old one was freed.
    if (found == entries_.end() || found->second.storage.expired() || found->second.byteCount != tensor.byteCount())
        return nullptr;
    return found->second.resident;
}

void Residents::add(const Tensor& tensor, std::shared_ptr<Resident> resident, bool isCopy) {
    const std::scoped_lock lock(mutex_);
    entries_[tensor.storage().lock().get()] = {tensor.storage(), tensor.byteCount(), std::move(resident), isCopy};
}

void Residents::fill(const std::vector<Arrival>& arrivals, Staging& staging) {
    const std::scoped_lock lock(filling_);
    std::vector<Upload> uploads;
    std::set<Resident*> filled;
    for (const auto& [tensor, resident] : arrivals) {
        if (resident->isFilled || !filled.insert(resident.get()).second) continue;
        BufferRange range = *resident->memory;
        range.range = tensor.byteCount();
        uploads.push_back({tensor.bytes(), range});
    }
    staging.upload(uploads);
    for (Resident* resident : filled) resident->isFilled = true;
}

bool Residents::sweep(bool copiesToo) {
    const std::scoped_lock lock(mutex_);
    return std::erase_if(entries_, [&](const auto& each) {
               const Entry& entry = each.second;
               return entry.storage.expired() || (copiesToo && entry.isCopy && entry.resident.use_count() == 1);
           }) > 0;
}

}  // namespace sw::vulkan
