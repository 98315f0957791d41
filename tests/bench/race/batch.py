"""Times `shapewire batch` on 1,000 photographs beside a plain Python loop over Pillow and ONNX Runtime, in turns."""

import os
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

import models
import numpy as np
import onnxruntime
from PIL import Image
from product import BUILD, HERE, PROGRAM, output_of, print_heading, print_row
from sklearn.datasets import load_sample_images

COUNT = 1000
ROUNDS = 3


def write_photographs(folder):
    """Different crops of scikit-learn's two sample photographs, as 640×480 JPEG files."""
    rng = np.random.default_rng(0)
    originals = [Image.fromarray(pixels) for pixels in load_sample_images().images]
    folder.mkdir()
    for k in range(COUNT):
        left, top = rng.integers(0, 100, 2)
        crop = (left, top, left + 436, top + 327)
        originals[k % 2].resize((640, 480), Image.BILINEAR, crop).save(folder / f"{k}.jpg", quality=90)


def python_loop(model, photographs, results):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = len(os.sched_getaffinity(0))
    session = onnxruntime.InferenceSession(model, options)
    (declared,) = session.get_inputs()
    channels_first = declared.shape[1] == 3
    rows, columns = declared.shape[2:] if channels_first else declared.shape[1:3]
    for path in sorted(photographs.iterdir()):
        pixels = np.asarray(Image.open(path).convert("RGB").resize((columns, rows), Image.BILINEAR), np.float32) / 255
        (result,) = session.run(None, {declared.name: (pixels.transpose(2, 0, 1) if channels_first else pixels)[None]})
        (results / path.stem).mkdir(parents=True)
        np.save(results / path.stem / "y.npy", result)


def shapewire_batch(model, photographs, results):
    name = onnxruntime.InferenceSession(model).get_inputs()[0].name
    began = time.perf_counter()
    command = [PROGRAM, "batch", model, "-i", f"{name}={photographs}", "-o", results, "--backend", "cpu"]
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - began


def seconds_of_both(model, photographs):
    """Results stay until the end, because a file system is slow to make files where many were just deleted."""
    theirs, ours = (Path(tempfile.mkdtemp(dir=photographs.parent)) for _ in range(2))
    began = time.perf_counter()
    python_loop(model, photographs, theirs)
    return time.perf_counter() - began, shapewire_batch(model, photographs, ours)


def main(folder):
    write_photographs(folder / "photographs")
    output_of(PROGRAM, "convert", HERE.parents[2] / "resources/examples/edges.json", folder / "edges.onnx")
    print_heading("Graph", "Python loop, s", "Shapewire, s", "Faster by")
    for model in (folder / "edges.onnx", models.exported("mobilenet_v2", BUILD / "bench_models")):
        theirs, ours = zip(*(seconds_of_both(model, folder / "photographs") for _ in range(ROUNDS)))
        print_row(model.stem, median(theirs), median(ours), median(a / b for a, b in zip(theirs, ours)))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
