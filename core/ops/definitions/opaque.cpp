#include "core/ops/catalogue.h"
#include "core/ops/rule.h"

namespace sw::ops {
namespace {

std::string foreignName(const Attributes& attrs) {
    return attrs.word("domain").empty() ? attrs.word("op_type") : attrs.word("domain") + "." + attrs.word("op_type");
}

InputList opaqueInputs(const Attributes&, int written) {
    InputList inputs;
    for (int port = 0; port < written; ++port) inputs.ports.push_back({std::to_string(port), true});
    return inputs;
}

void validateOpaque(const Rule& rule) {
    const std::string reason = rule.attrs.has("reason") ? ": " + rule.attrs.word("reason") : "";
    rule.warn({Code::Opaque, fmt::format("is a form of {} that Shapewire keeps but cannot run{}",
                                         quote(foreignName(rule.attrs)), reason)});
}

std::vector<Fact> inferOpaque(const Rule& rule) {
    std::vector<Fact> outputs;
    for (const Value& stated : rule.attrs["outputs"].list()) {
        if (stated.isNull() || stated.fields()["shape"].isNull()) break;
        const std::string& type = stated.fields()["dtype"].text();
        Fact& fact = outputs.emplace_back(
            makeFact(parseDType(type).value_or(DType::UInt8), sw::shapeOf(stated.fields()["shape"])));
        if (!parseDType(type) || fact.rank() > maxRank) fact.foreignType = type;
    }
    return outputs;
}

}  // namespace

Operator opaque() {
    using enum AttributeType;
    return {.name = "opaque",
            .family = Family::Foreign,
            .help = "A node of an imported model that is kept as it was, but cannot run.",
            .attributes = {{.name = "op_type",
                            .type = Text,
                            .help = "Its operator, in the file that it came from.",
                            .required = true},
                           {"domain", Text, "That operator's domain.", ""},
                           {"reason", Text, "Why it cannot run."},
                           {"outputs", TensorTypes, "What the file says of each output.", Value::List{Value()}}},
            .inputsFor = opaqueInputs,
            .outputCount = [](const Attributes& attrs) { return static_cast<int>(attrs["outputs"].list().size()); },
            .validate = validateOpaque,
            .infer = inferOpaque,
            .caption = foreignName};
}

}  // namespace sw::ops
