#pragma once

#include <QString>
#include <filesystem>

#include "compute/session/session.h"

// The numbers that an overlay shows. Taking them is slow, and needs no widget.
namespace sw::editor {

enum class Measure { None, Time, Memory, Arithmetic, Error };

struct Reading {
    std::string node;
    double amount = 0;
};

/// Milliseconds, bytes, operations or own errors, the largest first. Errors are against the reference, unless `against`
/// names a graph, a model, a folder of arrays or an archive of them. Throws Error or Cancelled.
std::vector<Reading> takeReadings(Measure measure, const std::filesystem::path& against, Session& session,
                                  const Graph& graph, const Request& request, const std::stop_token& stop);

/// With its unit: "1.25 ms", "588 KiB".
QString amountText(Measure measure, double amount);

}  // namespace sw::editor
