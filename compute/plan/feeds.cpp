#include "compute/plan/feeds.h"

#include "core/ops/fill.h"
#include "core/ops/rule.h"
#include "core/ops/source_data.h"
#include "core/tensor/picture_axes.h"

namespace sw::plan {

namespace {

bool takesPicture(const TensorType& type, const Dims& dims) {
    const std::optional<PictureAxes> axes = pictureAxesOf(toShape(dims));
    if (!axes || !axes->channel || (!isFloat(type.dtype) && byteSize(type.dtype) > 1)) return false;
    // Any number of rows of a fixed width is a sequence of features, and so is one channel at rank 3.
    const bool isSequence = (!type.shape[axes->row].isNumber() && type.shape[axes->column].isNumber()) ||
                            (dims.size() == 3 && dims[*axes->channel] == 1);
    return !isSequence;
}

}  // namespace

void Feeds::bind(const std::string& id, const Attributes& attrs, std::vector<Problem>& warnings) {
    const auto feed = request_.feeds.find(id);
    if (feed == request_.feeds.end()) return;
    const TensorType type = declaredType(attrs);
    const Tensor& given = feed->second;
    if (given.dtype() != type.dtype || (!takesAnyRank(attrs) && !admits(type.shape, given.dims()))) {
        Rule::fail(Code::MissingInput, {}, "is {}, but is given {}", toString(type), toString(given.type()));
    }
    for (int axis = 0; axis < type.rank(); ++axis) {
        const auto name = type.shape[axis].name();
        if (!name) continue;
        const Binding& bound = bindings_.try_emplace(*name, Binding{given.dims()[axis], id}).first->second;
        if (bound.size == given.dims()[axis]) continue;
        const std::string complaint = fmt::format("is given {} for the size {}, but {} was given {}",
                                                  given.dims()[axis], quote(*name), quote(bound.input), bound.size);
        if (attrs.boolean("strict_names")) Rule::fail({Code::MissingInput, complaint});
        warnings.push_back({.code = Code::Nonstandard, .complaint = complaint, .severity = Severity::Warning});
    }
}

Tensor Feeds::dataFor(const std::string& id, const Attributes& attrs) {
    const TensorType type = declaredType(attrs);
    if (const auto feed = request_.feeds.find(id); feed != request_.feeds.end()) {
        return feed->second.withQuantization(type.quantization);
    }
    const bool hasOwn = attrs.has("values") || attrs.has("fill");
    if (!hasOwn && !request_.sampleMissing) {
        Rule::fail(Code::MissingInput, {}, R"(has no data: give it a file, or "values" or a "fill" in the graph)");
    }
    if (takesAnyRank(attrs)) Rule::fail(Code::MissingInput, {}, "takes any rank, and is given no data that says which");
    Dims dims;
    for (const Size& size : type.shape) {
        const std::string name = (size.isUnknown() ? ownSize(id, 0, dims.size()) : size).name().value_or("");
        if (size.isNumber() || bindings_.contains(name)) {
            dims.push_back(size.isNumber() ? size.number() : bindings_.at(name).size);
            continue;
        }
        if (!request_.sampleMissing) {
            Rule::fail(Code::MissingInput, {}, "has the size {}, and is given no data that says what it is",
                       quote(toString(size)));
        }
        const auto chosen = request_.trialSizes.find(name);
        dims.push_back(chosen == request_.trialSizes.end() ? usualTrialSize(dims.size()) : chosen->second);
        bindings_.emplace(name, Binding{dims.back(), id});
    }
    const Tensor data = hasOwn ? *writtenData(attrs, dims)
                               : makeFill({.pattern = takesPicture(type, dims) ? "test_card" : "noise",
                                           .roles = pictureRecipeOf(attrs).roles},
                                          type.dtype, dims);
    return data.withQuantization(type.quantization);
}

}  // namespace sw::plan
