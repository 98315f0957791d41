#include "app/cli/receipt.h"

#include <algorithm>

#include "core/io/hash.h"
#include "core/io/json.h"
#include "core/io/npy.h"

namespace sw::cli {
namespace {

namespace fs = std::filesystem;

/// No output's file starts with a dot.
constexpr const char* receiptName = ".receipt.json";

bool isWhole(const fs::path& folder, const Value& entry) {
    if (!entry.isFields() || !entry.fields()["file"].isText()) return false;
    // This throws if the file is gone or cut off.
    readNpyType(folder / entry.fields()["file"].text());
    const Value& png = entry.fields()["png"];
    return !png.isText() || InputFile(folder / png.text()).size() > 0;
}

}  // namespace

Fingerprint& Fingerprint::add(std::string_view bytes) {
    hash_ = hashOf(bytes, hash_);
    if (firstRelease_)
        firstRelease_ =
            std::hash<std::string>()(fmt::format("{} {}", *firstRelease_, std::hash<std::string_view>()(bytes)));
    return *this;
}

Fingerprint& Fingerprint::addFile(const fs::path& path) {
    constexpr int64_t piece = 1 << 20;
    const InputFile file(path);
    for (int64_t at = 0; at < file.size(); at += piece) add(file.read(at, std::min(piece, file.size() - at)));
    return add("end");
}

Fingerprint& Fingerprint::addGraph(const Graph& graph) {
    if (!graph.params().empty()) add(toJson(graph.params()));
    for (const auto& [name, block] : graph.blocks()) add(name).addGraph(*block).add("end");
    const auto addData = [&](const Tensor& data) { add(data.byteView()); };
    if (graph.weights()) {
        for (const auto& [name, tensor] : graph.weights()->tensors) {
            add(name);
            addData(tensor);
        }
    }
    for (const NodePtr& node : graph.nodes()) {
        // Import sets these now, and the first release's receipts for the same model were made without them.
        Fields attrs = node->attrs;
        for (const std::string_view lenience : {"strict_names", "partial_window"}) attrs.erase(lenience);
        add(node->id).add(node->op).add(toJson(attrs));
        for (const Wire& wire : node->inputs) add(wire.node).add(std::to_string(wire.port));
        if (node->attachment && node->attachment->tensor) addData(*node->attachment->tensor);
    }
    return *this;
}

std::string Fingerprint::text() const {
    return fmt::format("xxh3:{:016x}", hash_);
}

bool Fingerprint::matches(const Value& source) const {
    return source == text() || (firstRelease_ && source == fmt::format("{:016x}", *firstRelease_));
}

std::optional<Fields> finishedOutputs(const fs::path& folder, const Fingerprint& source) {
    try {
        const Value receipt = parseJson(readFile(folder / receiptName));
        if (!receipt.isFields() || !source.matches(receipt.fields()["source"])) return std::nullopt;
        const Value& outputs = receipt.fields()["outputs"];
        const auto isThere = [&](const auto& output) { return isWhole(folder, output.second); };
        const auto isUnchanged = [&](const auto& file) {
            return Fingerprint(false).addFile(folder / file.first).matches(file.second);
        };
        // The first release's receipts have no "contents".
        if (outputs.isFields() && std::ranges::all_of(outputs.fields(), isThere) &&
            std::ranges::all_of(fieldsOf(receipt.fields()["contents"]), isUnchanged))
            return outputs.fields();
        return std::nullopt;
    } catch (const Error&) {
        return std::nullopt;
    }
}

void withdrawReceipt(StagedFiles& files, const fs::path& folder) {
    files.removeFirst(folder / receiptName);
}

void commitWithReceipt(StagedFiles& files, const fs::path& folder, const Fingerprint& source, const Fields& outputs) {
    Fields contents;
    for (const auto& [temporary, target] : files.staged())
        contents.append(target.filename().string(), Fingerprint(false).addFile(temporary).text());
    const Fields receipt{{"source", source.text()}, {"outputs", outputs}, {"contents", contents}};
    files.add(folder / receiptName, {toValidUtf8(toJson(receipt))});
    withdrawReceipt(files, folder);
    files.commit();
}

}  // namespace sw::cli
