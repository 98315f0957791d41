#pragma once

#include <onnx/onnx_pb.h>

#include <functional>
#include <span>

#include "core/formats/onnx/model.h"
#include "core/graph/value.h"

// What reading and writing share about ONNX's protobuf messages.
namespace sw::onnx {

namespace pb = ::onnx;
using Message = google::protobuf::Message;

/// A field that notes show by name. It goes by number, because some are newer than the classes.
struct NoteField {
    enum Kind { Text, Integer, Metadata };

    int number;
    std::string_view key;
    Kind kind;
};

inline constexpr std::array<NoteField, 6> modelNoteFields{{{2, "producer_name", NoteField::Text},
                                                           {3, "producer_version", NoteField::Text},
                                                           {4, "domain", NoteField::Text},
                                                           {5, "model_version", NoteField::Integer},
                                                           {6, "doc", NoteField::Text},
                                                           {14, "metadata", NoteField::Metadata}}};
inline constexpr std::array<NoteField, 3> graphNoteFields{
    {{2, "name", NoteField::Text}, {10, "doc", NoteField::Text}, {16, "metadata", NoteField::Metadata}}};
inline constexpr std::array<NoteField, 2> nodeNoteFields{
    {{6, "doc", NoteField::Text}, {9, "metadata", NoteField::Metadata}}};
inline constexpr std::array<NoteField, 3> valueNoteFields{
    {{1, "name", NoteField::Text}, {3, "doc", NoteField::Text}, {4, "metadata", NoteField::Metadata}}};
inline constexpr std::array<NoteField, 3> tensorNoteFields{
    {{8, "name", NoteField::Text}, {12, "doc", NoteField::Text}, {16, "metadata", NoteField::Metadata}}};

/// Of all that is still set in the message.
Fields notesOf(const Message& message, std::span<const NoteField> named);
void addNotes(Message& message, std::span<const NoteField> named, const Fields& notes);

std::string toBase64(const std::string& bytes);
/// Throws Error unless it is such a message.
void mergeBase64(Message& message, const std::string& text);

bool isUtf8(const std::string& text);

/// "dtype" and "shape", as far as the type has them.
Fields describeType(const pb::TypeProto& type);
pb::TypeProto makeType(const Fields& declaration);

/// The version of each domain. Of two for one domain, the higher holds.
Fields opsetsOf(const google::protobuf::RepeatedPtrField<pb::OperatorSetIdProto>& imports);

/// As the file that it came from had it.
pb::NodeProto nodeMessageOf(const Operation& operation);
/// Empties the message, whose data must all be within it.
Model takeGraph(pb::GraphProto& graph);

/// Visits each use, within an attribute's subgraphs, of a tensor from outside them.
void forEachCapture(pb::AttributeProto& attribute, const std::function<void(std::string&)>& visit);

}  // namespace sw::onnx
