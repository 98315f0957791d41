#pragma once

#include "app/cli/run_request.h"

namespace sw::cli {

/// One run of a batch.
struct Item {
    std::string stem;
    /// One for each pattern, empty where none of its files has this stem.
    std::vector<std::filesystem::path> files;
};

struct ItemList {
    /// The inputs that were given a pattern or a folder.
    std::vector<InputSource> varying;
    /// Those whose file serves every item.
    std::vector<InputSource> shared;
    /// Sorted by the files of the first pattern.
    std::vector<Item> items;
};

/// Throws Error if a pattern matches nothing, or two files with one stem.
ItemList listItems(std::vector<InputSource> inputs);

/// Keeps the items of a shard, given as "I/N".
void keepShard(std::vector<Item>& items, const std::string& shard);

}  // namespace sw::cli
