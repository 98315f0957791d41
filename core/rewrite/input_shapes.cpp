#include "core/rewrite/input_shapes.h"

#include <algorithm>
#include <cstring>

#include "core/infer/trial_sizes.h"
#include "core/io/hash.h"
#include "core/rewrite/canonical.h"
#include "core/rewrite/new_faults.h"
#include "core/rewrite/reshape_target.h"
#include "core/rewrite/rewriter.h"
#include "core/tensor/error.h"

namespace sw {
namespace {

/// One of a model's graphs, as it was before the inputs changed.
struct Former {
    const Graph* graph = nullptr;
    Inference inference;
};

/// Where each axis begins among the elements, counted in rows of that axis, and then where the last one ends. Names
/// count as numbers that are unlikely to meet.
std::vector<double> boundariesOf(const Shape& shape) {
    std::vector<double> boundaries{1};
    for (const Size& size : shape) {
        std::map<std::string, Size> numbers;
        for (const std::string& name : size.names())
            numbers[name] = static_cast<int64_t>(hashOf(name) % 997 + 101) * 64;
        boundaries.push_back(boundaries.back() * static_cast<double>(size.substituted(numbers).number()));
    }
    return boundaries;
}

/// The axis of a reshape's result that takes up a change of one of its input's. Only the sizes tell, so where several
/// could, this goes by what exporters write.
size_t axisFollowing(size_t axis, const Shape& from, const Shape& to, const Dims& target, const Shape& changedSizes) {
    const std::vector<double> given = boundariesOf(from);
    const std::vector<double> made = boundariesOf(to);
    const auto fitness = [&](size_t k) {
        const bool touches = made[k] <= given[axis + 1] && made[k + 1] >= given[axis];
        const bool overlaps = made[k] < given[axis + 1] && made[k + 1] > given[axis];
        const bool isSameAxis = made[k] == given[axis] && to[k] == from[axis];
        const bool isOldSize = std::ranges::count(changedSizes, to[k]) > 0 && (overlaps || to[k] == 1);
        const bool isOpen = k < target.size() && target[k] == -1;
        // The last axis holds features, unless it is the one that changes.
        const bool mayHoldIt = k + 1 < to.size() || axis + 1 == from.size();
        const bool startsThere = made[k] == given[axis];
        // The axis is batch × heads or length × batch, and is being split again or merged with the features.
        const bool isProduct = std::ranges::count(changedSizes, from[axis]) == 0;
        const bool splitsOff = isProduct && isOldSize && (startsThere || made[k + 1] == given[axis + 1]);
        return std::tuple(touches, splitsOff, isSameAxis, isSameAxis && k == axis, isOldSize && (mayHoldIt || overlaps),
                          overlaps && (mayHoldIt || !isProduct || std::ranges::count(changedSizes, 1) == 0), isOpen,
                          mayHoldIt, startsThere);
    };
    size_t best = 0;
    for (size_t k = 1; k < to.size(); ++k) best = fitness(k) > fitness(best) ? k : best;
    return best;
}

/// The first position of an axis, if all of them hold the same.
std::optional<Tensor> soleSliceOf(const Tensor& data, int axis) {
    Dims dims = data.dims();
    const int64_t length = std::exchange(dims[axis], 1);
    Tensor slice(data.dtype(), dims);
    const int64_t run = rowMajorStrides(dims)[axis] * byteSize(data.dtype());
    for (int64_t k = 0; k * run < data.byteCount(); ++k) {
        std::byte* first = slice.bytes() + k / length * run;
        if (k % length == 0) std::memcpy(first, data.bytes() + k * run, run);
        if (std::memcmp(first, data.bytes() + k * run, run) != 0) return std::nullopt;
    }
    return slice;
}

class Mender {
public:
    Mender(Rewriter& rewriter, const Former& former, const Shape& changedSizes)
        : rewriter_(rewriter), former_(former), changedSizes_(changedSizes) {}

