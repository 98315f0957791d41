#include <map>

#include "core/ops/catalogue.h"
#include "core/ops/common.h"
#include "core/ops/functions.h"
#include "core/ops/indices.h"
#include "core/primitives/products.h"

// Linear algebra beyond one matrix product.
namespace sw::ops {
namespace {

/// One character for each axis. The axes under "..." get digits, counted from the last, since they align at the end.
struct Equation {
    std::vector<std::string> inputs;
    std::string output;
};

std::vector<std::string> termsOf(const Attributes& attrs) {
    std::vector<std::string> terms(1);
    const std::string& text = attrs.word("equation");
    for (const char letter : text.substr(0, text.find("->"))) {
        if (letter == ',')
            terms.emplace_back();
        else if (letter != ' ')
            terms.back() += letter;
    }
    return terms;
}

std::string withEllipsisSpelled(std::string term, int axes) {
    std::erase(term, ' ');
    const size_t dots = term.find("...");
    if (dots != std::string::npos) term.erase(dots, 3);
    if (!std::ranges::all_of(term, [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }))
        Rule::failAttribute("equation",
                            R"(needs an "equation" such as "bij,bjk->bik": letters, and "..." once in a term at most)");
    for (int k = 0; dots != std::string::npos && k < axes; ++k) term.insert(dots, 1, static_cast<char>('0' + k));
    return term;
}

Equation parseEquation(const NodeView& node) {
    Equation equation;
    int broadcastAxes = 0;
    for (int port = 0; const std::string& term : termsOf(node.attrs)) {
        const int unnamed = node.fact(port).rank() - static_cast<int>(withEllipsisSpelled(term, 0).size());
        equation.inputs.push_back(withEllipsisSpelled(term, unnamed));
        if (std::ssize(equation.inputs.back()) != node.fact(port).rank())
            Rule::fail(Code::BadRank, {port}, "has the term {} for an input of shape {}", quote(term),
                       toString(node.fact(port).shape));
        broadcastAxes = std::max(broadcastAxes, unnamed);
        ++port;
    }
    const std::string& text = node.attrs.word("equation");
    if (const size_t arrow = text.find("->"); arrow != std::string::npos) {
        equation.output = withEllipsisSpelled(text.substr(arrow + 2), broadcastAxes);
        return equation;
    }
    equation.output = withEllipsisSpelled("...", broadcastAxes);
    for (char letter = 'A'; letter <= 'z'; ++letter)
        if (std::ranges::count(text, letter) == 1) equation.output += letter;
    return equation;
}

InputList einsumInputs(const Attributes& attrs, int written) {
    InputList inputs;
    const size_t count = attrs.has("equation") ? termsOf(attrs).size() : written;
    for (size_t k = 0; k < count; ++k) inputs.ports.push_back({fmt::format("term {}", k + 1)});
    return inputs;
}

/// The size that each letter stands for.
std::map<char, Size> sizesOfLetters(const Rule& rule, const Equation& equation) {
    std::map<char, PortAxis> deciders;
    const auto sizeAt = [&](PortAxis at) -> const Size& { return rule.input(at.port).shape[at.axis]; };
    for (int port = 0; port < rule.inputCount(); ++port) {
        const std::string& term = equation.inputs[port];
        for (int axis = 0; axis < std::ssize(term); ++axis) {
            const PortAxis here{port, axis};
            rule.requireEqualSizes({port, static_cast<int>(term.find(term[axis]))}, here, "cannot take a diagonal",
                                   "A letter that stands twice needs one size.");
            PortAxis& decider = deciders.try_emplace(term[axis], here).first->second;
            if (sizeAt(here) == 1) continue;
            if (sizeAt(decider) != 1)
                rule.requireEqualSizes(decider, here, "has inputs that do not fit its equation",
                                       "Axes with one letter need one size, or 1.");
            if (sizeAt(decider) == 1 || sizeAt(here).isNumber()) decider = here;
        }
    }
    std::map<char, Size> sizes;
    for (const auto& [letter, at] : deciders) sizes[letter] = sizeAt(at);
    return sizes;
}

std::vector<Fact> inferEinsum(const Rule& rule) {
    for (int port = 0; port < rule.inputCount(); ++port) {
        rule.requireNumbers(port);
        rule.requireSameType(0, port);
    }
    const Equation equation = parseEquation(rule);
    const std::map<char, Size> sizes = sizesOfLetters(rule, equation);
    Shape shape;
    for (const char letter : equation.output) {
        if (!sizes.contains(letter) || std::ranges::count(equation.output, letter) > 1)
            Rule::failAttribute("equation", "has {} in its result, which must stand there once and in an input",
                                quote(std::string(1, letter)));
        shape.push_back(sizes.at(letter));
    }
    return {withShape(rule.input(0), shape)};
}

struct Labelled {
    Ref value;
    std::string letters;

