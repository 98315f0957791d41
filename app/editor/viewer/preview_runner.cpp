#include "app/editor/viewer/preview_runner.h"

#include "app/editor/viewer/tensor_image.h"
#include "app/pictures/qt_text.h"
#include "core/infer/inference.h"
#include "core/tensor/error.h"

namespace sw::editor {

PreviewOutcome PreviewRunner::run(const PreviewJob& job, const std::stop_token& stop) {
    PreviewOutcome outcome{.previews = std::vector(job.wanted.size(), Preview{.thumbnail = {.text = "no value"}})};
    try {
        openBackend(job.backend);
        outcome.report = {
            .backend = session_->kind(), .device = session_->deviceName(), .backendFailure = backendFailure_};
        compute(job, stop, outcome);
    } catch (const Cancelled&) {
        throw;
    } catch (const std::exception& failure) {
        outcome.report.failures.push_back({"", failure.what()});
    }
    for (const NodeNote& failure : outcome.report.failures) {
        const auto at = std::ranges::find(job.wanted, failure.node);
        if (at != job.wanted.end())
            outcome.previews[at - job.wanted.begin()].thumbnail = {.text = toQString(failure.reason), .failed = true};
    }
    return outcome;
}

void PreviewRunner::openBackend(BackendKind kind) {
    if (session_ && kind == chosen_) return;
    chosen_ = kind;
    backendFailure_.clear();
    session_.reset();
    try {
        session_ = std::make_unique<Session>(kind);
    } catch (const Error& failure) {
        backendFailure_ = failure.what();
        session_ = std::make_unique<Session>(BackendKind::Cpu);
    }
}

const LoadedInput& PreviewRunner::load(const std::string& id, const std::filesystem::path& path,
                                       const TensorType& type) {
    std::error_code ignored;
    const auto modified = std::filesystem::last_write_time(path, ignored);
    const auto known = files_.find(id);
    if (known != files_.end() && known->second.path == path && known->second.modified == modified &&
        known->second.type == type)
        return known->second.input;
    return (files_[id] = {path, modified, type, loadInput(path, type)}).input;
}

void PreviewRunner::compute(const PreviewJob& job, const std::stop_token& stop, PreviewOutcome& outcome) {
    const Graph graph(job.nodes);
    const Inference inference(graph);
    std::erase_if(files_, [&](const auto& entry) { return !graph.find(entry.first); });

    // What follows an unreadable file is left out: given no data, it would be shown on sample data instead.
    Request request{.sampleMissing = true};
    std::vector<bool> starved(graph.slotCount());
    for (const Slot slot : inference.topology().order) {
        throwIfCancelled(stop);
        if (!graph.node(slot)) continue;
        starved[slot] = inference.outputs(slot).empty() || std::ranges::any_of(graph.sources(slot), [&](Source source) {
                            return source.slot != noSlot && starved[source.slot];
                        });
        const CheckedNode& checked = inference.checked(slot);
        if (starved[slot] || !checked.is("input") || !checked.attrs.has("file")) continue;
        const std::string& id = graph.idOf(slot);
        try {
            const auto path = (job.folder / checked.attrs.word("file")).lexically_normal();
            const LoadedInput& input = load(id, path, inference.outputs(slot).front());
            request.feeds[id] = input.tensor;
            for (const std::string& note : input.notes) outcome.report.notes.push_back({id, note});
        } catch (const Error& failure) {
            outcome.report.failures.push_back({id, failure.what()});
            starved[slot] = true;
        }
    }

    std::vector<Preview*> observers;
    for (size_t k = 0; k < job.wanted.size(); ++k) {
        if (starved[graph.slotOf(job.wanted[k])]) continue;
        request.observed.push_back({job.wanted[k], 0});
        observers.push_back(&outcome.previews[k]);
    }
    if (observers.empty()) return;
    Results results = session_->run(graph, request, stop);
    outcome.report.fallbacks = std::move(results.fallbacks);
    for (NodeNote& failure : results.failures) {
        const Slot slot = graph.slotOf(failure.node);
        if (slot == noSlot || !starved[slot]) outcome.report.failures.push_back(std::move(failure));
    }
    for (size_t k = 0; k < observers.size(); ++k) {
        throwIfCancelled(stop);
        if (!results.tensors[k]) continue;
        const Statistics statistics = statisticsOf(*results.tensors[k]);
        *observers[k] = {thumbnailOf(*results.tensors[k], statistics), results.tensors[k], statistics};
    }
}

}  // namespace sw::editor
