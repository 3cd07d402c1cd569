"""Convert a model to SavedModel, TFLite or ONNX, and check the result against it."""

import argparse
import os
import sys
from pathlib import Path
from typing import Any

from kerasocr.cli import options
from kerasocr.utils.native_logs import without_native_messages


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    paths: dict[str, Any] = {"metavar": "PATH", "nargs": "+", "action": "extend", "default": []}
    add("model", metavar="M", help="maps, handwriting, or a bundle")
    add("--format", choices=("savedmodel", "tflite", "onnx"), required=True)
    add(
        "-o",
        "--output",
        metavar="DIR",
        type=Path,
        required=True,
        help="a new folder; for savedmodel, also one that holds earlier versions",
    )
    add("--precision", choices=("int8", "float16", "float32"), help="tflite (default: int8)")
    add("--width", metavar="N", type=int, help="tflite: fix the input at N pixels (default: any)")
    add("--no-detector", action="store_true", help="export only what reads crops")
    add("--crops", **paths, help="words or lines to calibrate and check on (default: generated)")
    add("--scenes", **paths, help="sheets or pages, likewise for the detector")
    add(
        "--max-drift",
        metavar="SHARE",
        type=options.share,
        help="how far the export may differ from the model, in place of the stated limits",
    )
    add("--seed", metavar="S", type=options.at_least(0), default=0, help="picks the images")


def run(args: argparse.Namespace) -> int:
    from kerasocr.export.options import Options

    wanted = Options(
        args.format,
        args.precision or ("int8" if args.format == "tflite" else "float32"),
        args.width,
        not args.no_detector,
        args.crops,
        args.scenes,
        args.max_drift,
        args.seed,
    )
    os.environ["KERAS_BACKEND"] = "tensorflow"  # a bundle's weights belong to no backend
    os.environ.setdefault("CUDA_VISIBLE_DEVICES", "")  # a GPU's TF32 would count as drift
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")  # it compiles anew for every width
    with without_native_messages():
        from kerasocr.export.exporter import export

        folder, report = export(args.model, args.output, wanted)
    print(report)
    print(f"wrote {folder}", file=sys.stderr)
    return 0
