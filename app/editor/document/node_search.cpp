#include "app/editor/document/node_search.h"

#include <QStringList>

#include "app/pictures/node_figure.h"
#include "app/pictures/qt_text.h"
#include "core/formats/kit/tensor_names.h"
#include "core/formats/source_model.h"

namespace sw::editor {
namespace {

/// Lists are cut short, since a constant may hold millions of values.
void appendSearchable(std::string& text, const Value& value) {
    constexpr size_t mostItems = 16;
    if (!value.isList()) {
        text += value.isText() ? value.text() : toBriefJson(value);
        return;
    }
    for (size_t k = 0; k < std::min(value.list().size(), mostItems); ++k) {
        if (k > 0) text += ',';
        appendSearchable(text, value.list()[k]);
    }
}

/// Exporters write one scope as "layer.1" and as "layer/1".
QString withDots(QString text) {
    return text.replace('/', '.');
}

bool occursWhole(const QString& word, const QString& text) {
    for (qsizetype at = -1; (at = text.indexOf(word, at + 1, Qt::CaseInsensitive)) >= 0;)
        if (const qsizetype end = at + word.size();
            !word.back().isDigit() || end == text.size() || !text[end].isDigit())
            return true;
    return false;
}

}  // namespace

NodeSearch::NodeSearch(const Document& document) {
    const Level& main = document.mainLevel();
    const auto addGroups = [&](const UsePath& uses, const Outline& outline, const std::string& prefix) {
        for (GroupId group = 1; group < outline.size(); ++group) {
            const QString path = toQString(prefix + outline[group].path);
            const QString kind = toQString(outline[group].kind);
            entries_.push_back({{uses, outline[group].path},
                                {},
                                path + " — " + kind,
                                {},
                                withDots(path),
                                withDots(path + ' ' + kind)});
        }
    };
    if (document.block()) addGroups(document.location().uses, document.outline(), document.inference().scope().prefix);
    addGroups({}, main.outline, {});
    forEachNode(main.graph, main.inference, NodeOrder::File, [&](const Place& place, const NodeAt& at) {
        addNode(document, pathTo(main.graph, main.inference, place), at,
                place.entries.empty() ? &main.outline : nullptr);
    });
    // What computes on the data is more often sought than its weights.
    std::ranges::stable_partition(entries_, [](const Entry& entry) { return entry.op != "constant"; });
}

void NodeSearch::addNode(const Document& document, UsePath uses, const NodeAt& at, const Outline* outline) {
    const Node& node = at.node();
    const std::string group = outline ? (*outline)[outline->groupOf(at.slot)].path : "";
    std::string text = at.path() + ' ' + node.op + ' ' + group + ' ';
    std::string op = node.op;
    if (isImported(document.model())) {
        for (const ExporterScope& scope : scopesOf(node)) text += scope.name + '.';
        for (int port = 0; port < at.checked().outputCount; ++port)
            text += ' ' + foreignNameOf(at.graph, {node.id, port});
        const std::string foreign =
            at.checked().is(Role::Constant) ? "" : foreignOperatorOf(document.model(), at.graph, at.inference, at.slot);
        if (!foreign.empty()) text += ' ' + (op = foreign);
    }
    if (isBypassed(node)) text += " bypassed " + node.extras["bypassed"].fields()["op"].text();
    for (const auto& [name, value] : node.attrs) {
        text += ' ' + name + '=';
        appendSearchable(text, value);
    }
    const std::string label = group.empty() ? at.path() : group + '/' + outline->nameOf(at.graph, at.slot);
    entries_.push_back({{std::move(uses), {}},
                        node.id,
                        toQString(label + " — " + op).simplified(),
                        toQString(op),
                        withDots(toQString(at.path())),
                        withDots(toQString(text))});
}

std::vector<const NodeSearch::Entry*> NodeSearch::find(const QString& query) const {
    const QString whole = withDots(query.trimmed());
    const QStringList words = whole.split(' ', Qt::SkipEmptyParts);
    std::vector<const Entry*> found;
    std::vector<const Entry*> inLongerNumbers;
    for (const Entry& entry : entries_) {
        if (!std::ranges::all_of(words,
                                 [&](const QString& word) { return entry.text.contains(word, Qt::CaseInsensitive); }))
            continue;
        const bool isWhole =
            std::ranges::all_of(words, [&](const QString& word) { return occursWhole(word, entry.text); });
        (isWhole ? found : inLongerNumbers).push_back(&entry);
    }
    if (found.empty()) found = std::move(inLongerNumbers);
    std::ranges::stable_partition(found,
                                  [&](const Entry* entry) { return words.contains(entry->op, Qt::CaseInsensitive); });
    std::ranges::stable_partition(found, [&](const Entry* entry) { return entry->name == whole; });
    return found;
}

}  // namespace sw::editor
