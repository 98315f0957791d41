#include "app/editor/viewer/tensor_export.h"

#include "app/pictures/tensor_picture.h"

namespace sw::editor {

std::string csvOf(const Tensor& tensor) {
    const int64_t columns = tensor.rank() < 2 ? 1 : tensor.dims().back();
    std::string text;
    for (int64_t k = 0; k < tensor.count(); ++k) {
        text += toString(tensor.at(k), tensor.dtype());
        text += (k + 1) % columns == 0 ? '\n' : ',';
    }
    return text;
}

std::string csvCellOf(std::string_view text) {
    std::string cell = text.find_first_of("=+-@\t\r") == 0 ? "\"'" : "\"";
    for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
    return cell + '"';
}

std::string pngOfTiles(TileGrid grid) {
    constexpr int longestSide = 16384;
    grid.fitTo(1.5);
    return encodePng(grid.render({longestSide, longestSide}));
}

}  // namespace sw::editor
