#pragma once

#include <set>

#include "core/formats/pytorch/statements.h"
#include "core/graph/unique_names.h"

namespace sw::pytorch {

/// The classes of the file so far. Those that come out the same are one.
class Classes {
public:
    Classes();

    /// Returns the name of the class with this body.
    std::string define(const std::string& wanted, const std::string& body);
    const std::string& text() const { return text_; }

private:
    UniqueNames names_;
    std::map<std::string, std::string> nameByBody_;
    std::string text_;
};

/// What one class is made from.
struct ClassPlan {
    Body body;
    /// By the keys of their marks.
    std::map<std::string, Member> members;
    /// For the groups of the statements.
    const Outline* outline = nullptr;
    /// Defaults, which become keyword arguments.
    Fields params;
    /// Those whose values are written into the code, with those values. The constructor refuses any other.
    Fields fixedParams;
    /// By the keys of their marks, what to call the sizes of inputs.
    std::map<std::string, std::string> sizeNames;
    bool isModel = false;
};

struct ClassCode {
    /// All but the line that names it.
    std::string text;
    std::vector<StoredTensor> tensors;
    /// The constructor's arguments: by the name of each param, and by the key of each size of an input.
    std::vector<std::pair<std::string, std::string>> params;
    std::vector<std::pair<std::string, std::string>> sizes;
};

/// Groups become classes of their own, which are added to `classes`.
ClassCode writeClass(ClassPlan plan, Classes& classes);

/// Cuts the groups of the plan's statements out of it, as members.
void extractGroups(ClassPlan& plan, Classes& classes);

/// "nn.Sequential(...)" or the like, of modules with these constructors.
std::string sequenceOf(const Texts& constructors, bool isSequential, const std::string& count = "");

}  // namespace sw::pytorch
