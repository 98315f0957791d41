#include "core/ops/catalogue.h"
#include "core/ops/common.h"

// The operators that use blocks. core/infer/uses.cpp and compute/plan/lower_graph.cpp go into them.
namespace sw::ops {
namespace {

AttributeSpec blockNameAttribute(std::string_view name, std::string_view help) {
    return {.name = name, .type = AttributeType::Block, .help = help, .required = true};
}

AttributeSpec carriedAttribute() {
    return {
        .name = "carried", .help = "How many values go from each iteration to the next.", .fallback = 1, .minimum = 0};
}

Operator usingBlocks(Role role, Operator op) {
    op.family = Family::Control;
    op.role = role;
    op.isRare = true;
    op.attributes.push_back(
        {"params", AttributeType::Params, "Values for the block's params, in place of their defaults."});
    if (!op.caption) op.caption = [name = op.attributes[0].name](const Attributes& attrs) { return attrs.word(name); };
    return op;
}

std::string blockUseCaption(const Attributes& attrs) {
    return attrs.word("name") + (attrs.integer("repeat") > 1 ? fmt::format(" ×{}", attrs.integer("repeat")) : "");
}

}  // namespace

Operator block() {
    return usingBlocks(
        Role::Block,
        {.name = "block",
         .help = "A use of one of the model's blocks, whose inputs and outputs are its ports.",
         .aliases = "function subgraph module call",
         .attributes = {blockNameAttribute("name", "The block."),
                        {.name = "repeat",
                         .help = "Chains this many copies: each one's outputs are the next one's first inputs.",
                         .fallback = 1,
                         .minimum = 1}},
         .caption = blockUseCaption});
}

Operator branch() {
    return usingBlocks(Role::If, {.name = "if",
                                  .help = "Runs one of two blocks on its further inputs, as a single bool says.",
                                  .aliases = "branch condition else",
                                  .inputs = {{{"condition", false, Wiring::DecidesShape}}},
                                  .attributes = {blockNameAttribute("then", "The block for true."),
                                                 blockNameAttribute("else", "The block for false, with as many ports."),
                                                 {"outputs", AttributeType::TensorTypes,
                                                  "The outputs' types, for where the branches do not tell them."}}});
}

Operator loop() {
    return usingBlocks(
        Role::Loop,
        {.name = "loop",
         .help = "Runs a block up to a count of times, while a condition holds. It gives the carried values, then the "
                 "others stacked.",
         .aliases = "while for iterate",
         .inputs = {{{"count", true}, {"condition", true}}},
         .attributes = {
             blockNameAttribute(
                 "body",
                 "It takes the iteration's number, the condition, the carried values and any further inputs. "
                 "It gives the condition, the carried values and any others."),
             carriedAttribute()}});
}

Operator scan() {
    using enum AttributeType;
    return usingBlocks(
        Role::Scan,
        {.name = "scan",
         .help = "Runs a block on each slice of some tensors. It gives the carried values, then the others stacked.",
         .aliases = "fold map iterate",
         .attributes = {
             blockNameAttribute("body",
                                "It takes the carried values, a slice of each scanned input and any further inputs. "
                                "It gives the carried values and any others."),
             carriedAttribute(),
             {.name = "scanned", .help = "How many inputs are cut into slices.", .fallback = 1, .minimum = 1},
             {"input_axes", Integers, "The axis to cut, for each scanned input. Zeros if left out."},
             {"output_axes", Integers, "The axis to stack along, for each stacked output. Zeros if left out."},
             {"reversed_inputs", Integers, "1 for each scanned input that is read from its end."},
             {"reversed_outputs", Integers, "1 for each stacked output that is filled from its end."}}});
}

}  // namespace sw::ops
