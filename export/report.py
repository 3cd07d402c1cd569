"""What an export says about itself, to programs and to people."""

from collections.abc import Sequence
from typing import Any

from kerasocr.bundle import Bundle, Part
from kerasocr.export.check import Result
from kerasocr.inference import channels
from kerasocr.preprocess import GAP, MIN_CONTRAST, WIDTH_STEP
from kerasocr.text import BLANK

DESCRIPTION = "kerasocr.json"  # its name in a .tflite file's archive, or in ONNX's metadata


def description(bundle: Bundle, part: Part) -> dict[str, Any]:
    """Return all that a program needs to run one network from its file alone.

    `input` and `output` repeat the numbers in words, for viewers of TFLite's standard metadata.
    """
    if part == "detector":
        assert bundle.detector
        side_step = 2 ** len(bundle.detector.widths)
        return {
            "side_step": side_step,
            "channels": ["core", "link", "log height", "cos", "sin", "cos 2x", "sin 2x"],
            "stride": channels.STRIDE,
            "regression_gain": channels.REGRESSION_GAIN,
            "unit_height": channels.UNIT_HEIGHT,
            "core_height": channels.CORE_HEIGHT,
            "core_inset": channels.CORE_INSET,
            "text_heights": [channels.MIN_HEIGHT, channels.MAX_HEIGHT],
            "input": "Grey pixels with dark text on a light ground, and 0 for black. "
            f"Each side is a multiple of {side_step}. "
            f"Text is {channels.MIN_HEIGHT:g} to {channels.MAX_HEIGHT:g} pixels high.",
            "output": f"One cell per {channels.STRIDE} x {channels.STRIDE} pixels. "
            f"Core and link are logits. The core covers {channels.CORE_HEIGHT:g} of the text's "
            f"height, and stops {channels.CORE_INSET:g} heights short of each end. "
            f"Divide the other channels by {channels.REGRESSION_GAIN:g}. Text is then "
            f"{channels.UNIT_HEIGHT:g} * exp(log height) pixels high, and is read in the "
            "direction (cos, sin), with y pointing down.",
        }
    config = bundle.recogniser
    width = config.width or f"a multiple of {WIDTH_STEP} that keeps the aspect ratio"
    columns = " Turn a vertical line a quarter to the left." if config.columns else ""
    return {
        "alphabet": config.alphabet,
        "blank": BLANK,
        "height": config.height,
        "stretched_width": config.width,
        "width_step": WIDTH_STEP,
        "stride": config.stride,
        "min_contrast": MIN_CONTRAST,
        "padding": GAP,
        "columns": config.columns,
        "input": f"A grey crop with dark text on a light ground.{columns} Scale its height to "
        f"{config.height} pixels, and its width to {width}. Each pixel then becomes "
        f"1 + 254 * (lightest - grey) / max(lightest - darkest, {MIN_CONTRAST}). "
        f"Pad on the right with {GAP}.",
        "output": f"CTC logits, one frame per {config.stride} pixels. Class {BLANK} is the blank, "
        "and the characters of the alphabet follow in their order.",
    }


def report(export: Bundle, results: Sequence[Result]) -> str:
    """Return the sizes of an export's files and the results of its check, as Markdown."""
    sizes = {name: (export.path / name).stat().st_size / 1e6 for name in export.checksums}
    files = [(name, f"{size:.2f}") for name, size in sizes.items() if size >= 0.005]
    checks = [
        (
            result.name,
            str(result.images),
            f"{result.milliseconds:.1f}",
            f"{result.keras_milliseconds:.1f}",
            "" if result.same is None else f"{result.same:.1%}",
            f"{result.drift:.2%}",
            f"{result.limit:.2%}",
        )
        for result in results
    ]
    head = "check", "images", "ms each", "in Keras", "same text", "drift", "limit"
    return f"{_table(('file', 'MB'), files)}\n\n{_table(head, checks)}"


def _table(head: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(head, *rows, strict=True)]
    lines = [head, ["-" * width for width in widths], *rows]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
