#pragma once

#include "app/editor/document/document.h"

// What a user can do to a document. Each is one undo step.
namespace sw::editor {

struct InputPort {
    std::string node;
    int port = 0;

    bool operator==(const InputPort&) const = default;
};

/// The wire that ends at a port; not wired if there is none.
Wire wireInto(const Graph& graph, const InputPort& port);

/// The nodes' inputs that an input of a box leads to. That of a closed group may lead to several.
std::vector<InputPort> portsBehind(const Projection& shown, Slot box, int port);
/// Plugs `wire` into `targets`, having pulled it out of `from`.
Patch plugPatch(const Graph& graph, const Wire& wire, const std::vector<InputPort>& targets,
                const std::vector<InputPort>& from = {});

/// Why `target` would not take what `patch` plugs into it, in full; empty if it would.
std::string misfitOf(Document& document, const Patch& patch, const InputPort& target);

/// A null value goes back to the default. Data from one source replaces that from another, and when an attribute's port
/// comes or goes, the other wires stay with theirs. A constant's shape follows its values, and a new name in
/// place of a number becomes a param.
void changeAttribute(Document& document, const std::vector<std::string>& ids, std::string_view name,
                     const Value& value);

/// What was typed at an input: the name of a node, with ":1" after it for its second output; numbers, which become a
/// constant; or nothing, which disconnects it.
void typeIntoPort(Document& document, const InputPort& port, const QString& text);

/// Throws Error if the name is empty or taken.
void rename(Document& document, Slot slot, const std::string& name);

/// With the constants that are folded into it and nothing else.
void removeSelection(Document& document, const QString& what = "Delete", Patch also = {});

/// Lays out the selected boxes where they are, or all of them if fewer than two are selected.
Patch tidyPatch(const Document& document);

/// How the document's nodes should name a file.
std::string pathFrom(const Document& document, const std::filesystem::path& file);

/// An `input` node that reads a picture or an array. Throws Error if the file is neither.
Node inputNodeFor(const Document& document, const std::filesystem::path& file);

/// Makes an `input` read this file, and keep its type and shape. Throws Error if the file cannot suit them.
void feedInput(Document& document, Slot input, const std::filesystem::path& file);

}  // namespace sw::editor
