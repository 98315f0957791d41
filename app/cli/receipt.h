#pragma once

#include "core/graph/graph.h"
#include "core/io/files.h"

// An item's folder holds a receipt that says what its results were made from. It is removed before they are replaced
// and written after them, so one that is there vouches for them all.
namespace sw::cli {

/// Tells contents apart, where nobody tries to forge them.
class Fingerprint {
public:
    /// The first release's receipts hold another hash. It is kept up too only where one of them may be met.
    explicit Fingerprint(bool readsReceipts) : firstRelease_(readsReceipts ? std::optional<size_t>(0) : std::nullopt) {}

    Fingerprint& add(std::string_view bytes);
    Fingerprint& addFile(const std::filesystem::path& path);
    /// What the graph computes, its weights included, but not how it is laid out.
    Fingerprint& addGraph(const Graph& graph);

    std::string text() const;
    bool matches(const Value& source) const;

private:
    uint64_t hash_ = 0;
    std::optional<size_t> firstRelease_;
};

/// The outputs' entries, if the folder has whole results that were made from this.
std::optional<Fields> finishedOutputs(const std::filesystem::path& folder, const Fingerprint& source);

/// For whoever else writes results to a folder that may be an item's.
void withdrawReceipt(StagedFiles& files, const std::filesystem::path& folder);

/// Moves staged results into their folder, with a receipt.
void commitWithReceipt(StagedFiles& files, const std::filesystem::path& folder, const Fingerprint& source,
                       const Fields& outputs);

}  // namespace sw::cli
