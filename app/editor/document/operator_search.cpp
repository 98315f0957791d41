#include "app/editor/document/operator_search.h"

#include <QStringList>

#include "app/editor/document/editing.h"
#include "app/pictures/qt_text.h"
#include "core/infer/new_node.h"

namespace sw::editor {
namespace {

int matchScore(std::string_view name, const QString& word) {
    const QString text = toQString(name);
    return text == word ? 100 : text.startsWith(word) ? 60 : text.contains(word) ? 30 : 0;
}

/// Zero if it does not match. A mode is offered only to someone who typed some of it.
int choiceScore(const OperatorChoice& choice, const QStringList& words) {
    const QStringList aliases = toQString(choice.op->aliases).toLower().remove(',').split(' ');
    const QString help = toQString(choice.op->help).toLower();
    int total = 1;
    bool modeWasAsked = choice.mode.empty();
    for (const QString& word : words) {
        const int byName = matchScore(choice.op->name, word);
        const int byMode = matchScore(choice.mode, word);
        const int byAlias = aliases.contains(word) ? 70 : aliases.filter(word).empty() ? 0 : 20;
        const int best = std::max({byName, byMode - 1, byAlias, help.contains(word) ? 5 : 0});
        if (best == 0) return 0;
        modeWasAsked = modeWasAsked || byMode > byName;
        total += best;
    }
    return modeWasAsked ? total : 0;
}

}  // namespace

QString OperatorChoice::label() const {
    return mode.empty() ? toQString(op->name) : toQString(op->name) + ' ' + toQString(mode);
}

std::vector<OperatorChoice> searchOperators(const QString& query) {
    const QStringList words = query.toLower().split(' ', Qt::SkipEmptyParts);
    std::multimap<int, OperatorChoice, std::greater<>> byScore;
    const auto consider = [&](const OperatorChoice& choice) {
        if (const int score = choiceScore(choice, words); score > 0) byScore.emplace(score, choice);
    };
    for (const Operator& op : allOperators()) {
        consider({&op, {}});
        const auto mode = std::ranges::find(op.attributes, "mode", &AttributeSpec::name);
        if (mode == op.attributes.end()) continue;
        for (const std::string_view word : mode->words) consider({&op, word});
    }
    std::vector<OperatorChoice> choices;
    choices.reserve(byScore.size());
    for (const auto& [score, choice] : byScore) choices.push_back(choice);
    return choices;
}

std::vector<Node> nodesFor(const Document& document, const OperatorChoice& choice, const Wire& source) {
    std::vector<Node> nodes = newNode(document.graph(), document.inference(), *choice.op, source);
    if (!choice.mode.empty()) nodes.front().attrs.set("mode", choice.mode);
    return nodes;
}

bool canRead(Document& document, const Operator& op, const Wire& source) {
    if (op.inputs.ports.empty()) return false;
    const std::vector<Node> nodes = nodesFor(document, {&op, {}}, source);
    Patch patch;
    for (const Node& node : nodes) patch.put(node);
    return misfitOf(document, patch, {nodes.front().id, 0}).empty();
}

}  // namespace sw::editor
