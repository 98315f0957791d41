#include "app/cli/commands.h"
#include "app/cli/printing.h"
#include "core/io/files.h"
#include "core/io/formats.h"
#include "core/io/graph_file.h"

namespace sw::cli {

int convert(const Arguments& arguments) {
    const std::filesystem::path& target = arguments.output;
    const std::string extension = extensionOf(target);
    if (extension != ".json" && extension != ".onnx") {
        throw UsageError("{} must end in .json or .onnx, which says what to write", quote(target.string()));
    }
    Graph graph = openGraph(arguments.graph);
    graph.apply(rebasePaths(graph, arguments.graph.parent_path(), target.parent_path()));
    saveGraph(graph, target);
    if (arguments.json) printJson({{"file", target.string()}});
    return exitDone;
}

}  // namespace sw::cli
