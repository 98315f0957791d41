#pragma once

#include <string>
#include <unordered_map>

namespace sw {

class UniqueNames {
public:
    UniqueNames() = default;
    /// For a scope within another, whose names it must not take.
    explicit UniqueNames(const UniqueNames* outer) : outer_(outer) {}

    /// Returns whether it was free. The empty name never is.
    bool claim(const std::string& name) {
        for (const UniqueNames* scope = outer_; scope; scope = scope->outer_)
            if (scope->nextSuffix_.contains(name)) return false;
        return !name.empty() && nextSuffix_.try_emplace(name, 2).second;
    }

    void claimAll(const UniqueNames& inner) { nextSuffix_.insert(inner.nextSuffix_.begin(), inner.nextSuffix_.end()); }

    /// `wanted`, or else the first free of `wanted_2`, `wanted_3`, ...
    std::string fresh(const std::string& wanted) {
        std::string name = wanted;
        while (!claim(name)) name = wanted + "_" + std::to_string(nextSuffix_.try_emplace(wanted, 2).first->second++);
        return name;
    }

private:
    const UniqueNames* outer_ = nullptr;
    std::unordered_map<std::string, int> nextSuffix_;
};

}  // namespace sw
