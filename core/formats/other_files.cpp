#include "core/formats/other_files.h"

#include <array>

namespace sw {
namespace {

using namespace std::string_view_literals;

struct Signature {
    size_t offset;
    std::string_view bytes;
    std::string_view description;
    /// What must also stand somewhere near the start, or be the extension.
    std::string_view mark;
    std::string_view extension;
};

constexpr std::string_view zip = "PK\x03\x04";
constexpr std::string_view checkpoint = "a PyTorch checkpoint: export it to ONNX first";
constexpr std::string_view namedAsCheckpoint =
    "a zip archive with the name of a PyTorch checkpoint: export the model to ONNX first";
constexpr std::string_view data = "data, not a model: give it to a graph's input with -i";
constexpr std::string_view picture = "a picture, not a model: give it to a graph's input with -i";
constexpr std::string_view page = "a web page, so its download probably went wrong";
constexpr std::string_view tensorFlow = "a TensorFlow model: convert it to ONNX first, with tf2onnx";

/// The first that fits wins.
constexpr auto signatures = std::to_array<Signature>({
    {0, zip, checkpoint, "data.pkl"},
    {0, zip, checkpoint, "/data/"},
    {0, zip, namedAsCheckpoint, "", ".pt"},
    {0, zip, namedAsCheckpoint, "", ".pth"},
    {0, zip, namedAsCheckpoint, "", ".ckpt"},
    {0, zip, "a Keras model: export it to ONNX first", "metadata.json"},
    {0, zip, "a NumPy archive of arrays, not a model", ".npy"},
    {0, zip, "a zip archive: unpack it first"},
    {0, "\x80\x02\x8a\x0a", checkpoint},
    {0, "\x80", "a Python pickle: load it in Python, and export the model to ONNX"},
    {0, "\x89HDF", "an HDF5 file, as Keras saves: export the model to ONNX first"},
    {0, "GGUF", "a GGUF file, which holds weights and no graph: export the model to ONNX first"},
    {4, "ORTM", "in ONNX Runtime's own format: open the .onnx file that it was made from"},
    {4, "\0\0\0\0{\""sv, "a safetensors file, which holds weights and no graph: export the model to ONNX first"},
    {0, "\x93NUMPY", data},
    {0, "\x89PNG", picture},
    {0, "\xFF\xD8\xFF", picture},
    {0, "\x1F\x8B", "a gzip archive: unpack it first"},
    {0, "version https://git-lfs", "a Git LFS pointer, not the model itself: fetch that with git lfs pull"},
    {0, "<?xml", "an OpenVINO model: open the .onnx file that it was made from", "<net "},
    {0, "<!DOCTYPE html", page},
    {0, "<!doctype html", page},
    {0, "<html", page},
    {0, "\x08\x01\x12", tensorFlow, "", ".pb"},
    {0, "\x0A", tensorFlow, "", ".pb"},
    {0, "\x08", "a Core ML model: open the model that it was made from, as ONNX", "", ".mlmodel"},
});

}  // namespace

std::optional<std::string_view> describeOtherFile(std::string_view start, std::string_view extension) {
    for (const Signature& each : signatures) {
        if (start.size() > each.offset && start.substr(each.offset).starts_with(each.bytes) &&
            start.find(each.mark) != std::string_view::npos && (each.extension.empty() || each.extension == extension))
            return each.description;
    }
    return std::nullopt;
}

}  // namespace sw
