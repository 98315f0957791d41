#include "core/graph/patch.h"

#include <algorithm>
#include "core/graph/graph.h"

namespace sw {

Patch& Patch::put(Node node) {
    auto shared = std::make_shared<const Node>(std::move(node));
    edits.emplace_back(SetNode{shared->id, shared});
    return *this;
}

Patch& Patch::remove(std::string id) {
    edits.emplace_back(SetNode{std::move(id), nullptr});
    return *this;
}

Patch& Patch::place(std::string id, std::optional<Position> position) {
    edits.emplace_back(SetPosition{std::move(id), position});
    return *this;
}

Patch& Patch::define(std::string name, Graph block) {
    edits.emplace_back(SetBlock{std::move(name), std::make_shared<const Graph>(std::move(block))});
    return *this;
}

Patch& Patch::append(Patch other) {
    std::ranges::move(other.edits, std::back_inserter(edits));
    return *this;
}

}  // namespace sw
