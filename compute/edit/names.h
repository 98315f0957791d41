#pragma once

#include "core/infer/place.h"

// Finds what a user has named. Where there is no such thing, an Error names the nearest.
namespace sw::surgery {

struct NamedValue {
    Place place;
    int port = 0;
    /// Whether the name was its tensor's in the source model, and is no node's.
    bool isForeign = false;
};

NamedValue findValue(const Graph& model, const Inference& inference, const std::string& name);
bool isValueName(const Graph& model, const std::string& name);

/// `role` is that of an input or an output. `owner` begins the message: "the model".
Slot findPort(const Graph& model, Role role, const std::string& name, std::string_view owner = "the model");

/// ". Did you mean ...?", or nothing if there is no candidate.
std::string suggestion(std::string_view typed, const std::vector<std::string>& candidates);

}  // namespace sw::surgery
