#include "app/editor/document/operator_search.h"

#include <QRegularExpression>
#include <QStringList>

#include <algorithm>
#include "app/pictures/qt_text.h"
#include "core/ops/block_library.h"
#include "core/ops/checked_node.h"
#include "core/ops/expression.h"
#include "core/outline/exporter_notes.h"

namespace sw::editor {
namespace {

/// People leave out underscores and hyphens as often as not, and PyTorch's names end in their rank.
QString searchForm(std::string_view name) {
    static const QRegularExpression noise(R"([_-]|(?<=[a-z])[123]d\b)");
    return toQString(name).toLower().remove(noise);
}

int matchScore(const QString& text, const QString& word) {
    return text == word ? 100 : text.startsWith(word) ? 60 : text.contains(word) ? 30 : 0;
}

/// Whether this is what other tools call the operator in this mode: "mul", "maxpool", "batchnorm", "reducemean".
bool namesChoice(const QString& word, const QString& name, const QString& mode) {
    static const std::map<QString, QString> labels{
        {"add", "eltwise sum"},       {"plus", "eltwise sum"},     {"subtract", "eltwise sub"},
        {"minus", "eltwise sub"},     {"mul", "eltwise prod"},     {"multiply", "eltwise prod"},
        {"times", "eltwise prod"},    {"divide", "eltwise div"},   {"power", "eltwise pow"},
        {"average", "pool avg"},      {"averagepool", "pool avg"}, {"bilinear", "resize linear"},
        {"swish", "activation silu"}, {"max", "pool max"},         {"bn", "normalize batch"},
        {"ln", "normalize layer"},    {"gn", "normalize group"}};
    if (const auto label = labels.find(word); label != labels.end()) return label->second == name + ' ' + mode;
    return !mode.isEmpty() &&
           (word == name + mode || (word.size() > mode.size() + 2 && (mode + name).startsWith(word)));
}

/// Zero if it does not match. A mode is offered only to someone who typed some of it.
int choiceScore(const OperatorChoice& choice, const QStringList& words) {
    const bool isNamed = !choice.name.empty();
    const QString name = searchForm(isNamed ? choice.name : choice.op->name);
    const QString mode = isNamed ? "" : searchForm(choice.mode);
    const QStringList aliases = searchForm(isNamed ? choice.aliases : choice.op->aliases).remove(',').split(' ');
    const QString help = choice.help().toLower();
    int total = 1;
    bool modeWasAsked = mode.isEmpty();
    for (const QString& word : words) {
        // One word of a longer name is not yet that name.
        const int byName =
            std::max(matchScore(QString(name).remove(' '), word), name.split(' ').contains(word) ? 70 : 0);
        const int byMode = !isNamed && namesChoice(word, name, mode) ? 100 : matchScore(mode, word) - 2;
        const int byAlias = aliases.contains(word) ? 99 : aliases.filter(word).empty() ? 0 : 20;
        const int best = std::max({byName, byMode, byAlias, help.contains(word) ? 5 : 0});
        if (best == 0) return 0;
        modeWasAsked = modeWasAsked || byMode > byName;
        total += best;
    }
    const bool isWholeLabel = searchForm(choice.label().toStdString()) == words.join(' ');
    return !modeWasAsked ? 0 : isWholeLabel ? 102 * static_cast<int>(words.size()) : total;
}

void poolGlobally(Fields& attrs) {
    attrs = merged(pick(attrs, {"mode", "layout"}), {{"kernel", "global"}});
}

void fillKernel(Fields& attrs, int size) {
    attrs.set("kernel", Value::List(attrs["kernel"].list().size(), size));
}

/// The layers that people know by a name, and that here are an operator with certain attributes.
std::vector<OperatorChoice> namedLayers() {
    const Operator* conv = findOperator("conv");
    return {{findOperator("pool"), "avg", "global average pool", "gap global globalavgpool adaptiveavgpool",
             "The mean of each channel over all of space.", poolGlobally},
            {findOperator("pool"), "max", "global max pool", "gmp globalmaxpool adaptivemaxpool",
             "The maximum of each channel over all of space.", poolGlobally},
            {conv,
             {},
             "conv transposed",
             "convtranspose deconv deconvolution upconv",
             "Spreads each cell over a window, and doubles the size.",
             [](Fields& attrs) {
                 fillKernel(attrs, 2);
                 attrs = merged(pick(attrs, {"filters", "kernel", "layout"}),
                                {{"strides", attrs["kernel"]}, {"transposed", true}});
             }},
            {conv,
             {},
             "conv depthwise",
             "depthwise dwconv separable",
             "Convolves each channel by itself.",
             [](Fields& attrs) { attrs = merged(attrs, {{"filters", "same"}, {"groups", "depthwise"}}); }},
            {conv,
             {},
             "conv pointwise",
             "pointwise conv1x1",
             "Mixes the channels of each cell, with a window of one.",
             [](Fields& attrs) { fillKernel(attrs, 1); }},
            {findOperator("constant"),
             {},
             "learned constant",
             "parameter token",
             "A tensor that trains.",
             [](Fields& attrs) { attrs = merged(pick(attrs, {"dtype", "shape"}), {{"learned", true}}); }}};
}

std::vector<OperatorChoice> blockChoices(const Graph& model, bool withRare) {
    std::vector<OperatorChoice> choices;
    const auto add = [&](const ReadyBlock& block, std::string_view about) {
        const std::vector<NodePtr> nodes = block.graph->nodes();
        const auto user = std::ranges::find_if(nodes, [](const NodePtr& node) { return usesBlocks(roleOf(*node)); });
        const Operator* op = user == nodes.end() ? nullptr : findOperator((*user)->op);
        if (!op || (op->role != Role::Block && !withRare) ||
            std::ranges::count(choices, block.name, &OperatorChoice::name) > 0)
            return;
        const Value& description = block.graph->extras()["description"];
        choices.push_back({op,
                           {},
                           block.name,
                           block.name == "squeeze_and_excite" ? "se block"
                           : op->role == Role::Block          ? "block"
                                                              : op->aliases,
                           description.isText() ? description.text() : std::string(about),
                           nullptr,
                           block});
    };
    // An imported model has one for each branch and fused operator. One from the library is fitted anew to each use.
    for (const auto& entry : isImported(model) ? Blocks() : model.blocks()) {
        const auto isSameName = [&](const ReadyBlock& ready) { return ready.isBuiltIn && ready.name == entry.first; };
        add({entry.first, std::make_shared<const Graph>(entryFor(model, entry.first)),
             std::ranges::any_of(readyBlocks(), isSameName)},
            "A block of this model.");
    }
    for (const ReadyBlock& block : readyBlocks()) add(block, "A block of your library.");
    return choices;
}

}  // namespace

QString OperatorChoice::label() const {
    return !name.empty()  ? toQString(name)
           : mode.empty() ? toQString(op->name)
                          : toQString(op->name) + ' ' + toQString(mode);
}

QString OperatorChoice::help() const {
    return toQString(name.empty() ? op->help : about);
}

std::vector<OperatorChoice> searchOperators(const QString& query, const Graph& model, const Fields& params) {
    QStringList typed = query.split(' ', Qt::SkipEmptyParts);
    const auto isArgument = [&](const QString& word) {
        return word.front().isDigit() || word.contains('=') || word.contains(QRegularExpression("[x×]\\d+([x×]|$)")) ||
               mentionsParam(word.toStdString(), params);
    };
    const qsizetype named =
        typed.empty() ? 0 : std::find_if(typed.begin() + 1, typed.end(), isArgument) - typed.begin();
    const QString argument = typed.sliced(named).join(' ');
    const QStringList words = searchForm(typed.first(named).join(' ').toStdString()).split(' ', Qt::SkipEmptyParts);
    std::multimap<int, OperatorChoice, std::greater<>> byScore;
    const auto consider = [&](OperatorChoice choice) {
        const int score = choiceScore(choice, words);
        const auto each = score / std::max<qsizetype>(words.size(), 1);
        choice.argument = argument;
        choice.tier = each >= 102 ? 3 : each >= 90 ? 2 : each >= 20 ? 1 : 0;
        if (score > 0) byScore.emplace(score, std::move(choice));
    };
    for (const Operator& op : allOperators()) {
        if (op.role == Role::Opaque || usesBlocks(op.role) || (op.isRare && words.empty())) continue;
        const auto spec = std::ranges::find(op.attributes, "mode", &AttributeSpec::name);
        const auto modes = spec == op.attributes.end() ? std::vector<std::string_view>() : spec->words;
        const auto isAsked = [&](std::string_view mode) {
            return !words.empty() && namesChoice(words[0], searchForm(op.name), searchForm(mode));
        };
        // Whoever types "layernorm" does not want the mode that would fit best.
        if (std::ranges::none_of(modes, isAsked)) consider({&op, {}});
        for (const std::string_view mode : modes) consider({&op, mode});
    }
    std::ranges::for_each(namedLayers(), consider);
    std::ranges::for_each(blockChoices(model, !words.empty()), consider);
    std::vector<OperatorChoice> choices;
    choices.reserve(byScore.size());
    for (const auto& [score, choice] : byScore) choices.push_back(choice);
    return choices;
}

}  // namespace sw::editor
