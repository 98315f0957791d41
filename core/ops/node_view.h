#pragma once

#include <algorithm>

#include "core/ops/operator.h"

namespace sw {

/// A node as its operator's functions see it: attributes and input facts, but no id and no graph.
class NodeView {
public:
    NodeView(const Attributes& attributes, std::span<const Fact* const> facts, const Attachment* data)
        : attrs(attributes), attachment(data), facts_(facts) {}

    const Attributes& attrs;
    const Attachment* attachment;

    int inputCount() const { return static_cast<int>(facts_.size()); }
    bool isWired(int port) const { return port < inputCount() && facts_[port]; }
    const Fact& fact(int port) const { return *facts_[port]; }

    /// The input from which a wired attribute comes.
    int portOf(std::string_view name) const {
        const auto wired = attrs.wired();
        return inputCount() - static_cast<int>(wired.end() - std::ranges::find(wired, name, &AttributeSpec::name));
    }

    /// An attribute's number or list of numbers; empty if it is wired and not known yet.
    std::optional<Tensor> numbers(std::string_view name, DType dtype) const {
        if (!attrs.isWired(name))
            return toTensor(attrs[name].isList() ? attrs[name] : Value(Value::List{attrs[name]}), dtype);
        const auto& known = fact(portOf(name)).constant;
        return known ? std::optional(known->castTo(dtype)) : std::nullopt;
    }

private:
    std::span<const Fact* const> facts_;
};

}  // namespace sw
