#include "core/formats/tflite/model.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>

#include "core/io/json.h"
#include "core/tensor/error.h"

namespace sw::tflite {

Value bytesValue(std::string_view bytes) {
    if (toValidUtf8(bytes) == bytes) return bytes;
    const std::span unsignedBytes(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
    return Fields{{"hex", fmt::format("{:02x}", fmt::join(unsignedBytes, ""))}};
}

std::string bytesOf(const Value& value) {
    if (value.isText()) return value.text();
    const std::string& hex = value.fields()["hex"].text();
    std::string bytes;
    for (const char* pair = hex.data(); pair < hex.data() + hex.size(); pair += 2) {
        uint8_t byte = 0;
        if (std::from_chars(pair, pair + 2, byte, 16).ptr != pair + 2)
            throw Error("{} is not hexadecimal", toBriefJson(hex));
        bytes.push_back(static_cast<char>(byte));
    }
    return bytes;
}

}  // namespace sw::tflite
