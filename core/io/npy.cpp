#include "core/io/npy.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>

#include "core/primitives/evaluate.h"

namespace sw {
namespace {

constexpr std::string_view npyMagic = "\x93NUMPY";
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
    const size_t start = header.find_first_not_of(' ', header.find(':', header.find(key)) + 1);
    return header.find(key) == std::string_view::npos || start == std::string_view::npos ? "" : header.substr(start);
}

std::optional<Dims> parseTuple(std::string_view text) {
    if (!text.starts_with('(') || text.find(')') == std::string_view::npos) return std::nullopt;
    Dims dims;
    const char* end = text.data() + text.find(')');
    for (const char* at = text.data() + 1; at < end;) {
        if (*at == ' ' || *at == ',' || *at == 'L') {
            ++at;
            continue;
        }
        const auto [next, failure] = std::from_chars(at, end, dims.emplace_back());
        if (failure != std::errc() || dims.back() < 0) return std::nullopt;
        at = next;
    }
    return dims;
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
    const auto dims = parseTuple(entryOf(text, "shape"));
    if (!dims || descr.size() < 5) throw fileError(path, "has a damaged .npy header");
    const NpyHeader header{descr[2],        descr[3] - '0',
                           descr[1] == '>', entryOf(text, "fortran_order").starts_with("True"),
                           *dims,           8 + lengthBytes + length};
    constexpr std::array known{"b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"};
    if (std::ranges::count(known, descr.substr(2, 2)) == 0 || descr[4] != descr[0]) {
        throw fileError(path, "holds {}, not booleans, integers or floats",
                        header.kind == 'O' ? "pickled Python objects" : "elements of another kind");
    }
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

template <typename T>
Number elementAs(const std::byte* bytes) {
    T value;
    std::memcpy(&value, bytes, sizeof value);

    return value;
}

auto elementReader(const NpyHeader& header) {
    const size_t width = std::countr_zero(static_cast<unsigned>(header.itemBytes));
    constexpr std::array signedReaders{elementAs<int8_t>, elementAs<int16_t>, elementAs<int32_t>, elementAs<int64_t>};
    constexpr std::array unsignedReaders{elementAs<uint8_t>, elementAs<uint16_t>, elementAs<uint32_t>,
                                         elementAs<uint64_t>};
    constexpr std::array floatReaders{elementAs<Half>, elementAs<float>, elementAs<double>};
    return header.kind == 'f'   ? floatReaders[width - 1]
           : header.kind == 'i' ? signedReaders[width]
                                : unsignedReaders[width];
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

NpyArray readNpy(const std::filesystem::path& path, std::optional<DType> wanted) {
    return readNpy(InputFile(path), wanted);
}

NpyArray readNpy(const InputFile& file, std::optional<DType> wanted) {
    const std::filesystem::path& path = file.path();
    const NpyHeader header = readNpyHeader(file);
    const DType dtype = wanted.value_or(*parseDType(header.typeName()));
    const Dims dims = header.fortranOrder ? Dims(header.dims.rbegin(), header.dims.rend()) : header.dims;
    const int64_t count = elementCount(dims);
    const double largest = static_cast<double>(count) * std::max<double>(header.itemBytes, byteSize(dtype));
    if (largest > static_cast<double>(memoryLimit())) {
        throw fileError(path, "needs {}, which is more memory than there is", describeBytes(largest));
    }

    const Bytes stored = allocateBytes(count * header.itemBytes);
    file.read(header.dataOffset, count * header.itemBytes, stored.get());
    const auto element = [&](int64_t index) { return stored.get() + index * header.itemBytes; };
    for (int64_t i = 0; header.bigEndian && i < count; ++i) std::reverse(element(i), element(i + 1));
    for (int64_t i = 0; header.kind == 'b' && i < count; ++i) *element(i) = std::byte{*element(i) != std::byte{0}};

    const bool converts = header.typeName() != toString(dtype);
    Tensor tensor = converts ? Tensor(dtype, dims) : Tensor(dtype, dims, stored);
    const auto read = elementReader(header);
    for (int64_t i = 0; converts && i < count; ++i) {
        const Number number = read(element(i));
        if (!number.fits(dtype)) {
            throw fileError(path, "is {}, and cannot become {}: it holds {}", header.typeName(), toString(dtype),
                            number.real());
        }
        tensor.set(i, number);
    }
    return {header.fortranOrder ? reverseAxes(tensor) : tensor, header.typeName()};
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
    const std::string_view data(reinterpret_cast<const char*>(tensor.bytes()), tensor.byteCount());
    files.add(path, {npyMagic, versionAndLength, text, data});
}

void writeNpy(const std::filesystem::path& path, const Tensor& tensor) {
    StagedFiles files;
    stageNpy(files, path, tensor);
    files.commit();
}

}  // namespace sw