    /// Returns whether it changed the node.
    bool visit(Slot slot) {
        const CheckedNode& checked = rewriter_.at(slot).checked();
        const std::string_view op = checked.isSound() ? checked.op->name : "";
        const bool isMended = op == "reshape"                     ? mendReshape(slot)
                              : op == "expand"                    ? mendExpand(slot)
                              : op == "resize"                    ? mendResize(slot)
                              : op == "concat"                    ? mendOperands(slot, true)
                              : op == "eltwise" || op == "select" ? mendOperands(slot, false)
                                                                  : false;
        for (int port = 0; const Fact& fact : rewriter_.inference().outputs(slot)) {
            for (int axis = 0; axis < fact.rank() && !fact.items; ++axis)
                if (!fact.shape[axis].isNumber())
                    axesWithSize_.try_emplace(toString(fact.shape[axis]), Source{slot, port}, axis);
            ++port;
        }
        return isMended;
    }

private:
    /// Of a value whose shape is known, and has kept its rank.
    struct Change {
        Shape before;
        Shape now;
    };

    const Fact* formerFact(Source value) const {
        const Slot slot = value.slot == noSlot ? noSlot : former_.graph->slotOf(rewriter_.graph().idOf(value.slot));
        return former_.inference.fact({slot, value.port});
    }

    std::optional<Change> changeOf(Slot slot, size_t port) const {
        const Source value = rewriter_.graph().sources(slot)[port];
        const Fact* before = formerFact(value);
        const Fact* now = rewriter_.fact(value);
        if (!before || !now || before->rank() != now->rank()) return std::nullopt;
        return Change{before->shape, now->shape};
    }

    /// The sizes that a node was given, if they are numbers that have stayed as they were while its data has changed.
    std::optional<Dims> bakedSizes(Slot slot, std::string_view attribute) const {
        const Slot then = former_.graph->slotOf(rewriter_.graph().idOf(slot));
        const std::optional<Change> data = changeOf(slot, 0);
        if (!formerFact({slot}) || !data || data->before == data->now) return std::nullopt;
        const Value sizes = canonicalOf({*former_.graph, former_.inference, then}).attrs[attribute];
        const bool stayed = sizes.isList() && sizes == canonicalOf(rewriter_.at(slot)).attrs[attribute];
        return stayed ? std::optional(integersOf(sizes)) : std::nullopt;
    }

    /// Where that attribute's wire is, or would go.
    size_t portOf(Slot slot, std::string_view attribute) const {
        const CheckedNode& checked = rewriter_.at(slot).checked();
        const AttributeSpec* spec = &*std::ranges::find(checked.op->attributes, attribute, &AttributeSpec::name);
        return rewriter_.node(slot).inputs.size() -
               std::ranges::count_if(checked.attrs.wired(), [&](const AttributeSpec* other) { return other >= spec; });
    }

    /// A vector of one, read from the shape of a value that has that size, or a whole share of it.
    std::optional<Wire> wireFor(const Size& size) {
        if (size.isNumber()) return rewriter_.addIntegers("size", {size.number()});
        Shape candidates{size};
        for (const std::string& name : size.names()) candidates.push_back(Size::named(name));
        for (const Size& candidate : candidates) {
            const auto found = axesWithSize_.find(toString(candidate));
            const Size factor = exactDiv(size, candidate);
            if (found == axesWithSize_.end() || !factor.isNumber() || !rewriter_.graph().node(found->second.first.slot))
                continue;
            const auto [value, axis] = found->second;
            Wire read =
                rewriter_.add("size", "shape_of", {rewriter_.wireOf(value)}, {{"start", axis}, {"end", axis + 1}});
            if (factor == 1) return read;
            return rewriter_.add("size", "eltwise", {read, rewriter_.addIntegers("factor", {factor.number()})},
                                 {{"mode", "prod"}});
        }
        return std::nullopt;
    }

    std::optional<Wire> wireFor(const Shape& sizes) {
        if (const std::optional<Dims> numbers = toDims(sizes)) return rewriter_.addIntegers("sizes", *numbers);
        std::vector<Wire> parts;
        for (const Size& size : sizes) {
            const std::optional<Wire> part = wireFor(size);
            if (!part) return std::nullopt;
            parts.push_back(*part);
        }
        return rewriter_.add("sizes", "concat", parts, {{"axis", 0}});
    }

