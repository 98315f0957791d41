#pragma once

#include <tflite_generated.h>

#include "core/formats/tflite/model.h"
#include "core/tensor/error.h"

// The parts of a file that its schema does not describe. Failures are thrown as an Error.
namespace sw::tflite {

inline constexpr uint32_t schemaVersion = 3;

/// Empty where the vector is absent.
template <typename Wanted, typename Stored>
std::vector<Wanted> copyOf(const flatbuffers::Vector<Stored>* stored) {
    std::vector<Wanted> items(stored ? stored->size() : 0);
    // Some writers align 64-bit vectors to four bytes only.
    for (size_t k = 0; k < items.size(); ++k) {
        Stored item;
        std::memcpy(&item, stored->Data() + k * sizeof item, sizeof item);
        items[k] = item;
    }
    return items;
}

/// The vector in a slot of such a table, once it has been verified.
template <typename Stored>
Dims vectorIn(const fb::AnyTable& table, size_t slot, const flatbuffers::Verifier& verifier) {
    const auto& any = reinterpret_cast<const flatbuffers::Table&>(table);
    const auto field = flatbuffers::FieldIndexToOffset(static_cast<flatbuffers::voffset_t>(slot));
    using Vector = const flatbuffers::Vector<Stored>*;
    if (!any.VerifyOffset(verifier, field) || !verifier.VerifyVector(any.GetPointer<Vector>(field)))
        throw Error("a list in it is cut off or damaged");
    return copyOf<int64_t>(any.GetPointer<Vector>(field));
}

/// Every known number, with its default if it is absent, and the other fields that are there.
Fields readOptions(const fb::AnyTable* table, int type, const flatbuffers::Verifier& verifier);
flatbuffers::Offset<fb::AnyTable> writeOptions(flatbuffers::FlatBufferBuilder& builder, const Fields& options,
                                               int type);

/// `values` are those that are stored.
Tensor densified(const Tensor& values, const Dims& shape, const fb::Sparsity& sparsity,
                 const flatbuffers::Verifier& verifier);

/// The zip archive that ends a file, as if it stood alone; empty if there is none.
std::string archiveAtEndOf(std::string_view file);
/// The archive as it is written `distance` bytes further on.
std::string movedArchive(std::string archive, int64_t distance);

}  // namespace sw::tflite
