#pragma once

#include <string>
#include <unordered_map>

namespace sw {

class UniqueNames {
public:
    /// Returns whether it was free. The empty name never is.
    bool claim(const std::string& name) { return !name.empty() && nextSuffix_.try_emplace(name, 2).second; }

    /// `wanted`, or else the first free of `wanted_2`, `wanted_3`, ...
    std::string fresh(const std::string& wanted) {
        std::string name = wanted;
        while (!claim(name)) name = wanted + "_" + std::to_string(nextSuffix_[wanted]++);
        return name;
    }

private:
    std::unordered_map<std::string, int> nextSuffix_;
};

}  // namespace sw
