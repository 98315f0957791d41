#include "app/cli/commands.h"
#include "app/cli/printing.h"
#include "app/pictures/graph_picture.h"
#include "core/formats/formats.h"
#include "core/formats/graph/graph_file.h"
#include "core/io/files.h"

namespace sw::cli {

int convert(const Arguments& arguments) {
    const std::filesystem::path& target = arguments.output;
    if (!formatNamedBy(target) && !isDrawingPath(target)) {
        throw UsageError("{} must end in .json, .onnx, .tflite, .py, .dot, .svg or .png, which says what to write",
                         quote(target.string()));
    }
    if (arguments.depth && !isDrawingPath(target)) throw UsageError("--depth is for drawings: .dot, .svg and .png");
    Graph graph = openGivenGraph(arguments);
    graph.apply(rebasePaths(graph, arguments.graph.parent_path(), target.parent_path()));
    std::vector<std::string> notes;
    if (isDrawingPath(target))
        writeDrawing(graph, target, arguments.depth);
    else
        notes = saveGraph(graph, target);
    for (const std::string& note : notes) printRemark("note", note);
    if (arguments.json) printJson({{"file", target.string()}, {"notes", notes}});
    return exitDone;
}

}  // namespace sw::cli
