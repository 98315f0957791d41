#include "core/primitives/formula.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/primitives/cells.h"

namespace sw::prim {
namespace {

constexpr size_t mostTermsShown = 9;
constexpr size_t longestPart = 300;
/// Sums within sums past this are shown as their values.
constexpr int deepestSum = 2;

std::string_view infixOf(ScalarOp op) {
    switch (op) {
        case ScalarOp::Add: return "+";
        case ScalarOp::Sub: return "−";
        case ScalarOp::Mul: return "×";
        case ScalarOp::Div: return "/";
        case ScalarOp::Equal: return "=";
        case ScalarOp::Less: return "<";
        case ScalarOp::LessEqual: return "≤";
        default: return "";
    }
}

}  // namespace

std::string Formula::of(ValueId value, int64_t cell) const {
    const Term whole = term(value, cell, 0);
    return whole.name.empty() && whole.varies ? whole.text : whole.name;
}

Formula::Term Formula::number(ValueId value, int64_t cell, bool varies) const {
    const Tensor& tensor = tensors_.at(value);
    const Number element = tensor.at(cell);
    const std::string text =
        isFloat(tensor.dtype()) ? fmt::format("{:.4g}", element.real()) : toString(element, tensor.dtype());
    return {text, Term::Atom, varies};
}

Formula::Term Formula::applied(ScalarOp op, DType dtype, const std::vector<Term>& operands) {
    if (op == ScalarOp::Cast) {
        return isFloat(dtype) || byteSize(dtype) > 1
                   ? Term{operands[0].text, operands[0].binding, true}
                   : Term{fmt::format("{}({})", toString(dtype), operands[0].text), Term::Atom, true};
    }
    if (op == ScalarOp::Select) {
        const bool holds = operands[0].text == "true";
        return {operands[holds ? 1 : 2].text, operands[holds ? 1 : 2].binding, true};
    }
    const std::string_view infix = infixOf(op);
    std::vector<std::string> parts;
    const auto binding = op == ScalarOp::Mul || op == ScalarOp::Div ? Term::Product : Term::Sum;
    for (const Term& operand : operands) {
        const bool groupsTighter = !parts.empty() && op != ScalarOp::Add;
        parts.push_back(infix.empty() ? operand.text
                                      : operand.within(static_cast<Term::Binding>(binding + (groupsTighter ? 1 : 0))));
    }
    if (infix.empty()) return {fmt::format("{}({})", toString(op), fmt::join(parts, ", ")), Term::Atom, true};
    return {fmt::to_string(fmt::join(parts, fmt::format(" {} ", infix))), binding, true};
}

Formula::Term Formula::term(ValueId value, int64_t cell, int depth) const {
    const Definition& definition = program_.values[value];
    if (const auto input = inputs_.find(value); input != inputs_.end()) {
        Term given = number(value, cell, true);
        given.name = fmt::format("{}[{}]", input->second, fmt::join(indexOf(cell, definition.dims), ", "));
        return given;
    }
    const Primitive& primitive = definition.primitive;
    const bool gathers = std::holds_alternative<Gather>(primitive);
    const std::vector<Read> reads =
        readsOf(program_, value, cell, gathers ? &tensors_.at(definition.operands[1]) : nullptr);
    const auto operand = [&](size_t k, int deeper) {
        return term(definition.operands[reads[k].operand], reads[k].cell, depth + deeper);
    };
    if (reads.empty()) {
        Term own = number(value, cell, false);
        if (std::holds_alternative<Pad>(primitive)) own.name = "padding";
        return own;
    }

    Term result;
    std::vector<Term> operands;
    const auto* window = std::get_if<Window>(&primitive);
    const auto* map = std::get_if<Map>(&primitive);
    if (map) {
        for (size_t k = 0; k < reads.size(); ++k) {
            const bool isCondition = map->op == ScalarOp::Select && k == 0;
            operands.push_back(isCondition ? number(definition.operands[0], cell, false) : operand(k, 0));
        }
        result = applied(map->op, definition.dtype, operands);
    } else if (window || std::holds_alternative<Conv>(primitive) || std::holds_alternative<MatMul>(primitive)) {
        if (depth == deepestSum) return number(value, cell, true);
        const size_t width = window ? 1 : 2;
        const size_t count = reads.size() / width;
        const size_t shown = count > mostTermsShown ? 4 : count;
        for (size_t k = 0; k < shown; ++k) {
            operands.push_back(
                window ? operand(k, 1)
                       : applied(ScalarOp::Mul, definition.dtype, {operand(2 * k, 1), operand(2 * k + 1, 1)}));
        }
        if (shown < count) operands.push_back({fmt::format("… {} more", count - shown)});
        if (reads.size() % width != 0) operands.push_back(operand(reads.size() - 1, 1));
        result = applied(window ? combinerOf(window->reducer) : ScalarOp::Add, definition.dtype, operands);
    } else {
        return operand(0, 0);
    }
    if (std::ranges::none_of(operands, &Term::varies)) return number(value, cell, false);
    if (result.text.size() <= longestPart || !map) return result;
    // Too long to read: the longest operand gives way to its value.
    const auto longest = std::ranges::max_element(operands, {}, [](const Term& each) { return each.text.size(); });
    *longest = number(definition.operands[longest - operands.begin()], cell, true);
    return applied(map->op, definition.dtype, operands);
}

}  // namespace sw::prim
