#include "compute/vulkan/kernels/program_printer.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

namespace sw::vulkan {
namespace {

std::string application(const plan::Instruction& instruction, const std::vector<std::string>& values) {
    std::string text = instruction.op == ScalarOp::Cast ? fmt::format("to_{}(", toString(instruction.dtype))
                                                        : fmt::format("op_{}(", toString(instruction.op));
    for (int k = 0; k < arityOf(instruction.op); ++k) text += (k ? ", " : "") + values[instruction.arguments[k]];
    return text + ")";
}

}  // namespace

std::string ProgramPrinter::print(const plan::ScalarProgram& program, const Dims& dims) {
    using Kind = plan::Instruction::Kind;
    std::vector<std::string> values;
    const auto expressionOf = [&](const plan::Instruction& instruction) -> std::string {
        const int first = instruction.arguments[0];
        switch (instruction.kind) {
            case Kind::Load: return load(instruction, first == plan::noArgument ? "" : values[first], dims);
            case Kind::Literal: return literal(instruction.literal, instruction.dtype);
            case Kind::Reduced: return "reduced";
            case Kind::Apply: break;
        }
        return application(instruction, values);
    };
    for (const plan::Instruction& instruction : program)
        values.push_back(declare(typeOf(instruction.dtype), expressionOf(instruction)));
    return values.back();
}

void ProgramPrinter::printLine(std::string_view line) {
    text_ += line;
    text_ += '\n';
}

std::string ProgramPrinter::index(int64_t value) {
    const int position = dispatch_->parameters.add(value);
    return fmt::format("parameters[{}][{}]", position / 4, position % 4);
}

std::string ProgramPrinter::divisor(int64_t size) {
    return fmt::format("parameters[{}]", dispatch_->parameters.addDivisor(size) / 4);
}

std::string ProgramPrinter::affine(const plan::Affine& affine) {
    std::string sum = index(affine.offset);
    for (size_t axis = 0; axis < affine.strides.size(); ++axis)
        if (affine.strides[axis] != 0) sum += fmt::format(" + i{} * {}", axis, index(affine.strides[axis]));
    return sum;
}

std::string ProgramPrinter::literal(Number number, DType dtype) {
    const Number value = number.castTo(dtype);
    if (isFloat(dtype)) return fmt::format("uintBitsToFloat({})", index(std::bit_cast<uint32_t>(value.as<float>())));
    const std::string low = index(value.integer());
    if (dtype != DType::Int64) return fmt::format("int({})", low);
    return fmt::format("int64OfWords({}, {})", low, index(value.integer() >> 32));
}

std::string_view ProgramPrinter::typeOf(DType dtype) {
    if (dtype != DType::Int64) return isFloat(dtype) ? "float" : "int";
    dispatch_->needsInt64 = true;
    return "int64_t";
}

std::string ProgramPrinter::declarations() const {
    std::string text;
    for (size_t k = 0; k < dispatch_->reads.size(); ++k)
        text += fmt::format("layout(binding = {0}) readonly buffer Read{1} {{ uint read{1}[]; }};\n",
                            Dispatch::firstReadBinding + k, k);
    return text;
}

std::string ProgramPrinter::load(const plan::Instruction& instruction, const std::string& gatherIndex,
                                 const Dims& dims) {
    const plan::Load& source = instruction.load;
    std::string address = affine(source.address);
    if (!gatherIndex.empty()) address += fmt::format(" + uint({}) * {}", gatherIndex, index(source.indexStride));

    // A negative position wraps past any limit, so one comparison does for both ends.
    std::string inside;
    for (const plan::Guard& guard : source.guards) {
        notePositions(guard.position, dims);
        const std::string position = affine(guard.position);
        const std::string limit = index(std::clamp<int64_t>(guard.limit, 0, int64_t{INT32_MAX} + 1));
        inside += fmt::format("{}{} < {}", inside.empty() ? "" : " && ", position, limit);
    }
    if (!inside.empty()) {
        inside = declare("bool", inside);
        address = fmt::format("{} ? {} : 0u", inside, address);
    }
    address = declare("uint", address);

    const std::string_view dtype = toString(instruction.dtype);
    std::string value;
    if (source.buffer == plan::noBuffer) {
        notePositions(source.address, dims);
        value = fmt::format("to_{}(int({}))", dtype, address);
    } else {
        value = fmt::format("load_{}({}, {})", dtype, bufferName(source.buffer), address);
    }
    if (inside.empty()) return value;
    return fmt::format("op_select(int({}), {}, {})", inside, value, literal(source.fill, instruction.dtype));
}

std::string ProgramPrinter::bufferName(plan::BufferId buffer) {
    std::vector<plan::BufferId>& reads = dispatch_->reads;
    const auto position = std::ranges::find(reads, buffer) - reads.begin();
    if (position == std::ssize(reads)) reads.push_back(buffer);
    return fmt::format("read{}", position);
}

void ProgramPrinter::notePositions(const plan::Affine& position, const Dims& dims) {
    const auto [least, greatest] = plan::rangeOf(position, dims);
    dispatch_->largestIndex =
        std::max({dispatch_->largestIndex, -static_cast<double>(least), static_cast<double>(greatest)});
}

std::string ProgramPrinter::declare(std::string_view type, std::string_view value) {
    std::string name = fmt::format("v{}", variableCount_++);
    printLine(fmt::format("{} {} = {};", type, name, value));
    return name;
}

// Only the integer power has a loop, over the bits of the exponent.
int64_t loopIterationsOf(const plan::ScalarProgram& program) {
    int64_t iterations = 0;
    for (const plan::Instruction& instruction : program)
        if (instruction.kind == plan::Instruction::Kind::Apply && instruction.op == ScalarOp::Pow &&
            isInteger(instruction.dtype))
            iterations += 8 * byteSize(instruction.dtype);
    return iterations;
}

}  // namespace sw::vulkan