    bool setSizes(Slot slot, std::string_view attribute, const Shape& sizes) {
        Node node = rewriter_.node(slot);
        const bool wasWired = node.attrs[attribute] == "wired";
        if (const std::optional<Dims> numbers = toDims(sizes); numbers && !wasWired) {
            // An expression stays where it still gives the size.
            Value::List entries(numbers->begin(), numbers->end());
            const Dims old = rewriter_.at(slot).checked().attrs.integers(attribute);
            for (size_t k = 0; k < old.size() && old.size() == entries.size(); ++k)
                if (old[k] == (*numbers)[k]) entries[k] = node.attrs[attribute].list()[k];
            node.attrs.set(attribute, entries);
        } else {
            const std::optional<Wire> wire = rewriter_.readsParams(slot) ? std::nullopt : wireFor(sizes);
            if (!wire) return false;
            const auto port = node.inputs.begin() + static_cast<ptrdiff_t>(portOf(slot, attribute));
            node.inputs.insert(wasWired ? node.inputs.erase(port) : port, *wire);
            node.attrs.set(attribute, "wired");
        }
        node.attrs.erase("allow_zero");
        rewriter_.become(slot, std::move(node));
        return true;
    }

    bool gives(Slot slot, const Shape& shape) const {
        return rewriter_.fact({slot}) && rewriter_.fact({slot})->shape == shape;
    }

    bool mendReshape(Slot slot) {
        const std::optional<Dims> target = bakedSizes(slot, "shape");
        if (!target) return false;
        const auto [before, now] = *changeOf(slot, 0);
        const Shape made = formerFact({slot})->shape;
        Shape wanted = made;
        for (size_t axis = 0; axis < before.size() && !made.empty(); ++axis) {
            if (before[axis] == now[axis]) continue;
            Size& size = wanted[axisFollowing(axis, before, made, *target, changedSizes_)];
            size = exactDiv(size * now[axis], before[axis]);
        }
        if (gives(slot, wanted) || std::ranges::any_of(wanted, &Size::isUnknown)) return false;
        const std::optional<Dims> numbers = reshapeTargetFor(now, wanted);
        return setSizes(slot, "shape", numbers ? toShape(*numbers) : wanted);
    }

    /// The data has the changed sizes already, so they need not be asked for.
    bool mendExpand(Slot slot) {
        const std::optional<Dims> target = bakedSizes(slot, "shape");
        if (!target) return mendExpandedData(slot);
        const auto [before, now] = *changeOf(slot, 0);
        Dims wanted = *target;
        for (size_t back = 1; back <= std::min(before.size(), wanted.size()); ++back)
            if (before.end()[-back] != now.end()[-back] && before.end()[-back] == wanted.end()[-back])
                wanted.end()[-back] = 1;
        return wanted != *target && setSizes(slot, "shape", toShape(wanted));
    }

    /// The sizes follow the input, but the data has the old ones, as a recurrent layer's first state does.
    bool mendExpandedData(Slot slot) {
        const std::vector<Source> sources = rewriter_.graph().sources(slot);
        const std::optional<Change> data = changeOf(slot, 0);
        if (!data || sources.size() < 2 || !changeOf(slot, 1)) return false;
        const Shape before = elementsOf(*formerFact(sources[1])).value_or(Shape());
        const Shape now = elementsOf(*rewriter_.fact(sources[1])).value_or(Shape());
        bool isMended = false;
        for (size_t back = 1; back <= std::min({before.size(), now.size(), data->now.size()}); ++back) {
            const Size& old = before.end()[-back];
            if (old != 1 && old != now.end()[-back] && data->now.end()[-back] == old)
                isMended = repeatOperand(slot, 0, static_cast<int>(data->now.size() - back), 1) || isMended;
        }
        return isMended;
    }

    /// An axis that grew by a whole factor still does. Any other is resized to a size of its own.
    bool mendResize(Slot slot) {
        const std::optional<Dims> target = bakedSizes(slot, "sizes");
        if (!target || rewriter_.node(slot).attrs.find("axes")) return false;
        const auto [before, now] = *changeOf(slot, 0);
        Shape wanted = toShape(*target);
        for (size_t axis = 0; axis < wanted.size(); ++axis)
            if (before[axis].isNumber() && before[axis] != 0 && (*target)[axis] % before[axis].number() == 0)
                wanted[axis] = now[axis] * ((*target)[axis] / before[axis].number());
        return !gives(slot, wanted) && setSizes(slot, "sizes", wanted);
    }

