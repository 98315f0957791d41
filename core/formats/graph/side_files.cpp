#include "core/formats/graph/side_files.h"

#include <charconv>
#include <mutex>
#include "core/formats/onnx/model.h"

#include "core/graph/edits.h"
#include "core/io/hash.h"
#include "core/io/npy.h"
#include "core/ops/constants.h"
#include "core/ops/spelling.h"
#include "core/outline/exporter_notes.h"

namespace sw {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view sideFolderExtension = ".weights";
/// A longer list of `values` would swamp the graph file.
constexpr size_t mostListedValues = 1024;

uint64_t contentHashOf(const Tensor& tensor) {
    return hashOf(tensor.byteView(), hashOf(toString(tensor.type())));
}

/// The first release's, which also covers the node's id. It added one for each name that was taken.
bool hasFirstReleaseHash(const Tensor& tensor, const std::string& id, uint64_t named) {
    constexpr uint32_t mostTaken = 16;
    const size_t hash =
        std::hash<std::string_view>()(tensor.byteView()) ^ std::hash<std::string>()(id + toString(tensor.type()));
    return static_cast<uint32_t>(named - hash) < mostTaken;
}

bool holdsTensor(const fs::path& path, const Tensor& tensor) {
    constexpr int64_t chunk = int64_t{1} << 20;
    try {
        const InputFile file(path);
        const int64_t start = file.size() - tensor.byteCount();
        if (start < 0 || readNpyType(path) != tensor.type()) return false;
        for (int64_t done = 0; done < tensor.byteCount(); done += chunk) {
            const std::string_view part = tensor.byteView().substr(done, chunk);
            if (file.read(start + done, std::ssize(part)) != part) return false;
        }
        return true;
    } catch (const Error&) {
        return false;
    }
}

/// Empty unless the node's data belongs in a side file.
std::optional<Tensor> bulkOf(const Node& node, const fs::path& folder) {
    std::optional<Tensor> attached = node.attachment ? node.attachment->tensor : std::nullopt;
    // An opaque node's file does not say its type, so one that NumPy lacks stays bytes.
    if (roleOf(node) == Role::Opaque)
        return attached && traitsOf(attached->dtype()).npy != attached->dtype() ? onnx::storedBytesOf(*attached)
                                                                                : attached;
    if (roleOf(node) != Role::Constant || node.attrs.find("fill")) return std::nullopt;
    if (const Value& values = node.attrs["values"]; !values.isNull()) {
        if (!values.isList() || values.list().size() <= mostListedValues) return std::nullopt;
        const CheckedNode checked(node);
        return checked.isSound() ? std::optional(constantData(checked)) : std::nullopt;
    }
    if (!node.attrs["file"].isText()) return attached;
    // A file of the user's own stays theirs to change, unless it is gone.
    const fs::path file = node.attrs["file"].text();
    std::error_code ignored;
    return file.parent_path().extension() == sideFolderExtension || !fs::exists(resolvePath(file, folder), ignored)
               ? attached
               : std::nullopt;
}

/// Returns its path from the graph's folder.
std::string stageTensor(const Tensor& tensor, const std::string& id, const Value& earlier, const fs::path& graphPath,
                        StagedFiles& files) {
    const fs::path sideFolder = graphPath.filename().replace_extension(sideFolderExtension);
    // Whatever hash it was named by.
    if (earlier.isText() && fs::path(earlier.text()).parent_path() == sideFolder &&
        holdsTensor(graphPath.parent_path() / earlier.text(), tensor))
        return earlier.text();
    const std::string stem = safeStems({id})[0];
    // A file of this name that holds something else has been damaged, and stays for whatever still names it.
    for (int copy = 0;; ++copy) {
        const fs::path relative =
            sideFolder / fmt::format("{}{}-{:016x}.npy", stem, std::string(copy, '_'), contentHashOf(tensor));
        const fs::path path = graphPath.parent_path() / relative;
        std::error_code failure;
        if (fs::exists(path, failure)) {
            if (holdsTensor(path, tensor)) return relative.generic_string();
            continue;
        }
        fs::create_directory(path.parent_path(), failure);
        if (failure) throw fileError(path.parent_path(), "cannot be made a folder: {}", failure.message());
        stageNpy(files, path, tensor);
        return relative.generic_string();
    }
}

Patch stageOwnSideFiles(const Graph& graph, const std::string& prefix, const fs::path& path, StagedFiles& files) {
    Patch patch;
    for (const NodePtr& node : graph.nodes()) {
        const std::optional<Tensor> bulk = bulkOf(*node, path.parent_path());
        if (!bulk) continue;
        const std::string file =
            stageTensor(bulk->castTo(traitsOf(bulk->dtype()).npy), prefix + node->id, node->attrs["file"], path, files);
        Node stored = *node;
        if (roleOf(*node) == Role::Opaque) {
            stored.extras.set(sourceKeyOf(node->extras), merged(sourceNotesOf(node->extras), {{"file", file}}));
        } else {
            stored.attrs.erase("values");
            stored.attrs.set("file", file);
        }
        patch.put(std::move(stored));
    }
    return patch;
}

Patch attachOwnOpaqueData(const Graph& graph, const fs::path& folder) {
    Patch patch;
    for (const NodePtr& node : graph.nodes()) {
        const Value& file = sourceNotesOf(node->extras)["file"];
        if (!file.isText() || roleOf(*node) != Role::Opaque) continue;
        Attachment attachment;
        try {
            attachment.tensor = readNpyLater(folder / file.text());
            attachment.verify = contentCheck(file.text(), *attachment.tensor, node->id);
        } catch (const Error& error) {
            attachment.problem = error.what();
        }
        Node attached = *node;
        attached.attachment = std::make_shared<const Attachment>(std::move(attachment));
        patch.put(std::move(attached));
    }
    return patch;
}

}  // namespace

