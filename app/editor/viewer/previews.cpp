#include "app/editor/viewer/previews.h"

#include <QSettings>

#include <algorithm>
#include "app/editor/document/trial_sizes.h"
#include "core/tensor/error.h"

namespace sw::editor {
namespace {

/// A graph up to this size is previewed whole, so that panning never shows an empty node.
constexpr int smallGraphNodes = 64;
constexpr size_t mostPreviews = 2000;
constexpr const char* budgetSetting = "previewBytes";

int64_t savedBudget() {
    const int64_t saved = QSettings().value(budgetSetting).toLongLong();
    return saved > 0 ? saved : int64_t{1} << 30;
}

/// 0 while it depends on a trial size.
double knownBytesOf(const Fact* fact) {
    const std::optional<Dims> dims = fact ? toDims(fact->shape) : std::nullopt;
    return dims ? static_cast<double>(elementCount(*dims)) * byteSize(fact->dtype) : 0;
}

void mergeNotes(std::vector<NodeNote>& known, const std::vector<NodeNote>& more) {
    std::set<std::pair<std::string, std::string>> seen;
    for (const NodeNote& note : known) seen.emplace(note.node, note.reason);
    for (const NodeNote& note : more)
        if (!seen.contains({note.node, note.reason})) known.push_back(note);
}

}  // namespace

Previews::Previews(Document& document) : document_(document), budget_(savedBudget()) {
    starter_.setSingleShot(true);
    starter_.start(0);
    connect(&starter_, &QTimer::timeout, this, &Previews::startRun);
    connect(&document, &Document::selectionChanged, this, [this] { starter_.start(); });
    connect(&document, &Document::replaced, this, [this] {
        entries_.clear();
        watched_.clear();
        pinned_ = {};
        trialSizes_ = chosenTrialSizes(document_.model());
        report_ = {.backend = report_.backend, .device = report_.device, .backendFailure = report_.backendFailure};
        invalidate();
    });
    connect(&document, &Document::changed, this, [this](const Changes& changes) {
        for (const Slot slot : changes.nodes)
            if (!document_.graph().node(slot)) entries_.erase(slot);
        if (pinned_.slot != noSlot && !document_.graph().node(pinned_.slot)) pin({});
        // The extras also hold what no value depends on, such as frames.
        const bool resized = changes.extras && chosenTrialSizes(document_.model()) != trialSizes_;
        if (resized) trialSizes_ = chosenTrialSizes(document_.model());
        if (resized || changes.altersValues()) invalidate();
    });
}

Previews::~Previews() {
    stop_.request_stop();
}

void Previews::setBackend(BackendChoice backend) {
    if (backend == backend_) return;
    backend_ = backend;
    invalidate();
}

void Previews::watch(std::vector<Slot> nodes) {
    if (nodes == watched_) return;
    watched_ = std::move(nodes);
    starter_.start();
}

void Previews::pin(Source value) {
    // A run under way may be computing the value that was pinned before.
    if (pinned_.slot != noSlot) stop_.request_stop();
    pinned_ = value;
    entries_.erase(pinnedKey);
    starter_.start();
}

void Previews::setBudget(int64_t bytes) {
    budget_ = bytes;
    QSettings().setValue(budgetSetting, static_cast<qlonglong>(bytes));
    // The cache belongs to the worker, which hears of it with the next run.
    stop_.request_stop();
    reportRevision_ = 0;
    starter_.start();
}

int64_t Previews::heldBytes() const {
    int64_t held = report_.cachedBytes;
    for (const auto& [key, entry] : entries_)
        held += entry.preview.thumbnail.image.sizeInBytes() +
                (entry.preview.tensor ? entry.preview.tensor->byteCount() : 0);
    return held;
}

void Previews::setPaused(bool paused) {
    paused_ = paused;
    if (paused) {
        stop_.request_stop();
        std::erase_if(entries_, [&](const auto& entry) { return entry.second.revision != revision_; });
    }
    starter_.start();
    Q_EMIT activityChanged();
    Q_EMIT updated();
}

PreviewJob Previews::snapshot() const {
    return {.model = document_.model().snapshot(),
            .uses = document_.location().uses,
            .folder = document_.folder(),
            .backend = backend_,
            .trialSizes = chosenTrialSizes(document_.model()),
            .cacheBudget = budget_ / 2};
}

void Previews::showLitCells(LitValues lit) {
    lit_ = std::move(lit);
    Q_EMIT marksChanged();
}

void Previews::showGauges(std::unordered_map<Slot, Gauge> gauges) {
    if (gauges.empty() && gauges_.empty()) return;
    gauges_ = std::move(gauges);
    Q_EMIT marksChanged();
}

NodeMarks Previews::marksOf(Slot slot) const {
    const auto markIn = [](const auto& marks, const auto& key) {
        static const typename std::decay_t<decltype(marks)>::mapped_type none;
        const auto found = marks.find(key);
        return marks.empty() ? nullptr : found == marks.end() ? &none : &found->second;
    };
    const Source value = valueOf(slot);
    return {markIn(lit_, std::pair(value.slot, value.port)), markIn(gauges_, slot)};
}

const Preview* Previews::find(Slot slot) const {
    const auto entry = entries_.find(slot);
    return entry == entries_.end() ? nullptr : &entry->second.preview;
}

void Previews::invalidate() {
    ++revision_;
    paused_ = false;
    // A drag edits faster than runs finish. Cancelling each would show nothing until it ended.
    if (!document_.isDragging()) stop_.request_stop();
    starter_.start();
    Q_EMIT outdated();
}

bool Previews::needsRun(Slot key) const {
    const Source value = valueOf(key);
    if (!document_.graph().node(value.slot)) return false;
    const auto entry = entries_.find(key);
    if (entry == entries_.end()) return true;
    const auto& [preview, revision, tensorDropped] = entry->second;
    const bool lacksElements = tensorDropped || (preview.tensor && !preview.tensor->isLoaded());
    return revision != revision_ || preview.port != value.port || (isInViewer(key) && lacksElements);
}

std::vector<Slot> Previews::nextBatch() const {
    const Graph& graph = document_.graph();
    std::vector<Slot> keys{document_.currentBox(), pinnedKey};
    std::ranges::remove_copy(watched_, std::back_inserter(keys), document_.currentBox());
    const auto isFresh = [&](Slot key) { return !needsRun(key); };
    std::erase_if(keys, isFresh);
    if (keys.empty() && graph.nodeCount() <= smallGraphNodes) {
        keys = document_.shown().boxes();
        std::erase_if(keys, isFresh);
    }
    double room = static_cast<double>(budget_) / 2;
    for (size_t k = 0; k < keys.size(); ++k) {
        room -= knownBytesOf(document_.inference().fact(valueOf(keys[k])));
        if (room < 0) keys.resize(std::max<size_t>(k, 1));
    }
    return keys;
}

void Previews::startRun() {
    if (running_) return;
    const std::vector<Slot> nodes = nextBatch();
    if (paused_ || (nodes.empty() && reportRevision_ == revision_)) {
        Q_EMIT activityChanged();
        return;
    }
    PreviewJob job = snapshot();
    for (const Slot key : nodes) {
        job.wanted.push_back({document_.graph().idOf(valueOf(key).slot), valueOf(key).port});
        if (isInViewer(key)) job.viewed.push_back(job.wanted.back());
        job.shown.push_back(find(key) ? *find(key) : Preview());
    }
    running_ = true;
    stop_ = {};
    Q_EMIT activityChanged();
    worker_.post(
        [this, job = std::move(job), nodes, revision = revision_](const std::stop_token& stop) -> Worker::Delivery {
            return [this, nodes, revision, outcome = runner_.run(job, stop)] { finishRun(nodes, revision, outcome); };
        },
        stop_.get_token(), [this](const QString&) { finishRun({}, 0, std::nullopt); });
}

void Previews::finishRun(const std::vector<Slot>& nodes, int64_t revision, std::optional<PreviewOutcome> outcome) {
    running_ = false;
    starter_.start();
    if (!outcome || stop_.stop_requested()) return;
    if (outcome->report.computedCount == 0) outcome->report.milliseconds = report_.milliseconds;
    for (size_t k = 0; k < nodes.size(); ++k) entries_[nodes[k]] = {std::move(outcome->previews[k]), revision};
    if (std::exchange(reportRevision_, revision) == revision) {
        report_.fallbacks = std::move(outcome->report.fallbacks);
        report_.computedCount += outcome->report.computedCount;
        report_.milliseconds = std::max(report_.milliseconds, outcome->report.milliseconds);
        report_.cachedBytes = outcome->report.cachedBytes;
        mergeNotes(report_.failures, outcome->report.failures);
        mergeNotes(report_.warnings, outcome->report.warnings);
    } else {
        report_ = std::move(outcome->report);
    }
    keepWithinBudget();
    Q_EMIT updated();
}

void Previews::keepWithinBudget() {
    const auto thumbnailBytes = [this] {
        int64_t bytes = 0;
        for (const auto& [key, entry] : entries_) bytes += entry.preview.thumbnail.image.sizeInBytes();
        return bytes;
    };
    if (document_.graph().nodeCount() > smallGraphNodes &&
        (entries_.size() > mostPreviews || thumbnailBytes() > budget_ / 4)) {
        const std::set<Slot> onScreen(watched_.begin(), watched_.end());
        std::erase_if(entries_,
                      [&](const auto& entry) { return !onScreen.contains(entry.first) && !isInViewer(entry.first); });
    }
    // The other half is the cache's.
    int64_t kept = thumbnailBytes();
    for (auto& [key, entry] : entries_) {
        if (!entry.preview.tensor || isInViewer(key)) continue;
        if (kept + entry.preview.tensor->byteCount() <= budget_ / 2) {
            kept += entry.preview.tensor->byteCount();
        } else {
            entry.preview.tensor.reset();
            entry.tensorDropped = true;
        }
    }
}

}  // namespace sw::editor