    /// The value with one position on that axis, if it only repeats that.
    std::optional<Wire> unrepeated(Source value, int axis) {
        const Shape shape = rewriter_.fact(value)->shape;
        if (shape[axis] == 1) return rewriter_.wireOf(value);
        if (const std::optional<Tensor> data = rewriter_.constant(value)) {
            const std::optional<Tensor> slice = soleSliceOf(*data, axis);
            return slice ? std::optional(rewriter_.addConstant("part", *slice)) : std::nullopt;
        }
        if (!rewriter_.comesFrom(value, "expand")) return std::nullopt;
        const Source data = rewriter_.graph().sources(value.slot)[0];
        const int own = axis + rewriter_.fact(data)->rank() - static_cast<int>(shape.size());
        if (own >= 0 && rewriter_.fact(data)->shape[own] != 1) return std::nullopt;
        Shape narrow = shape;
        narrow[axis] = 1;
        return expanded(rewriter_.wireOf(data), narrow);
    }

    std::optional<Wire> expanded(const Wire& data, const Shape& sizes) {
        const std::optional<Wire> shape = wireFor(sizes);
        return shape ? std::optional(rewriter_.add("repeated", "expand", {data, *shape}, {{"shape", "wired"}}))
                     : std::nullopt;
    }

    /// What has become of a size in the operands that have changed, by its place from the end.
    std::optional<Size> newSizeAmong(const std::vector<std::optional<Change>>& operands, size_t back,
                                     const Size& old) const {
        for (const std::optional<Change>& other : operands)
            if (other && back <= other->now.size() && other->before.end()[-back] == old &&
                other->now.end()[-back] != old)
                return other->now.end()[-back];
        return std::nullopt;
    }

    /// An operand that stayed as it was, such as a class token or a mask, is repeated to fit the others.
    bool mendOperands(Slot slot, bool isConcat) {
        std::vector<std::optional<Change>> operands;
        for (size_t port = 0; port < rewriter_.node(slot).inputs.size(); ++port)
            operands.push_back(changeOf(slot, port));
        const int64_t joinedAxis = isConcat ? rewriter_.at(slot).checked().attrs.integer("axis") : maxRank;
        bool isMended = false;
        for (size_t port = 0; port < operands.size(); ++port) {
            const int rank = operands[port] ? static_cast<int>(operands[port]->now.size()) : 0;
            for (int axis = 0; axis < rank; ++axis) {
                const Size old = operands[port]->before[axis];
                const std::optional<Size> size = newSizeAmong(operands, rank - axis, old);
                const bool mustFit = isConcat ? axis != (joinedAxis + rank) % rank : old != 1;
                if (size && mustFit && operands[port]->now[axis] == old)
                    isMended = repeatOperand(slot, port, axis, isConcat ? *size : 1) || isMended;
            }
        }
        return isMended;
    }

    bool repeatOperand(Slot slot, size_t port, int axis, const Size& size) {
        const Source value = rewriter_.graph().sources(slot)[port];
        Shape repeats(rewriter_.fact(value)->rank(), 1);
        repeats[axis] = size;
        std::optional<Wire> fitting = unrepeated(value, axis);
        if (fitting && size != 1) fitting = expanded(*fitting, repeats);
        if (fitting) rewriter_.setInput(slot, port, *fitting);
        return fitting.has_value();
    }

