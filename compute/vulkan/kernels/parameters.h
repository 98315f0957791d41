#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace sw::vulkan {

/// The contents of a shader's uniform block: `uint` and `uvec4` members, packed as std140 does.
/// Numbers wrap to 32 bits, as the shaders' index arithmetic does.
class Parameters {
public:
    /// Each of these two returns the position of what it added, in words.
    int add(int64_t value);
    /// A `uvec4` with which `takeAxis` in indices.glsl divides by `size`.
    int addDivisor(int64_t size);
    /// What is added next starts a vector, whose number this returns.
    int startVector() {
        used_ = static_cast<int>(words_.size());
        return vectorCount();
    }
    void set(int position, int64_t value) { words_[position] = static_cast<uint32_t>(value); }

    int vectorCount() const { return static_cast<int>(words_.size() / 4); }
    std::span<const std::byte> bytes() const { return std::as_bytes(std::span(words_)); }

private:
    /// Always whole vectors.
    std::vector<uint32_t> words_;
    int used_ = 0;
};

}  // namespace sw::vulkan
