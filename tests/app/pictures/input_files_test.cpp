#include "app/pictures/input_files.h"

#include <gmock/gmock.h>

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

TEST_F(InputFiles, APictureTakesTheChannelsAndLayoutOfTheShape) {
    const auto load = [&](DType dtype, Shape shape) {
        return loadInput(twoPixels(), {dtype, std::move(shape)}).tensor;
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
    const LoadedInput loaded = loadInput(save(picture, "deep.png"), {DType::Float32, {2, 2}});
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
    const TensorType type = naturalTypeOf(scratch / "phone.jpg");
    EXPECT_EQ(toString(type), "float32 1×16×8×3");
    const Tensor tensor = loadInput(scratch / "phone.jpg", type).tensor;
    EXPECT_NEAR(tensor.at(7 * 3).real(), 1, 0.03);
    EXPECT_NEAR(tensor.at(15 * 8 * 3).real(), 0, 0.03);
}

TEST_F(InputFiles, PartOfAPictureIsAnError) {
    std::mt19937 random(1);
    const QImage noise = toPicture(test::randomTensor(random, DType::UInt8, {64, 64, 3}));
    for (const std::string name : {"cut.jpg", "cut.png", "cut.bmp", "cut.ppm"}) {
        const std::string whole = readFile(save(noise, name));
        EXPECT_NO_THROW(loadInput(scratch / name, {DType::UInt8, {64, 64, 3}}));
        writeFile(scratch / name, whole.substr(0, whole.size() * 3 / 4));
        EXPECT_THAT([&] { loadInput(scratch / name, {DType::UInt8, {64, 64, 3}}); },
                    ThrowsMessage<Error>(HasSubstr(name)));
    }
}

TEST_F(InputFiles, AnArrayIsConvertedWithANoteButNeverReshaped) {
    writeNpy(scratch / "a.npy", Tensor::of(DType::Int64, {2}, {3, 4}));
    const LoadedInput loaded = loadInput(scratch / "a.npy", {DType::Float32, {2}});
    EXPECT_EQ(loaded.tensor, Tensor::of(DType::Float32, {2}, {3, 4}));
    EXPECT_THAT(loaded.notes, testing::ElementsAre(HasSubstr("from int64 to float32")));
    EXPECT_THAT([&] { loadInput(scratch / "a.npy", {DType::Int64, {1, 2}}); },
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
