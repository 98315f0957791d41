#include "core/io/named_arrays.h"

#include <zip.h>

#include "core/io/npy.h"
#include "core/io/safetensors.h"

namespace sw {
namespace {

namespace fs = std::filesystem;

/// By name, what reads each array.
using ArrayReaders = std::map<std::string, std::function<Tensor()>>;

Tensor readMember(zip_t* archive, const zip_stat_t& entry, const fs::path& path) {
    const std::string name = entry.name;
    if (entry.size > static_cast<uint64_t>(memoryLimit() / 2))
        throw fileError(path, "holds {}, which is too large to open", quote(name));
    const auto size = static_cast<int64_t>(entry.size);
    const Bytes bytes = allocateBytes(size);
    const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> member(zip_fopen_index(archive, entry.index, 0),
                                                                   zip_fclose);
    // Reading on to the end makes the library check the sum at the end.
    if (!member || zip_fread(member.get(), bytes.get(), size) != size ||
        zip_fread(member.get(), bytes.get() + size, 1) != 0) {
        throw fileError(path, "is damaged at {}", quote(name));
    }
    return readNpy(InputFile(path.string() + "/" + name, {bytes.get(), entry.size}));
}

ArrayReaders readersOfArchive(const fs::path& path) {
    int code = 0;
    zip_t* opened = zip_open(path.c_str(), ZIP_RDONLY, &code);
    if (!opened) throw fileError(path, "is not a .npz archive, or is cut off");
    const std::shared_ptr<zip_t> archive(opened, zip_discard);
    ArrayReaders readers;
    for (zip_int64_t index = 0; index < zip_get_num_entries(opened, 0); ++index) {
        zip_stat_t entry;
        if (zip_stat_index(opened, index, 0, &entry) != 0)
            throw fileError(path, "is damaged: {}", zip_strerror(opened));
        if (const std::string name = entry.name; extensionOf(name) == ".npy")
            readers[name.substr(0, name.size() - 4)] = [=] { return readMember(archive.get(), entry, path); };
    }
    return readers;
}

ArrayReaders readersOf(const fs::path& path) {
    ArrayReaders readers;
    if (std::error_code ignored; fs::is_directory(path, ignored)) {
        for (const fs::path& file : fs::recursive_directory_iterator(path)) {
            // macOS leaves a "._" file beside each that it copies.
            if (extensionOf(file) != ".npy" || file.filename().string().starts_with("._")) continue;
            readers[file.lexically_relative(path).replace_extension().generic_string()] = [file] {
                return readNpy(file);
            };
        }
        return readers;
    }
    const InputFile file(path);
    if (!startsAsSafetensors(file.read(0, std::min<int64_t>(file.size(), 9))) && extensionOf(path) != ".safetensors")
        return readersOfArchive(path);
    for (const auto& entry : readSafetensors(path)) readers[entry.first] = [tensor = entry.second] { return tensor; };
    return readers;
}

}  // namespace

bool holdsNamedArrays(const fs::path& path) {
    std::error_code ignored;
    return extensionOf(path) == ".npz" || extensionOf(path) == ".safetensors" || fs::is_directory(path, ignored);
}

std::map<std::string, Tensor> readNamedArrays(const fs::path& path, const NameChoice& choose) {
    const ArrayReaders readers = readersOf(path);
    std::vector<std::string> names;
    for (const auto& entry : readers) names.push_back(entry.first);
    std::map<std::string, Tensor> arrays;
    for (const std::string& name : choose ? choose(std::move(names)) : names) arrays[name] = readers.at(name)();
    return arrays;
}

}  // namespace sw
