#include "compute/vulkan/kernels/program_printer.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "compute/plan/rounding.h"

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
        return Values(lanes_.count(dims), literal(instruction.literal, instruction.dtype));
    Values values;
    for (int lane = 0; lane < lanes_.count(dims); ++lane)
        values.push_back(instruction.kind == Kind::Reduced ? fmt::format("reduced{}", lane)
                                                           : application(instruction, earlier, lane));
    return values;
}

void ProgramPrinter::printLine(std::string_view line) {
    text_ += line;
    text_ += '\n';
}

void ProgramPrinter::printIndices(std::string_view flat, const Dims& dims, size_t firstAxis, int patch) {
    for (size_t k = dims.size(); k-- > 0;) {
        const int64_t extent = lanes_.extentAlong(firstAxis + k);
        if (extent > 1 && extent == dims[k]) continue;
        std::string first =
            k == 0 ? std::string(flat) : fmt::format("takeAxis({}, {})", flat, divisor(divideUp(dims[k], extent)));
        if (extent > 1) first += fmt::format(" * {}u", extent);
        if (dims[k] % extent != 0) first = fmt::format("min({}, {})", first, index(dims[k] - extent));
        printLine(fmt::format("uint {} = {};", lanes_.indexAlong(firstAxis + k, patch), first));
    }
}

void ProgramPrinter::startReduction(const plan::Reduction& reduction, const Dims& resultDims) {
    const DType dtype = reduction.term.back().dtype;
    const std::string identity = literal(identityOf(reduction.reducer, dtype), dtype);
    for (int lane = 0; lane < lanes_.count(resultDims); ++lane)
        printLine(fmt::format("{} reduced{} = {};", typeOf(dtype), lane, identity));
}

void ProgramPrinter::addTerms(const plan::Reduction& reduction, const Dims& dims) {
    const Values terms = print(reduction.term, dims);
    const size_t taps = terms.size() / lanes_.count(Dims(dims.begin(), dims.end() - std::ssize(reduction.dims)));
    for (size_t k = 0; k < terms.size(); ++k)
        printLine(fmt::format("reduced{0} = op_{1}(reduced{0}, {2});", k / taps,
                              toString(combinerOf(reduction.reducer)), terms[k]));
}

void ProgramPrinter::printStore(const plan::Affine& address, const Dims& dims, DType dtype, const Values& values) {
    const LanePositions addresses = lanes_.positionsOf(address, dims);
    storesQuads_ = areWholeQuads(addresses, dtype);
    std::vector<size_t> order(values.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](size_t lane) { return addresses.byLane[lane]; });

    const Values bases = basesOf(address, dims);
    const size_t width = storesQuads_ ? quadSize : 1;
    for (size_t first = 0; first < order.size(); first += width) {
        std::string arguments = valuesAt({addresses.byLane[order[first]]}, bases).front();
        for (const size_t lane : std::span(order).subspan(first, width))
            arguments += fmt::format(", bits_of_{}({})", toString(dtype), values[lane]);
        const size_t patch = order[first] * lanes_.patches / order.size();
        printLine(fmt::format("{}store({});", patch > 0 ? fmt::format("if (first + {}u < patchCount) ", patch) : "",
                              arguments));
    }
}

void ProgramPrinter::finishShader(std::string_view skeleton, DType result, std::string_view functions) {
    ShaderSource& shader = dispatch_->shader;
    shader.skeleton = skeleton;
    shader.generated = fmt::format("{}{}", fmt::join(declarations_, ""), functions);
    shader.define("GROUP_SIZE", groupSize);
    shader.define("PARAMETER_VECTORS", dispatch_->parameters.vectorCount() - firstVector_);
    shader.define("HAS_INT64", dispatch_->needsInt64);
    shader.define("RESULT_BITS", 8 * byteSize(result));
    shader.define("STORES_QUADS", storesQuads_);
}

std::string ProgramPrinter::index(int64_t value) {
    const int position = dispatch_->parameters.add(value);
    return fmt::format("parameters[{}][{}]", position / 4 - firstVector_, position % 4);
}

std::string ProgramPrinter::divisor(int64_t size) {
    return fmt::format("parameters[{}]", dispatch_->parameters.addDivisor(size) / 4 - firstVector_);
}

ProgramPrinter::Values ProgramPrinter::basesOf(const plan::Affine& affine, const Dims& dims) {
    Values sums(lanes_.patches, "0u");
    for (size_t axis = 0; axis < dims.size(); ++axis) {
        if (affine.strides[axis] == 0 || lanes_.cover(dims, axis)) continue;
        const std::string stride = index(affine.strides[axis]);
        for (int patch = 0; patch < lanes_.patches; ++patch)
            sums[patch] += fmt::format(" + {} * {}", lanes_.indexAlong(axis, patch), stride);
    }
    return declare("uint", sums);
}

