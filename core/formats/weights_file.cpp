#include "core/formats/weights_file.h"

#include <algorithm>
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

using Tensors = std::map<std::string, Tensor>;

/// DataParallel, torch.compile and training frameworks save a model as a part of a wrapper, whose name then begins
/// every other: "module.". Empty if the names begin differently.
std::string wrapperOf(const Tensors& tensors) {
    const std::string first = tensors.empty() ? "" : tensors.begin()->first;
    const std::string prefix = first.substr(0, first.find('.') + 1);
    return !prefix.empty() && tensors.rbegin()->first.starts_with(prefix) ? prefix : "";
}

Tensors withoutPrefix(const Tensors& tensors, const std::string& prefix) {
    Tensors bare;
    for (const auto& [name, tensor] : tensors) bare[name.substr(prefix.size())] = tensor;
    return bare;
}

/// What the names have before those that the model wants. Empty if no wanted name is found that way either.
std::string prefixBefore(const std::set<std::string>& wanted, Tensors tensors) {
    std::string prefix;
    while (std::ranges::none_of(wanted, [&](const std::string& name) { return tensors.contains(name); })) {
        const std::string wrapper = wrapperOf(tensors);
        if (wrapper.empty()) return "";
        prefix += wrapper;
        tensors = withoutPrefix(tensors, wrapper);
    }
    return prefix;
}

std::set<std::string> namesOfOwnedWeights(const Graph& model, const Inference& inference) {
    std::set<std::string> names;
    forEachNode(model, inference, NodeOrder::File, [&](const Place&, const NodeAt& at) {
        if (!at.checked().ownsWeights || at.inference.outputs(at.slot).empty()) return;
        for (const Weight& weight : wiredFormOf(at.checked(), at.inputFacts()).weights)
            names.insert(fullNameOf(at.checked(), weight));
    });
    return names;
}

}  // namespace

LoadedWeights loadTrainedWeights(const Graph& model, const std::string& written, const std::filesystem::path& folder) {
    const std::filesystem::path path = resolvePath(written, folder);
    if (!holdsNamedArrays(path)) throw fileError(path, "must be a .safetensors or .npz file, to give weights");
    const auto trained =
        std::make_shared<TrainedWeights>(TrainedWeights{absolutePathOf(written, folder), readNamedArrays(path)});

    Graph seeded = model;
    seeded.apply({{Patch::SetWeights{}}});
    const Inference inference(seeded);
    const bool hasLayers = holdsLayers(inference);
    std::set<std::string> used = namesOfOwnedWeights(seeded, inference);
    LoadedWeights loaded;
    try {
        const std::vector<pytorch::StoredTensor> stored = pytorch::wiredTensorsOf(seeded, !hasLayers);
        for (const pytorch::StoredTensor& tensor : stored) used.insert(tensor.name);
        if (const std::string prefix = prefixBefore(used, trained->tensors); !prefix.empty()) {
            trained->tensors = withoutPrefix(trained->tensors, prefix);
            loaded.notes.push_back(fmt::format("the names in {} are read without the {} that begins each",
                                               quote(path.string()), quote(prefix)));
        }
        loaded.patch = pytorch::restoreWiredWeights(seeded, stored, trained->tensors, !hasLayers);
    } catch (const Error& error) {
        throw fileError(path, "does not fit the model (weights_mismatch): {}", error.what());
    }
    if (pytorch::holdsSeededWeights(path))
        loaded.notes.push_back(quote(path.string()) +
                               " holds the seeded weights that the export wrote, and not trained ones");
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

}  // namespace sw
