#include <algorithm>

#include "core/formats/tflite/flatbuffer/parts.h"

// A zip archive that is appended to a model counts its offsets from the start of the whole file.
namespace sw::tflite {
namespace {

constexpr size_t endRecordSize = 22;
constexpr size_t directoryEntrySize = 46;

template <typename T>
T zipField(std::string_view bytes, size_t offset) {
    T value = 0;
    std::memcpy(&value, bytes.data() + offset, sizeof value);
    return value;
}

/// Where the offsets stand: the directory's own, and each member's. None if the bytes end in no archive.
std::vector<size_t> offsetFieldsOf(std::string_view bytes) {
    if (bytes.size() < endRecordSize || !bytes.substr(bytes.size() - endRecordSize).starts_with("PK\x05\x06"))
        return {};
    const size_t end = bytes.size() - endRecordSize;
    std::vector<size_t> fields{end + 16};
    const size_t directorySize = zipField<uint32_t>(bytes, end + 12);
    if (directorySize > end) return {};
    for (size_t entry = end - directorySize; entry < end;) {
        if (entry + directoryEntrySize > end || !bytes.substr(entry).starts_with("PK\x01\x02")) return {};
        fields.push_back(entry + 42);
        // Its name, extra field and comment follow it.
        entry += directoryEntrySize + zipField<uint16_t>(bytes, entry + 28) + zipField<uint16_t>(bytes, entry + 30) +
                 zipField<uint16_t>(bytes, entry + 32);
    }
    return fields;
}

}  // namespace

std::string archiveAtEndOf(std::string_view file) {
    const std::vector<size_t> fields = offsetFieldsOf(file);
    if (fields.empty()) return {};
    int64_t lowest = INT64_MAX;
    for (const size_t field : fields) lowest = std::min<int64_t>(lowest, zipField<uint32_t>(file, field));
    const size_t end = file.size() - endRecordSize;
    const int64_t start =
        static_cast<int64_t>(end) - zipField<uint32_t>(file, end + 12) - zipField<uint32_t>(file, end + 16) + lowest;
    return start < 0 ? "" : movedArchive(std::string(file.substr(start)), -lowest);
}

std::string movedArchive(std::string archive, int64_t distance) {
    for (const size_t field : offsetFieldsOf(archive)) {
        const auto offset = static_cast<uint32_t>(zipField<uint32_t>(archive, field) + distance);
        std::memcpy(archive.data() + field, &offset, sizeof offset);
    }
    return archive;
}

}  // namespace sw::tflite
