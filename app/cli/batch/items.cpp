#include "app/cli/batch/items.h"

#include <QRegularExpression>
#include <algorithm>
#include <charconv>

#include "core/io/files.h"

namespace sw::cli {
namespace {

namespace fs = std::filesystem;

bool hasWildcards(const fs::path& path) {
    std::error_code ignored;
    return path.string().find_first_of("*?[") != std::string::npos && !fs::exists(path, ignored);
}

bool isFolder(const fs::path& path) {
    std::error_code ignored;
    return fs::is_directory(path, ignored);
}

/// As in a shell, a wildcard does not match the dot of a hidden file.
void addMatches(const fs::path& folder, const std::string& wildcard, std::vector<fs::path>& matches) {
    const auto expression = QRegularExpression::fromWildcard(QString::fromStdString(wildcard), Qt::CaseSensitive);
    std::error_code unreadable;
    for (const fs::path& entry : fs::directory_iterator(folder.empty() ? "." : folder, unreadable)) {
        const std::string name = entry.filename().string();
        if (name.starts_with('.') == wildcard.starts_with('.') && expression.isValid() &&
            expression.match(QString::fromStdString(name)).hasMatch())
            matches.push_back(folder / name);
    }
}

std::vector<fs::path> filesMatching(const fs::path& pattern) {
    std::vector<fs::path> matches{{}};
    for (const fs::path& part : isFolder(pattern) ? pattern / "*" : pattern) {
        for (const fs::path& start : std::exchange(matches, {})) {
            if (part.string().find_first_of("*?[") != std::string::npos && hasWildcards(start / part)) {
                addMatches(start, part.string(), matches);
            } else {
                matches.push_back(start / part);
            }
        }
    }
    std::error_code ignored;
    // A link to nowhere stays, to be reported as a bad item.
    std::erase_if(matches, [&](const fs::path& path) {
        return isFolder(path) || !fs::exists(fs::symlink_status(path, ignored));
    });
    if (matches.empty()) throw fileError(pattern, "matches no file");
    std::ranges::sort(matches, {}, &fs::path::native);
    return matches;
}

}  // namespace

ItemList listItems(std::vector<InputSource> inputs) {
    ItemList list;
    const auto varies = [](const InputSource& input) {
        return input.isGiven && (hasWildcards(input.file) || isFolder(input.file));
    };
    // Plain files alone are a batch of one.
    const bool isSingle = std::ranges::none_of(inputs, varies);
    for (InputSource& input : inputs) {
        const bool isVarying = isSingle ? list.varying.empty() && input.isGiven : varies(input);
        (isVarying ? list.varying : list.shared).push_back(std::move(input));
    }
    std::map<std::string, size_t> numbers;
    for (size_t k = 0; k < list.varying.size(); ++k) {
        for (fs::path& file : filesMatching(list.varying[k].file)) {
            const std::string stem = file.stem().string();
            if (stem == "." || stem == "..") throw fileError(file, "has no name that a folder could take");
            const auto [number, isNew] = numbers.try_emplace(stem, list.items.size());
            if (isNew) list.items.push_back({stem, std::vector<fs::path>(list.varying.size())});
            fs::path& own = list.items[number->second].files[k];
            if (!own.empty())
                throw fileError(own, "and {} have one stem, so their results would share a folder",
                                quote(file.string()));
            own = std::move(file);
        }
    }
    return list;
}

void keepShard(std::vector<Item>& items, const std::string& shard) {
    const auto read = [](std::string_view text, size_t& number) {
        const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
        return failure == std::errc() && end == text.data() + text.size();
    };
    const std::string_view text = shard;
    const size_t slash = text.find('/');
    size_t index = 0;
    size_t count = 0;
    if (slash == std::string::npos || !read(text.substr(0, slash), index) || !read(text.substr(slash + 1), count) ||
        index >= count)
        throw UsageError("--shard takes I/N with I from 0 to N - 1, not {}", quote(shard));
    std::vector<Item> kept;
    for (size_t k = 0; k < items.size(); ++k)
        if (k % count == index) kept.push_back(std::move(items[k]));
    items = std::move(kept);
}

}  // namespace sw::cli
