#include "app/pictures/array_files.h"

#include <algorithm>

#include "app/pictures/csv_table.h"
#include "core/formats/onnx/model.h"
#include "core/io/named_arrays.h"
#include "core/io/npy.h"
#include "core/io/safetensors.h"
#include "core/ops/spelling.h"

namespace sw {
namespace {

enum class ArrayKind { None, Npy, Named, OnnxTensor, Table };

ArrayKind arrayKindOf(const std::filesystem::path& path) {
    const InputFile file(path);
    const std::string start = file.read(0, std::min<int64_t>(file.size(), 9));
    const std::string extension = extensionOf(path);
    if (start.starts_with("\x93NUMPY")) return ArrayKind::Npy;
    if (start.starts_with("PK\x03\x04") || startsAsSafetensors(start) || holdsNamedArrays(path))
        return ArrayKind::Named;
    if (extension == ".npy") return ArrayKind::Npy;
    if (extension == ".pb") return ArrayKind::OnnxTensor;
    return extension == ".csv" || extension == ".tsv" || extension == ".txt" ? ArrayKind::Table : ArrayKind::None;
}

Tensor readArrayCalled(const std::filesystem::path& path, const std::string& name) {
    const auto choose = [&](std::vector<std::string> names) {
        if (std::ranges::count(names, name) > 0) return std::vector{name};
        if (names.size() == 1) return names;
        if (names.empty()) throw fileError(path, "holds no arrays");
        constexpr size_t mostListed = 8;
        const std::vector<std::string_view> listed(names.begin(),
                                                   names.begin() + std::min(std::ssize(names), ptrdiff_t{mostListed}));
        throw fileError(path, "holds {} arrays, and none is called {}. {} called {}", names.size(), quote(name),
                        names.size() > mostListed ? "Some are" : "They are", listWords(listed));
    };
    return readNamedArrays(path, choose).begin()->second;
}

/// A table has two axes, whatever was saved in it: a vector, a matrix with axes of 1 around it, or an item in each row.
Tensor fittedTable(const Tensor& table, const Shape& wanted) {
    const int64_t rows = table.dims()[0];
    const int64_t columns = table.dims()[1];
    std::vector<Dims> readings{table.dims()};
    if (rows == 1 || columns == 1) readings.insert(readings.end(), {{table.count()}, {columns, rows}});
    if (const auto item = wanted.empty() ? std::nullopt : toDims(Shape(wanted.begin() + 1, wanted.end()));
        item && elementCount(*item) == columns) {
        Dims& batch = readings.emplace_back(*item);
        batch.insert(batch.begin(), rows);
    }
    if (const auto whole = toDims(wanted); whole && elementCount(*whole) == table.count()) {
        Dims longer = *whole;
        std::erase(longer, 1);
        if (longer == table.dims() || rows == 1 || columns == 1) readings.push_back(*whole);
    }
    for (Dims dims : readings) {
        if (dims.size() < wanted.size()) dims.insert(dims.begin(), wanted.size() - dims.size(), 1);
        if (admits(wanted, dims)) return table.reshaped(dims);
    }
    return table;
}

}  // namespace

bool isArrayFile(const std::filesystem::path& path) {
    return arrayKindOf(path) != ArrayKind::None;
}

bool isTableFile(const std::filesystem::path& path) {
    return arrayKindOf(path) == ArrayKind::Table;
}

Tensor readArray(const std::filesystem::path& path, const std::string& name, const std::optional<Shape>& wanted,
                 std::vector<std::string>& notes) {
    switch (arrayKindOf(path)) {
        case ArrayKind::Named: return readArrayCalled(path, name);
        case ArrayKind::OnnxTensor: return onnx::readTensorFile(path);
        case ArrayKind::Table: return wanted ? fittedTable(readCsv(path, notes), *wanted) : readCsv(path, notes);
        default: return readNpyLater(path);
    }
}

}  // namespace sw
