#pragma once

#include "core/graph/graph.h"

namespace sw {

struct Joint {
    /// Ids: of an output of the first model, and of an input of the second.
    std::string output;
    std::string input;
};

struct Joined {
    /// It has the first model's extras.
    Graph model;
    /// Whole sentences.
    std::vector<std::string> notes;
};

/// One model after the other. Ports that are in no joint stay. Throws Error if the types of a joint do not fit.
Joined joinModels(const Graph& first, const Graph& second, const std::vector<Joint>& joints);

/// The model with an input that takes a picture's bytes as they are stored: uint8, with the channels last. Nodes after
/// it do what loading a picture into the float input did. Throws Error unless the input is a picture of floats.
Graph withByteInput(const Graph& model, const std::string& input);

}  // namespace sw
