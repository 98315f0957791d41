#pragma once

#include <filesystem>

#include "app/editor/viewer/tensor_image.h"
#include "app/pictures/input_files.h"
#include "compute/session/session.h"
#include "core/tensor/statistics.h"

namespace sw {
class Inference;
}

namespace sw::editor {

/// The value of one output of a node.
struct Preview {
    Thumbnail thumbnail;
    std::optional<Tensor> tensor;
    Statistics statistics;
    ViewAxes axes;
    int port = 0;
};

struct PreviewJob {
    std::vector<NodePtr> nodes;
    std::filesystem::path folder;
    BackendKind backend = BackendKind::Auto;
    std::map<std::string, int64_t> trialSizes;
    /// At most one output of any node.
    std::vector<Wire> wanted;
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
    /// What was done to an input's file to make it fit.
    std::vector<NodeNote> notes;
};

struct PreviewOutcome {
    /// One for each wanted node.
    std::vector<Preview> previews;
    RunReport report;
};

/// All that is slow about previews: opening a backend, reading files, running and drawing. It lives on the worker.
class PreviewRunner {
public:
    /// Throws only Cancelled.
    PreviewOutcome run(const PreviewJob& job, const std::stop_token& stop);

private:
    struct LoadedFile {
        std::filesystem::path path;
        std::filesystem::file_time_type modified;
        TensorType type;
        LoadedInput input;
    };

    void openBackend(BackendKind kind);
    const LoadedInput& load(const std::string& id, const std::filesystem::path& path, const TensorType& type);
    /// Loads the inputs' files into the request. By slot, returns the node that keeps each from running, if any does.
    std::vector<Slot> feed(const PreviewJob& job, const Graph& graph, const Inference& inference, Request& request,
                           RunReport& report);
    void compute(const PreviewJob& job, const std::stop_token& stop, PreviewOutcome& outcome);

    std::unique_ptr<Session> session_;
    BackendKind chosen_ = BackendKind::Auto;
    std::string backendFailure_;
    /// By the id of the input that reads it.
    std::map<std::string, LoadedFile> files_;
};

}  // namespace sw::editor
