#include "core/primitives/formula.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace sw::prim {
namespace {

constexpr size_t mostTermsShown = 9;
constexpr size_t longestPart = 300;
/// Sums within sums past this are shown as their values.
constexpr int deepestSum = 2;

}  // namespace

std::string Formula::of(ValueId value, int64_t cell) const {
    const Phrase whole = term(value, cell, 0);
    return whole.name.empty() && whole.varies ? whole.text : whole.name;
}

Formula::Phrase Formula::number(ValueId value, int64_t cell, bool varies) const {
    const Tensor& tensor = tensors_.at(value);
    const Number element = tensor.at(cell);
    const std::string text =
        isFloat(tensor.dtype()) ? fmt::format("{:.4g}", element.real()) : toString(element, tensor.dtype());
    return {text, Phrase::Atom, varies};
}

Formula::Phrase Formula::applied(ScalarOp op, DType dtype, const std::vector<Phrase>& operands) {
    if (op == ScalarOp::Cast) {
        return isFloat(dtype) || byteSize(dtype) > 1
                   ? Phrase{operands[0].text, operands[0].binding, true}
                   : Phrase{fmt::format("{}({})", toString(dtype), operands[0].text), Phrase::Atom, true};
    }
    if (op == ScalarOp::Select) {
        const bool holds = operands[0].text == "true";
        return {operands[holds ? 1 : 2].text, operands[holds ? 1 : 2].binding, true};
    }
    const std::string_view infix = traitsOf(op).infix;
    std::vector<std::string> parts;
    const auto binding = op == ScalarOp::Mul || op == ScalarOp::Div ? Phrase::Product : Phrase::Sum;
    for (const Phrase& operand : operands) {
        const bool groupsTighter = !parts.empty() && op != ScalarOp::Add;
        parts.push_back(infix.empty()
                            ? operand.text
                            : operand.within(static_cast<Phrase::Binding>(binding + (groupsTighter ? 1 : 0))));
    }
    if (infix.empty()) return {fmt::format("{}({})", toString(op), fmt::join(parts, ", ")), Phrase::Atom, true};
    return {fmt::to_string(fmt::join(parts, fmt::format(" {} ", infix))), binding, true};
}

Formula::Phrase Formula::mapped(ValueId value, int64_t cell, int depth) const {
    const Definition& definition = program_.values[value];
    const ScalarOp op = std::get<Map>(definition.primitive).op;
    std::vector<Phrase> operands;
    for (ValueId operand : definition.operands) {
        const bool isCondition = op == ScalarOp::Select && operands.empty();
        operands.push_back(isCondition ? number(operand, cell, false) : term(operand, cell, depth));
    }
    if (std::ranges::none_of(operands, &Phrase::varies)) return number(value, cell, false);
    Phrase result = applied(op, definition.dtype, operands);
    if (result.text.size() <= longestPart) return result;
    // Too long to read: the longest operand gives way to its value.
    const auto longest = std::ranges::max_element(operands, {}, [](const Phrase& each) { return each.text.size(); });
    *longest = number(definition.operands[longest - operands.begin()], cell, true);
    return applied(op, definition.dtype, operands);
}

Formula::Phrase Formula::summed(ValueId value, int64_t cell, const std::vector<Read>& reads, int depth) const {
    if (depth == deepestSum) return number(value, cell, true);
    const Definition& definition = program_.values[value];
    const auto* window = std::get_if<Window>(&definition.primitive);
    const auto operand = [&](size_t k) {
        return term(definition.operands[reads[k].operand], reads[k].cell, depth + 1);
    };
    const size_t width = window ? 1 : 2;
    const size_t count = reads.size() / width;
    const size_t shown = count > mostTermsShown ? 4 : count;
    const auto [dataZero, weightsZero] = zeroPointsOf(definition.primitive);
    const auto factor = [&](size_t k, int32_t zeroPoint) {
        return zeroPoint == 0 ? operand(k)
                              : applied(ScalarOp::Sub, definition.dtype, {operand(k), {std::to_string(zeroPoint)}});
    };
    std::vector<Phrase> terms;
    for (size_t k = 0; k < shown; ++k) {
        terms.push_back(window ? operand(k)
                               : applied(ScalarOp::Mul, definition.dtype,
                                         {factor(2 * k, dataZero), factor(2 * k + 1, weightsZero)}));
    }
    if (shown < count) terms.push_back({fmt::format("… {} more", count - shown)});
    if (reads.size() % width != 0) terms.push_back(operand(reads.size() - 1));  // The bias.
    if (std::ranges::none_of(terms, &Phrase::varies)) return number(value, cell, false);
    return applied(window ? combinerOf(window->reducer) : ScalarOp::Add, definition.dtype, terms);
}

Formula::Phrase Formula::term(ValueId value, int64_t cell, int depth) const {
    const Definition& definition = program_.values[value];
    if (const auto input = inputs_.find(value); input != inputs_.end()) {
        Phrase given = number(value, cell, true);
        given.name = fmt::format("{}[{}]", input->second, fmt::join(indexOf(cell, definition.dims), ", "));
        return given;
    }
    const Primitive& primitive = definition.primitive;
    if (std::holds_alternative<Map>(primitive)) return mapped(value, cell, depth);
    const auto* sequential = std::get_if<Sequential>(&primitive);
    if (sequential && (sequential->reducer || !isIndexed(primitive))) return number(value, cell, true);
    const bool gathers = isIndexed(primitive);
    const std::vector<Read> reads =
        readsOf(program_, value, cell, gathers ? &tensors_.at(definition.operands[1]) : nullptr);
    if (reads.empty()) {
        Phrase own = number(value, cell, false);
        if (std::holds_alternative<Pad>(primitive)) own.name = "padding";
        return own;
    }
    const bool sums = std::holds_alternative<Window>(primitive) || std::holds_alternative<Conv>(primitive) ||
                      std::holds_alternative<MatMul>(primitive);
    return sums ? summed(value, cell, reads, depth) : term(definition.operands[reads[0].operand], reads[0].cell, depth);
}

}  // namespace sw::prim
