"""From a bundle to a checked export."""

import io
import shutil
import tempfile
import zipfile
from dataclasses import replace
from pathlib import Path

import keras

from kerasocr.bundle import CARD, NGRAM, Bundle, Part, latest_version, network_name, weights_name
from kerasocr.errors import InputError
from kerasocr.export.check import check
from kerasocr.export.options import Options
from kerasocr.export.report import description, report
from kerasocr.export.samples import Samples
from kerasocr.export.savedmodel import write_saved_model
from kerasocr.export.tflite import convert_float, convert_int8
from kerasocr.models import loading
from kerasocr.utils.files import atomic_output, require_new
from kerasocr.utils.redaction import redact_text

DESCRIPTION = "kerasocr.json"  # its name in a .tflite file's archive, or in ONNX's metadata

_CALIBRATION_STRIPS, _CALIBRATION_TILES = 100, 40  # more would only widen the ranges with outliers


def export(model: str | Path, output: str | Path, options: Options) -> tuple[Path, str]:
    """Export a preset or a bundle. Gives the new folder, and the report of its check.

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
    padded = options.format == "onnx" or options.width is not None  # a batch, or a short crop
    with loading.precision("float32"):
        models = {part: loading.load(source, part, gaps=padded) for part in parts}
    if options.format == "savedmodel":
        write_saved_model(source, models, exported.path)
        return
    for part, model in models.items():
        about = description(source, part)
        if options.format == "onnx":
            from kerasocr.export.onnx import convert_onnx  # the others do without tf2onnx

            data = convert_onnx(model, {DESCRIPTION: about})
        else:
            data = _with_archive(_convert_tflite(model, part, options, samples), about)
        (exported.path / network_name(part, options.format)).write_bytes(data)


def _convert_tflite(model: keras.Model, part: Part, options: Options, samples: Samples) -> bytes:
    size = (model.input_shape[1] or options.width, options.width) if options.width else None
    if options.precision != "int8":
        return convert_float(model, options.precision == "float16", size)
    if part == "detector":
        return convert_int8(model, samples.tiles(_CALIBRATION_TILES), size)
    return convert_int8(model, samples.strips(_CALIBRATION_STRIPS), size)


def _with_archive(model: bytes, about: str) -> bytes:
    """Append a zip archive, which is how a TFLite model carries files."""
    buffer = io.BytesIO(model)
    with zipfile.ZipFile(buffer, "a") as archive:
        archive.writestr(zipfile.ZipInfo(DESCRIPTION), about)  # undated, so exports repeat
    return buffer.getvalue()


def _write_card(source: Bundle, folder: Path, options: Options, tables: str) -> None:
    """The check, and then the bundle's own card, whose credits must travel with the weights."""
    card = source.path / CARD
    original = redact_text(card.read_text("utf-8")) if card.is_file() else ""
    title = f"# Export to {options.format}, in {options.precision}"
    (folder / CARD).write_text(f"{title}\n\n{tables}\n\n{original}", "utf-8")
