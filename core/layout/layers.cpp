#include "core/layout/layers.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <ranges>

namespace sw::layout {
namespace {

/// Walks back from the sinks, top port first. For a graph that can be drawn flat, the order of discovery is the order
/// from top to bottom. Returns the boxes with every source before its consumers.
std::vector<int> rankFromSinks(Layers& layers, const std::vector<Link>& links) {
    const size_t count = layers.vertices.size();
    std::vector<std::vector<int>> incoming(count);
    std::vector<bool> isRead(count);
    for (int link = 0; link < std::ssize(links); ++link) {
        incoming[links[link].to].push_back(link);
        isRead[links[link].from] = true;
    }
    std::vector<int> roots(count);
    std::iota(roots.begin(), roots.end(), 0);
    std::ranges::sort(roots, {}, [&](int box) { return std::pair<bool, int>(isRead[box], box); });

    enum class Mark { Unseen, Open, Done };
    std::vector<Mark> marks(count, Mark::Unseen);
    std::vector<std::pair<int, size_t>> path;
    std::vector<int> order;
    int nextRank = 0;
    const auto enter = [&](int box) {
        if (marks[box] != Mark::Unseen) return;
        marks[box] = Mark::Open;
        layers.vertices[box].rank = nextRank++;
        path.emplace_back(box, 0);
    };
    for (const int root : roots) {
        enter(root);
        while (!path.empty()) {
            const int box = path.back().first;
            const size_t port = path.back().second++;
            if (port == incoming[box].size()) {
                marks[box] = Mark::Done;
                order.push_back(box);
                path.pop_back();
                continue;
            }
            const int link = incoming[box][port];
            const int source = links[link].from;
            if (marks[source] == Mark::Open) continue;
            layers.vertices[box].in.push_back(link);
            layers.vertices[source].out.push_back(link);
            layers.linkRanks[link] = nextRank++;
            enter(source);
        }
    }
    return order;
}

void assignColumns(Layers& layers, const std::vector<Link>& links, const std::vector<int>& order) {
    auto& vertices = layers.vertices;
    // A box is private if it and all before it have one consumer each, so that they can move as one.
    std::vector<bool> isPrivate(vertices.size());
    for (const int box : order) {
        isPrivate[box] = vertices[box].out.size() == 1;
        for (const int link : vertices[box].in) {
            vertices[box].column = std::max(vertices[box].column, vertices[links[link].from].column + 1);
            if (!isPrivate[links[link].from]) isPrivate[box] = false;
        }
    }
    for (const int box : std::views::reverse(order)) {
        Layers::Vertex& vertex = vertices[box];
        if (!vertex.out.empty() && (isPrivate[box] || vertex.in.empty())) {
            vertex.column = std::numeric_limits<int>::max();
            for (const int link : vertex.out)
                vertex.column = std::min(vertex.column, vertices[links[link].to].column - 1);
        }
        const auto trunk = std::ranges::max_element(vertex.in, {}, [&](int link) {
            const int source = links[link].from;
            return std::pair(vertices[source].column, !isPrivate[source]);
        });
        for (const int link : vertex.in) {
            const int source = links[link].from;
            vertices[source].tributary = isPrivate[source] && (vertex.tributary || link != *trunk);
        }
    }
}

void findParts(Layers& layers, const std::vector<Link>& links) {
    std::vector<bool> seen(layers.vertices.size());
    for (int first = 0; first < std::ssize(seen); ++first) {
        if (seen[first]) continue;
        std::vector<int>& part = layers.parts.emplace_back();
        const auto reach = [&](int box) {
            if (!seen[box]) part.push_back(box);
            seen[box] = true;
        };
        reach(first);
        size_t visited = 0;
        while (visited < part.size()) {
            const Layers::Vertex& vertex = layers.vertices[part[visited++]];
            for (const int link : vertex.in) reach(links[link].from);
            for (const int link : vertex.out) reach(links[link].to);
        }
    }
}

}  // namespace

Layers layersOf(int boxCount, const std::vector<Link>& links) {
    Layers layers;
    layers.vertices.resize(boxCount);
    layers.linkRanks.resize(links.size());
    assignColumns(layers, links, rankFromSinks(layers, links));
    findParts(layers, links);
    return layers;
}

}  // namespace sw::layout
