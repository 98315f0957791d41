#include "core/io/files.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <random>
#include <set>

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

[[noreturn]] void failToWrite(const fs::path& path, std::string_view complaint, std::error_code cause) {
    const Error error = fileError(path, "{}: {}", complaint, cause.message());
    if (cause.value() == ENOSPC || cause.value() == EDQUOT) throw DiskFull(error);
    throw Error(error);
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

void makeFolder(const fs::path& folder) {
    std::error_code failure;
    fs::create_directories(folder, failure);
    if (failure) failToWrite(folder, "cannot be made a folder", failure);
}

void removeAbandonedFiles(const fs::path& folder) {
    std::error_code ignored;
    for (const fs::path& path : fs::directory_iterator(folder, ignored))
        if (path.filename().string().starts_with(".shapewire-") && path.extension() == ".part")
            fs::remove(path, ignored);
}

StagedFiles::~StagedFiles() {
    std::error_code ignored;
    for (const Staged& staged : staged_) fs::remove(staged.temporary, ignored);
}

void StagedFiles::add(const fs::path& path, const std::vector<std::string_view>& parts) {
    // Through a link, it is the file linked to that is replaced.
    std::error_code failure;
    const fs::path target = fs::weakly_canonical(path, failure);
    if (failure) throw fileError(path, "cannot be written: {}", failure.message());
    const fs::file_status old = fs::status(target, failure);
    if (fs::exists(old) && !fs::is_regular_file(old))
        throw fileError(path, "cannot be written: it is not a plain file");

    const fs::path temporary = target.parent_path() / fmt::format(".shapewire-{:08x}.part", std::random_device()());
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(temporary.c_str(), "wbx"), std::fclose);
    if (file) staged_.push_back({temporary, target});
    const auto write = [&](std::string_view part) {
        return std::fwrite(part.data(), 1, part.size(), file.get()) == part.size();
    };
    if (!file || !std::ranges::all_of(parts, write) || std::fflush(file.get()) != 0 ||
        fdatasync(fileno(file.get())) != 0) {
        failToWrite(path, "cannot be written", {errno, std::generic_category()});
    }
    if (fs::exists(old)) fs::permissions(temporary, old.permissions(), failure);
}

void StagedFiles::commit() {
    for (const Staged& staged : staged_) {
        std::error_code failure;
        fs::rename(staged.temporary, staged.target, failure);
        if (failure) failToWrite(staged.target, "cannot be written", failure);
    }
    staged_.clear();
}

void writeFile(const fs::path& path, std::string_view content) {
    StagedFiles files;
    files.add(path, {content});
    files.commit();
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
