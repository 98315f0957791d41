#include <algorithm>

#include "core/formats/tflite/codes.h"
#include "core/formats/tflite/flatbuffer/parts.h"
#include "core/ops/constants.h"

namespace sw::tflite {
namespace {

using flatbuffers::voffset_t;

/// More than any table has.
constexpr size_t mostSlots = 64;

voffset_t fieldAt(size_t slot) {
    return flatbuffers::FieldIndexToOffset(static_cast<voffset_t>(slot));
}

class OptionReader {
public:
    OptionReader(const fb::AnyTable& table, const flatbuffers::Verifier& verifier)
        : table_(table), verifier_(verifier) {}

    size_t offsetOf(size_t slot) const { return any().GetOptionalFieldOffset(fieldAt(slot)); }

    Value read(size_t slot, OptionField::Kind kind) const {
        switch (kind) {
            case OptionField::Byte: return number<int8_t>(slot);
            case OptionField::Integer: return number<int32_t>(slot);
            case OptionField::Real: return elementValue(number<float>(slot), DType::Float32);
            case OptionField::Integers: return vectorIn<int32_t>(table_, slot, verifier_);
            case OptionField::Longs: return vectorIn<int64_t>(table_, slot, verifier_);
            case OptionField::Unknown: return number<int64_t>(slot, roomOf(slot));
            case OptionField::Text:
            case OptionField::Bytes: break;
        }
        const Dims bytes = vectorIn<uint8_t>(table_, slot, verifier_);
        return bytesValue(std::string(bytes.begin(), bytes.end()));
    }

private:
    const flatbuffers::Table& any() const { return reinterpret_cast<const flatbuffers::Table&>(table_); }

    template <typename T>
    T number(size_t slot, size_t size = sizeof(T)) const {
        const auto* start = reinterpret_cast<const uint8_t*>(&table_);
        if (!verifier_.VerifyFieldStruct(start, static_cast<voffset_t>(offsetOf(slot)), size, 1))
            throw Error("an operator's options are cut off or damaged");
        T value = 0;
        std::memcpy(&value, start + offsetOf(slot), size);
        return value;
    }

    /// The bytes up to the next field. What a number leaves of them is zero, so it reads the same at any width.
    size_t roomOf(size_t slot) const {
        size_t end = flatbuffers::ReadScalar<voffset_t>(any().GetVTable() + sizeof(voffset_t));
        for (size_t other = 0; other < mostSlots; ++other)
            if (offsetOf(other) > offsetOf(slot)) end = std::min(end, offsetOf(other));
        return std::min(end - offsetOf(slot), sizeof(int64_t));
    }

    const fb::AnyTable& table_;
    const flatbuffers::Verifier& verifier_;
};

/// Null for a number.
flatbuffers::Offset<void> writeVector(flatbuffers::FlatBufferBuilder& builder, const Value& value,
                                      OptionField::Kind kind) {
    if (kind == OptionField::Text || kind == OptionField::Bytes) return builder.CreateString(bytesOf(value)).Union();
    if (kind != OptionField::Integers && kind != OptionField::Longs) return {};
    const Dims numbers = integersOf(value);
    if (kind == OptionField::Longs) return builder.CreateVector(numbers).Union();
    return builder.CreateVector(std::vector<int32_t>(numbers.begin(), numbers.end())).Union();
}

}  // namespace

Fields readOptions(const fb::AnyTable* table, int type, const flatbuffers::Verifier& verifier) {
    const OptionTable& layout = optionTable(type);
    Fields options;
    for (size_t slot = 0; slot < mostSlots; ++slot) {
        const bool isThere = table && OptionReader(*table, verifier).offsetOf(slot) != 0;
        if (!isThere && slot >= layout.fields.size()) continue;
        const OptionField field = layout.field(slot);
        if (isThere)
            options.append(field.name, OptionReader(*table, verifier).read(slot, field.kind));
        else if (field.kind == OptionField::Byte || field.kind == OptionField::Integer ||
                 field.kind == OptionField::Real)
            options.append(field.name, field.fallback);
    }
    return options;
}

flatbuffers::Offset<fb::AnyTable> writeOptions(flatbuffers::FlatBufferBuilder& builder, const Fields& options,
                                               int type) {
    const OptionTable& layout = optionTable(type);
    std::vector<std::pair<size_t, OptionField>> given;
    std::array<flatbuffers::Offset<void>, mostSlots> vectors;
    for (size_t slot = 0; slot < mostSlots && given.size() < options.size(); ++slot) {
        const OptionField field = layout.field(slot);
        if (!options.find(field.name)) continue;
        given.emplace_back(slot, field);
        vectors[slot] = writeVector(builder, options[field.name], field.kind);
    }
    const flatbuffers::uoffset_t start = builder.StartTable();
    for (const auto& [slot, field] : given) {
        const Value& value = options[field.name];
        if (!vectors[slot].IsNull())
            builder.AddOffset(fieldAt(slot), vectors[slot]);
        else if (field.kind == OptionField::Real)
            builder.AddElement(fieldAt(slot), toNumber(value).as<float>());
        else if (field.kind == OptionField::Byte)
            builder.AddElement(fieldAt(slot), toNumber(value).as<int8_t>());
        else if (field.kind == OptionField::Integer)
            builder.AddElement(fieldAt(slot), toNumber(value).as<int32_t>());
        else
            builder.AddElement(fieldAt(slot), toNumber(value).as<int64_t>());
    }
    return builder.EndTable(start);
}

}  // namespace sw::tflite
