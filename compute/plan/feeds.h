#pragma once

#include "compute/plan/request.h"
#include "core/ops/attributes.h"

namespace sw::plan {

/// Finds each input its data, and binds named sizes to numbers, all alike.
class Feeds {
public:
    explicit Feeds(const Request& request) : request_(request) {}

    /// Checks the feed for this input, if there is one, and learns the sizes that it binds. Call it for every input
    /// before any `dataFor`. Both fail as a shape rule does.
    void bind(const std::string& id, const Attributes& attrs, std::vector<Problem>& warnings);
    Tensor dataFor(const std::string& id, const Attributes& attrs);

private:
    struct Binding {
        int64_t size;
        std::string input;
    };

    const Request& request_;
    std::map<std::string, Binding> bindings_;
};

}  // namespace sw::plan
