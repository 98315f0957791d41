#include "core/io/safetensors.h"

#include <algorithm>

#include "core/io/files.h"
#include "core/io/json.h"

namespace sw {
namespace {

constexpr auto safetensorsTypes = std::to_array<std::pair<std::string_view, DType>>({{"F64", DType::Float64},
                                                                                     {"F32", DType::Float32},
                                                                                     {"F16", DType::Float16},
                                                                                     {"BF16", DType::BFloat16},
                                                                                     {"F8_E4M3", DType::Float8E4M3FN},
                                                                                     {"F8_E5M2", DType::Float8E5M2},
                                                                                     {"I64", DType::Int64},
                                                                                     {"I32", DType::Int32},
                                                                                     {"I16", DType::Int16},
                                                                                     {"I8", DType::Int8},
                                                                                     {"U64", DType::UInt64},
                                                                                     {"U32", DType::UInt32},
                                                                                     {"U16", DType::UInt16},
                                                                                     {"U8", DType::UInt8},
                                                                                     {"BOOL", DType::Bool}});

Dims countsIn(const Value& list) {
    const auto isCount = [](const Value& each) { return each.isInteger() && each.integer() >= 0; };
    if (!list.isList() || !std::ranges::all_of(list.list(), isCount))
        throw Error("{} is no list of sizes", toBriefJson(list));
    Dims counts;
    for (const Value& each : list.list()) counts.push_back(each.integer());
    return counts;
}

Tensor storedTensor(const InputFile& file, int64_t dataStart, const std::string& name, const Fields& entry) {
    const auto* type =
        std::ranges::find_if(safetensorsTypes, [&](const auto& row) { return entry["dtype"] == row.first; });
    if (type == safetensorsTypes.end())
        throw Error("{} has the type {}, which is not supported", quote(name), toBriefJson(entry["dtype"]));
    const DType dtype = type->second;
    const Dims dims = countsIn(entry["shape"]);
    const Dims range = countsIn(entry["data_offsets"]);
    auto bytes = static_cast<double>(byteSize(dtype));
    for (const int64_t size : dims) bytes *= static_cast<double>(size);
    if (dims.size() > maxRank || range.size() != 2 || static_cast<double>(range[1] - range[0]) != bytes)
        throw Error("the shape of {} does not fit its data", quote(name));
    if (range[1] > file.size() - dataStart) throw Error("it is cut off, short of {}", quote(name));
    return Tensor::deferred(dtype, dims,
                            [later = DeferredFile(file.path()), offset = dataStart + range[0], dtype, dims] {
                                Tensor tensor(dtype == DType::Bool ? DType::UInt8 : dtype, dims);
                                later.open().read(offset, tensor.byteCount(), tensor.bytes());
                                return tensor.castTo(dtype);
                            });
}

constexpr std::string_view metadataKey = "__metadata__";

/// What `read` makes of the file, its header's entries and the place where its data starts.
template <typename Read>
auto withHeader(const std::filesystem::path& path, Read read) {
    const InputFile file(path);
    if (!startsAsSafetensors(file.read(0, std::min<int64_t>(file.size(), 9))))
        throw fileError(path, "is not a safetensors file");
    int64_t length = 0;
    file.read(0, sizeof length, &length);
    const std::string header = file.read(sizeof length, length);
    try {
        const Value entries = parseJson(header);
        return read(file, fieldsOf(entries), length + 8);
    } catch (const Error& error) {
        throw fileError(path, "cannot be read as safetensors: {}", error.what());
    }
}

}  // namespace

std::map<std::string, Tensor> readSafetensors(const std::filesystem::path& path) {
    return withHeader(path, [](const InputFile& file, const Fields& entries, int64_t dataStart) {
        std::map<std::string, Tensor> arrays;
        for (const auto& [name, entry] : entries)
            if (name != metadataKey) arrays[name] = storedTensor(file, dataStart, name, fieldsOf(entry));
        return arrays;
    });
}

Fields safetensorsMetadata(const std::filesystem::path& path) {
    return withHeader(path,
                      [](const InputFile&, const Fields& entries, int64_t) { return fieldsOf(entries[metadataKey]); });
}

void stageSafetensors(StagedFiles& files, const std::filesystem::path& path,
                      const std::map<std::string, Tensor>& tensors, const Fields& metadata) {
    // The widest come first, so that each is aligned for a reader that maps the file.
    std::vector<std::pair<std::string, Tensor>> ordered(tensors.begin(), tensors.end());
    std::ranges::stable_sort(ordered, std::greater(), [](const auto& entry) { return byteSize(entry.second.dtype()); });
    Fields entries;
    if (!metadata.empty()) entries.set(metadataKey, metadata);
    std::vector<std::string_view> parts(2);
    for (int64_t offset = 0; const auto& [name, tensor] : ordered) {
        const auto* type =
            std::ranges::find(safetensorsTypes, tensor.dtype(), [](const auto& row) { return row.second; });
        if (type == safetensorsTypes.end())
            throw Error("safetensors has no {}, for {}", toString(tensor.dtype()), quote(name));
        entries.append(name, Fields{{"dtype", type->first},
                                    {"shape", tensor.dims()},
                                    {"data_offsets", Dims{offset, offset + tensor.byteCount()}}});
        parts.push_back(tensor.byteView());
        offset += tensor.byteCount();
    }
    std::string header = toJson(entries);
    header.resize((header.size() + 7) / 8 * 8, ' ');
    const int64_t length = std::ssize(header);
    parts[0] = {reinterpret_cast<const char*>(&length), sizeof length};
    parts[1] = header;
    files.add(path, parts);
}

}  // namespace sw
