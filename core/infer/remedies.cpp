#include "core/infer/remedies.h"

#include <fmt/core.h>

#include "core/ops/checked_node.h"
#include "core/ops/node_view.h"
#include "core/ops/spelling.h"

namespace sw {
namespace {

class Remedies {
public:
    Remedies(const Node& node, const CheckedNode& checked, std::span<const Fact* const> inputs, const Problem& problem)
        : node_(node), checked_(checked), inputs_(inputs), problem_(problem) {}

    std::vector<Remedy> collect() {
        const bool inputsKnown =
            std::ranges::all_of(problem_.ports, [&](int port) { return port < std::ssize(inputs_) && inputs_[port]; });
        if (inputsKnown && !problem_.ports.empty()) {
            if (checked_.op->remedies) ideas_ = checked_.op->remedies({checked_.attrs, inputs_, nullptr}, problem_);
            forInputs();
        }
        if (problem_.code == Code::BadAttribute) forAttribute();
        forWeights();
        return std::move(ideas_);
    }

private:
    void forWeights() {
        if (problem_.code == Code::WeightsMismatch && problem_.severity == Severity::Error)
            ideas_.push_back({"Leave this layer untrained", {{"allow_untrained", true}}, {}, Remedy::Removal});
        const bool blamesWeights = std::ranges::any_of(problem_.ports, [](int port) { return port > 0; });

        if (!checked_.op->layer.adopt || checked_.ownsWeights || !blamesWeights || inputs_.empty() || !inputs_[0])
            return;
        ideas_.push_back({inputs_.size() > 1 ? "Replace the wired weights with its own, which follow its input"
                                             : "Give it weights of its own",
                          checked_.op->layer.adopt({checked_.attrs, inputs_, nullptr}),
                          {},
                          Remedy::Removal,
                          1});
    }

    void forInputs() {
        switch (problem_.code) {
            case Code::BroadcastMismatch:
                alignVector();
                changeLayoutOfInput();
                break;
            case Code::SuspiciousBroadcast:
                insert("Make {} a column too", problem_.ports[1], "unsqueeze", {{"axes", Dims{-1}}});
                insert("Drop the last axis of {}", problem_.ports[0], "squeeze", {{"axes", Dims{-1}}});
                break;
            case Code::WindowTooLarge:
                switchLayout();
                set("padding", "same");
                set("kernel", "global");
                break;
            case Code::ShapeMismatch:
            case Code::NotDivisible:
                switchLayout();
                changeLayoutOfInput();
                break;
            case Code::BadRank:
                insert("Give {} a batch axis", problem_.ports[0], "unsqueeze", {{"axes", Dims{0}}});
                insert("Give {} batch and channel axes", problem_.ports[0], "unsqueeze", {{"axes", Dims{0, -1}}});
                insert("Drop the axes of size 1 from {}", problem_.ports[0], "squeeze", {});
                break;
            case Code::BadAxis:
                set(problem_.attribute, checked_.attrs[problem_.attribute].isList() ? Value(Dims{-1}) : Value(-1));
                break;
            case Code::DTypeMismatch: convertTypes(); break;
            default: break;
        }
    }

    const AttributeSpec* specOf(std::string_view name) const {
        const auto& specs = checked_.op->attributes;
        const auto found = std::ranges::find(specs, name, &AttributeSpec::name);
        return found == specs.end() ? nullptr : &*found;
    }

    void set(std::string_view name, const Value& value) {
        if (specOf(name)) ideas_.push_back(settingAttribute(name, value));
    }

    void insert(std::string title, int port, std::string op, Fields attrs) {
        ideas_.push_back({std::move(title), {}, {{port, std::move(op), std::move(attrs)}}});
    }

    void switchLayout() {
        if (specOf("layout")) set("layout", checked_.attrs.is("layout", "NHWC") ? "NCHW" : "NHWC");
    }

    /// A value for each channel, where the channels are not the last axis.
    void alignVector() {
        if (problem_.ports.size() != 2) return;
        for (int side : {1, 0}) {
            const Fact& vector = *inputs_[problem_.ports[side]];
            const Fact& data = *inputs_[problem_.ports[1 - side]];
            const auto isLong = [](const Size& size) { return size != 1; };
            if (std::ranges::count_if(vector.shape, isLong) != 1) continue;
            const Size& length = *std::ranges::find_if(vector.shape, isLong);
            for (int k = 1; k <= data.rank(); ++k) {
                const int axis = k % data.rank();  // The batch is the least likely.
                if (data.shape[axis] != length) continue;
                Dims dims(data.rank() - axis, 1);
                dims[0] = length.isNumber() ? length.number() : -1;
                insert(fmt::format("Reshape {{}} to run along axis {}", axis), problem_.ports[side], "reshape",
                       {{"shape", dims}});
            }
        }
    }

