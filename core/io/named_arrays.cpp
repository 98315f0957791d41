#include "core/io/named_arrays.h"

#include <zip.h>

#include "core/io/npy.h"

namespace sw {
namespace {

namespace fs = std::filesystem;

std::map<std::string, Tensor> readArchive(const fs::path& path) {
    int code = 0;
    const std::unique_ptr<zip_t, void (*)(zip_t*)> archive(zip_open(path.c_str(), ZIP_RDONLY, &code), zip_discard);
    if (!archive)
        throw fileError(path, "{}", code == ZIP_ER_NOENT ? "does not exist" : "is not a .npz archive, or is cut off");
    std::map<std::string, Tensor> arrays;
    for (zip_int64_t index = 0; index < zip_get_num_entries(archive.get(), 0); ++index) {
        zip_stat_t entry;
        if (zip_stat_index(archive.get(), index, 0, &entry) != 0)
            throw fileError(path, "is damaged: {}", zip_strerror(archive.get()));
        const std::string name = entry.name;
        if (extensionOf(name) != ".npy") continue;
        if (entry.size > static_cast<uint64_t>(memoryLimit() / 2))
            throw fileError(path, "holds {}, which is too large to open", quote(name));
        const auto size = static_cast<int64_t>(entry.size);
        const Bytes bytes = allocateBytes(size);
        const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> member(zip_fopen_index(archive.get(), index, 0),
                                                                       zip_fclose);
        // Reading on to the end makes the library check the sum at the end.
        if (!member || zip_fread(member.get(), bytes.get(), size) != size ||
            zip_fread(member.get(), bytes.get() + size, 1) != 0) {
            throw fileError(path, "is damaged at {}", quote(name));
        }
        arrays[name.substr(0, name.size() - 4)] =
            readNpy(InputFile(path.string() + "/" + name, {bytes.get(), entry.size})).tensor;
    }
    return arrays;
}

}  // namespace

bool holdsNamedArrays(const fs::path& path) {
    std::error_code ignored;
    return extensionOf(path) == ".npz" || fs::is_directory(path, ignored);
}

std::map<std::string, Tensor> readNamedArrays(const fs::path& path) {
    if (!fs::is_directory(path)) return readArchive(path);
    std::map<std::string, Tensor> arrays;
    for (const fs::path& file : fs::recursive_directory_iterator(path)) {
        // macOS leaves a "._" file beside each that it copies.
        if (extensionOf(file) != ".npy" || file.filename().string().starts_with("._")) continue;
        arrays[file.lexically_relative(path).replace_extension().generic_string()] = readNpy(file).tensor;
    }
    return arrays;
}

}  // namespace sw
