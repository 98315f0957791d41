#include "core/ops/catalogue.h"
#include "core/ops/quantization.h"
#include "core/ops/stated_types.h"

namespace sw {

std::vector<Fact> statedFacts(const Value& types) {
    std::vector<Fact> facts;
    for (const Value& stated : listOf(types)) {
        if (stated.isNull() || stated.fields()["shape"].isNull()) break;
        const std::string& type = stated.fields()["dtype"].text();
        Fact& fact =
            facts.emplace_back(makeFact(parseDType(type).value_or(DType::UInt8), shapeOf(stated.fields()["shape"])));
        if (!parseDType(type) || fact.rank() > maxRank) fact.foreignType = type;
        const Value& zeroPoint = stated.fields()["zero_point"];
        if (const Value& scale = stated.fields()["scale"]; scale.isNumber() && ops::isQuantizable(fact.dtype))
            fact.quantization = {scale.real(), zeroPoint.isWhole() ? zeroPoint.integer() : 0};
    }
    return facts;
}

namespace ops {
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

/// The names that the file gave to the inputs' sizes stand for whatever those sizes are now.
std::vector<Fact> inferOpaque(const Rule& rule) {
    std::map<std::string, Size> sizes;
    for (int port = 0; const Value& stated : listOf(rule.attrs["inputs"])) {
        const Value::List& shape = listOf(fieldsOf(stated)["shape"]);
        for (size_t axis = 0;
             rule.isWired(port) && shape.size() == rule.input(port).shape.size() && axis < shape.size(); ++axis)
            if (shape[axis].isText()) sizes.try_emplace(shape[axis].text(), rule.input(port).shape[axis]);
        ++port;
    }
    std::vector<Fact> outputs = statedFacts(rule.attrs["outputs"]);
    for (Fact& output : outputs)
        for (Size& size : output.shape) size = size.substituted(sizes);
    return outputs;
}

}  // namespace

Operator opaque() {
    using enum AttributeType;
    return {
        .name = "opaque",
        .family = Family::Foreign,
        .help = "A node of an imported model that is kept as it was, but cannot run.",
        .attributes =
            {{.name = "op_type",
              .type = Text,
              .help = "Its operator, in the file that it came from.",
              .required = true},
             {"domain", Text, "That operator's domain.", ""},
             {"reason", Text, "Why it cannot run."},
             {"outputs", TensorTypes, "What the file says of each output.", Value::List{Value()}},
             {"inputs", TensorTypes,
              "What it says of each input. A name there stands, in the outputs, for the size that the input has now."}},
        .inputsFor = opaqueInputs,
        .outputCount = [](const Attributes& attrs) { return static_cast<int>(attrs["outputs"].list().size()); },
        .validate = validateOpaque,
        .infer = inferOpaque,
        .caption = foreignName,
        .role = Role::Opaque,
        .isRare = true};
}

}  // namespace ops
}  // namespace sw
