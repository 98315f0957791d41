#include "app/editor/viewer/previews.h"

#include "app/editor/document/trial_sizes.h"
#include "app/pictures/folding.h"
#include "core/tensor/error.h"

namespace sw::editor {
namespace {

/// A graph up to this size is previewed whole, so that panning never shows an empty node.
constexpr int smallGraphNodes = 64;
constexpr size_t mostThumbnails = 1000;
constexpr int64_t tensorBudgetBytes = int64_t{512} << 20;

void mergeNotes(std::vector<NodeNote>& known, const std::vector<NodeNote>& more) {
    std::set<std::pair<std::string, std::string>> seen;
    for (const NodeNote& note : known) seen.emplace(note.node, note.reason);
    for (const NodeNote& note : more)
        if (!seen.contains({note.node, note.reason})) known.push_back(note);
}

}  // namespace

Previews::Previews(Document& document) : document_(document) {
    worker_.setMaxThreadCount(1);
    worker_.setExpiryTimeout(-1);
    starter_.setSingleShot(true);
    starter_.start(0);
    connect(&starter_, &QTimer::timeout, this, &Previews::startRun);
    connect(&document, &Document::selectionChanged, this, [this] { starter_.start(); });
    connect(&document, &Document::replaced, this, [this] {
        entries_.clear();
        watched_.clear();
        report_ = {.backend = report_.backend, .device = report_.device, .backendFailure = report_.backendFailure};
        invalidate();
    });
    connect(&document, &Document::changed, this, [this](const Changes& changes) {
        for (const Slot slot : changes.nodes)
            if (!document_.graph().node(slot)) entries_.erase(slot);
        if (changes.extras || !changes.nodes.empty()) invalidate();
    });
}

Previews::~Previews() {
    stop_.request_stop();
    worker_.waitForDone();
}

void Previews::setBackend(BackendKind backend) {
    if (backend == backend_) return;
    backend_ = backend;
    invalidate();
}

void Previews::watch(std::vector<Slot> nodes) {
    if (nodes == watched_) return;
    watched_ = std::move(nodes);
    starter_.start();
}

const Preview* Previews::find(Slot slot) const {
    const auto entry = entries_.find(slot);
    return entry == entries_.end() ? nullptr : &entry->second.preview;
}

void Previews::invalidate() {
    ++revision_;
    // A drag edits faster than runs finish. Cancelling each would show nothing until it ended.
    if (!document_.isDragging()) stop_.request_stop();
    starter_.start();
}

std::vector<Slot> Previews::outdated() const {
    const Graph& graph = document_.graph();
    std::vector<Slot> nodes = graph.nodeCount() <= smallGraphNodes ? withoutFolded(graph, graph.nodeSlots()) : watched_;
    const Slot current = document_.current();
    if (std::ranges::count(nodes, current) == 0) nodes.push_back(current);
    std::erase_if(nodes, [&](Slot slot) {
        if (!graph.node(slot)) return true;
        const auto entry = entries_.find(slot);
        if (entry == entries_.end() || entry->second.revision != revision_ ||
            entry->second.preview.port != portOf(slot))
            return false;
        return slot != current || !entry->second.tensorDropped;
    });
    return nodes;
}

void Previews::startRun() {
    if (running_) return;
    const std::vector<Slot> nodes = outdated();
    if (nodes.empty() && reportRevision_ == revision_) return;
    PreviewJob job{.nodes = document_.graph().nodes(),
                   .folder = document_.folder(),
                   .backend = backend_,
                   .trialSizes = chosenTrialSizes(document_.graph())};
    for (const Slot slot : nodes) job.wanted.push_back({document_.graph().idOf(slot), portOf(slot)});
    running_ = true;
    stop_ = {};
    worker_.start([this, job = std::move(job), nodes, revision = revision_, stop = stop_.get_token()] {
        std::optional<PreviewOutcome> outcome;
        try {
            outcome = runner_.run(job, stop);
        } catch (const Cancelled&) {
            outcome.reset();
        }
        QMetaObject::invokeMethod(this, [this, nodes, revision, outcome] { finishRun(nodes, revision, outcome); });
    });
}

void Previews::finishRun(const std::vector<Slot>& nodes, int64_t revision, std::optional<PreviewOutcome> outcome) {
    running_ = false;
    starter_.start();
    if (!outcome || stop_.stop_requested()) return;
    for (size_t k = 0; k < nodes.size(); ++k) entries_[nodes[k]] = {std::move(outcome->previews[k]), revision};
    if (std::exchange(reportRevision_, revision) == revision) {
        mergeNotes(report_.fallbacks, outcome->report.fallbacks);
        mergeNotes(report_.failures, outcome->report.failures);
    } else {
        report_ = std::move(outcome->report);
    }
    keepWithinBudget();
    Q_EMIT updated();
}

void Previews::keepWithinBudget() {
    if (entries_.size() > mostThumbnails) {
        std::set<Slot> needed(watched_.begin(), watched_.end());
        needed.insert(document_.current());
        std::erase_if(entries_, [&](const auto& entry) { return !needed.contains(entry.first); });
    }
    int64_t kept = 0;
    for (auto& [slot, entry] : entries_) {
        if (!entry.preview.tensor || slot == document_.current()) continue;
        if (kept + entry.preview.tensor->byteCount() <= tensorBudgetBytes) {
            kept += entry.preview.tensor->byteCount();
        } else {
            entry.preview.tensor.reset();
            entry.tensorDropped = true;
        }
    }
}

}  // namespace sw::editor
