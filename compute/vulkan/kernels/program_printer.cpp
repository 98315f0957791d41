#include "compute/vulkan/kernels/program_printer.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cmath>

namespace sw::vulkan {
namespace {

std::string application(const plan::Instruction& instruction, const std::vector<ProgramPrinter::Values>& values,
                        int lane) {
    std::string text = instruction.op == ScalarOp::Cast ? fmt::format("to_{}(", toString(instruction.dtype))
                                                        : fmt::format("op_{}(", toString(instruction.op));
    for (int k = 0; k < arityOf(instruction.op); ++k) text += (k ? ", " : "") + values[instruction.arguments[k]][lane];
    return text + ")";
}

std::string_view typeOfWords(int64_t words) {
    return words == 1 ? "uint" : words == 2 ? "uvec2" : "uvec4";
}

}  // namespace

bool Lanes::areAdjacentAt(const plan::Affine& address) const {
    if (kind == Kind::One || address.offset % wide != 0) return false;
    const Dims inOrder = rowMajorStrides(dims);
    for (size_t axis = 0; axis < address.strides.size(); ++axis) {
        const int64_t stride = address.strides[axis];
        const bool follows = axis < dims.size() && (kind == Kind::InOrder || axis + 1 == dims.size());
        if (follows ? dims[axis] > 1 && stride != inOrder[axis] : stride % wide != 0) return false;
    }
    return true;
}

bool Lanes::loadAtOnce(const plan::Instruction& instruction) const {
    const plan::Load& load = instruction.load;
    const auto holdsForAllOrNone = [&](const plan::Guard& guard) {
        return kind == Kind::AlongLastAxis && guard.position.strides[dims.size() - 1] == 0;
    };
    return load.buffer != plan::noBuffer && load.indexStride == 0 && instruction.dtype != DType::Int64 &&
           areAdjacentAt(load.address) && std::ranges::all_of(load.guards, holdsForAllOrNone);
}

std::string Lanes::indexAlong(size_t axis, int lane) const {
    const bool differs = kind == Kind::InOrder ? axis < dims.size() : axis + 1 == dims.size();
    return differs && lane > 0 ? fmt::format("i{}_{}", axis, lane) : fmt::format("i{}", axis);
}

ProgramPrinter::Values ProgramPrinter::print(const plan::ScalarProgram& program, const Dims& dims) {
    std::vector<Values> values;
    for (const plan::Instruction& instruction : program)
        values.push_back(declare(typeOf(instruction.dtype), valuesOf(instruction, values, dims)));
    return values.back();
}

ProgramPrinter::Values ProgramPrinter::valuesOf(const plan::Instruction& instruction,
                                                const std::vector<Values>& earlier, const Dims& dims) {
    using Kind = plan::Instruction::Kind;
    const int first = instruction.arguments[0];
    if (const auto named = names_.find(instruction.load.buffer); named != names_.end()) return {named->second};
    if (instruction.kind == Kind::Load)
        return load(instruction, first == plan::noArgument ? nullptr : &earlier[first], dims);
    if (instruction.kind == Kind::Literal)
        return Values(lanes_.count(), literal(instruction.literal, instruction.dtype));
    Values values;
    for (int lane = 0; lane < lanes_.count(); ++lane)
        values.push_back(instruction.kind == Kind::Reduced ? fmt::format("reduced{}", lane)
                                                           : application(instruction, earlier, lane));
    return values;
}

void ProgramPrinter::printLine(std::string_view line) {
    text_ += line;
    text_ += '\n';
}

void ProgramPrinter::printIndices(std::string_view flat, const Dims& dims, size_t firstAxis, int lane) {
    for (size_t axis = dims.size() - 1; axis > 0; --axis)
        printLine(fmt::format("uint {} = takeAxis({}, {});", lanes_.indexAlong(firstAxis + axis, lane), flat,
                              divisor(dims[axis])));
    printLine(fmt::format("uint {} = {};", lanes_.indexAlong(firstAxis, lane), flat));
}

void ProgramPrinter::startReduction(const plan::Reduction& reduction) {
    const DType dtype = reduction.term.back().dtype;
    const std::string identity = literal(identityOf(reduction.reducer, dtype), dtype);
    for (int lane = 0; lane < lanes_.count(); ++lane)
        printLine(fmt::format("{} reduced{} = {};", typeOf(dtype), lane, identity));
}

void ProgramPrinter::addTerm(const plan::Reduction& reduction, const Dims& dims) {
    for (int lane = 0; const std::string& term : print(reduction.term, dims))
        printLine(fmt::format("reduced{0} = op_{1}(reduced{0}, {2});", lane++, toString(combinerOf(reduction.reducer)),
                              term));
}

void ProgramPrinter::finishShader(std::string_view skeleton, DType result, std::string_view functions) {
    ShaderSource& shader = dispatch_->shader;
    shader.skeleton = skeleton;
    shader.generated = fmt::format("{}{}", fmt::join(declarations_, ""), functions);
    shader.define("GROUP_SIZE", groupSize);
    shader.define("PARAMETER_VECTORS", dispatch_->parameters.vectorCount() - firstVector_);
    shader.define("HAS_INT64", dispatch_->needsInt64);
    shader.define("RESULT_BITS", 8 * byteSize(result));
    shader.define("LANES", lanes_.count());
}

std::string ProgramPrinter::store(const plan::Affine& address, DType dtype, const Values& values) {
    std::string stored;
    for (const std::string& value : values) stored += fmt::format(", bits_of_{}({})", toString(dtype), value);
    return fmt::format("store({}{});", affine(address).front(), stored);
}

std::string ProgramPrinter::index(int64_t value) {
    const int position = dispatch_->parameters.add(value);
    return fmt::format("parameters[{}][{}]", position / 4 - firstVector_, position % 4);
}

std::string ProgramPrinter::divisor(int64_t size) {
    return fmt::format("parameters[{}]", dispatch_->parameters.addDivisor(size) / 4 - firstVector_);
}

ProgramPrinter::Values ProgramPrinter::affine(const plan::Affine& affine) {
    Values sums(lanes_.count(), index(affine.offset));
    for (size_t axis = 0; axis < affine.strides.size(); ++axis) {
        if (affine.strides[axis] == 0) continue;
        const std::string stride = index(affine.strides[axis]);
        for (int lane = 0; lane < lanes_.count(); ++lane)
            sums[lane] += fmt::format(" + {} * {}", lanes_.indexAlong(axis, lane), stride);
    }
    return sums;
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

// A negative position wraps past any limit, so one comparison does for both ends.
ProgramPrinter::Values ProgramPrinter::insideGuards(const plan::Load& load, const Dims& dims) {
    if (load.guards.empty()) return {};
    Values inside(lanes_.count());
    for (const plan::Guard& guard : load.guards) {
        notePositions(guard.position, dims);
        const Values positions = affine(guard.position);
        const std::string limit = index(std::clamp<int64_t>(guard.limit, 0, int64_t{INT32_MAX} + 1));
        for (size_t lane = 0; lane < inside.size(); ++lane)
            inside[lane] += fmt::format("{}{} < {}", inside[lane].empty() ? "" : " && ", positions[lane], limit);
    }
    return declare("bool", inside);
}

ProgramPrinter::Values ProgramPrinter::load(const plan::Instruction& instruction, const Values* gatherIndex,
                                            const Dims& dims) {
    const plan::Load& source = instruction.load;
    const bool atOnce = lanes_.loadAtOnce(instruction);
    Values addresses = affine(source.address);
    const std::string indexStride = gatherIndex ? index(source.indexStride) : "";
    const Values inside = insideGuards(source, dims);
    if (atOnce) addresses.resize(1);
    for (size_t lane = 0; lane < addresses.size(); ++lane) {
        if (gatherIndex) addresses[lane] += fmt::format(" + uint({}) * {}", (*gatherIndex)[lane], indexStride);
        if (!inside.empty()) addresses[lane] = fmt::format("{} ? {} : 0u", inside[lane], addresses[lane]);
    }
    addresses = declare("uint", addresses);

    const std::string_view dtype = toString(instruction.dtype);
    Values values;
    if (source.buffer == plan::noBuffer) {
        notePositions(source.address, dims);
        for (const std::string& address : addresses) values.push_back(fmt::format("to_{}(int({}))", dtype, address));
    } else if (atOnce) {
        // Four elements take as many words as one takes bytes. A vector can be indexed like the buffer itself.
        const int64_t words = byteSize(instruction.dtype);
        const std::string_view type = typeOfWords(std::max<int64_t>(words, 2));
        const Values fetched =
            declare(type, {fmt::format("{}({}[{} >> 2])", type, bufferName(source.buffer, words), addresses[0])});
        for (int lane = 0; lane < lanes_.count(); ++lane)
            values.push_back(fmt::format("load_{}({}, {}u)", dtype, fetched[0], lane));
    } else {
        for (const std::string& address : addresses)
            values.push_back(fmt::format("load_{}({}, {})", dtype, bufferName(source.buffer, 1), address));
    }
    const std::string fill = inside.empty() ? "" : literal(source.fill, instruction.dtype);
    for (size_t lane = 0; lane < inside.size(); ++lane)
        values[lane] = fmt::format("op_select(int({}), {}, {})", inside[lane], values[lane], fill);
    return values;
}

std::string ProgramPrinter::bufferName(plan::BufferId buffer, int64_t words) {
    std::vector<plan::BufferId>& reads = dispatch_->reads;
    const auto position = std::find(reads.begin() + firstRead_, reads.end(), buffer) - reads.begin();
    if (position == std::ssize(reads)) reads.push_back(buffer);
    std::string name = fmt::format("read{}by{}", position, words);
    declarations_.insert(fmt::format("layout(binding = {0}) readonly buffer Block_{1} {{ {2} {1}[]; }};\n",
                                     Dispatch::firstReadBinding + position, name, typeOfWords(words)));
    return name;
}

void ProgramPrinter::notePositions(const plan::Affine& position, const Dims& dims) {
    const auto [least, greatest] = plan::rangeOf(position, dims);
    dispatch_->largestIndex =
        std::max({dispatch_->largestIndex, -static_cast<double>(least), static_cast<double>(greatest)});
}

ProgramPrinter::Values ProgramPrinter::declare(std::string_view type, const Values& values) {
    Values names;
    for (size_t lane = 0; lane < values.size(); ++lane) {
        const bool isNew = lane == 0 || values[lane] != values[0];
        names.push_back(isNew ? fmt::format("v{}", variableCount_++) : names[0]);
        if (isNew) printLine(fmt::format("{} {} = {};", type, names.back(), values[lane]));
    }
    return names;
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