    bool has(char letter) const { return letters.find(letter) != std::string::npos; }
    int64_t sizeOf(char letter) const { return has(letter) ? value.dims()[letters.find(letter)] : 1; }

    /// With its axes in this order, and size 1 for each letter that it lacks.
    Ref arranged(const std::string& order) const {
        std::vector<int> axes;
        Dims dims;
        for (const char letter : order) {
            if (has(letter)) axes.push_back(static_cast<int>(letters.find(letter)));
            dims.push_back(sizeOf(letter));
        }
        return value.transpose(axes).reshape(dims);
    }

    /// Takes diagonals, and sums over what is not `wanted`. An axis of size 1 goes too, so that it broadcasts.
    void simplify(const std::string& wanted) {
        for (int axis = static_cast<int>(letters.size()) - 1; axis >= 0; --axis) {
            const int first = static_cast<int>(letters.find(letters[axis]));
            const int64_t size = value.dims()[axis];
            if (first < axis) {
                const Ref beside = value.moveAxis(axis, first + 1);
                Dims square = beside.dims();
                square.erase(square.begin() + first);
                square[first] = size * size;
                value = beside.reshape(square).narrow(first, 0, size, size + 1);
            } else if (size == 1 || wanted.find(letters[axis]) == std::string::npos) {
                value = value.reduce(Reducer::Sum, {axis}).at(axis, 0);
            } else {
                continue;
            }
            letters.erase(axis, 1);
        }
    }
};

/// The two as one matrix product, which sums over the letters that they share and that are not wanted later.
Labelled contracted(Labelled a, Labelled b, const std::string& wanted) {
    a.simplify(wanted + a.letters);
    b.simplify(wanted + a.letters);
    a.simplify(wanted + b.letters);
    std::string batch;
    std::string rows;
    std::string summed;
    std::string columns;
    for (const char letter : a.letters)
        (!b.has(letter) ? rows : wanted.find(letter) != std::string::npos ? batch : summed) += letter;
    std::ranges::copy_if(b.letters, std::back_inserter(columns), [&](char letter) { return !a.has(letter); });
    const auto dimsOf = [&](const std::string& letters) {
        Dims dims;
        for (const char letter : letters) dims.push_back((a.has(letter) ? a : b).sizeOf(letter));
        return dims;
    };
    const auto matrices = [&](const Labelled& x, const std::string& down, const std::string& across) {
        return x.arranged(batch + down + across)
            .reshape({elementCount(dimsOf(batch)), elementCount(dimsOf(down)), elementCount(dimsOf(across))});
    };
    const std::string letters = batch + rows + columns;
    const Ref product = summed.empty() ? a.arranged(letters) * b.arranged(letters)
                                       : prim::matmul(matrices(a, rows, summed), matrices(b, summed, columns));
    return {product.reshape(dimsOf(letters)), letters};
}

std::vector<Ref> lowerEinsum(const Lowering& node) {
    const Equation equation = parseEquation(node);
    Labelled result{node.input(0).widen(), equation.inputs[0]};
    for (int port = 1; port < node.inputCount(); ++port) {
        std::string wanted = equation.output;
        for (int later = port + 1; later < node.inputCount(); ++later) wanted += equation.inputs[later];
        result = contracted(result, {node.input(port).widen(), equation.inputs[port]}, wanted);
    }
    result.simplify(equation.output);
    return {result.arranged(equation.output).cast(node.resultType())};
}

Size einsumWork(const Rule& rule) {
    const Equation equation = parseEquation(rule);
    Size terms = rule.inputCount();
    for (const auto& [letter, size] : sizesOfLetters(rule, equation))
        if (equation.output.find(letter) == std::string::npos) terms = terms * size;
    return terms;
}

std::vector<Fact> inferDeterminant(const Rule& rule) {
    const Fact& data = rule.input(0);
    rule.requireFloat(0);
    rule.requireRankFrom(0, 2, "matrices");
    rule.requireEqualSizes({0, data.rank() - 2}, {0, data.rank() - 1}, "needs square matrices",
                           "They must have as many rows as columns.");
    return {withShape(data, {data.shape.begin(), data.shape.end() - 2})};
}

/// By elimination, with the largest pivot of each column.
std::vector<Ref> lowerDeterminant(const Lowering& node) {
    const int64_t count = elementCount(node.resultDims());
    int64_t size = node.input(0).dims().back();
    Ref rest = node.input(0).widen().reshape({count, size, size});
    Ref product = rest.like(1).broadcastTo({count, 1, 1});
    for (; size > 0; --size) {
        const Ref best = indexOfExtreme(magnitude(rest.narrow(2, 0, 1)), 1, Reducer::Max);
        const Ref row = positionsAlong(node.builder, rest.dims(), 1);
        const Ref swapped =
            gatherAlong(rest, 1,
                        prim::select(equal(row, 0), best, prim::select(equal(row, best), row.like(0), row))
                            .broadcastTo(rest.dims()));
        const Ref top = swapped.narrow(1, 0, 1);
        const Ref pivot = top.narrow(2, 0, 1);
        product = product * prim::select(equal(best, 0), pivot, pivot * -1);
        const Ref below = swapped.narrow(1, 1, size - 1);
        rest = (below - below.narrow(2, 0, 1) / prim::select(equal(pivot, 0), pivot.like(1), pivot) * top)
                   .narrow(2, 1, size - 1);
    }
    return {product.reshape(node.resultDims()).cast(node.resultType())};
}

}  // namespace

Operator einsum() {
    return {.name = "einsum",
            .family = Family::Layer,
            .help = "Products, sums, diagonals and transposes, as an equation of axis letters says.",
            .aliases = "contraction tensordot outer",
            .inputs = {{{"term 1"}}},
            .attributes = {{.name = "equation",
                            .type = AttributeType::Text,
                            .help = R"(As NumPy's, such as "bij,bjk->bik". It has an input for each term.)",
                            .required = true}},
            .inputsFor = einsumInputs,
            .infer = inferEinsum,
            .lower = lowerEinsum,
            .caption = [](const Attributes& attrs) { return attrs.word("equation"); },
            .start = [](const Fact*) { return Starter{{{"equation", "...i->..."}}}; },
            .work = einsumWork,
            .axes = Axes::Reshaped,
            .isRare = true};
}

Operator determinant() {
    return {.name = "determinant",
            .family = Family::Layer,
            .help = "The determinant of each square matrix in the last two axes.",
            .aliases = "det",
            .inputs = {{{"data"}}},
            .infer = inferDeterminant,
            .lower = lowerDeterminant,
            .work =
                [](const Rule& rule) {
                    const Size& size = rule.input(0).shape.back();
                    return floorDiv(size * size * size * 2, 3);
                },
            .isRare = true};
}

}  // namespace sw::ops
