#include <fmt/format.h>
#include <fmt/ranges.h>

#include <utility>

#include "app/cli/commands.h"
#include "app/cli/printing.h"
#include "core/formats/graph/graph_schema.h"
#include "core/ops/operator.h"

namespace sw::cli {
namespace {

Fields describeOperator(const Operator& op) {
    Value::List inputs;
    for (const InputSpec& port : op.inputs.ports)
        inputs.emplace_back(Fields{{"name", port.name}, {"optional", port.optional}});
    Value::List attributes;
    for (const AttributeSpec& spec : op.attributes) {
        attributes.emplace_back(Fields{{"name", spec.name},
                                       {"type", describeType(spec)},
                                       {"required", spec.required},
                                       {"default", spec.fallback},
                                       {"words", spec.words},
                                       {"help", spec.help}});
    }
    return {{"name", op.name},  {"family", toString(op.family)}, {"help", op.help},
            {"inputs", inputs}, {"more_inputs", op.inputs.open}, {"attributes", attributes}};
}

std::string signatureOf(const Operator& op) {
    std::vector<std::string> ports;
    for (const InputSpec& port : op.inputs.ports) ports.push_back(port.optional ? "[" + port.name + "]" : port.name);
    if (op.inputs.open) ports.emplace_back("...");
    return fmt::format("{}({})", op.name, fmt::join(ports, ", "));
}

void printOperator(const Operator& op) {
    fmt::print("{}\n  {}\n", signatureOf(op), op.help);
    for (const AttributeSpec& spec : op.attributes) {
        const std::string standing = spec.required            ? "; required"
                                     : spec.fallback.isNull() ? ""
                                                              : "; default " + toJson(spec.fallback);
        fmt::print("    {:18} {}\n    {:18} ({}{})\n", spec.name, spec.help, "", describeType(spec), standing);
    }
    fmt::print("\n");
}

void printReference() {
    fmt::print(
        "# Operator reference\n\nThis page is the output of `shapewire ops --markdown`. Optional inputs are in "
        "brackets.\n"
        "[Operators](operators.md) gives the rules that they share and the finer points.\n");
    std::optional<Family> family;
    for (const Operator& op : allOperators()) {
        if (std::exchange(family, op.family) != op.family) fmt::print("\n## {}\n", toString(op.family));
        fmt::print("\n### {}\n\n`{}`: {}\n", op.name, signatureOf(op), op.help);
        if (!op.attributes.empty()) fmt::print("\n| Attribute | Takes | Default | Meaning |\n|---|---|---|---|\n");
        for (const AttributeSpec& spec : op.attributes) {
            const std::string standing = spec.required            ? "required"
                                         : spec.fallback.isNull() ? ""
                                                                  : "`" + toJson(spec.fallback) + "`";
            fmt::print("| `{}` | {} | {} | {} |\n", spec.name, describeType(spec), standing, spec.help);
        }
    }
}

}  // namespace

int listOperators(const Arguments& arguments) {
    if (arguments.schema) {
        fmt::print("{}", graphJsonSchema());
    } else if (arguments.markdown) {
        printReference();
    } else if (arguments.json) {
        Value::List operators;
        for (const Operator& op : allOperators()) operators.emplace_back(describeOperator(op));
        printJson({{"operators", operators}});
    } else {
        for (const Operator& op : allOperators()) printOperator(op);
    }
    return exitDone;
}

}  // namespace sw::cli
