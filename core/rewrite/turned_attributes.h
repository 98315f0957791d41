#pragma once

#include "core/infer/place.h"

namespace sw {

/// Which way the channels move: from last place to second, or back.
enum class Turn { ChannelsFirst, ChannelsLast };

/// How a node runs on values whose channels have moved.
struct TurnedNode {
    Fields attrs;
    /// How many of its first inputs are turned, with any lower rank brought up to that of the others.
    size_t operands = 1;
    /// False where the axes that remain are in their old order anyway.
    bool staysTurned = true;
    /// Whether formats with that layout have it only that way.
    bool isNeeded = false;
};

/// Empty if it cannot. `rank` is that of the turned values.
std::optional<TurnedNode> turnedNode(const NodeAt& at, int rank, Turn turn);

/// Whether all spatial sizes of its result are 1, whatever those of its input, in the layout before the turn.
bool poolsAllOfSpace(const NodeAt& at, Turn turn);

}  // namespace sw
