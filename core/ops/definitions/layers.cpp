#include <numbers>

#include "core/ops/catalogue.h"
#include "core/ops/layer_kit.h"

// The operators that exist only for networks in training.
namespace sw::ops {
namespace {

WiredForm embeddingForm(const Rule& rule) {
    rule.requireIndices(0);
    WiredForm form{rule.attrs.dtype("dtype")};
    // Of variance 1, as PyTorch's is.
    const Wire table =
        form.own({"weight", {rule.attrs.integer("count"), rule.attrs.integer("units")}, 0, std::numbers::sqrt3});
    form.outputs = {form.steps.add("gather", "gather", {table, WiredForm::input(0)})};
    return form;
}

}  // namespace

Operator embedding() {
    constexpr std::array floats{DType::Float32, DType::Float16, DType::BFloat16, DType::Float64};
    AttributeSpec dtype = optional(dtypeAttribute("The type of the vectors.", floats));
    dtype.fallback = "float32";
    return withLayer(
        {.name = "embedding",
         .family = Family::Layer,
         .help = "Looks each index up in a table of vectors that it owns.",
         .aliases = "tokens vocabulary lookup",
         .inputs = {{{"indices"}}},
         .attributes = {{.name = "count", .help = "How many vectors there are.", .required = true, .minimum = 1},
                        {.name = "units", .help = "The length of each.", .required = true, .minimum = 1},
                        dtype},
         .caption =
             [](const Attributes& attrs) { return toString(Dims{attrs.integer("count"), attrs.integer("units")}); },
         .start = [](const Fact*) { return Starter{{{"count", 256}, {"units", 32}}}; },
         .axes = Axes::Reshaped},
        {.inputs = {{{"indices"}}}, .form = embeddingForm});
}

Operator dropout() {
    return {.name = "dropout",
            .family = Family::Layer,
            .help = "Does nothing in a run. In the exported PyTorch module, it zeroes elements at random in training.",
            .aliases = "regularize",
            .inputs = {{{"data"}}},
            .attributes = {{"rate", AttributeType::Real, "The share of the elements to zero, from 0 to 1.", 0.5}},
            .validate =
                [](const Rule& rule) {
                    if (const double rate = rule.attrs.real("rate"); rate < 0 || rate > 1)
                        Rule::failAttribute("rate", R"(has {} for "rate", which must be from 0 to 1)", rate);
                },
            .infer =
                [](const Rule& rule) {
                    rule.requireFloat(0);
                    return std::vector{alike(rule.input(0))};
                },
            .lower = [](const Lowering& node) { return std::vector{node.input(0)}; },
            .caption = [](const Attributes& attrs) { return toJson(attrs["rate"]); },
            .start = [](const Fact*) { return Starter{{{"rate", 0.1}}}; }};
}

}  // namespace sw::ops
