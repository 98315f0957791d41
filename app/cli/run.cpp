#include "app/cli/best_classes.h"
#include "app/cli/output_files.h"
#include "app/cli/printing.h"
#include "app/cli/receipt.h"
#include "app/cli/run_request.h"
#include "core/formats/formats.h"

namespace sw::cli {

namespace {

Fields writeOutputs(const Arguments& arguments, const Graph& graph, const Request& request, const Results& results) {
    StagedFiles files;
    std::vector<std::string> notes;
    Fields outputs =
        stageOutputs(files, arguments.output, request.observed, results, picturedOutputs(graph, arguments), notes);
    withdrawReceipt(files, arguments.output);
    files.commit();
    for (const std::string& note : notes) printRemark("note", note);
    return outputs;
}

}  // namespace

int run(const Arguments& arguments) {
    const bool writes = !arguments.output.empty();
    if (!writes && (arguments.top == 0 || arguments.png))
        throw UsageError("--output is required: the folder for the results");
    const Graph graph = openGivenGraph(arguments);
    const std::vector<std::string> labels = givenLabels(arguments, graph);
    const Request request = makeRunRequest(graph, arguments);
    requireOutputs(arguments.graph, request);
    if (writes) requireWritable(arguments.output);
    Session session(arguments.backend);
    const Results results = session.run(graph, request);
    reportWarnings(results);
    throwOnFailures(arguments.graph, results.failures);
    Fields outputs = writes ? writeOutputs(arguments, graph, request, results) : Fields();
    for (size_t k = 0; arguments.top > 0 && k < request.observed.size(); ++k) {
        const std::string& name = request.observed[k].node;
        const Fields entry = writes ? outputs[name].fields() : toFields(results.tensors[k]->type());
        outputs.set(name, merged(entry, {{"top", bestClasses(name, *results.tensors[k], arguments.top, labels)}}));
    }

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
        const std::string file = writes ? "  " + (arguments.output / entry.fields()["file"].text()).string() : "";
        fmt::print("{}  {}{}{}\n", escape(name), toString(results.tensors[k++]->type()), file,
                   png.isText() ? ", " + png.text() : "");
        printBestClasses(listOf(entry.fields()["top"]));
    }
    return exitDone;
}

}  // namespace sw::cli
