#include "core/ops/axis_flow.h"
#include "core/ops/catalogue.h"
#include "core/ops/fill.h"
#include "core/ops/layer_kit.h"
#include "core/ops/source_data.h"
#include "core/ops/spelling.h"

namespace sw {

TensorType declaredType(const Attributes& attrs) {
    return {attrs.dtype("dtype"), takesAnyRank(attrs) ? Shape() : attrs.shape("shape"), ops::quantizationOf(attrs)};
}

std::optional<Tensor> writtenData(const Attributes& attrs, const Dims& dims, int64_t ownSeed) {
    if (attrs.has("values")) return toTensor(attrs["values"], attrs.dtype("dtype")).reshaped(dims);
    if (!attrs.has("fill")) return std::nullopt;
    Fill fill{attrs.word("fill"), attrs.integer("seed") ^ ownSeed};
    if (attrs.isInSchema("layout") && attrs.has("layout")) fill.roles = declaredRoles(attrs);
    if (const auto range = attrs.reals("range"); !range.empty()) fill.range = {range[0], range[1]};
    return makeFill(fill, attrs.dtype("dtype"), dims);
}

PictureRecipe pictureRecipeOf(const Attributes& attrs) {
    using enum PictureRecipe::Fit;
    return {attrs.is("fit", "crop")        ? Crop
            : attrs.is("fit", "letterbox") ? Letterbox
                                           : Stretch,
            attrs.is("channel_order", "bgr"), attrs.reals("mean"), attrs.reals("std"), declaredRoles(attrs)};
}

namespace ops {
namespace {

std::vector<AttributeSpec> sourceAttributes(std::string_view shapeHelp, std::string_view fileHelp) {
    return {
        dtypeAttribute("The type of the elements."),
        {.name = "shape", .type = AttributeType::Sizes, .help = shapeHelp, .required = true, .minimum = 0},
        {"values", AttributeType::Elements, "The elements as stored, flat and row-major."},
        {"file", AttributeType::Path, fileHelp},
        {.name = "fill", .type = AttributeType::Choice, .help = "Made-up data.", .words = fillPatterns()},
        {"range", AttributeType::Reals, "The lowest and highest value of a ramp, noise or a test card."},
        {"seed", AttributeType::Integer, "Chooses the noise.", 0},
        scaleAttribute(false),
        zeroPointAttribute(),
    };
}

void validateValues(const Rule& rule, const TensorType& type) {
    const auto dims = toDims(type.shape);
    if (!dims || takesAnyRank(rule.attrs))
        Rule::failAttribute("values", R"(has "values", so its shape must be numbers, not names)");
    rule.requireLength("values", elementCount(*dims), "element of " + toString(*dims));
    for (const Value& element : rule.attrs["values"].list()) {
        if (toNumber(element).fits(type.dtype)) continue;
        Rule::failAttribute("values", R"(has {} among its "values", which {} cannot hold)", toJson(element),
                            toString(type.dtype));
    }
}

/// Returns whether there is data.
bool validateSource(const Rule& rule) {
    validateQuantization(rule);
    const TensorType type = declaredType(rule.attrs);
    if (type.rank() > maxRank) {
        Rule::failAttribute("shape", R"(has {} axes in its "shape", and the most is {})", type.rank(), maxRank);
    }
    std::vector<std::string_view> given{"values", "file", "fill"};
    std::erase_if(given, [&](std::string_view name) { return !rule.attrs.has(name); });
    if (given.size() > 1) Rule::failAttribute(given[1], "takes its data from one place: keep {}", listWords(given));
    if (rule.attrs.has("values")) validateValues(rule, type);
    rule.requireLength("range", 2, "end");
    return !given.empty();
}

void validateInput(const Rule& rule) {
    validateSource(rule);
    if (std::ranges::count(rule.attrs.reals("std"), 0) > 0)
        Rule::failAttribute("std", R"(has 0 in "std", and cannot divide by that)");
}

WiredForm learnedConstantForm(const Rule& rule) {
    WiredForm form{rule.attrs.dtype("dtype")};
    // The deviation of 0.02 that is usual for positions and class tokens.
    form.outputs = {form.own({"", rule.attrs.integers("shape"), 0, 0.035})};
    return form;
}

void validateConstant(const Rule& rule) {
    const bool isLearned = rule.attrs.boolean("learned");
    if (isLearned && (!isFloat(rule.attrs.dtype("dtype")) || rule.attrs.has("scale")))
        Rule::failAttribute("learned", "can be learned only if it holds plain floats");
    const bool hasWrittenData = (validateSource(rule) || (isLearned && !rule.attachment)) && !rule.attrs.has("file");
    if (!hasWrittenData && !rule.attrs.has("file") && !rule.attachment) {
        Rule::failAttribute("values", R"(has no data: give it "values", "file" or "fill")");
    }
    const TensorType type = declaredType(rule.attrs);
    if (!toDims(type.shape)) Rule::failAttribute("shape", "needs numbers for its sizes: only an input's may be names");
    if (hasWrittenData) return;
    const Attachment* file = rule.attachment;
    if (!file || !file->tensor) {
        Rule::failAttribute("file", "cannot read its file: {}", file ? file->problem : "it was not opened");
    }
    if (file->tensor->dtype() != type.dtype || toShape(file->tensor->dims()) != type.shape) {
        Rule::failAttribute("file", "is {} {}, but {} holds {}", toString(type.dtype), toString(type.shape),
                            rule.attrs.has("file") ? quote(rule.attrs.word("file")) : "its data",
                            toString(file->tensor->type()));
    }
}

std::vector<Fact> inferSource(const Rule& rule) {
    if (takesAnyRank(rule.attrs)) return {};
    return {Fact{declaredType(rule.attrs)}};
}

std::vector<Ref> lowerConstant(const Lowering& node) {
    const std::optional<Tensor> written = writtenData(node.attrs, node.resultDims());
    // Here, a file that cannot be read is this node's fault.
    if (!written) node.attachment->tensor->load();
    return {node.builder.constant(written ? *written : *node.attachment->tensor)};
}

std::vector<AttributeSpec> inputAttributes() {
    auto attributes = sourceAttributes(
        R"(Each size is a number, a name that the given data binds, or null for any size. "any" is any rank.)",
        "A picture, or an array as .npy, .npz, .safetensors, .pb or CSV.");
    attributes.push_back({"strict_names", AttributeType::Bool,
                          "Refuses data that gives one name two sizes. Otherwise that is a warning.", true});
    using enum AttributeType;
    attributes.insert(
        attributes.end(),
        {{.name = "layout",
          .type = Choice,
          .help = "Whether channels come after the spatial axes or before them. The shape tells, if left out.",
          .words = {"NHWC", "NCHW"},
          .implied = "as the shape tells"},
         {.name = "fit",
          .type = Choice,
          .help = "How a picture of other proportions is resized. crop keeps its centre, and letterbox adds grey bars.",
          .fallback = "stretch",
          .words = {"stretch", "crop", "letterbox"}},
         {.name = "channel_order",
          .type = Choice,
          .help = "The order of a picture's colours.",
          .fallback = "rgb",
          .words = {"rgb", "bgr"}},
         {"mean", Reals, "Taken from a picture's values of 0 to 1: one number, or one for each channel."},
         {"std", Reals, "Divides them after that."}});
    attributes[1].words = {"any"};
    return attributes;
}

std::string sourceCaption(const Attributes& attrs) {
    if (!attrs.has("dtype")) return "";
    const std::string& type = attrs.word("dtype");
    if (attrs.isInSchema("learned") && attrs.boolean("learned")) return "learned";
    if (attrs.has("fill")) return type + " " + attrs.word("fill");
    if (attrs.has("file")) return attrs.word("file").substr(attrs.word("file").rfind('/') + 1);
    return attrs.has("values") && attrs["values"].list().size() <= 4 ? toJson(attrs["values"]) : type;
}

}  // namespace

Operator input() {
    return {.name = "input",
            .family = Family::Data,
            .help = "A tensor given when the graph runs. Its own data serves when none is given.",
            .aliases = "placeholder image picture photo array",
            .attributes = inputAttributes(),
            .conditions = {{{"range"}, "fill"}, {{"seed"}, "fill", {"noise"}}, {{"zero_point"}, "scale"}},
            .validate = validateInput,
            .infer = inferSource,
            .caption = sourceCaption,
            .start =
                [](const Fact*) {
                    return Starter{{{"dtype", "float32"}, {"shape", Dims{1, 128, 128, 3}}, {"fill", "test_card"}}};
                },
            .role = Role::Input};
}

Operator constant() {
    Operator op{
        .name = "constant",
        .family = Family::Data,
        .help = "A tensor that is part of the graph.",
        .aliases = "weights number scalar vector initializer",
        .attributes = sourceAttributes("The size of each axis.", "A .npy file."),
        .conditions = {{{"range"}, "fill"}, {{"seed"}, "fill", {"noise"}}, {{"zero_point"}, "scale"}},
        .validate = validateConstant,
        .infer = inferSource,
        .lower = lowerConstant,
        .caption = sourceCaption,
        .start = [](const Fact*) { return Starter{{{"dtype", "float32"}, {"shape", Dims{1}}, {"values", Dims{1}}}}; },
        .role = Role::Constant};
    op.attributes.push_back(
        learnedAttribute("Makes it a weight that trains. It starts from its data, or without any from small noise."));
    return withLayer(std::move(op), {.attribute = "learned", .form = learnedConstantForm});
}

Operator identity() {
    return {.name = "identity",
            .family = Family::Data,
            .help = "Passes its input on unchanged.",
            .aliases = "reroute",
            .inputs = {{{"data"}}},
            .infer = [](const Rule& rule) { return std::vector{rule.input(0)}; },
            .lower = [](const Lowering& node) { return std::vector{node.input(0)}; },
            .takesSequences = true};
}

Operator output() {
    return {.name = "output",
            .family = Family::Data,
            .help = "A result of the graph, named by the node's id.",
            .aliases = "result",
            .inputs = {{{"value"}}},
            .infer = [](const Rule& rule) { return std::vector{rule.input(0)}; },
            .lower = [](const Lowering& node) { return std::vector{node.input(0)}; },
            .role = Role::Output};
}

}  // namespace ops
}  // namespace sw
