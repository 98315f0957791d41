#pragma once

#include <mutex>

#include "compute/vulkan/api/buffer.h"

namespace sw::vulkan {

/// As many bytes as the range on the device has.
template <typename Byte>
struct Transfer {
    Byte* host = nullptr;
    BufferRange device{};
};

using Upload = Transfer<const std::byte>;
using Download = Transfer<std::byte>;

/// Moves bytes to and from device memory, many small tensors at a time and large ones in pieces. It has two host
/// buffers, so that the host fills or empties one while the device copies the other. Each call returns when it is done.
class Staging {
public:
    explicit Staging(Device& device) : device_(&device) {}

    void upload(const std::vector<Upload>& uploads);
    void download(const std::vector<Download>& downloads);

private:
    const Buffer& bufferFor(size_t batch);

    Device* device_;
    std::mutex mutex_;
    std::array<std::optional<Buffer>, 2> buffers_;
};

}  // namespace sw::vulkan
