#include "core/formats/onnx/proto/messages.h"

// Protobuf 22 moved its string functions to Abseil.
#if __has_include(<google/protobuf/stubs/strutil.h>)
#include <google/protobuf/stubs/strutil.h>
namespace escaping = google::protobuf;
#else
#include <absl/strings/escaping.h>
namespace escaping = absl;
#endif
#include <google/protobuf/unknown_field_set.h>

#include <set>

#include "core/formats/onnx/model.h"
#include "core/io/json.h"
#include "core/tensor/error.h"

namespace sw::onnx {
namespace {

using google::protobuf::UnknownField;
using google::protobuf::UnknownFieldSet;

/// Returns whether JSON could say it.
bool addNote(Fields& notes, const NoteField& named, const UnknownField& field) {
    if (named.kind == NoteField::Integer) {
        if (field.type() == UnknownField::TYPE_VARINT) notes.set(named.key, field.varint());
        return field.type() == UnknownField::TYPE_VARINT;
    }
    if (field.type() != UnknownField::TYPE_LENGTH_DELIMITED) return false;
    const std::string bytes{std::string_view(field.length_delimited())};
    if (named.kind == NoteField::Text) {
        if (!isUtf8(bytes)) return false;
        if (!bytes.empty()) notes.set(named.key, bytes);
        return true;
    }
    pb::StringStringEntryProto entry;
    Fields metadata = notes[named.key].isFields() ? notes[named.key].fields() : Fields();
    if (!entry.ParseFromString(bytes) || !isUtf8(entry.key()) || !isUtf8(entry.value()) || metadata.find(entry.key()))
        return false;
    metadata.append(entry.key(), entry.value());
    notes.set(named.key, std::move(metadata));
    return true;
}

void visitCaptures(pb::GraphProto& graph, const std::function<void(std::string&)>& visit) {
    std::set<std::string> own{""};
    for (const auto& input : graph.input()) own.insert(input.name());
    for (const auto& tensor : graph.initializer()) own.insert(tensor.name());
    for (const auto& sparse : graph.sparse_initializer()) own.insert(sparse.values().name());
    for (const auto& node : graph.node()) own.insert(node.output().begin(), node.output().end());
    const auto visitOuter = [&](std::string& name) {
        if (!own.contains(name)) visit(name);
    };
    for (pb::NodeProto& node : *graph.mutable_node()) {
        for (std::string& name : *node.mutable_input()) visitOuter(name);
        for (pb::AttributeProto& attribute : *node.mutable_attribute()) forEachCapture(attribute, visitOuter);
    }
    for (pb::ValueInfoProto& output : *graph.mutable_output()) visitOuter(*output.mutable_name());
}

}  // namespace

Fields notesOf(const Message& message, std::span<const NoteField> named) {
    UnknownFieldSet all;
    all.ParseFromString(message.SerializeAsString());
    Fields notes;
    UnknownFieldSet others;
    for (int k = 0; k < all.field_count(); ++k) {
        const auto found = std::ranges::find(named, all.field(k).number(), &NoteField::number);
        if (found == named.end() || !addNote(notes, *found, all.field(k))) others.AddField(all.field(k));
    }
    if (std::string bytes; !others.empty() && others.SerializeToString(&bytes)) notes.set("proto", toBase64(bytes));
    return notes;
}

void addNotes(Message& message, std::span<const NoteField> named, const Fields& notes) {
    UnknownFieldSet fields;
    for (const auto& [number, key, kind] : named) {
        const Value& note = notes[key];
        if (note.isNull()) continue;
        if (kind == NoteField::Text) fields.AddLengthDelimited(number, note.text());
        if (kind == NoteField::Integer) fields.AddVarint(number, note.integer());
        if (kind != NoteField::Metadata) continue;
        for (const auto& [name, text] : note.fields()) {
            pb::StringStringEntryProto entry;
            entry.set_key(name);
            entry.set_value(text.text());
            fields.AddLengthDelimited(number, entry.SerializeAsString());
        }
    }
    std::string bytes;
    fields.SerializeToString(&bytes);
    message.MergeFromString(bytes);
    if (notes["proto"].isText()) mergeBase64(message, notes["proto"].text());
}

std::string toBase64(const std::string& bytes) {
    std::string text;
    escaping::Base64Escape(bytes, &text);
    return text;
}

void mergeBase64(Message& message, const std::string& text) {
    std::string bytes;
    if (!escaping::Base64Unescape(text, &bytes) || !message.MergeFromString(bytes)) {
        throw Error("{} is not the base64 of an {}", toBriefJson(text), message.GetTypeName());
    }
}

bool isUtf8(const std::string& text) {
    return std::ranges::all_of(text, [](char c) { return (c & 0x80) == 0; }) || toValidUtf8(text) == text;
}

Fields describeType(const pb::TypeProto& type) {
    if (type.value_case() == pb::TypeProto::VALUE_NOT_SET) return {};
    if (type.has_sequence_type()) return {{"dtype", "sequence"}};
    if (type.has_map_type()) return {{"dtype", "map"}};
    if (type.has_optional_type()) return {{"dtype", "optional"}};
    if (!type.has_tensor_type()) return {{"dtype", "other"}};
    Fields described{{"dtype", typeName(type.tensor_type().elem_type())}};
    if (!type.tensor_type().has_shape()) return described;
    Value::List shape;
    for (const auto& size : type.tensor_type().shape().dim()) {
        // Exporters also write a free size as -1 or "?".
        const bool isName =
            size.dim_param().find_first_not_of("0123456789-. ?") != std::string::npos && isUtf8(size.dim_param());
        const bool isNumber = size.has_dim_value() && size.dim_value() >= 0;
        shape.push_back(isName ? Value(size.dim_param()) : isNumber ? Value(size.dim_value()) : Value());
    }
    described.append("shape", std::move(shape));
    return described;
}

pb::TypeProto makeType(const Fields& declaration) {
    pb::TypeProto type;
    if (declaration["type"].isText()) {
        mergeBase64(type, declaration["type"].text());
        const Fields kept = describeType(type);
        if (kept["dtype"] == declaration["dtype"] && kept["shape"] == declaration["shape"]) return type;
        type.Clear();
    }
    if (declaration["dtype"].isNull()) return type;
    if (declaration["element"].isText()) {
        (declaration["dtype"] == "optional" ? *type.mutable_optional_type()->mutable_elem_type()
                                            : *type.mutable_sequence_type()->mutable_elem_type()) =
            makeType({{"dtype", declaration["element"]}});
        return type;
    }
    type.mutable_tensor_type()->set_elem_type(typeNumber(declaration["dtype"].text()));
    if (declaration["shape"].isNull()) return type;
    pb::TensorShapeProto& shape = *type.mutable_tensor_type()->mutable_shape();
    for (const Value& size : declaration["shape"].list()) {
        auto& axis = *shape.add_dim();
        if (size.isText()) axis.set_dim_param(size.text());
        if (size.isNumber()) axis.set_dim_value(size.integer());
    }
    return type;
}

Fields opsetsOf(const google::protobuf::RepeatedPtrField<pb::OperatorSetIdProto>& imports) {
    Fields opsets;
    for (const auto& opset : imports) {
        if (!isUtf8(opset.domain())) throw Error("it has a name that is not UTF-8");
        const auto earlier = std::ranges::find_if(opsets, [&](const auto& entry) {
            return entry.first == opset.domain() || (isStandardDomain(entry.first) && isStandardDomain(opset.domain()));
        });
        if (earlier == opsets.end())
            opsets.append(opset.domain(), opset.version());
        else
            opsets.set(earlier->first, std::max(earlier->second.integer(), opset.version()));
    }
    return opsets;
}

void forEachCapture(pb::AttributeProto& attribute, const std::function<void(std::string&)>& visit) {
    if (attribute.has_g()) visitCaptures(*attribute.mutable_g(), visit);
    for (pb::GraphProto& graph : *attribute.mutable_graphs()) visitCaptures(graph, visit);
}

}  // namespace sw::onnx
