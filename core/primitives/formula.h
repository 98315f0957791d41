#pragma once

#include <map>

#include "core/primitives/cells.h"

namespace sw::prim {

/// The arithmetic within one node, with numbers for the cells that go into it: "(0.5 + 0.25 + 1) / 3".
class Formula {
public:
    /// `tensors` holds every value that the node defines or reads, and `inputs` names those that it is given.
    Formula(const Program& program, const std::map<ValueId, Tensor>& tensors,
            const std::map<ValueId, std::string>& inputs)
        : program_(program), tensors_(tensors), inputs_(inputs) {}

    /// A cell that is only moved is named instead: "photo[0, 3, 4, 1]". Empty if it is a constant of the node's own.
    std::string of(ValueId value, int64_t cell) const;

private:
    struct Phrase {
        enum Binding { Sum, Product, Atom };

        std::string text;
        Binding binding = Atom;
        /// Whether any input went into it. One that is only moved keeps its name.
        bool varies = false;
        std::string name;

        std::string within(Binding least) const { return binding < least ? "(" + text + ")" : text; }
    };

    Phrase number(ValueId value, int64_t cell, bool varies) const;
    Phrase term(ValueId value, int64_t cell, int depth) const;
    Phrase mapped(ValueId value, int64_t cell, int depth) const;
    Phrase summed(ValueId value, int64_t cell, const std::vector<Read>& reads, int depth) const;
    static Phrase applied(ScalarOp op, DType dtype, const std::vector<Phrase>& operands);

    const Program& program_;
    const std::map<ValueId, Tensor>& tensors_;
    const std::map<ValueId, std::string>& inputs_;
};

}  // namespace sw::prim