std::function<std::string()> contentCheck(const fs::path& file, const Tensor& stored, const std::string& owner) {
    const std::string name = file.stem().string();
    const size_t dash = name.rfind('-');
    if (file.parent_path().extension() != sideFolderExtension || dash == std::string::npos) return {};
    const std::string_view digits = std::string_view(name).substr(dash + 1);
    uint64_t named = 0;
    // Where the node has been renamed since, what the older hash was made from is not known.
    const bool isOld = digits.size() == 8 && name.substr(0, dash) == safeStems({owner})[0];
    if ((digits.size() != 16 && !isOld) || std::from_chars(digits.begin(), digits.end(), named, 16).ptr != digits.end())
        return {};
    struct Outcome {
        std::mutex mutex;
        std::optional<bool> matches;
    };
    return [=, outcome = std::make_shared<Outcome>()] {
        const std::scoped_lock lock(outcome->mutex);
        if (!outcome->matches)
            outcome->matches = isOld ? hasFirstReleaseHash(stored, owner, named)
                                     : contentHashOf(stored.castTo(traitsOf(stored.dtype()).npy)) == named;
        return *outcome->matches ? std::string()
                                 : fmt::format(
                                       "reads {}, which has changed since it was saved: its name no longer "
                                       "matches its content. If that is meant, give the file a name of your own",
                                       quote(file.generic_string()));
    };
}

Patch stageSideFiles(const Graph& graph, const fs::path& path, StagedFiles& files) {
    return inEveryGraph(graph, [&](const Graph& each, const std::string& block) {
        return stageOwnSideFiles(each, block.empty() ? "" : block + ".", path, files);
    });
}

Patch attachOpaqueData(const Graph& graph, const fs::path& folder) {
    return inEveryGraph(graph,
                        [&](const Graph& each, const std::string&) { return attachOwnOpaqueData(each, folder); });
}

}  // namespace sw
