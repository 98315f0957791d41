#pragma once

#include <map>
#include <set>
#include <utility>

#include "compute/vulkan/kernels/dispatch.h"
#include "compute/vulkan/kernels/lanes.h"

namespace sw::vulkan {

/// Prints scalar programs as GLSL statements, in terms of the functions in shaders/. Every number goes into the
/// dispatch's parameters, and what the statements read and need is noted there too.
///
/// The statements expect the indices that `Lanes` names, and a lane's result of a reduction in `reduced` and its
/// number.
class ProgramPrinter {
public:
    /// One for each lane.
    using Values = std::vector<std::string>;

    /// The array `parameters` starts at the vector `firstVector`. The reads that the dispatch has so far are not ours.
    ProgramPrinter(Dispatch& dispatch, Lanes lanes, int firstVector = 0)
        : dispatch_(&dispatch),
          lanes_(std::move(lanes)),
          firstVector_(firstVector),
          firstRead_(dispatch.reads.size()) {}

    /// Adds statements to the text, and returns the variables that hold the program's value.
    Values print(const plan::ScalarProgram& program, const Dims& dims);
    void printLine(std::string_view line);
    /// Declares the indices along `dims`, from `firstAxis` on, of the patch that the variable `flat` counts. It is
    /// changed by that.
    void printIndices(std::string_view flat, const Dims& dims, size_t firstAxis, int patch = 0);
    /// These two declare each lane's `reduced`, and combine with it the terms of one pass through the loops.
    void startReduction(const plan::Reduction& reduction, const Dims& resultDims);
    void addTerms(const plan::Reduction& reduction, const Dims& dims);
    /// For result.glsl. A quad that starts in a later patch needs the variables `first` and `patchCount` of loop.comp.
    void printStore(const plan::Affine& address, const Dims& dims, DType dtype, const Values& values);
    /// From now on, loads of the buffer give this expression.
    void name(plan::BufferId buffer, std::string expression) { names_[buffer] = std::move(expression); }
    std::string takeText() { return std::exchange(text_, {}); }

    /// Gives the dispatch its shader, whose generated part is `functions` and the buffers that they read.
    void finishShader(std::string_view skeleton, DType result, std::string_view functions);

    // Expressions.
    std::string index(int64_t value);
    std::string divisor(int64_t size);
    /// Without the offset, at the first indices of a patch.
    Values basesOf(const plan::Affine& affine, const Dims& dims);
    std::string literal(Number number, DType dtype);
    std::string_view typeOf(DType dtype);

private:
    Values valuesOf(const plan::Instruction& instruction, const std::vector<Values>& earlier, const Dims& dims);
    Values load(const plan::Instruction& instruction, const Values* gatherIndex, const Dims& dims);
    Values fetch(const plan::Instruction& instruction, const LanePositions& addresses, const Values& bases);
    Values valuesAt(const std::vector<LanePosition>& positions, const Values& bases);
    /// Empty for a lane where they always hold.
    Values insideGuards(const plan::Load& load, const Dims& dims);
    /// `words` is how many 32-bit words make an entry of the array that it names.
    std::string bufferName(plan::BufferId buffer, int64_t words);
    void notePositions(const plan::Affine& position, const Dims& dims);
    /// Lanes with the same expression share a variable.
    Values declare(std::string_view type, const Values& values);

    Dispatch* dispatch_;
    Lanes lanes_;
    int firstVector_;
    size_t firstRead_;
    std::set<std::string> declarations_;
    std::map<plan::BufferId, std::string> names_;
    std::string text_;
    int variableCount_ = 0;
    bool storesQuads_ = false;
};

/// At most, for one evaluation.
int64_t loopIterationsOf(const plan::ScalarProgram& program);

}  // namespace sw::vulkan
