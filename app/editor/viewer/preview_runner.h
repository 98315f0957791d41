#pragma once

#include <filesystem>
#include <functional>

#include "app/editor/viewer/tensor_image.h"
#include "app/pictures/input_files.h"
#include "compute/session/result_cache.h"
#include "core/infer/use_path.h"
#include "core/tensor/statistics.h"

namespace sw {
class Inference;
}

namespace sw::editor {

/// The value of one output of a node.
struct Preview {
    Thumbnail thumbnail;
    /// Unless it was `viewed`, its elements may still be on a device, where only the worker may ask for them.
    std::optional<Tensor> tensor;
    Statistics statistics;
    ViewAxes axes;
    int port = 0;
    /// It depends on an input that has no data of its own.
    bool isSampled = false;
    /// Its last axis has one score for each class.
    bool holdsScores = false;
};

struct PreviewJob {
    Snapshot model;
    /// The use of a block whose nodes the job is about.
    UsePath uses;
    std::filesystem::path folder;
    BackendChoice backend;
    TrialSizes trialSizes;
    std::vector<Wire> wanted;
    /// What is on show for each of those, if anything is. It is kept if its value has not changed.
    std::vector<Preview> shown;
    /// Those whose elements the window needs, and not only their thumbnails.
    std::vector<Wire> viewed;
    int64_t cacheBudget = 0;
};

/// How a run went, apart from its values.
struct RunReport {
    BackendKind backend = BackendKind::Cpu;
    std::string device;
    /// Why the chosen backend could not be opened, so that the CPU stood in.
    std::string backendFailure;
    std::vector<NodeNote> fallbacks;
    /// What only running shows, such as a missing file. A failure of the whole run names no node.
    std::vector<NodeNote> failures;
    /// Likewise, what does not stop it.
    std::vector<NodeNote> warnings;
    /// What was done to an input's file to make it fit.
    std::vector<NodeNote> notes;
    /// What each named size was taken to be.
    TrialSizes trialSizes;
    /// The nodes that ran, since their values were not remembered.
    int computedCount = 0;
    /// How long that took, with planning.
    double milliseconds = 0;
    bool usesSampleData = false;
    int64_t cachedBytes = 0;
};

struct PreviewOutcome {
    /// One for each wanted node.
    std::vector<Preview> previews;
    RunReport report;
};

/// All that is slow about previews: opening a backend, reading files, running and drawing. It lives on the worker.
class PreviewRunner {
public:
    PreviewRunner() = default;
    /// For jobs that choose the default backend, it uses this session.
    explicit PreviewRunner(std::unique_ptr<Session> session) : session_(std::move(session)) {}

    /// Throws only Cancelled.
    PreviewOutcome run(const PreviewJob& job, const std::stop_token& stop);
    /// Hands over the graph with the data that its previews have, and nothing observed. Throws Error if an input's file
    /// cannot be read, unless the job wants only values that do not need it.
    void study(const PreviewJob& job, const std::function<void(Session&, const Graph&, const Request&)>& use);

private:
    struct LoadedFile {
        std::filesystem::path path;
        std::filesystem::file_time_type modified;
        TensorType type;
        PictureRecipe recipe;
        LoadedInput input;
    };

    struct Fallback {
        /// The node's attributes and input types.
        std::string situation;
        std::string reason;
    };

    /// The cache reports a fallback only when it happens, but it holds for as long as the node stays as it is.
    std::vector<NodeNote> rememberFallbacks(const Graph& graph, const Inference& inference,
                                            const std::vector<NodeNote>& fresh);
    void openBackend(BackendChoice choice);
    const LoadedInput& load(const std::string& id, const std::filesystem::path& path, const TensorType& type,
                            const PictureRecipe& recipe);
    /// Loads the inputs' files into the request. By slot, returns the node that keeps each from running, if any does.
    std::vector<Slot> feed(const PreviewJob& job, const Graph& graph, const Inference& inference, Request& request,
                           RunReport& report);
    void draw(const std::vector<Preview*>& previews, const std::stop_token& stop);
    void compute(const PreviewJob& job, const std::stop_token& stop, PreviewOutcome& outcome);

    std::unique_ptr<Session> session_;
    ResultCache cache_{0};
    std::map<std::string, Fallback> fallbacks_;
    BackendChoice chosen_;
    std::string backendFailure_;
    /// By the id of the input that reads it.
    std::map<std::string, LoadedFile> files_;
};

}  // namespace sw::editor
