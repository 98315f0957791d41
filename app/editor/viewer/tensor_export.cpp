#include "app/editor/viewer/tensor_export.h"

#include "app/pictures/tensor_picture.h"
#include "core/io/files.h"

namespace sw::editor {

void writeCsv(const std::filesystem::path& path, const Tensor& tensor) {
    const int64_t columns = tensor.rank() < 2 ? 1 : tensor.dims().back();
    std::string text;
    for (int64_t k = 0; k < tensor.count(); ++k) {
        text += toString(tensor.at(k), tensor.dtype());
        text += (k + 1) % columns == 0 ? '\n' : ',';
    }
    writeFile(path, text);
}

void writePng(const std::filesystem::path& path, TileGrid grid) {
    constexpr int longestSide = 16384;
    grid.fitTo(1.5);
    writeFile(path, encodePng(grid.render({longestSide, longestSide})));
}

}  // namespace sw::editor
