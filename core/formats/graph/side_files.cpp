#include "core/formats/graph/side_files.h"

#include "core/formats/kit/constants.h"
#include "core/formats/onnx/model.h"
#include "core/formats/onnx/remembered.h"
#include "core/graph/edits.h"
#include "core/io/hash.h"
#include "core/io/npy.h"
#include "core/ops/spelling.h"

namespace sw {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view sideFolderExtension = ".weights";
/// A longer list of `values` would swamp the graph file.
constexpr size_t mostListedValues = 1024;

std::string_view contentOf(const Tensor& tensor) {
    return {reinterpret_cast<const char*>(tensor.bytes()), static_cast<size_t>(tensor.byteCount())};
}

bool holdsTensor(const fs::path& path, const Tensor& tensor) {
    constexpr int64_t chunk = int64_t{1} << 20;
    try {
        const InputFile file(path);
        const int64_t start = file.size() - tensor.byteCount();
        if (start < 0 || readNpyType(path) != tensor.type()) return false;
        for (int64_t done = 0; done < tensor.byteCount(); done += chunk) {
            const std::string_view part = contentOf(tensor).substr(done, chunk);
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
    return file.parent_path().extension() == sideFolderExtension || !fs::exists(folder / file, ignored) ? attached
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
    // Ids that differ may share a stem, so the id is hashed too.
    auto hash = static_cast<uint32_t>(hashOf(contentOf(tensor), hashOf(id + toString(tensor.type()))));
    for (;; ++hash) {
        const fs::path relative = sideFolder / fmt::format("{}-{:08x}.npy", stem, hash);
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
            stored.extras.set("onnx", merged(onnx::rememberedOf(node->extras), {{"file", file}}));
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
        const Value& file = onnx::rememberedOf(node->extras)["file"];
        if (!file.isText() || roleOf(*node) != Role::Opaque) continue;
        Attachment attachment;
        try {
            attachment.tensor = readNpy(folder / file.text()).tensor;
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
