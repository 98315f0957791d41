#include "core/io/files.h"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <set>

#include "core/system/system.h"

#include "core/tensor/memory.h"
#include "core/tensor/shape.h"

namespace sw {
namespace {

namespace fs = std::filesystem;

constexpr size_t longestStem = 150;

std::string lowerCase(std::string text) {
    for (char& c : text) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
    return text;
}

std::string safeStem(std::string name) {
    constexpr std::string_view reserved = R"(/\:*?"<>|)";
    for (char& c : name) {
        if (static_cast<unsigned char>(c) < 0x20 || reserved.find(c) != std::string_view::npos) c = '_';
    }
    if (name.empty() || name[0] == '.') name.insert(0, "_");
    size_t end = std::min(name.size(), longestStem);
    while ((name[end] & 0xC0) == 0x80 && end > 1) --end;  // Not within a character.
    return name.substr(0, end);
}

}  // namespace

InputFile::InputFile(const fs::path& path) : path_(path), file_(nullptr, std::fclose) {
    std::error_code failure;
    size_ = static_cast<int64_t>(fs::file_size(path, failure));
    if (failure) throw fileError(path, "cannot be read: {}", failure.message());
    file_.reset(std::fopen(path.c_str(), "rb"));
    if (!file_) throw fileError(path, "cannot be read: {}", std::strerror(errno));
}

InputFile::InputFile(fs::path path, std::span<std::byte> bytes)
    : path_(std::move(path)), file_(fmemopen(bytes.data(), bytes.size(), "rb"), std::fclose), size_(std::ssize(bytes)) {
    if (!file_) throw fileError(path_, "cannot be read: {}", std::strerror(errno));
}

void InputFile::read(int64_t offset, int64_t count, void* target) const {
    if (offset > size_ || count > size_ - offset || fseeko(file_.get(), offset, SEEK_SET) != 0 ||
        std::fread(target, 1, count, file_.get()) != static_cast<size_t>(count)) {
        throw fileError(path_, "is cut off: it ends after {} bytes", size_);
    }
}

std::string InputFile::read(int64_t offset, int64_t count) const {
    std::string text(std::min(count, size_), '\0');
    read(offset, count, text.data());
    return text;
}

std::string readFile(const fs::path& path) {
    const InputFile file(path);
    if (file.size() > memoryLimit() / 2) {
        throw fileError(path, "is too large to open: {}", describeBytes(static_cast<double>(file.size())));
    }
    return file.read(0, file.size());
}

void requireAtMost(const fs::path& path, int64_t bytes, std::string_view kind) {
    if (const int64_t size = InputFile(path).size(); size > bytes) {
        throw fileError(path, "has {}, and {} may have {}", describeBytes(static_cast<double>(size)), kind,
                        describeBytes(static_cast<double>(bytes)));
    }
}

MappedFile::MappedFile(const fs::path& path) {
    const InputFile file(path);
    const auto size = static_cast<size_t>(file.size());
    if (size == 0) return;
    mapping_ = os::mapFile(file.file_.get(), size);
    if (!mapping_) throw fileError(path, "cannot be read: {}", std::strerror(errno));
    bytes_ = {static_cast<const char*>(mapping_.get()), size};
}

DeferredFile::DeferredFile(const fs::path& path) : path_(fs::absolute(path)) {
    std::error_code ignored;  // Opening it will say what is wrong.
    modified_ = fs::last_write_time(path_, ignored);
}

InputFile DeferredFile::open() const {
    InputFile file(path_);
    if (DeferredFile(path_).modified_ != modified_)
        throw fileError(path_, "has changed since the model was opened. Open the model again");
    return file;
}

fs::path resolvePath(const fs::path& written, const fs::path& folder) {
    const char* home = std::getenv("HOME");
    return home && written.string().starts_with("~/") ? fs::path(home + written.string().substr(1)) : folder / written;
}

std::string extensionOf(const fs::path& path) {
    return lowerCase(path.extension().string());
}

std::vector<std::string> safeStems(const std::vector<std::string>& names) {
    // Safe names go first, so that none of them loses its place to a mended one.
    std::vector<std::string> stems(names.size());
    std::set<std::string> taken;
    for (size_t k = 0; k < names.size(); ++k) {
        if (safeStem(names[k]) == names[k]) {
            stems[k] = names[k];
            taken.insert(names[k]);
        }
    }
    for (size_t k = 0; k < names.size(); ++k) {
        if (!stems[k].empty()) continue;
        const std::string wanted = safeStem(names[k]);
        stems[k] = wanted;
        for (int number = 2; !taken.insert(stems[k]).second; ++number) stems[k] = fmt::format("{}_{}", wanted, number);
    }
    return stems;
}

}  // namespace sw
