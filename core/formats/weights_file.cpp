#include "core/formats/weights_file.h"

#include <set>

#include "core/formats/pytorch/pytorch.h"
#include "core/infer/place.h"
#include "core/io/files.h"
#include "core/io/named_arrays.h"
#include "core/ops/layer.h"
#include "core/ops/spelling.h"

namespace sw {
namespace {

std::string absolutePathOf(const std::string& written, const std::filesystem::path& folder) {
    return std::filesystem::absolute(resolvePath(written, folder)).lexically_normal().string();
}

}  // namespace

LoadedWeights loadTrainedWeights(const Graph& model, const std::string& written, const std::filesystem::path& folder) {
    const std::filesystem::path path = resolvePath(written, folder);
    if (!holdsNamedArrays(path)) throw fileError(path, "must be a .safetensors or .npz file, to give weights");
    const auto trained =
        std::make_shared<const TrainedWeights>(TrainedWeights{absolutePathOf(written, folder), readNamedArrays(path)});

    Graph seeded = model;
    seeded.apply({{Patch::SetWeights{}}});
    const Inference inference(seeded);
    std::set<std::string> used;
    bool hasLayers = false;
    forEachNode(seeded, inference, NodeOrder::File, [&](const Place&, const NodeAt& at) {
        hasLayers = hasLayers || at.checked().ownsWeights;
        if (!at.checked().ownsWeights || at.inference.outputs(at.slot).empty()) return;
        for (const Weight& weight : wiredFormOf(at.checked(), at.inputFacts()).weights)
            used.insert(fullNameOf(at.checked(), weight));
    });
    LoadedWeights loaded;
    try {
        loaded.patch = pytorch::restoreWiredWeights(seeded, trained->tensors, !hasLayers, used);
    } catch (const Error& error) {
        throw fileError(path, "does not fit the model (weights_mismatch): {}", error.what());
    }
    if (hasLayers) {
        loaded.patch.edits.emplace_back(Patch::SetWeights{trained});
        loaded.patch.edits.emplace_back(Patch::SetExtras{merged(model.extras(), {{std::string(weightsKey), written}})});
    }
    std::vector<std::string> unused;
    for (const auto& entry : trained->tensors)
        if (!used.contains(entry.first) && !entry.first.ends_with("num_batches_tracked")) unused.push_back(entry.first);
    if (!unused.empty() && inference.errorCount() == 0)
        loaded.notes.push_back(fmt::format("{} holds {} that the model does not use, such as {}", quote(path.string()),
                                           counted(std::ssize(unused), "tensor"), quote(unused[0])));
    return loaded;
}

Patch attachTrainedWeights(const Graph& model, const std::filesystem::path& folder) {
    const Value& written = model.extras()[weightsKey];
    if (written.isNull()) return {};
    TrainedWeights unread{.problem = R"("weights" must be the path of a file)"};
    try {
        if (written.isText()) return loadTrainedWeights(model, written.text(), folder).patch;
    } catch (const Error& error) {
        unread = {absolutePathOf(written.text(), folder), {}, error.what()};
    }
    return {{Patch::SetWeights{std::make_shared<const TrainedWeights>(std::move(unread))}}};
}

Patch dropTrainedWeights(const Graph& model) {
    Fields extras = model.extras();
    extras.erase(weightsKey);
    return {{Patch::SetWeights{}, Patch::SetExtras{std::move(extras)}}};
}

}  // namespace sw
