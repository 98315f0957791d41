#pragma once

#include <filesystem>

#include "app/pictures/input_files.h"
#include "app/pictures/node_painter.h"
#include "compute/session/session.h"
#include "core/tensor/statistics.h"

namespace sw::editor {

/// The value of a node's first output.
struct Preview {
    Thumbnail thumbnail;
    std::optional<Tensor> tensor;
    Statistics statistics;
};

struct PreviewJob {
    std::vector<NodePtr> nodes;
    std::filesystem::path folder;
    BackendKind backend = BackendKind::Auto;
    std::vector<std::string> wanted;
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
    void compute(const PreviewJob& job, const std::stop_token& stop, PreviewOutcome& outcome);

    std::unique_ptr<Session> session_;
    BackendKind chosen_ = BackendKind::Auto;
    std::string backendFailure_;
    /// By the id of the input that reads it.
    std::map<std::string, LoadedFile> files_;
};

}  // namespace sw::editor
