#include "compute/session/prepared_run.h"
#include <algorithm>

namespace sw {

PreparedRun::PreparedRun(Session& session, const Graph& graph, Request request, plan::Runs runs,
                         const std::stop_token& stop)
    : request_(std::move(request)),
      staged_(
          session,
          [this, &graph](plan::StageRunner& runner, const std::stop_token& token) {
              return plan::lowerGraph(graph, request_, runner, {.stop = token});
          },
          runs, stop) {}

std::vector<NodeNote> PreparedRun::failures() const {
    std::vector<NodeNote> notes;
    for (const plan::Failure& failure : staged_.lowered().failures) notes.push_back(failure.note);
    return notes;
}

bool PreparedRun::feed(const std::map<std::string, Tensor>& feeds) {
    // Even an input that nothing reads may bind a named size.
    const auto isAlike = [](const auto& earlier, const auto& feed) {
        return earlier.first == feed.first && earlier.second.dims() == feed.second.dims();
    };
    if (!std::ranges::equal(request_.feeds, feeds, isAlike)) return false;
    request_.feeds = feeds;
    for (size_t k = 0; k < staged_.inputNodes().size(); ++k)
        if (const auto found = feeds.find(staged_.inputNodes()[k]); found != feeds.end())
            staged_.setInput(k, found->second);
    return true;
}

}  // namespace sw
