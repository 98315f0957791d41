#include "app/editor/viewer/explainer.h"

#include <algorithm>
#include "app/pictures/qt_text.h"
#include "core/tensor/error.h"

namespace sw::editor {
namespace {

SharedCells findCells(const std::shared_ptr<const Explanation>& explanation, const Wire& value) {
    if (!explanation) return nullptr;
    const auto found = std::ranges::find(explanation->cells, value, &Explanation::Cells::value);
    return found == explanation->cells.end() ? nullptr : SharedCells(explanation, &*found);
}

}  // namespace

struct Explainer::Findings {
    std::shared_ptr<const Explanation> explanation;
    std::vector<Input> inputs;
    /// One for each of the explanation's values.
    std::vector<LitCells> thumbnails;
};

Explainer::Explainer(Document& document, Previews& previews, QObject* parent)
    : QObject(parent), document_(document), previews_(previews) {
    connect(&document, &Document::replaced, this, &Explainer::clear);
    connect(&previews, &Previews::outdated, this, &Explainer::clear);
    connect(&task_, &BackgroundTask::failed, this, [this](const QString& reason) {
        clear();
        text_ = "This element cannot be explained: " + reason;
        Q_EMIT changed();
    });
}

void Explainer::explain(const Wire& value, int64_t cell) {
    task_.start("Explaining the element…", [this, value, cell]() -> BackgroundTask::Work {
        PreviewJob job = previews_.snapshot();
        job.backend = BackendKind::Cpu;
        job.wanted = {value};
        return [this, job, value, cell](const std::stop_token& stop) -> BackgroundTask::Delivery {
            const auto findings = std::make_shared<Findings>();
            PreviewRunner().study(job, [&](Session& session, const Graph& graph, const Request& request) {
                *findings = study(session, graph, request, value, cell, stop);
            });
            return [this, findings] { adopt(*findings); };
        };
    });
}

Explainer::Findings Explainer::study(Session& session, const Graph& graph, Request request, const Wire& value,
                                     int64_t cell, const std::stop_token& stop) {
    Explanation explanation = explainElement(graph, request, value, cell, stop);
    // The canvas has no node to light for a value inside a block, or outside the one that has been entered.
    std::erase_if(explanation.cells, [&](const Explanation::Cells& cells) {
        return !graph.find(cells.value.node) || cells.value.node.starts_with(outerPrefix);
    });
    Findings findings{std::make_shared<Explanation>(std::move(explanation))};
    const Inference inference(graph);
    const auto axesOf = [&](const Wire& wire, const Dims& dims) {
        return ViewAxes::of(dims, graph, inference, {graph.slotOf(wire.node), wire.port});
    };
    for (const Explanation::Cells& cells : findings.explanation->cells) {
        throwIfCancelled(stop);
        findings.thumbnails.push_back(litThumbnailOf(cells.dims, axesOf(cells.value, cells.dims), cells.lit));
        findings.thumbnails.back().label = litCountText(cells);
    }
    for (const Wire& wire : graph.find(value.node)->inputs)
        if (findCells(findings.explanation, wire) && std::ranges::count(request.observed, wire) == 0)
            request.observed.push_back(wire);
    if (request.observed.empty()) return findings;
    const Results results = session.run(graph, request, stop);
    for (size_t k = 0; k < request.observed.size(); ++k) {
        const std::optional<Tensor>& tensor = results.tensors[k];
        if (!tensor) continue;
        const Wire& wire = request.observed[k];
        findings.inputs.push_back(
            {{.tensor = tensor, .statistics = statisticsOf(*tensor), .axes = axesOf(wire, tensor->dims())},
             findCells(findings.explanation, wire)});
    }
    return findings;
}

void Explainer::adopt(Findings& findings) {
    explanation_ = findings.explanation;
    inputs_ = std::move(findings.inputs);
    text_ = toQString(explanation_->arithmetic);
    Previews::LitValues lit;
    for (size_t k = 0; k < findings.thumbnails.size(); ++k) {
        const Wire& value = explanation_->cells[k].value;
        lit[{document_.graph().slotOf(value.node), value.port}] = std::move(findings.thumbnails[k]);
    }
    previews_.showLitCells(std::move(lit));
    Q_EMIT changed();
}

void Explainer::clear() {
    task_.cancel();
    if (text_.isEmpty()) return;
    explanation_.reset();
    inputs_.clear();
    text_.clear();
    previews_.showLitCells({});
    Q_EMIT changed();
}

SharedCells Explainer::cellsOf(const Wire& value) const {
    return findCells(explanation_, value);
}

QString litCountText(const Explanation::Cells& cells) {
    if (cells.count == 1) return "1 cell";
    return QString(cells.count == std::ssize(cells.lit) ? "all %1 cells" : "%1 cells").arg(cells.count);
}

}  // namespace sw::editor
