"""What an export says about itself, to programs and to people."""

import json
from collections.abc import Sequence

from kerasocr.bundle import Bundle, Part
from kerasocr.export.check import Result
from kerasocr.preprocess import GAP, MIN_CONTRAST, WIDTH_STEP
from kerasocr.text import BLANK


def description(bundle: Bundle, part: Part) -> str:
    """JSON with all that a program needs to run one network from its file alone."""
    config = bundle.recogniser
    facts: dict[str, object] = {
        "alphabet": config.alphabet,
        "blank": BLANK,
        "height": config.height,
        "stretched_width": config.width,
        "width_step": WIDTH_STEP,
        "stride": config.stride,
        "min_contrast": MIN_CONTRAST,
        "padding": GAP,
        "columns": config.columns,
        "input": "grey, scaled to `height`, then 1 + 254 * (lightest - grey) / contrast",
    }
    if part == "detector":
        assert bundle.detector
        facts = {
            "side_step": 2 ** len(bundle.detector.widths),
            "channels": ["core", "link", "log height", "cos", "sin", "cos 2x", "sin 2x"],
            "input": "grey, dark text on a light ground, 0 for black",
        }
    return json.dumps(facts, ensure_ascii=False)


def report(export: Bundle, results: Sequence[Result]) -> str:
    """The sizes of an export's files and the results of its check, as Markdown."""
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
