#pragma once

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

/// Moves bytes to and from device memory through one host buffer of bounded size, many small tensors at a time and
/// large ones in pieces.
class Staging {
public:
    explicit Staging(Device& device) : device_(&device) {}

    void upload(const std::vector<Upload>& uploads);
    void download(const std::vector<Download>& downloads);

private:
    const Buffer& buffer();

    Device* device_;
    std::optional<Buffer> buffer_;
};

}  // namespace sw::vulkan
