#include "app/cli/output_files.h"

#include "app/cli/printing.h"
#include "app/pictures/tensor_picture.h"
#include "core/infer/inference.h"
#include "core/io/npy.h"

namespace sw::cli {

PicturedOutputs picturedOutputs(const Graph& graph, const Arguments& arguments) {
    PicturedOutputs pictured;
    if (!arguments.png) return pictured;
    const Inference inference(graph);
    for (const Slot slot : graph.nodeSlots())
        if (const Fact* fact = inference.fact({slot}); inference.checked(slot).is(Role::Output))
            pictured[graph.idOf(slot)] = fact ? fact->roles : AxisRoles();
    return pictured;
}

Fields stageOutputs(StagedFiles& files, const std::filesystem::path& folder, const std::vector<Wire>& outputs,
                    const Results& results, const PicturedOutputs& pictured, std::vector<std::string>& notes) {
    makeFolder(folder);
    std::vector<std::string> names;
    for (const Wire& wire : outputs) names.push_back(wire.node);
    const std::vector<std::string> stems = safeStems(names);
    Fields report;
    for (size_t k = 0; k < names.size(); ++k) {
        const Tensor& tensor = *results.tensors[k];
        if (tensor.items())
            throw Error("output {} is a {}, which a .npy file cannot hold. Join it into one tensor first",
                        quote(names[k]), toString(tensor.type()));
        Fields entry = toFields(tensor.type());
        if (const DType written = traitsOf(tensor.dtype()).npy; written != tensor.dtype()) {
            entry.append("file_dtype", toString(written));
            notes.push_back(fmt::format("output {} is written as {}, since NumPy has no {}", quote(names[k]),
                                        toString(written), toString(tensor.dtype())));
        }
        entry.append("file", stems[k] + ".npy");
        stageNpy(files, folder / (stems[k] + ".npy"), tensor);
        const bool png = pictured.contains(names[k]);
        const QImage picture = png ? toPicture(tensor, pictured.at(names[k])) : QImage();
        if (!picture.isNull()) {
            entry.append("png", stems[k] + ".png");
            files.add(folder / (stems[k] + ".png"), {encodePng(picture)});
        } else if (png) {
            notes.push_back(fmt::format("output {} gets no PNG: its shape, {}, shows no picture", quote(names[k]),
                                        toString(tensor.dims())));
        }
        report.append(names[k], std::move(entry));
    }
    return report;
}

}  // namespace sw::cli
