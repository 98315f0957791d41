#include "core/io/npy.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>

#include "core/primitives/evaluate.h"

namespace sw {
namespace {

constexpr std::string_view npyMagic = "\x93NUMPY";
constexpr std::string_view npySpace = " \t\r\n\f";
static_assert(std::endian::native == std::endian::little);

struct NpyHeader {
    char kind = 'f';
    int itemBytes = 0;
    bool bigEndian = false;
    bool fortranOrder = false;
    Dims dims;
    int64_t dataOffset = 0;

    std::string typeName() const {
        if (kind == 'b') return "bool";
        return fmt::format("{}{}", kind == 'f' ? "float" : kind == 'i' ? "int" : "uint", 8 * itemBytes);
    }
};

/// What follows a key and its colon in the Python dictionary that is the header.
std::string_view entryOf(std::string_view header, std::string_view key) {
    const size_t start = header.find_first_not_of(npySpace, header.find(':', header.find(key)) + 1);
    return header.find(key) == std::string_view::npos || start == std::string_view::npos ? "" : header.substr(start);
}

std::optional<Dims> parseTuple(std::string_view text) {
    if (!text.starts_with('(') || text.find(')') == std::string_view::npos) return std::nullopt;
    Dims dims;
    const char* end = text.data() + text.find(')');
    for (const char* at = text.data() + 1; at < end;) {
        if (npySpace.find(*at) != std::string_view::npos || *at == ',' || *at == 'L') {
            ++at;
            continue;
        }
        const auto [next, failure] = std::from_chars(at, end, dims.emplace_back());
        if (failure != std::errc() || dims.back() < 0) return std::nullopt;
        at = next;
    }
    return dims;
}

/// "f4", for any of the ways that NumPy takes to say it; empty for a type that we lack.
std::string_view typeCodeOf(std::string_view descr) {
    struct Spellings {
        std::string_view code, letter, name;
    };
    static constexpr auto known = std::to_array<Spellings>({{"b1", "?", "bool"},
                                                            {"i1", "b", "int8"},
                                                            {"i2", "h", "int16"},
                                                            {"i4", "i", "int32"},
                                                            {"i8", "q", "int64"},
                                                            {"u1", "B", "uint8"},
                                                            {"u2", "H", "uint16"},
                                                            {"u4", "I", "uint32"},
                                                            {"u8", "Q", "uint64"},
                                                            {"f2", "e", "float16"},
                                                            {"f4", "f", "float32"},
                                                            {"f8", "d", "float64"}});
    if (descr.find_first_of("<>|=") == 0) descr.remove_prefix(1);
    for (const auto& [code, letter, name] : known)
        if (descr == code || descr == letter || descr == name) return code;
    return {};
}

NpyHeader readNpyHeader(const InputFile& file) {
    const std::filesystem::path& path = file.path();
    if (file.read(0, std::min<int64_t>(file.size(), npyMagic.size())) != npyMagic) {
        throw fileError(path, "is not a NumPy .npy file");
    }
    const int version = static_cast<unsigned char>(file.read(6, 1)[0]);
    if (version < 1 || version > 3) throw fileError(path, "has the unknown .npy version {}", version);
    const int64_t lengthBytes = version == 1 ? 2 : 4;
    uint32_t length = 0;
    file.read(8, lengthBytes, &length);
    const std::string text = file.read(8 + lengthBytes, length);

    const std::string_view descr = entryOf(text, "descr");
    const std::string_view order = entryOf(text, "fortran_order");
    const auto dims = parseTuple(entryOf(text, "shape"));
    if (!dims || descr.size() < 3 || !(order.starts_with("True") || order.starts_with("False")))
        throw fileError(path, "has a damaged .npy header");

    const std::string_view code = typeCodeOf(descr.substr(1, descr.find(descr[0], 1) - 1));
    if (code.empty()) {
        throw fileError(path, "holds {}, not booleans, integers or floats",
                        descr.substr(1, 2).find('O') < 2 ? "pickled Python objects" : "elements of another kind");
    }
    const NpyHeader header{code[0], code[1] - '0',           descr[1] == '>', order.starts_with("True"),
                           *dims,   8 + lengthBytes + length};
    if (header.dims.size() > maxRank) {
        throw fileError(path, "has rank {}, and the most is {}", header.dims.size(), maxRank);
    }
    double bytes = header.itemBytes;
    for (int64_t size : header.dims) bytes *= static_cast<double>(size);
    if (bytes > static_cast<double>(file.size() - header.dataOffset)) {
        throw fileError(path, "is cut off: {} {} takes {}, and only {} bytes follow the header", header.typeName(),
                        toString(header.dims), describeBytes(bytes), file.size() - header.dataOffset);
    }
    return header;
}

Tensor reverseAxes(const Tensor& tensor) {
    prim::Transpose transpose;
    for (int axis = tensor.rank() - 1; axis >= 0; --axis) transpose.axes.push_back(axis);
    return prim::evaluate({transpose, {}, tensor.dtype(), {tensor.dims().rbegin(), tensor.dims().rend()}}, {tensor});
}

}  // namespace

TensorType readNpyType(const std::filesystem::path& path) {
    const NpyHeader header = readNpyHeader(InputFile(path));
    return {*parseDType(header.typeName()), toShape(header.dims)};
}

Tensor readNpy(const std::filesystem::path& path) {
    return readNpy(InputFile(path));
}

Tensor readNpy(const InputFile& file) {
    const NpyHeader header = readNpyHeader(file);
    const Dims dims = header.fortranOrder ? Dims(header.dims.rbegin(), header.dims.rend()) : header.dims;
    const int64_t count = elementCount(dims);
    if (count * header.itemBytes > memoryLimit()) {
        throw fileError(file.path(), "needs {}, which is more memory than there is",
                        describeBytes(static_cast<double>(count * header.itemBytes)));
    }
    Tensor tensor(*parseDType(header.typeName()), dims);
    file.read(header.dataOffset, tensor.byteCount(), tensor.bytes());
    const auto element = [&](int64_t index) { return tensor.bytes() + index * header.itemBytes; };
    for (int64_t i = 0; header.bigEndian && i < count; ++i) std::reverse(element(i), element(i + 1));
    for (int64_t i = 0; header.kind == 'b' && i < count; ++i) *element(i) = std::byte{*element(i) != std::byte{0}};
    return header.fortranOrder ? reverseAxes(tensor) : tensor;
}

Tensor readNpyLater(const std::filesystem::path& path) {
    const DeferredFile later(path);
    const InputFile file(path);
    if (file.size() < leastDeferredBytes) return readNpy(file);
    const NpyHeader header = readNpyHeader(file);
    return Tensor::deferred(*parseDType(header.typeName()), header.dims, [later] { return readNpy(later.open()); });
}

void stageNpy(StagedFiles& files, const std::filesystem::path& path, const Tensor& tensor) {
    const DType dtype = tensor.dtype();
    if (traitsOf(dtype).npy != dtype) {
        stageNpy(files, path, tensor.castTo(traitsOf(dtype).npy));
        return;
    }
    const char kind = isFloat(dtype) ? 'f' : dtype == DType::Bool ? 'b' : isSigned(dtype) ? 'i' : 'u';
    std::string text = fmt::format("{{'descr': '{}{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                   byteSize(dtype) == 1 ? '|' : '<', kind, byteSize(dtype),
                                   fmt::join(tensor.dims(), ", "), tensor.rank() == 1 ? "," : "");
    // The format pads the header with spaces and a newline, so that the data begins at a multiple of 64.
    constexpr size_t preamble = 10;
    text.append(63 - (preamble + text.size()) % 64, ' ') += '\n';
    const std::string versionAndLength{1, 0, static_cast<char>(text.size() & 0xFF),
                                       static_cast<char>(text.size() >> 8)};
    files.add(path, {npyMagic, versionAndLength, text, tensor.byteView()});
}

void writeNpy(const std::filesystem::path& path, const Tensor& tensor) {
    StagedFiles files;
    stageNpy(files, path, tensor);
    files.commit();
}

}  // namespace sw
