#pragma once

#include "core/graph/graph.h"
#include "core/graph/unique_names.h"

namespace sw {

/// Builds the nodes that together say a layer, or one operator of another format. Ids are made unique, and a wire
/// that is left empty stays unwired.
class Composition {
public:
    Wire input(const std::string& id) { return add(id, "input", {}); }
    void output(const std::string& id, const Wire& value) { add(id, "output", {value}); }

    Wire add(const std::string& id, std::string_view op, std::vector<Wire> inputs, const Fields& attrs = {});
    /// With an input for each of the attributes `wired` that has a wire, which are in their schema's order.
    Wire add(const std::string& id, std::string_view op, std::vector<Wire> inputs, Fields attrs,
             const std::vector<std::pair<std::string, Wire>>& wired);

    Wire constant(const Tensor& data);
    Wire integers(const Dims& values);
    /// A scalar of the same type as `like`.
    Wire number(double value, const Wire& like);

    /// An `eltwise` of this mode, or just `a` if `b` is unwired.
    Wire combine(const std::string& mode, const Wire& a, const Wire& b);
    Wire cast(const Wire& value, DType dtype) { return add("cast", "cast", {value}, {{"dtype", toString(dtype)}}); }
    Wire castLike(const Wire& value, const Wire& like) {
        return add("cast", "cast", {value, like}, {{"dtype", "wired"}});
    }
    Wire reshape(const Wire& value, const Dims& shape) {
        return add("reshape", "reshape", {value}, {{"shape", shape}});
    }
    Wire unsqueeze(const Wire& value, const Dims& axes) {
        return add("unsqueeze", "unsqueeze", {value}, {{"axes", axes}});
    }
    Wire transpose(const Wire& value, const Dims& order) {
        return add("transpose", "transpose", {value}, {{"order", order}});
    }
    Wire slice(const Wire& value, int axis, int64_t start, int64_t end);
    /// As an int64 vector of one.
    Wire size(const Wire& value, int axis);
    /// 0, 1, 2, ... up to a size.
    Wire range(const Wire& size) { return add("positions", "range", {size}, {{"limit", "wired"}}); }

    const std::vector<NodePtr>& nodes() const { return nodes_; }
    Graph finish() const { return Graph(nodes_); }

private:
    UniqueNames ids_;
    std::vector<NodePtr> nodes_;
};

}  // namespace sw
