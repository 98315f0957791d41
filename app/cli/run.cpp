#include "app/cli/batch/receipt.h"
#include "app/cli/output_files.h"
#include "app/cli/printing.h"
#include "app/cli/run_request.h"
#include "core/formats/formats.h"

namespace sw::cli {

int run(const Arguments& arguments) {
    const Graph graph = openGivenGraph(arguments);
    const Request request = makeRunRequest(graph, arguments);
    requireOutputs(arguments.graph, request);
    requireWritable(arguments.output);
    Session session(arguments.backend);
    const Results results = session.run(graph, request);
    reportWarnings(results);
    throwOnFailures(arguments.graph, results.failures);
    StagedFiles files;
    std::vector<std::string> notes;
    const Fields outputs = stageOutputs(files, arguments.output, request.observed, results, arguments.png, notes);
    withdrawReceipt(files, arguments.output);
    files.commit();
    for (const std::string& note : notes) printRemark("note", note);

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