    Rewriter& rewriter_;
    const Former& former_;
    /// The old sizes of the inputs' axes that change.
    const Shape& changedSizes_;
    /// For each size with a name in it, the first value and axis that have it.
    std::unordered_map<std::string, std::pair<Source, int>> axesWithSize_;
};

/// A name fits any number as far as inference can tell, so numbers are tried in its place.
void requireFreedom(const Graph& model, const Inference& inference, const std::string& name,
                    const TrialSizes& oldSizes) {
    const int64_t old = oldSizes.at(name);
    std::string fault;
    for (const int64_t other : {2 * old, old / 2}) {
        // One would broadcast, and so hide the fault.
        if (other <= 1) continue;
        Scope scope = Scope::of(model);
        for (const auto& [each, size] : oldSizes) scope.sizes[each] = each == name ? other : size;
        const std::optional<std::string> found = firstNewFault(model, inference, model, Inference(model, scope));
        if (!found) return;
        if (fault.empty()) fault = fmt::format("with {} = {}, {}", name, other, *found);
    }
    throw Error("{} cannot be free: {}", quote(name), fault);
}

/// A node that picks by positions which were written into the model gives the first item alone, and no error.
void requireBatchInOutputs(const Graph& model, const Inference& inference, const std::string& name, int64_t oldSize) {
    const auto mayHaveIt = [&](const Fact* fact) {
        return !fact || std::ranges::any_of(fact->shape, [&](const Size& size) {
            return size.isOwnOrUnknown() || std::ranges::count(size.names(), name) > 0;
        });
    };
    const std::vector<Slot> outputs = nodesWithRole(model, Role::Output);
    for (const Slot output : outputs) {
        const Shape shape = inference.fact({output}) ? inference.fact({output})->shape : Shape();
        const auto isMerged = [&](const Size& size) {
            return !size.name() && std::ranges::count(size.names(), name) > 0;
        };
        if (!shape.empty() && shape[0] == oldSize && std::ranges::count(shape, Size::named(name)) == 0 &&
            std::ranges::any_of(shape, isMerged))
            throw Error("{} cannot be free: the output {} would be {}, with its items run together", quote(name),
                        quote(model.idOf(output)), toString(shape));
    }
    if (std::ranges::any_of(outputs, [&](Slot slot) { return mayHaveIt(inference.fact({slot})); })) return;
    const std::vector<Slot> order = topologyOf(model, outputs).order;
    const auto last = std::find_if(order.rbegin(), order.rend(), [&](Slot slot) {
        const std::vector<Source>& sources = model.sources(slot);
        return !sources.empty() && inference.dependence(slot) == Dependence::Data && inference.fact(sources[0]) &&
               mayHaveIt(inference.fact(sources[0]));
    });
    // A mean or a loss is meant to take all items together.
    const auto isTotal = [](const Operator* op) {
        return op->name == "reduce" || op->name == "loss" || usesBlocks(op->role);
    };
    if (last != order.rend() && !isTotal(inference.checked(*last).op))
        throw Error("{} cannot be free: {} {} makes {} of {}, so the outputs would not have it", quote(name),
                    model.node(*last)->op, quote(model.idOf(*last)), toString(inference.fact({*last})->shape),
                    toString(inference.fact(model.sources(*last)[0])->shape));
}

/// By block. The main graph has no name.
std::map<std::string, Former> formersOf(const Graph& model, const Dialect& dialect) {
    std::map<std::string, Former> formers{{"", {&model, Inference(model)}}};
    for (const auto& [name, scope] : commonScopesOf(model, formers[""].inference, dialect))
        formers[name] = {scope.block->graph.get(), Inference(*scope.block->graph, scope)};
    return formers;
}

}  // namespace

Reshaped withInputShapes(const Graph& model, const std::map<std::string, Shape>& shapes, const Dialect& dialect) {
    const std::map<std::string, Former> formers = formersOf(model, dialect);
    const Inference& before = formers.at("").inference;
    Reshaped result{model};
    Shape changedSizes;
    TrialSizes freed;
    for (const auto& [id, shape] : shapes) {
        const Fact* old = before.fact({model.slotOf(id)});
        for (size_t axis = 0; old && old->shape.size() == shape.size() && axis < shape.size(); ++axis) {
            if (old->shape[axis] == shape[axis] || !old->shape[axis].isNumber()) continue;
            changedSizes.push_back(old->shape[axis]);
            if (const auto name = shape[axis].name()) freed.try_emplace(*name, old->shape[axis].number());
        }
        Node input = *model.find(id);
        input.attrs.set("shape", toValue(shape));
        result.model.apply(Patch().put(std::move(input)));
    }
    // What follows a block can be mended only once the block is.
    for (size_t round = 0; round < formers.size() && !changedSizes.empty(); ++round) {
        const int64_t countBefore = result.mendedCount;
        result.model = rewriteModel(result.model, dialect, [&](Rewriter& rewriter, const std::string& block) {
            if (!formers.contains(block)) return;
            Mender mender(rewriter, formers.at(block), changedSizes);
            rewriter.walk([&](Slot slot) { result.mendedCount += mender.visit(slot) ? 1 : 0; });
        });
        if (result.mendedCount == countBefore) break;
    }
    const Inference after(result.model);
    if (const auto fault = firstNewFault(model, before, result.model, after))
        throw Error("with that shape, {}", *fault);
    for (const auto& entry : freed) requireFreedom(result.model, after, entry.first, freed);
    for (const auto& entry : shapes) {
        const auto batch = entry.second.empty() ? freed.end() : freed.find(entry.second[0].name().value_or(""));
        if (batch != freed.end() && after.errorCount() == 0)
            requireBatchInOutputs(result.model, after, batch->first, batch->second);
    }
    return result;
}

}  // namespace sw
