#pragma once

#include "core/formats/pytorch/classes.h"
#include "core/formats/pytorch/symbolic_facts.h"

namespace sw::pytorch {

/// What all the graphs of one model share while they are exported.
struct ExportContext {
    Classes classes;
    bool isImported = false;
    /// The names of the params whose values had to be written into the code.
    std::set<std::string> fixedParams;
};

/// Writes one use of one graph, from its outputs backwards, so that only what is read gets a line: a size that is
/// known takes the place of all the arithmetic that led to it.
class GraphCode {
public:
    GraphCode(const Graph& graph, const Inference& inference, UsePath path, bool callerVaries, ExportContext& context);

    ClassCode finish();

private:
    friend class NodeCode;

    void addNode(Slot slot);
    void addSizes(Slot slot);
    void add(Statement statement);
    std::vector<GroupId> groupsOf(Slot slot) const;
    std::string nameOf(Slot slot) const;

    const Graph& graph_;
    const Inference& inference_;
    UsePath path_;
    ExportContext& context_;
    SymbolicFacts facts_;
    Outline outline_;
    /// The groups that hold layers with weights of their own, whose names are settled.
    std::set<GroupId> openGroups_;
    ClassPlan plan_;
    // By slot.
    std::vector<int> ranks_;
    std::vector<bool> isTrainable_;
    /// Whether training changes the node's value.
    std::vector<bool> learns_;
    /// By the key of each value that is read: the groups that all of its readers lie in.
    std::map<std::string, std::vector<GroupId>> readIn_;

    struct SizeSource {
        Source value;
        int axis = 0;
    };
    /// For each name of a size, the first value that has it.
    std::map<std::string, SizeSource> sizeSources_;
};

std::string keyOf(Source value);
std::string keyOfSize(Source value, int axis);

}  // namespace sw::pytorch
