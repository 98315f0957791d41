#include "app/pictures/input_files.h"

#include <gmock/gmock.h>

#include <QImageWriter>
#include "app/pictures/tensor_picture.h"
#include "core/io/npy.h"
#include "tests/support/scratch.h"
#include "tests/support/tensors.h"

namespace sw {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class InputFiles : public testing::Test {
protected:
    std::filesystem::path save(const QImage& picture, const std::string& name) {
        EXPECT_TRUE(picture.save(QString::fromStdString(scratch / name)));
        return scratch / name;
    }

    /// One row of two pixels.
    std::filesystem::path twoPixels() {
        QImage picture(2, 1, QImage::Format_ARGB32);
        picture.setPixel(0, 0, qRgba(255, 0, 51, 255));
        picture.setPixel(1, 0, qRgba(10, 20, 30, 0));
        return save(picture, "two.png");
    }

    test::Scratch scratch;
};

TEST_F(InputFiles, ColourUnderTransparencyStays) {
    QImage picture(4, 2, QImage::Format_ARGB32);
    picture.fill(qRgba(200, 100, 50, 0));
    for (const std::string name : {"clear.png", "clear.tiff"}) {
        EXPECT_EQ(loadInput(save(picture, name), "x", {DType::UInt8, {2, 4, 4}}).tensor.at(1).integer(), 100) << name;
        EXPECT_EQ(loadInput(scratch / name, "x", {DType::UInt8, {1, 1, 1, 4}}).tensor,
                  Tensor::of(DType::UInt8, {1, 1, 1, 4}, {200, 100, 50, 0}))
            << name;
    }
}

TEST_F(InputFiles, DeepAndFloatPicturesKeepTheirValues) {
    writeFile(scratch / "deep.pgm", "P5 # a remark\n2 1\n65535\n\x01\x02\xFF\xFE");
    EXPECT_EQ(loadInput(scratch / "deep.pgm", "x", {DType::Float64, {1, 2}}).tensor,
              Tensor::of(DType::Float64, {1, 2}, {258 / 65535.0, 65534 / 65535.0}));
    writeFile(scratch / "deep.ppm", "P3 1 1 1023 1023 0 341\n");
    EXPECT_TRUE(test::isClose(loadInput(scratch / "deep.ppm", "x", {DType::Float32, {1, 1, 1, 3}}).tensor,
                              Tensor::of(DType::Float32, {1, 1, 1, 3}, {1, 0, 1 / 3.0}), 1e-6, 0));
    QImage real(1, 1, QImage::Format_RGBX32FPx4);
    std::ranges::copy(std::array{-2.5F, 300.0F, 0.25F, 1.0F}, reinterpret_cast<float*>(real.bits()));
    EXPECT_EQ(loadInput(save(real, "real.tiff"), "x", {DType::Float32, {1, 1, 1, 3}}).tensor,
              Tensor::of(DType::Float32, {1, 1, 1, 3}, {-2.5, 300, 0.25}));
}

TEST_F(InputFiles, ANamedChannelAxisFollowsTheFileAndNotItsPixels) {
    const TensorType free{DType::UInt8, {1, Size::named("h"), Size::named("w"), Size::named("c")}};
    QImage picture(5, 2, QImage::Format_RGB32);
    picture.fill(qRgb(90, 90, 90));
    EXPECT_EQ(loadInput(save(picture, "rgb.png"), "x", free).tensor.dims(), Dims({1, 2, 5, 3}));
    EXPECT_EQ(loadInput(save(picture.convertToFormat(QImage::Format_Grayscale8), "grey.png"), "x", free).tensor.dims(),
              Dims({1, 2, 5, 1}));
}

TEST_F(InputFiles, AGifMayHaveFurtherFramesAndTrailingBytes) {
    using namespace std::string_literals;
    const std::string start = "GIF89a\1\0\1\0\x80\0\0\x0A\x14\x1E\0\0\0"s;
    const std::string frame = ",\0\0\0\0\1\0\1\0\0\2\2\x44\1\0"s;
    writeFile(scratch / "two.gif", start + frame + frame + ";" + std::string(40, 'x'));
    const LoadedInput loaded = loadInput(scratch / "two.gif", "x", {DType::UInt8, {1, 1, 1, 3}});
    EXPECT_EQ(loaded.tensor, Tensor::of(DType::UInt8, {1, 1, 1, 3}, {10, 20, 30}));
    EXPECT_THAT(loaded.notes, testing::ElementsAre(HasSubstr("only the first")));
    writeFile(scratch / "cut.gif", start + frame.substr(0, 13));
    EXPECT_THAT([&] { loadInput(scratch / "cut.gif", "x", {DType::UInt8, {1, 1}}); },
                ThrowsMessage<Error>(HasSubstr("cut off")));
}

TEST_F(InputFiles, ATableIsReadAsSpreadsheetsSaveIt) {
    using namespace std::string_literals;
    const auto load = [&](const std::string& text, Shape shape = {2, 2}) {
        writeFile(scratch / "table.csv", text);
        return loadInput(scratch / "table.csv", "x", {DType::Float32, std::move(shape)}).tensor;
    };
    std::string wide = "\xFF\xFE";
    for (const char c : "1.5\t-2\r\n3\t400\r\n"s) wide += {c, '\0'};
    for (const std::string& text :
         {"1.5,-2\n3,4e2"s, "\xEF\xBB\xBF\"a, b\",c\r\n1.5, -2,\r\n\"3\",400,\r\n,,\r\n"s, "sep=;\n1,5;-2\n3;400\n"s,
          ",0,1\n0,1.5,-2\n1,3,400\n"s, "1.5  -2\r3 +400\r"s, "# a b\n1.5 -2\n3 400\n"s, wide})
        EXPECT_EQ(load(text), Tensor::of(DType::Float32, {2, 2}, {1.5, -2, 3, 400})) << text;
    EXPECT_EQ(load("1\n2\n3\n", {3}).dims(), Dims({3}));
    EXPECT_EQ(load("1,2,3,4\n5,6,7,8\n", {Size::named("n"), 1, 2, 2}).dims(), Dims({2, 1, 2, 2}));
    for (const auto& [text, cause] : {std::pair{"1,2\n3,\n", "nothing in row 2, column 2"},
                                      {"1,2\nn/a,4\n", "\"n/a\" in row 2"},
                                      {"\"1,234\",2\n3,4\n", "thousands"},
                                      {"1,5;2.5\n3;4\n", "decimal comma"},
                                      {"#DIV/0!,2\n3,4\n", "\"#DIV/0!\" in row 1"},
                                      {"", "no numbers"}})
        EXPECT_THAT(([&load, given = text] { load(given); }), ThrowsMessage<Error>(HasSubstr(cause)));
}

TEST_F(InputFiles, APictureTakesTheChannelsAndLayoutOfTheShape) {
    const auto load = [&](DType dtype, Shape shape) {
        return loadInput(twoPixels(), "x", {dtype, std::move(shape)}).tensor;
    };
    EXPECT_EQ(load(DType::UInt8, {1, 1, 2, 4}),
              Tensor::of(DType::UInt8, {1, 1, 2, 4}, {255, 0, 51, 255, 10, 20, 30, 0}));
    EXPECT_EQ(load(DType::UInt8, {1, 3, 1, 2}), Tensor::of(DType::UInt8, {1, 3, 1, 2}, {255, 10, 0, 20, 51, 30}));
    EXPECT_EQ(load(DType::UInt8, {1, 2}), Tensor::of(DType::UInt8, {1, 2}, {82, 18}));
    EXPECT_EQ(load(DType::Float32, {Size::named("n"), Size::named("h"), Size::named("w"), 3}),
              Tensor::of(DType::Float32, {1, 1, 2, 3}, {1, 0, 0.2, 10 / 255.0, 20 / 255.0, 30 / 255.0}));
    EXPECT_THAT([&] { load(DType::Float32, {2, 1, 2, 3}); }, ThrowsMessage<Error>(HasSubstr("one picture")));
    EXPECT_THAT([&] { load(DType::Float32, {1, 8, 8, 8}); }, ThrowsMessage<Error>(HasSubstr("channels")));
}

TEST_F(InputFiles, SixteenBitsSurviveAResize) {
    QImage picture(4, 4, QImage::Format_Grayscale16);
    std::fill_n(reinterpret_cast<uint16_t*>(picture.bits()), 16, 900);  // Halfway between two 8-bit levels.
    const LoadedInput loaded = loadInput(save(picture, "deep.png"), "x", {DType::Float32, {2, 2}});
    EXPECT_TRUE(test::isClose(loaded.tensor, Tensor::filled(DType::Float32, {2, 2}, 900 / 65535.0), 0, 1e-4));
    EXPECT_THAT(loaded.notes, testing::ElementsAre(HasSubstr("resized")));
}

TEST_F(InputFiles, AJpegIsTurnedByItsExifTag) {
    using namespace std::string_literals;
    QImage picture(16, 8, QImage::Format_RGB32);
    picture.fill(Qt::black);
    for (int k = 0; k < 64; ++k) picture.setPixel(k % 8, k / 8, qRgb(255, 255, 255));
    // One TIFF entry, orientation 6: the left edge is the top.
    const std::string exif =
        "\xFF\xE1\0\x22"s + "Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0"s;
    writeFile(scratch / "phone.jpg", readFile(save(picture, "plain.jpg")).insert(2, exif));
    const TensorType type = naturalTypeOf(scratch / "phone.jpg", "x");
    EXPECT_EQ(toString(type), "float32 1×16×8×3");
    const Tensor tensor = loadInput(scratch / "phone.jpg", "x", type).tensor;
    EXPECT_NEAR(tensor.at(7 * 3).real(), 1, 0.03);
    EXPECT_NEAR(tensor.at(15 * 8 * 3).real(), 0, 0.03);
}

TEST_F(InputFiles, PartOfAPictureIsAnError) {
    std::mt19937 random(1);
    const QImage noise = toPicture(test::randomTensor(random, DType::UInt8, {64, 64, 3}));
    for (const std::string name : {"cut.jpg", "cut.png", "cut.bmp", "cut.ppm"}) {
        const std::string whole = readFile(save(noise, name));
        EXPECT_NO_THROW(loadInput(scratch / name, "x", {DType::UInt8, {64, 64, 3}}));
        writeFile(scratch / name, whole.substr(0, whole.size() * 3 / 4));
        EXPECT_THAT([&] { loadInput(scratch / name, "x", {DType::UInt8, {64, 64, 3}}); },
                    ThrowsMessage<Error>(HasSubstr(name)));
    }
}

TEST_F(InputFiles, AnArrayIsConvertedWithANoteButNeverReshaped) {
    writeNpy(scratch / "a.npy", Tensor::of(DType::Int64, {2}, {3, 4}));
    const LoadedInput loaded = loadInput(scratch / "a.npy", "x", {DType::Float32, {2}});
    EXPECT_EQ(loaded.tensor, Tensor::of(DType::Float32, {2}, {3, 4}));
    EXPECT_THAT(loaded.notes, testing::ElementsAre(HasSubstr("from int64 to float32")));
    EXPECT_THAT([&] { loadInput(scratch / "a.npy", "x", {DType::Int64, {1, 2}}); },
                ThrowsMessage<Error>(HasSubstr("a.npy")));
}

TEST(TensorPicture, StretchesWhatIsNotBrightnessAndTilesABatch) {
    const QImage picture = toPicture(Tensor::of(DType::Float32, {4, 1, 1, 1}, {-2, 0, 8, 3}));
    ASSERT_EQ(picture.size(), QSize(2, 2));
    EXPECT_THAT((std::array{picture.pixel(0, 0), picture.pixel(1, 0), picture.pixel(0, 1), picture.pixel(1, 1)}),
                testing::ElementsAre(qRgb(0, 0, 0), qRgb(51, 51, 51), qRgb(255, 255, 255), qRgb(128, 128, 128)));
}

}  // namespace
}  // namespace sw
