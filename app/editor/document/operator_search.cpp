#include "app/editor/document/operator_search.h"

#include <QStringList>

#include <algorithm>
#include "app/editor/document/editing.h"
#include "app/pictures/qt_text.h"
#include "core/infer/new_node.h"

namespace sw::editor {
namespace {

/// People leave out underscores as often as not.
QString searchForm(std::string_view name) {
    return toQString(name).toLower().remove('_');
}

int matchScore(const QString& text, const QString& word) {
    return text == word ? 100 : text.startsWith(word) ? 60 : text.contains(word) ? 30 : 0;
}

/// Whether this is what other tools call the operator in this mode: "mul", "maxpool", "batchnorm", "reducemean".
bool namesChoice(const QString& word, const QString& name, const QString& mode) {
    static const std::map<QString, QString> labels{
        {"add", "eltwise sum"},      {"plus", "eltwise sum"},     {"subtract", "eltwise sub"},
        {"minus", "eltwise sub"},    {"mul", "eltwise prod"},     {"multiply", "eltwise prod"},
        {"times", "eltwise prod"},   {"divide", "eltwise div"},   {"power", "eltwise pow"},
        {"average", "pool avg"},     {"averagepool", "pool avg"}, {"bilinear", "resize linear"},
        {"swish", "activation silu"}};
    if (const auto label = labels.find(word); label != labels.end()) return label->second == name + ' ' + mode;
    return !mode.isEmpty() &&
           (word == name + mode || (word.size() > mode.size() + 2 && (mode + name).startsWith(word)));
}

/// Zero if it does not match. A mode is offered only to someone who typed some of it.
int choiceScore(const OperatorChoice& choice, const QStringList& words) {
    const QString name = searchForm(choice.op->name);
    const QString mode = searchForm(choice.mode);
    const QStringList aliases = searchForm(choice.op->aliases).remove(',').split(' ');
    const QString help = searchForm(choice.op->help);
    int total = 1;
    bool modeWasAsked = mode.isEmpty();
    for (const QString& word : words) {
        const int byName = matchScore(name, word);
        const int byMode = namesChoice(word, name, mode) ? 100 : matchScore(mode, word) - 2;
        const int byAlias = aliases.contains(word) ? 99 : aliases.filter(word).empty() ? 0 : 20;
        const int best = std::max({byName, byMode, byAlias, help.contains(word) ? 5 : 0});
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
    const QStringList words = searchForm(query.toStdString()).split(' ', Qt::SkipEmptyParts);
    std::multimap<int, OperatorChoice, std::greater<>> byScore;
    const auto consider = [&](const OperatorChoice& choice) {
        if (const int score = choiceScore(choice, words); score > 0) byScore.emplace(score, choice);
    };
    for (const Operator& op : allOperators()) {
        if (op.role == Role::Opaque || (op.isRare && words.empty())) continue;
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
