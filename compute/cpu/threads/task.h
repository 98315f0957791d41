#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <stop_token>
#include <vector>

namespace sw::cpu {

/// The memory that a task works in.
struct Frame {
    /// By BufferId.
    std::byte* const* buffers = nullptr;
    /// Shared by all tasks, so it holds nothing from one run to the next, unless the flag below says so.
    std::byte* scratch = nullptr;
    /// Whether `scratch` is as the task's last run left it, and the buffers that recur hold the same as then.
    bool continuesLastRun = false;

    template <typename T = std::byte>
    T* scratchAt(int64_t offset) const {
        return reinterpret_cast<T*>(scratch + offset);
    }
};

/// Hands out places in scratch memory before it exists.
class ScratchLayout {
public:
    static constexpr int64_t alignment = 64;

    static constexpr int64_t padded(int64_t bytes) { return (bytes + alignment - 1) / alignment * alignment; }

    int64_t reserve(int64_t bytes) {
        const int64_t offset = byteCount_;
        byteCount_ += padded(bytes);
        return offset;
    }
    int64_t byteCount() const { return byteCount_; }

private:
    int64_t byteCount_ = 0;
};

/// One kernel of a plan, ready to run.
class Task {
public:
    virtual ~Task() = default;

    virtual int64_t scratchBytes() const = 0;
    /// Once asked to stop, it may return with the result unfinished.
    virtual void run(const Frame& frame, const std::stop_token& stop) const = 0;
};

/// To be run in order.
using Tasks = std::vector<std::unique_ptr<Task>>;

}  // namespace sw::cpu
