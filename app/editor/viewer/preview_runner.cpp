#include "app/editor/viewer/preview_runner.h"

#include <algorithm>
#include "app/pictures/qt_text.h"
#include "compute/plan/backend.h"
#include "compute/plan/lower_graph.h"
#include "compute/session/summaries.h"
#include "core/infer/inference.h"
#include "core/io/files.h"
#include "core/ops/source_data.h"
#include "core/tensor/error.h"
#include "core/tensor/picture_axes.h"
#include "core/tensor/stopwatch.h"

namespace sw::editor {
namespace {

/// A picture can be resized, so its rows and columns follow the trial sizes that were chosen for them.
TensorType pictureTypeFor(TensorType type, const std::map<std::string, int64_t>& trialSizes) {
    const auto axes = pictureAxesOf(type.shape);
    if (!axes) return type;
    for (const int axis : {axes->row, axes->column})
        if (const auto chosen = trialSizes.find(type.shape[axis].name().value_or("")); chosen != trialSizes.end())
            type.shape[axis] = chosen->second;
    return type;
}

std::string situationOf(const Graph& graph, const Inference& inference, Slot slot) {
    if (!graph.node(slot)) return {};
    std::string text = graph.node(slot)->op + toJson(graph.node(slot)->attrs);
    for (const Source source : graph.sources(slot))
        if (const Fact* fact = inference.fact(source)) text += toString(*fact);
    return text;
}

bool isKnownToInference(const Graph& graph, const Inference& inference, const NodeNote& warning) {
    const Slot slot = graph.slotOf(warning.node);
    return graph.node(slot) && std::ranges::any_of(inference.problems(slot), [&](const Problem& problem) {
               return describe(*graph.node(slot), problem) == warning.reason;
           });
}

/// By slot.
std::vector<bool> dependenceOnSamples(const Graph& graph, const Inference& inference) {
    std::vector<bool> isSampled(graph.slotCount());
    for (const Slot slot : inference.topology().order) {
        const Node& node = *graph.node(slot);
        if (inference.checked(slot).is(Role::Input))
            isSampled[slot] = !node.attachment && pick(node.attrs, {"file", "values", "fill"}).empty();
        for (const Source source : graph.sources(slot))
            if (source.slot != noSlot && isSampled[source.slot] && inference.dependence(slot) == Dependence::Data)
                isSampled[slot] = true;
    }
    return isSampled;
}

/// Rows of floats that a softmax gives, or that the model does.
bool holdsScores(const Graph& graph, const Inference& inference, Slot slot, const Tensor& tensor) {
    if (tensor.rank() != 2 || tensor.dims()[1] < 2 || !(isFloat(tensor.dtype()) || tensor.quantization())) return false;
    const auto givesScores = [&](Slot node) {
        const CheckedNode& checked = inference.checked(node);
        return checked.is(Role::Output) || (checked.op && checked.op->name == "softmax");
    };
    return tensor.dims()[0] == 1 && (givesScores(slot) || std::ranges::any_of(graph.consumers(slot), givesScores));
}

bool shows(const Preview& shown, const Tensor& tensor, const ViewAxes& axes) {
    return shown.tensor && shown.tensor->storage().lock() == tensor.storage().lock() &&
           shown.tensor->type() == tensor.type() && shown.axes == axes;
}

}  // namespace

PreviewOutcome PreviewRunner::run(const PreviewJob& job, const std::stop_token& stop) {
    PreviewOutcome outcome{.previews = std::vector(job.wanted.size(), Preview{.thumbnail = {.text = "no value"}})};
    try {
        openBackend(job.backend);
        outcome.report = {
            .backend = session_->kind(), .device = session_->deviceName(), .backendFailure = backendFailure_};
        cache_.setBudget(job.cacheBudget);
        if (session_->device()) session_->device()->keepValues();
        try {
            compute(job, stop, outcome);
        } catch (const plan::DeviceFailure&) {
            // The remembered values went with the device. Without them, the CPU stands in.
            cache_.setBudget(0);
            cache_.setBudget(job.cacheBudget);
            compute(job, stop, outcome);
        }
    } catch (const Cancelled&) {
        throw;
    } catch (const std::exception& failure) {
        outcome.report.failures.push_back({"", failure.what()});
    }
    for (const NodeNote& failure : outcome.report.failures) {
        const auto at = std::ranges::find(job.wanted, failure.node, &Wire::node);
        if (at == job.wanted.end()) continue;
        Thumbnail& thumbnail = outcome.previews[at - job.wanted.begin()].thumbnail;
        thumbnail.text = toQString(failure.reason);
        thumbnail.failed = true;
    }
    for (size_t k = 0; k < job.wanted.size(); ++k) outcome.previews[k].port = job.wanted[k].port;
    outcome.report.cachedBytes = cache_.heldBytes();
    return outcome;
}

void PreviewRunner::study(const PreviewJob& job,
                          const std::function<void(Session&, const Graph&, const Request&)>& use) {
    openBackend(job.backend);
    const Graph graph = unwrapUse(Graph(job.model), job.uses);
    Request request{.sampleMissing = true, .trialSizes = job.trialSizes};
    RunReport report;
    const std::vector<Slot> blockers = feed(job, graph, Inference(graph), request, report);
    const auto isBlocked = [&](const Wire& wire) { return blockers[graph.slotOf(wire.node)] != noSlot; };
    if (!report.failures.empty() && (job.wanted.empty() || std::ranges::any_of(job.wanted, isBlocked)))
        throw Error("{}", report.failures.front().reason);
    use(*session_, graph, request);
}

std::vector<NodeNote> PreviewRunner::rememberFallbacks(const Graph& graph, const Inference& inference,
                                                       const std::vector<NodeNote>& fresh) {
    const auto situation = [&](const std::string& id) { return situationOf(graph, inference, graph.slotOf(id)); };
    for (const NodeNote& note : fresh)
        if (graph.find(note.node)) fallbacks_[note.node] = {situation(note.node), note.reason};
    std::vector<NodeNote> notes;
    std::erase_if(fallbacks_, [&](const auto& entry) { return !graph.find(entry.first); });
    for (const auto& [id, fallback] : fallbacks_)
        if (fallback.situation == situation(id)) notes.push_back({id, fallback.reason});
    return notes;
}

void PreviewRunner::openBackend(BackendChoice choice) {
    if (session_ && choice == chosen_) return;
    chosen_ = choice;
    backendFailure_.clear();
    cache_.setBudget(0);
    fallbacks_.clear();
    session_.reset();
    try {
        session_ = std::make_unique<Session>(choice);
    } catch (const Error& failure) {
        backendFailure_ = failure.what();
        session_ = std::make_unique<Session>(BackendKind::Cpu);
    }
}

const LoadedInput& PreviewRunner::load(const std::string& id, const std::filesystem::path& path, const TensorType& type,
                                       const PictureRecipe& recipe) {
    std::error_code ignored;
    const auto modified = std::filesystem::last_write_time(path, ignored);
    const auto known = files_.find(id);
    if (known != files_.end() && known->second.path == path && known->second.modified == modified &&
        known->second.type == type && known->second.recipe == recipe)
        return known->second.input;
    return (files_[id] = {path, modified, type, recipe, loadInput(path, id, type, recipe)}).input;
}

std::vector<Slot> PreviewRunner::feed(const PreviewJob& job, const Graph& graph, const Inference& inference,
                                      Request& request, RunReport& report) {
    std::erase_if(files_, [&](const auto& entry) { return !graph.find(entry.first); });
    std::vector<Slot> blockers(graph.slotCount(), noSlot);
    for (const Slot slot : inference.topology().order) {
        if (!graph.node(slot)) continue;
        const CheckedNode& checked = inference.checked(slot);
        for (const Source source : graph.sources(slot))
            if (source.slot != noSlot && blockers[source.slot] != noSlot) blockers[slot] = blockers[source.slot];
        if (hasErrors(inference.problems(slot)) || checked.is(Role::Opaque)) blockers[slot] = slot;
        if (blockers[slot] != noSlot || !checked.is(Role::Input) || !checked.attrs.has("file")) continue;
        const std::string& id = graph.idOf(slot);
        try {
            const auto path = resolvePath(checked.attrs.word("file"), job.folder).lexically_normal();
            const TensorType type = takesAnyRank(checked.attrs) ? withRankOf(path, id, declaredType(checked.attrs))
                                                                : TensorType(inference.outputs(slot).front());
            const LoadedInput& input = load(id, path, isArrayFile(path) ? type : pictureTypeFor(type, job.trialSizes),
                                            pictureRecipeOf(inference.checked(slot).attrs));
            request.feeds[id] = input.tensor;
            for (const std::string& note : input.notes) report.notes.push_back({id, note});
        } catch (const Error& failure) {
            // Given no data, what follows would be shown on sample data instead.
            report.failures.push_back({id, failure.what()});
            blockers[slot] = slot;
        }
    }
    request.trialSizes =
        chooseTrialSizes(graph, inference, withSizesOf(request.feeds, graph, inference, job.trialSizes));
    report.trialSizes = request.trialSizes;
    return blockers;
}

void PreviewRunner::draw(const std::vector<Preview*>& previews, const std::stop_token& stop) {
    std::vector<Preview*> onDevice;
    std::vector<SampleRequest> requests;
    for (Preview* preview : previews) {
        throwIfCancelled(stop);
        const Tensor& tensor = *preview->tensor;
        if (tensor.isLoaded() || !session_->device()) {
            preview->statistics = statisticsOf(tensor);
            preview->thumbnail = thumbnailOf(tensor, preview->statistics, preview->axes);
            continue;
        }
        const auto [steps, dims] = thumbnailSampling(tensor.dims(), preview->axes);
        requests.push_back({tensor, steps, dims});
        onDevice.push_back(preview);
    }
    for (size_t k = 0; const Summary& summary : summarise(*session_, requests, stop)) {
        Preview& preview = *onDevice[k++];
        preview.statistics = summary.statistics;
        preview.thumbnail = thumbnailOfSample(summary.sample, summary.statistics, preview.tensor->dims(), preview.axes);
    }
}

void PreviewRunner::compute(const PreviewJob& job, const std::stop_token& stop, PreviewOutcome& outcome) {
    const Graph graph = unwrapUse(Graph(job.model), job.uses);
    const Inference inference(graph);
    Request request{.sampleMissing = true, .trialSizes = job.trialSizes};
    const std::vector<Slot> blockers = feed(job, graph, inference, request, outcome.report);

    std::vector<size_t> observers;
    for (size_t k = 0; k < job.wanted.size(); ++k) {
        const Slot blocker = blockers[graph.slotOf(job.wanted[k].node)];
        if (blocker == noSlot) {
            request.observed.push_back(job.wanted[k]);
            observers.push_back(k);
        } else if (inference.checked(blocker).is(Role::Opaque)) {
            outcome.previews[k].thumbnail = {
                .text = toQString(fmt::format("No value, since {} cannot run.", quote(graph.idOf(blocker)))),
                .madeWithoutFacts = true};
        }
    }
    Results results;
    outcome.report.milliseconds = millisecondsOf([&] { results = cache_.run(*session_, graph, request, stop); });
    const std::vector<bool> isSampled = dependenceOnSamples(graph, inference);
    outcome.report.usesSampleData = std::ranges::count(isSampled, true) > 0;
    outcome.report.computedCount = cache_.lastComputedCount();
    // What happens inside a block shows on the node that uses it.
    std::erase_if(results.warnings, [&](const NodeNote& note) { return isKnownToInference(graph, inference, note); });
    for (auto* notes : {&results.fallbacks, &results.failures, &results.warnings})
        for (NodeNote& note : *notes)
            if (const Slot holder = plan::holderOf(graph, note.node); holder != noSlot) note.node = graph.idOf(holder);
    outcome.report.warnings = std::move(results.warnings);
    outcome.report.fallbacks = rememberFallbacks(graph, inference, results.fallbacks);
    for (NodeNote& failure : results.failures) {
        const Slot slot = graph.slotOf(failure.node);
        if (slot == noSlot || blockers[slot] == noSlot) outcome.report.failures.push_back(std::move(failure));
    }
    std::vector<Preview*> undrawn;
    for (size_t k = 0; k < observers.size(); ++k) {
        const std::optional<Tensor>& tensor = results.tensors[k];
        if (!tensor) continue;
        const Wire& value = request.observed[k];
        if (std::ranges::count(job.viewed, value) > 0) tensor->load();
        const ViewAxes axes = ViewAxes::of(tensor->dims(), graph, inference, {graph.slotOf(value.node), value.port});
        const bool isDrawn = shows(job.shown[observers[k]], *tensor, axes);
        Preview& preview = outcome.previews[observers[k]];
        preview = isDrawn ? job.shown[observers[k]] : Preview{.tensor = tensor, .axes = axes};
        if (!isDrawn) undrawn.push_back(&preview);
    }
    draw(undrawn, stop);
    for (size_t k = 0; k < observers.size(); ++k) {
        const Slot slot = graph.slotOf(request.observed[k].node);
        Preview& preview = outcome.previews[observers[k]];
        if (const std::optional<Tensor>& tensor = results.tensors[k]) {
            preview.thumbnail.shape = toQString(toString(tensor->type().shape));
            preview.isSampled = isSampled[slot];
            preview.holdsScores = holdsScores(graph, inference, slot, *tensor);
        }
        preview.thumbnail.madeWithoutFacts = inference.outputs(slot).empty();
    }
}

}  // namespace sw::editor
