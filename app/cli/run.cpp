#include "app/cli/printing.h"
#include "app/cli/run_request.h"
#include "app/pictures/tensor_picture.h"
#include "core/io/formats.h"
#include "core/io/npy.h"

namespace sw::cli {
namespace {

/// Returns each output's entry in the report. No file changes unless all could be written.
Fields writeOutputs(const Arguments& arguments, const Request& request, const Results& results) {
    std::error_code failure;
    std::filesystem::create_directories(arguments.output, failure);
    if (failure) throw fileError(arguments.output, "cannot be made a folder: {}", failure.message());

    std::vector<std::string> names;
    names.reserve(request.observed.size());
    for (const Wire& wire : request.observed) names.push_back(wire.node);
    const std::vector<std::string> stems = safeStems(names);
    StagedFiles files;
    Fields report;
    for (size_t k = 0; k < names.size(); ++k) {
        const Tensor& tensor = *results.tensors[k];
        Fields entry = toFields(tensor.type());
        entry.append("file", stems[k] + ".npy");
        stageNpy(files, arguments.output / (stems[k] + ".npy"), tensor);
        const QImage picture = arguments.png ? toPicture(tensor) : QImage();
        if (!picture.isNull()) {
            entry.append("png", stems[k] + ".png");
            files.add(arguments.output / (stems[k] + ".png"), {encodePng(picture)});
        } else if (arguments.png) {
            printRemark("note", fmt::format("output {} gets no PNG: its shape, {}, shows no picture", quote(names[k]),
                                            toString(tensor.dims())));
        }
        report.append(names[k], std::move(entry));
    }
    files.commit();
    return report;
}

}  // namespace

int run(const Arguments& arguments) {
    const Graph graph = openGraph(arguments.graph);
    const Request request = makeRunRequest(graph, arguments);
    requireOutputs(arguments.graph, request);
    Session session(arguments.backend);
    const Results results = session.run(graph, request);
    throwOnFailures(arguments.graph, results.failures);
    const Fields outputs = writeOutputs(arguments, request, results);

    const Value::List fallbacks = reportFallbacks(results.fallbacks);
    if (arguments.json) {
        printJson({{"backend", toString(session.kind())},
                   {"device", session.deviceName()},
                   {"fallbacks", fallbacks},
                   {"outputs", outputs}});
        return exitDone;
    }
    fmt::print("Ran on {}: {}\n", toString(session.kind()), session.deviceName());
    for (size_t k = 0; const auto& [name, entry] : outputs) {
        const Value& png = entry.fields()["png"];
        fmt::print("{}  {}  {}{}\n", escape(name), toString(results.tensors[k++]->type()),
                   (arguments.output / entry.fields()["file"].text()).string(), png.isText() ? ", " + png.text() : "");
    }
    return exitDone;
}

}  // namespace sw::cli
