#include <fmt/format.h>

#include "app/cli/commands.h"
#include "app/cli/printing.h"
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

void printOperator(const Operator& op) {
    std::vector<std::string> ports;
    for (const InputSpec& port : op.inputs.ports) ports.push_back(port.optional ? "[" + port.name + "]" : port.name);
    if (op.inputs.open) ports.emplace_back("...");
    fmt::print("{}({})\n  {}\n", op.name, fmt::join(ports, ", "), op.help);
    for (const AttributeSpec& spec : op.attributes) {
        const std::string standing = spec.required            ? "; required"
                                     : spec.fallback.isNull() ? ""
                                                              : "; default " + toJson(spec.fallback);
        fmt::print("    {:18} {}\n    {:18} ({}{})\n", spec.name, spec.help, "", describeType(spec), standing);
    }
    fmt::print("\n");
}

}  // namespace

int listOperators(const Arguments& arguments) {
    Value::List operators;
    for (const Operator& op : allOperators()) {
        if (!arguments.json) printOperator(op);
        operators.emplace_back(describeOperator(op));
    }
    if (arguments.json) printJson({{"operators", operators}});
    return exitDone;
}

}  // namespace sw::cli
