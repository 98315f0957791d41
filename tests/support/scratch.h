#pragma once

#include <filesystem>
#include <memory>

namespace sw::test {

/// A new empty folder, removed with everything in it at the end of the scope.
class Scratch {
public:
    Scratch();

    const std::filesystem::path& path() const { return *folder_; }
    std::filesystem::path operator/(const std::filesystem::path& name) const { return *folder_ / name; }

private:
    std::shared_ptr<const std::filesystem::path> folder_;
};

}  // namespace sw::test
