"""Read one word or line with LiteRT and NumPy alone, as a scanner would.

Usage: read_with_litert.py recogniser.tflite line.pgm
"""

import json
import re
import sys
import zipfile
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter


def read(model: str, grey: np.ndarray) -> str:
    """The greedy reading of dark text on a light ground: (height, width), with 0 for black."""
    with zipfile.ZipFile(model) as archive:
        about = json.loads(archive.read("kerasocr.json"))
    height, step = about["height"], about["width_step"]
    kept_aspect = step * round(max(1, grey.shape[1] / grey.shape[0]) * height / step)
    width = about["stretched_width"] or kept_aspect
    image = scale_rows(scale_rows(grey, height).T, width).T
    ink = 1 + 254 * (image.max() - image) / max(np.ptp(image), about["min_contrast"])

    network = Interpreter(model_path=model).get_signature_runner()
    fixed = network.get_input_details()["image"]["shape_signature"][2]  # -1 if any width will do
    if 0 < fixed < width:
        raise ValueError(f"the line is {width} pixels long, but the model takes {fixed}")
    ink = np.pad(ink, [(0, 0), (0, max(0, fixed - width))], constant_values=about["padding"])
    logits = network(image=ink.round().astype(np.uint8)[None, :, :, None])["output"][0]

    path = logits[: width // about["stride"]].argmax(axis=1)
    classes = path[(path != about["blank"]) & (np.diff(path, prepend=-1) != 0)]
    return "".join(about["alphabet"][i - 1] for i in classes).strip()


def scale_rows(image: np.ndarray, count: int) -> np.ndarray:
    """Resample with a triangle filter, which is wide enough not to alias."""
    ratio = len(image) / count
    centres = (np.arange(count)[:, None] + 0.5) * ratio - 0.5
    weights = np.maximum(0, 1 - abs(np.arange(len(image)) - centres) / max(1, ratio))
    return weights / weights.sum(axis=1, keepdims=True) @ image


def load_pgm(path: str) -> np.ndarray:
    data = Path(path).read_bytes()
    header = re.match(rb"P5\s+(?:#.*\s+)*(\d+)\s+(\d+)\s+255\s", data)
    if not header:
        raise ValueError(f"{path}: not an 8-bit binary PGM file")
    return np.frombuffer(data, np.uint8, offset=header.end()).reshape(int(header[2]), -1)


if __name__ == "__main__":
    print(read(sys.argv[1], load_pgm(sys.argv[2])))