    void changeLayoutOfInput() {
        for (size_t k = problem_.ports.size(); k-- > 0;) {
            const int port = problem_.ports[k];
            const int rank = inputs_[port]->rank();
            // Weights have one layout only.
            if (rank < 2 || (port > 0 && checked_.op->family == Family::Layer)) continue;
            const auto transpose = [&](std::string title, int first, int middle) {
                std::vector<int> order = allAxes(rank);
                std::rotate(order.begin() + first, order.begin() + middle, order.end());
                insert(std::move(title), port, "transpose", {{"order", order}});
            };
            if (rank > 3) {
                transpose("Transpose {} from NCHW to NHWC", 1, 2);
                transpose("Transpose {} from NHWC to NCHW", 1, rank - 1);
            } else {
                transpose("Swap the last two axes of {}", rank - 2, rank - 1);
            }
            if (rank == 3) {
                transpose("Transpose {} from CHW to HWC", 0, 1);
                transpose("Transpose {} from HWC to CHW", 0, 2);
            }
        }
    }

    /// Brings the inputs at fault to one type, and then all inputs, trying the types that lose least first.
    void convertTypes() {
        std::vector<DType> targets;
        std::array byRange = allDTypes;
        std::ranges::stable_sort(byRange, std::greater(), [](DType dtype) {
            return std::tuple(isFloat(dtype), traitsOf(dtype).bits, dtype == DType::UInt8);
        });
        for (DType dtype : byRange) {
            if (dtype == DType::Bool) continue;
            const auto hasIt = [&](int port) {
                return (inputs_[port]->quantization ? DType::Float32 : inputs_[port]->dtype) == dtype;
            };
            if (std::ranges::any_of(problem_.ports, hasIt)) targets.push_back(dtype);
        }
        if (problem_.ports.size() == 1) targets.insert(targets.end(), {DType::Float32, DType::Int64, DType::Bool});
        for (DType target : targets) {
            convert(problem_.ports, target);
            convert(allAxes(inputs_.size()), target);
        }
    }

    void convert(const std::vector<int>& ports, DType target) {
        Remedy remedy;
        for (int port : ports) {
            const Fact* fact = inputs_[port];
            if (!fact || (fact->dtype == target && !fact->quantization) ||
                checked_.inputs.ports[port].wiring == Wiring::DecidesShape)
                continue;
            remedy.insertions.push_back(fact->quantization
                                            ? Remedy::Insertion{port, "dequantize"}
                                            : Remedy::Insertion{port, "cast", {{"dtype", toString(target)}}});
        }
        if (remedy.insertions.empty()) return;
        const std::string others =
            remedy.insertions.size() > 1 ? " and " + counted(std::ssize(remedy.insertions) - 1, "more input") : "";
        remedy.title = remedy.insertions[0].op == "cast" ? fmt::format("Cast {{}}{} to {}", others, toString(target))
                                                         : "Dequantize {}" + others;
        ideas_.push_back(std::move(remedy));
    }

    void forAttribute() {
        const std::string& name = problem_.attribute;
        const Value& written = node_.attrs[name];
        const AttributeSpec* spec = specOf(name);
        if (!spec && !checked_.op->attributes.empty()) {
            std::vector<std::string_view> names;
            for (const AttributeSpec& each : checked_.op->attributes) names.push_back(each.name);
            const std::string meant(nearestWord(name, names));
            if (isLikelySlip(name, meant) && !node_.attrs.find(meant)) {
                ideas_.push_back({fmt::format("Rename {} to {}", escape(name), meant),
                                  {{name, Value()}, {meant, written}},
                                  {},
                                  Remedy::Spelling});
            }
        }
        if (spec && written.isText() && !spec->words.empty()) {
            const std::string_view meant = nearestWord(written.text(), spec->words);
            if (isLikelySlip(written.text(), meant))
                ideas_.emplace_back(settingAttribute(name, meant)).kind = Remedy::Spelling;
        }
        // One number for all axes, as PyTorch takes it.
        for (size_t count = 1; spec && written.isNumber() && count <= 3; ++count) {
            set(name, Value::List(count,
                                  spec->type == AttributeType::Pairs ? Value(Value::List{written, written}) : written));
        }
        if (node_.attrs.find(name))
            ideas_.push_back({"Remove " + escape(name), {{name, Value()}}, {}, Remedy::Removal});
    }

    const Node& node_;
    const CheckedNode& checked_;
    std::span<const Fact* const> inputs_;
    const Problem& problem_;
    std::vector<Remedy> ideas_;
};

}  // namespace

std::vector<Remedy> remediesFor(const Node& node, const CheckedNode& checked, std::span<const Fact* const> inputs,
                                const Problem& problem) {
    return checked.op ? Remedies(node, checked, inputs, problem).collect() : std::vector<Remedy>();
}

}  // namespace sw
