#include <QImage>

#include "core/io/npy.h"
#include "tests/app/cli/command_line.h"
#include "tests/support/tensors.h"

namespace sw::test {
namespace {

class PicturesIn : public CommandLine {
protected:
    /// From a picture of 4 columns and 2 rows, in which column x is (50 x, 100, 255).
    Tensor prepared(const std::string& attributes, std::vector<std::string> flags = {}) {
        QImage photo(4, 2, QImage::Format_RGB32);
        for (int i = 0; i < 8; ++i) photo.setPixel(i % 4, i / 4, qRgb(50 * (i % 4), 100, 255));
        photo.save((scratch / "photo.png").c_str());
        writeGraph(R"({"id": "x", "op": "input", "attrs": {)" + attributes +
                   R"(}}, {"id": "y", "op": "output", "inputs": ["x"]})");
        flags.insert(flags.begin(), {"run", "graph.json", "-i", "x=photo.png", "-o", "out"});
        last = call(flags);
        return last.status == 0 ? readNpy(scratch / "out/y.npy") : Tensor();
    }

    Finished last;
};

TEST_F(PicturesIn, ACropKeepsTheCentreAndMeanAndStdApplyToEachChannel) {
    const Tensor got = prepared(R"("dtype": "float32", "shape": [1, 3, 2, 2], "layout": "NCHW")",
                                {"--fit", "crop", "--mean", "0,0,0.5", "--std", "0.5"});
    const double red = 2 * 50 / 255.0;
    const double green = 2 * 100 / 255.0;
    EXPECT_TRUE(isClose(got, Tensor::of(DType::Float32, {1, 3, 2, 2},
                                        {red, 2 * red, red, 2 * red, green, green, green, green, 1, 1, 1, 1})));
}

TEST_F(PicturesIn, ALetterboxAddsGreyBarsAndBgrSwapsTheColours) {
    const Tensor got = prepared(R"("dtype": "uint8", "shape": [4, 4, 3], "fit": "letterbox", "channel_order": "bgr")");
    for (const auto& [cell, value] : {std::pair{0, 114}, {15, 255}, {16, 100}, {17, 50}, {47, 114}})
        EXPECT_EQ(got.at(cell).integer(), value) << cell;
}

TEST_F(PicturesIn, ARecipeThatCannotApplyIsRefused) {
    prepared(R"("dtype": "float32", "shape": [2, 4, 3], "mean": [1, 2])");
    EXPECT_THAT(last.err, testing::HasSubstr(R"("mean" has 2 numbers, for 3 channels)"));
    prepared(R"("dtype": "uint8", "shape": [2, 4, 3], "std": [2])");
    EXPECT_THAT(last.err, testing::HasSubstr("need floats or a quantized type"));
}

TEST_F(PicturesIn, TheBestClassesComeOutWithTheirLabels) {
    writeGraph(
        R"({"id": "x", "op": "input", "attrs": {"dtype": "float32", "shape": [2, 3], "values": [0.25, 0.5, "nan", 1, 2, 3]}},
                  {"id": "y", "op": "output", "inputs": ["x"]})");
    writeFile(scratch / "labels.txt",
              "\xEF\xBB\xBF"
              "ant\r\nbée\r\ncat\r\n\r\n");
    const Fields report = call({"run", "graph.json", "--top", "1", "--labels", "labels.txt", "--json"}).json();
    EXPECT_EQ(toJson(report["outputs"].fields()["y"].fields()["top"]),
              R"([[{"index": 1, "score": 0.5, "label": "bée"}], [{"index": 2, "score": 3, "label": "cat"}]])");
    EXPECT_EQ(call({"run", "graph.json"}).status, 2);
}

}  // namespace
}  // namespace sw::test
