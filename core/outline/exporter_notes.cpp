#include "core/outline/exporter_notes.h"

namespace sw {

std::string_view sourceKeyOf(const Fields& extras) {
    return extras.find("tflite") ? "tflite" : "onnx";
}

bool isImported(const Graph& model) {
    return !sourceNotesOf(model.extras()).empty();
}

std::vector<ExporterScope> scopesOf(const Node& node) {
    const Fields& metadata = fieldsOf(fieldsOf(node.extras["onnx"])["metadata"]);
    std::vector<std::string> names = textsInPython(metadata["pkg.torch.onnx.name_scopes"]);
    std::vector<std::string> kinds = textsInPython(metadata["pkg.torch.onnx.class_hierarchy"]);
    if (names.empty() && node.id.find('/') != std::string::npos) {
        for (size_t start = 0; start <= node.id.size(); start += names.back().size() + 1)
            names.push_back(node.id.substr(start, node.id.find('/', start) - start));
    }
    kinds.resize(names.size());
    std::vector<ExporterScope> scopes;
    // The last is the operation itself.
    for (size_t k = 0; k + 1 < names.size(); ++k) {
        if (names[k].empty()) continue;
        const bool repeatsOuter = k > 0 && names[k].starts_with(names[k - 1] + '.');
        scopes.push_back(
            {names[k].substr(repeatsOuter ? names[k - 1].size() + 1 : 0), kinds[k].substr(kinds[k].rfind('.') + 1)});
    }
    return scopes;
}

std::vector<std::string> textsInPython(const Value& printed) {
    const std::string_view text = printed.isText() ? printed.text() : std::string_view();
    std::vector<std::string> texts;
    for (size_t open = text.find_first_of("'\""); open < text.size();) {
        const size_t close = text.find(text[open], open + 1);
        if (close == std::string_view::npos) break;
        if (!text.substr(close + 1).starts_with(':')) texts.emplace_back(text.substr(open + 1, close - open - 1));
        open = text.find_first_of("'\"", close + 1);
    }
    return texts;
}

}  // namespace sw
