#pragma once

#include "compute/vulkan/kernels/dispatch.h"

namespace sw::vulkan {

/// Prints scalar programs as GLSL statements, in terms of the functions in shaders/. Every number goes into the
/// dispatch's parameters, and what the statements read and need is noted there too.
///
/// The statements expect the index along axis k in `ik`, and the result of a reduction in `reduced`.
class ProgramPrinter {
public:
    explicit ProgramPrinter(Dispatch& dispatch) : dispatch_(&dispatch) {}

    /// Adds statements to `text()`, and returns the variable that holds the program's value.
    std::string print(const plan::ScalarProgram& program, const Dims& dims);
    void printLine(std::string_view line);
    const std::string& text() const { return text_; }

    // Expressions.
    std::string index(int64_t value);
    std::string divisor(int64_t size);
    std::string affine(const plan::Affine& affine);
    std::string literal(Number number, DType dtype);
    std::string_view typeOf(DType dtype);

    /// Of the buffers that the statements read.
    std::string declarations() const;

private:
    std::string load(const plan::Instruction& instruction, const std::string& gatherIndex, const Dims& dims);
    std::string bufferName(plan::BufferId buffer);
    void notePositions(const plan::Affine& position, const Dims& dims);
    std::string declare(std::string_view type, std::string_view value);

    Dispatch* dispatch_;
    std::string text_;
    int variableCount_ = 0;
};

/// At most, for one evaluation.
int64_t loopIterationsOf(const plan::ScalarProgram& program);

}  // namespace sw::vulkan
