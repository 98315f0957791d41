#include <atomic>
#include <future>

#include <cstring>
#include "app/cli/batch/items.h"
#include "app/cli/batch/lanes.h"
#include "app/cli/batch/progress.h"
#include "app/cli/output_files.h"
#include "app/cli/printing.h"
#include "app/cli/receipt.h"
#include "core/formats/formats.h"
#include "core/system/system.h"

namespace sw::cli {
namespace {

namespace fs = std::filesystem;

/// Each worker takes an item from its files to its results. There are more workers than lanes, so that some read and
/// write while others compute, and no more items are in memory than there are workers.
class Batch {
public:
    Batch(const Arguments& arguments, const Graph& graph, Request request, ItemList list)
        : arguments_(arguments),
          pictured_(picturedOutputs(graph, arguments)),
          request_(std::move(request)),
          list_(std::move(list)),
          lanes_(graph, arguments.backend, list_.items.size()),
          common_(arguments.resume) {
        common_.addGraph(graph).add(arguments.png ? "png" : "");
        std::vector<std::string> notes;
        for (const InputSource& input : list_.shared) {
            request_.feeds.emplace(input.id, input.load(input.file, notes));
            common_.add(input.id).addFile(input.file);
        }
        for (const std::string& note : notes) printRemark("note", note);
    }

    bool run() {
        makeFolder(arguments_.output);
        // With nothing left to do, a folder that cannot be written is no fault.
        if (!arguments_.resume) requireWritable(arguments_.output);
        // A reader of the log that goes away must not stop an item halfway.
        os::ignoreBrokenPipes();
        Progress progress(list_.items.size());
        std::vector<std::future<void>> workers(2 * lanes_.count() + 6);
        for (std::future<void>& worker : workers) worker = std::async(std::launch::async, [&] { work(progress); });
        for (std::future<void>& worker : workers) worker.get();
        const bool isComplete = progress.finish();
        if (diskIsFull_) throw fileError(arguments_.output, "has no room left. Make some, and go on with --resume");
        if (progress.logFailure() != 0)
            throw Error("the log cannot be written: {}", std::strerror(progress.logFailure()));
        return isComplete;
    }

private:
    void work(Progress& progress) {
        for (size_t k = next_++; k < list_.items.size() && !diskIsFull_ && progress.logFailure() == 0; k = next_++) {
            const Item& item = list_.items[k];
            Fields details;
            Progress::Outcome outcome = Progress::Outcome::Failed;
            try {
                outcome = process(item, details);
            } catch (const std::bad_alloc&) {
                details = {{"error", "there is not enough memory"}};
            } catch (const std::exception& failure) {
                details = {{"error", failure.what()}};
                if (dynamic_cast<const DiskFull*>(&failure)) diskIsFull_ = true;
            }
            progress.report(item.stem, outcome, details);
        }
    }

    Progress::Outcome process(const Item& item, Fields& details) {
        // Before the files are read for their data: one that changes meanwhile is then done again next time.
        Fingerprint source = common_;
        for (size_t k = 0; k < item.files.size(); ++k) {
            const InputSource& input = list_.varying[k];
            if (item.files[k].empty())
                throw fileError(input.file, "matches no file with this stem, for input {}", quote(input.id));
            source.add(input.id).addFile(item.files[k]);
        }
        const fs::path folder = arguments_.output / item.stem;
        if (const auto outputs = arguments_.resume ? finishedOutputs(folder, source) : std::nullopt) {
            details = {{"outputs", *outputs}};
            return Progress::Outcome::Skipped;
        }

        std::vector<std::string> notes;
        requireWritable(folder);
        const Results results = compute(item, notes);
        reportWarnings(results);
        StagedFiles files;
        const Fields outputs = stageOutputs(files, folder, request_.observed, results, pictured_, notes);
        commitWithReceipt(files, folder, source, outputs);
        details = {{"outputs", outputs}, {"notes", notes}, {"fallbacks", listFallbacks(results.fallbacks)}};
        return Progress::Outcome::Done;
    }

    Results compute(const Item& item, std::vector<std::string>& notes) {
        Request request = request_;
        for (size_t k = 0; k < item.files.size(); ++k)
            request.feeds.emplace(list_.varying[k].id, list_.varying[k].load(item.files[k], notes));
        Results results = lanes_.run(request);
        throwOnFailures(item.files.front(), results.failures);
        return results;
    }

    const Arguments& arguments_;
    PicturedOutputs pictured_;
    Request request_;
    ItemList list_;
    Lanes lanes_;
    Fingerprint common_;
    std::atomic<size_t> next_ = 0;
    std::atomic<bool> diskIsFull_ = false;
};

}  // namespace

int batch(const Arguments& arguments) {
    const Graph graph = openGivenGraph(arguments);
    auto [request, inputs] = setUpRun(graph, arguments);
    requireOutputs(arguments.graph, request);
    loadWeights(graph);
    ItemList list = listItems(std::move(inputs));
    keepShard(list.items, arguments.shard);
    return Batch(arguments, graph, std::move(request), std::move(list)).run() ? exitDone : exitFault;
}

}  // namespace sw::cli
