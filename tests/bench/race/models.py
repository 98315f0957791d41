"""Exports image models from torchvision to ONNX, with seeded weights. One is also quantized by ONNX Runtime."""

import torch
import torchvision
from onnxruntime import quantization

NAMES = ["efficientnet_b0", "mobilenet_v2", "resnet18", "resnet18_qdq", "shufflenet_v2_x1_0", "squeezenet1_1",
         "vit_b_32"]
INPUT_SHAPE = (1, 3, 224, 224)


def lively(name):
    """With the default initialisation the signal dies out, and any wrong answer is close to zero."""
    model = torchvision.models.get_model(name)
    for layer in model.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1.0
            torch.nn.init.uniform_(layer.weight, 0.5, 1.0)
            torch.nn.init.uniform_(layer.bias, 0.1, 0.5)
        elif isinstance(layer, torch.nn.Linear):
            torch.nn.init.kaiming_normal_(layer.weight)
    model.train()(torch.randn(8, *INPUT_SHAPE[1:]))
    return model.eval()


class Calibration(quantization.CalibrationDataReader):
    def __init__(self):
        self.feeds = iter([{"x": torch.randn(INPUT_SHAPE).numpy()} for _ in range(4)])

    def get_next(self):
        return next(self.feeds, None)


def exported(name, folder):
    """The model's file in that folder, made if it is not there."""
    path = folder / f"{name}.onnx"
    if not path.exists() and name.endswith("_qdq"):
        quantization.quantize_static(exported(name.removesuffix("_qdq"), folder), path, Calibration(), per_channel=True,
                                     activation_type=quantization.QuantType.QUInt8)
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        torch.manual_seed(0)
        with torch.no_grad():
            torch.onnx.export(lively(name), (torch.randn(INPUT_SHAPE),), path, input_names=["x"], output_names=["y"],
                              verbose=False)
    return path
