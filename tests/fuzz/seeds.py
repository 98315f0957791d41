"""Writes small valid files for the fuzzers to start from. usage: seeds.py FOLDER"""

import json
import shutil
import struct
import sys
import zipfile
from pathlib import Path

TESTS = Path(__file__).absolute().parents[1]
ONNX_CASES = Path("/usr/share/libonnx-testdata/data")
LONGEST = 1200


def write_graphs(folder):
    for table in (TESTS / "cases").glob("*.jsonl"):
        for number, line in enumerate(table.read_text().splitlines()):
            text = json.dumps(json.loads(line)["graph"], separators=(",", ":"))
            if len(text) < LONGEST:
                (folder / f"{table.stem}-{number}").write_text(text)
    for graph in [*(TESTS.parent / "resources/examples").glob("*.json"), *(TESTS / "fixtures").glob("*.json")]:
        shutil.copy(graph, folder)


def write_arrays(folder):
    for number, descr in enumerate(["|b1", "|i1", "<i2", ">i4", "<i8", "|u1", ">u8", "<f2", "<f4", ">f8"]):
        for version, length in ((1, "<H"), (2, "<I")):
            header = f"{{'descr': '{descr}', 'fortran_order': {number % 2 == 0}, 'shape': (2, 3, 1), }}".ljust(118)
            start = b"\x93NUMPY" + bytes([version, 0]) + struct.pack(length, len(header))
            (folder / f"{number}-{version}").write_bytes(start + header.encode() + bytes(range(48)))


def write_tflite_models(folder):
    with zipfile.ZipFile(TESTS / "tflite/recorded.npz") as recorded:
        for name in recorded.namelist():
            if name.endswith("/model.npy"):
                (folder / Path(name).parent).write_bytes(recorded.read(name).partition(b"\n")[2])


def write_onnx_models(folder):
    for model in ONNX_CASES.glob("*/*/model.onnx"):
        if model.stat().st_size < LONGEST:
            shutil.copy(model, folder / model.parent.name)


if __name__ == "__main__":
    writers = {"graph": write_graphs, "npy": write_arrays, "onnx": write_onnx_models, "tflite": write_tflite_models}
    for name, write in writers.items():
        (Path(sys.argv[1]) / name).mkdir(parents=True, exist_ok=True)
        write(Path(sys.argv[1]) / name)
