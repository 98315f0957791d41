#include "app/editor/document/trial_sizes.h"

#include "app/pictures/qt_text.h"

namespace sw::editor {
namespace {

Fields fieldsAt(const Fields& parent, std::string_view key) {
    return parent[key].isFields() ? parent[key].fields() : Fields();
}

void setUnlessEmpty(Fields& parent, std::string_view key, const Fields& child) {
    if (child.empty())
        parent.erase(key);
    else
        parent.set(key, child);
}

}  // namespace

TrialSizes chosenTrialSizes(const Graph& graph) {
    TrialSizes sizes;
    for (const auto& [name, value] : fieldsAt(fieldsAt(graph.extras(), "editor"), "trial_sizes"))
        if (value.isWhole() && value.integer() > 0) sizes[name] = value.integer();
    return sizes;
}

void setTrialSize(Document& document, const std::string& name, std::optional<int64_t> value) {
    Fields extras = document.graph().extras();
    Fields editor = fieldsAt(extras, "editor");
    Fields sizes = fieldsAt(editor, "trial_sizes");
    if (value)
        sizes.set(name, *value);
    else
        sizes.erase(name);
    setUnlessEmpty(editor, "trial_sizes", sizes);
    setUnlessEmpty(extras, "editor", editor);
    if (extras != document.graph().extras())
        document.edit("Set " + toQString(name), Patch{{Patch::SetExtras{std::move(extras)}}});
}

}  // namespace sw::editor