ProgramPrinter::Values ProgramPrinter::valuesAt(const std::vector<LanePosition>& positions, const Values& bases) {
    std::map<int64_t, std::string> constants;
    Values values;
    for (const auto& [base, constant] : positions) {
        if (!constants.contains(constant)) constants[constant] = index(constant);
        values.push_back(fmt::format("{} + {}", bases[base], constants[constant]));
    }
    return values;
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
    Values inside(lanes_.count(dims));
    Dims starts = dims;
    for (size_t axis = 0; axis < dims.size(); ++axis) starts[axis] -= lanes_.extentAlong(axis) - 1;
    for (const auto& [position, limit] : load.guards) {
        notePositions(position, dims);
        const auto [least, greatest] = plan::rangeOf({0, position.strides}, starts);
        const Dims constants = lanes_.inFirstPatch(position, dims);
        Values holds = valuesAt(lanes_.positionsOf(position, dims).byLane, basesOf(position, dims));
        const std::string bound = index(std::clamp<int64_t>(limit, 0, int64_t{INT32_MAX} + 1));
        for (std::string& each : holds) each += " < " + bound;
        holds = declare("bool", holds);
        for (size_t lane = 0; lane < inside.size(); ++lane) {
            const int64_t constant = constants[lane % constants.size()];
            if (constant + least >= 0 && constant + greatest < limit) continue;
            inside[lane] += (inside[lane].empty() ? "" : " && ") + holds[lane];
        }
    }
    return inside;
}

ProgramPrinter::Values ProgramPrinter::load(const plan::Instruction& instruction, const Values* gatherIndex,
                                            const Dims& dims) {
    const plan::Load& source = instruction.load;
    LanePositions addresses = lanes_.positionsOf(source.address, dims);
    Values bases = basesOf(source.address, dims);
    if (gatherIndex) {
        const std::string stride = index(source.indexStride);
        Values moved;
        for (size_t lane = 0; LanePosition & address : addresses.byLane) {
            const std::string base =
                fmt::format("{} + uint({}) * {}", bases[address.base], (*gatherIndex)[lane++], stride);
            address.base = static_cast<int>(std::ranges::find(moved, base) - moved.begin());
            if (address.base == std::ssize(moved)) moved.push_back(base);
        }
        bases = declare("uint", moved);
        addresses.areAligned &= source.indexStride % quadSize == 0;
    }

    Values values;
    if (source.buffer == plan::noBuffer) {
        notePositions(source.address, dims);
        for (const std::string& address : valuesAt(addresses.byLane, bases))
            values.push_back(fmt::format("to_{}(int({}))", toString(instruction.dtype), address));
    } else {
        values = fetch(instruction, addresses, bases);
    }
    if (source.guards.empty()) return values;
    const Values inside = insideGuards(source, dims);
    const std::string fill = literal(source.fill, instruction.dtype);
    for (size_t lane = 0; lane < values.size(); ++lane)
        if (!inside[lane].empty())
            values[lane] = fmt::format("op_select(int({}), {}, {})", inside[lane], values[lane], fill);
    return values;
}

// An access may serve lanes on both sides of a guard, or past the last patch. It is then kept within the binding, and
// what it gives those lanes is not used.
ProgramPrinter::Values ProgramPrinter::fetch(const plan::Instruction& instruction, const LanePositions& addresses,
                                             const Values& bases) {
    const plan::BufferId buffer = instruction.load.buffer;
    const bool mayStray = !instruction.load.guards.empty() || lanes_.patches > 1;
    const std::string_view dtype = toString(instruction.dtype);
    // Four elements take as many words as one takes bytes.
    const int64_t size = byteSize(instruction.dtype);
    const auto [accesses, byLane] = accessesFor(addresses, instruction.dtype);
    Values fetched;
    std::string at;
    std::optional<LanePosition> end;
    for (const auto& [start, isQuad] : accesses) {
        // Spelled so that the compiler sees which words two unaligned quads share.
        at = declare("uint", {start == end ? fmt::format("{} + 4u", at) : valuesAt({start}, bases).front()}).front();
        end = isQuad ? std::optional(LanePosition{start.base, start.constant + quadSize}) : std::nullopt;
        const std::string words = bufferName(buffer, isQuad ? size : 1);
        std::string_view type = typeOfWords(std::max<int64_t>(size, 2));
        std::string value;
        if (!isQuad) {
            type = typeOf(instruction.dtype);
            const std::string last = fmt::format("lastElement({}, {})", words, size);
            value = fmt::format("load_{}({}, {})", dtype, words,
                                mayStray ? declare("uint", {fmt::format("min({}, {})", at, last)}).front() : at);
        } else if (!addresses.areAligned) {
            value = fmt::format("{}(unalignedBytes({}, {}))", type, words, at);
        } else {
            value = fmt::format("{}({}({}, {}))", type, mayStray ? "quadWithin" : "quadAt", words, at);
        }
        fetched.push_back(declare(type, {value}).front());
    }

    Values values;
    for (size_t lane = 0; lane < byLane.size(); ++lane) {
        const auto& [start, isQuad] = accesses[byLane[lane]];
        // A vector can be indexed like the buffer itself.
        values.push_back(isQuad ? fmt::format("load_{}({}, {}u)", dtype, fetched[byLane[lane]],
                                              addresses.byLane[lane].constant - start.constant)
                                : fetched[byLane[lane]]);
    }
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
    std::map<std::string_view, std::string> declared;
    Values names;
    for (const std::string& value : values) {
        std::string& name = declared[value];
        if (name.empty()) {
            name = fmt::format("v{}", variableCount_++);
            printLine(fmt::format("{} {} = {};", type, name, value));
        }
        names.push_back(name);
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
