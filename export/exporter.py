"""From a bundle to a checked export."""

import json
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

import keras

from kerasocr.bundle import CARD, NGRAM, Bundle, Part, latest_version, network_name, weights_name
from kerasocr.errors import InputError
from kerasocr.export.check import check
from kerasocr.export.options import Options
from kerasocr.export.report import DESCRIPTION, description, report
from kerasocr.export.samples import Samples
from kerasocr.export.savedmodel import write_saved_model
from kerasocr.export.tflite import convert_float, convert_int8
from kerasocr.export.tflite_metadata import with_metadata
from kerasocr.models import loading
from kerasocr.utils.files import atomic_output, require_new
from kerasocr.utils.redaction import redact_text

_CALIBRATION_STRIPS, _CALIBRATION_TILES = 100, 40  # more would only widen the ranges with outliers


def export(model: str | Path, output: str | Path, options: Options) -> tuple[Path, str]:
    """Export a preset or a bundle. Return the new folder, and the report of its check.

    Nothing is written to `output` unless the check passes.
    """
    source = Bundle.open(model)
    _refuse_unfit(source, options)
    target, samples = _target(Path(output), options), Samples(source, options)
    has_detector = options.detector and weights_name("detector") in source
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch) / "export"
        folder.mkdir()
        exported = replace(source, path=folder, detector=source.detector if has_detector else None)
        _write_networks(source, exported, options, samples)
        if NGRAM in source:
            shutil.copyfile(source.file(NGRAM), folder / NGRAM)
        exported = exported.save()

        results = list(check(source, exported, options, samples))
        tables = report(exported, results)
        if failed := next((result for result in results if not result.passed), None):
            raise InputError(
                f"{model}: the exported {failed.name} drifts {failed.drift:.2%} from Keras, "
                f"past the limit of {failed.limit:.2%}, so nothing was written; "
                "try a float format, your own --crops and --scenes, or another --max-drift"
            )
        _write_card(source, folder, options, tables)
        require_new(target)
        with atomic_output(target) as finished:
            shutil.copytree(folder, finished)
    return target, tables


def _refuse_unfit(source: Bundle, options: Options) -> None:
    if keras.backend.backend() != "tensorflow":
        raise InputError("exporting needs KERAS_BACKEND=tensorflow, whatever trained the weights")
    if weights_name("recogniser") not in source:
        raise InputError(
            f"{source.path}: has no recogniser weights; export a bundle, not an export"
        )
    if options.width and (fixed := source.recogniser.width):
        raise InputError(f"{source.path}: always takes {fixed} pixels, so leave out --width")


def _target(output: Path, options: Options) -> Path:
    """A SavedModel goes into the next numbered folder, which a running server then switches to."""
    if options.format == "savedmodel" and (latest := latest_version(output)):
        return output / str(int(latest.name) + 1)
    require_new(output)
    return output / "1" if options.format == "savedmodel" else output


def _write_networks(source: Bundle, exported: Bundle, options: Options, samples: Samples) -> None:
    parts: list[Part] = ["recogniser", "detector"] if exported.detector else ["recogniser"]
    padded = options.format != "tflite" or options.width is not None  # in a batch, or to fit
    with loading.precision("float32"):
        models = {part: loading.load(source, part, mask_padding=padded) for part in parts}
    if options.format == "savedmodel":
        write_saved_model(source, models, exported.path)
        return
    for part, model in models.items():
        about = description(source, part)
        if options.format == "onnx":
            from kerasocr.export.onnx import convert_onnx  # the others do without tf2onnx

            data = convert_onnx(model, {DESCRIPTION: json.dumps(about, ensure_ascii=False)})
        else:
            data = with_metadata(_convert_tflite(model, part, options, samples), part, about)
        (exported.path / network_name(part, options.format)).write_bytes(data)


def _convert_tflite(model: keras.Model, part: Part, options: Options, samples: Samples) -> bytes:
    size = (model.input_shape[1] or options.width, options.width) if options.width else None
    if options.precision != "int8":
        return convert_float(model, options.precision == "float16", size)
    if part == "detector":
        return convert_int8(model, samples.tiles(_CALIBRATION_TILES), size)
    return convert_int8(model, samples.strips(_CALIBRATION_STRIPS), size)


def _write_card(source: Bundle, folder: Path, options: Options, tables: str) -> None:
    """Write the check and the bundle's own card, whose credits must travel with the weights."""
    card = source.path / CARD
    original = redact_text(card.read_text("utf-8")) if card.is_file() else ""
    title = f"# Export to {options.format}, in {options.precision}"
    (folder / CARD).write_text(f"{title}\n\n{tables}\n\n{original}", "utf-8")
