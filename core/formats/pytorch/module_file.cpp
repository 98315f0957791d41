#include "core/formats/pytorch/module_file.h"

#include <algorithm>

namespace sw::pytorch {
namespace {

constexpr std::string_view helpersFile =
#include "pytorch_helpers.inc"
    ;

struct Helper {
    std::string name;
    std::string text;
};

std::vector<Helper> allHelpers() {
    constexpr std::string_view opening = "\n\n\ndef ";
    std::vector<Helper> helpers;
    for (size_t at = helpersFile.find(opening); at != std::string_view::npos;) {
        const size_t name = at + opening.size();
        const size_t next = helpersFile.find(opening, name);
        const std::string_view text = helpersFile.substr(at + 3, std::min(next, helpersFile.size() - 1) - at - 3);
        helpers.push_back(
            {std::string(helpersFile.substr(name, helpersFile.find('(', name) - name)), std::string(text)});
        at = next;
    }
    return helpers;
}

/// Whether the code has the word by itself, and not as an attribute or part of another.
bool mentions(std::string_view code, std::string_view word) {
    const auto isLetter = [](char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; };
    for (size_t at = code.find(word); at != std::string_view::npos; at = code.find(word, at + 1)) {
        const bool continues = isLetter(word.back()) && isLetter(code[at + word.size()]);
        if (!isLetter(code[at - 1]) && code[at - 1] != '.' && !continues) return true;
    }
    return false;
}

constexpr std::string_view loadFunction = R"(def load(path=WEIGHTS, **params):
    """Gives the model with its weights, in eval mode."""
    model = Model(**params)
    model.load_state_dict(load_file(path))
    return model.eval()
)";

}  // namespace

Texts helperNames() {
    static const Texts names = [] {
        Texts all{"load", "load_file"};
        for (const Helper& helper : allHelpers()) all.push_back(helper.name);
        return all;
    }();
    return names;
}

std::string moduleFile(const std::string& classes, const std::string& modelBody) {
    const std::string code = classes + "class Model(nn.Module):\n" + modelBody + "\n\n" + std::string(loadFunction);
    std::string helpers;
    // A helper calls only those above it.
    std::vector<Helper> all = allHelpers();
    std::ranges::reverse(all);
    for (const Helper& helper : all)
        if (mentions(code, helper.name + "(") || mentions("\n" + helpers, helper.name + "("))
            helpers.insert(0, helper.text + "\n\n\n");
    helpers.insert(0, "\n\n");
    Texts types;
    for (const char* type : {"Any", "Optional", "Sequence"})
        if (mentions(helpers, type)) types.emplace_back(type);
    const std::string body = helpers + code;
    return std::string("\"\"\"A PyTorch module, written by Shapewire.\"\"\"\n\nfrom pathlib import Path\n") +
           (types.empty() ? "" : "from typing import " + joined(types) + "\n") + "\n" +
           (mentions(body, "torch.") ? "import torch\n" : "") +
           (mentions(body, "F.") ? "import torch.nn.functional as F\n" : "") +
           (mentions(body, "torchvision.") ? "import torchvision\n" : "") +
           "from safetensors.torch import load_file\nfrom torch import " +
           (mentions(helpers, "Tensor") ? "Tensor, nn" : "nn") +
           "\n\nWEIGHTS = Path(__file__).with_suffix(\".safetensors\")\n" + body;
}

}  // namespace sw::pytorch
