#include <fmt/core.h>

#include "core/formats/pytorch/rules.h"

namespace sw::pytorch {
namespace {

std::string dftCode(NodeCode& node) {
    const int64_t axis = node.integers("axis")[0];
    const bool isInverse = node.attrs.boolean("inverse");
    const bool isOneSided = node.attrs.boolean("one_sided");
    const std::string value = call(fmt::format("torch.fft.{}{}fft", isInverse ? "i" : "", isOneSided ? "r" : ""),
                                   {call("to_complex", {node.input(0)}), keyword("n", node.number("length")),
                                    keyword("dim", std::to_string(axis < 0 ? axis + 1 : axis))});
    return isInverse && isOneSided ? value + "[..., None]" : call("torch.view_as_real", {value});
}

std::string stftCode(NodeCode& node) {
    const auto isAttribute = [&](const char* name) { return node.attrs.isWired(name) && node.portOf(name) == 1; };
    const bool hasWindow = node.isWired(1) && !isAttribute("step") && !isAttribute("length");
    const std::string signal = node.rank() == 3 ? call("to_complex", {node.input(0)}) : node.input(0);
    const std::string frames =
        method(signal, "unfold",
               {"1", node.attrs.has("length") ? node.number("length") : node.size(1, 0), node.number("step")});
    return call("torch.view_as_real", {call(node.attrs.boolean("one_sided") ? "torch.fft.rfft" : "torch.fft.fft",
                                            {hasWindow ? frames + " * " + node.input(1) : frames})});
}

std::string windowCode(NodeCode& node) {
    return call(fmt::format("torch.{}_window", node.attrs.word("mode")),
                {node.number("length"), literal(node.attrs.boolean("periodic")),
                 node.attrs.is("mode", "hamming") ? "25 / 46, 21 / 46" : "", dtypeArgument(node.attrs.dtype("dtype")),
                 NodeCode::device()});
}

}  // namespace

void addSignalRules(Rules& rules) {
    rules["dft"] = dftCode;
    rules["stft"] = stftCode;
    rules["window_function"] = windowCode;
}

}  // namespace sw::pytorch
