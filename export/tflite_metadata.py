"""The standard metadata of a .tflite file, which LiteRT's support library and Android Studio read.

It is a FlatBuffer in the model's buffer "TFLITE_METADATA", and a zip archive of associated files
after the model. The tables and their field numbers are those of `metadata_schema.fbs`.
"""

import io
import json
import zipfile
from typing import Any

import flatbuffers
from ai_edge_litert import schema_py_generated as schema

from kerasocr.export.report import DESCRIPTION

_LABELS = "labels.txt"
_DESCRIPTIONS, _TENSOR_AXIS_LABELS = 1, 2  # AssociatedFileType
_FEATURE, _IMAGE = 1, 2  # ContentProperties
_GRAYSCALE = 2  # ColorSpaceType

Table = dict[int, Any]  # by field number; a value is a byte, a string, a table or a list


def with_metadata(model: bytes, name: str, facts: dict[str, Any]) -> bytes:
    """Add what `report.description` says of a network, and the label of each output channel."""
    names = facts.get("channels") or ["<blank>", *facts["alphabet"]]
    # The support library skips a blank line, which would shift every later label.
    labels = ["<space>" if label == " " else label for label in names]
    inner = ["rows", "columns", "channels"] if "channels" in facts else ["frames", "classes"]
    image: Table = {0: "image", 1: facts["input"], 2: ["batch", "height", "width", "grey"]}
    image[3] = {0: _IMAGE, 1: {0: _GRAYSCALE}}
    output: Table = {0: "output", 1: facts["output"], 2: ["batch", *inner], 3: {0: _FEATURE, 1: {}}}
    output[6] = [{0: _LABELS, 1: "The name of each channel.", 2: _TENSOR_AXIS_LABELS}]
    about = {0: DESCRIPTION, 1: "All that is needed to run the network.", 2: _DESCRIPTIONS}
    root = {0: f"kerasocr {name}", 3: [{2: [image], 3: [output]}], 6: [about], 7: "1.0.0"}

    builder = flatbuffers.Builder()
    builder.Finish(_build(builder, root), b"M001")
    file = io.BytesIO(_with_buffer(model, "TFLITE_METADATA", bytes(builder.Output())))
    with zipfile.ZipFile(file, "a") as archive:  # the entries are undated, so that exports repeat
        archive.writestr(zipfile.ZipInfo(DESCRIPTION), json.dumps(facts, ensure_ascii=False))
        archive.writestr(zipfile.ZipInfo(_LABELS), "\n".join(labels) + "\n")
    return file.getvalue()


def _build(builder: flatbuffers.Builder, value: Table | list | str) -> int:
    """Write a value after its parts, and return its offset."""
    if isinstance(value, str):
        return int(builder.CreateString(value))
    if isinstance(value, list):
        parts = [_build(builder, part) for part in value]
        builder.StartVector(4, len(parts), 4)
        for part in reversed(parts):
            builder.PrependUOffsetTRelative(part)
        return int(builder.EndVector())
    offsets = {n: _build(builder, part) for n, part in value.items() if not isinstance(part, int)}
    builder.StartObject(max(value, default=-1) + 1)
    for number, part in value.items():
        if number in offsets:
            builder.PrependUOffsetTRelativeSlot(number, offsets[number], 0)
        else:
            builder.PrependInt8Slot(number, part, 0)
    return int(builder.EndObject())


def _with_buffer(model: bytes, name: str, data: bytes) -> bytes:
    unpacked = schema.ModelT.InitFromPackedBuf(model)
    buffer, entry = schema.BufferT(), schema.MetadataT()
    buffer.data = list(data)
    entry.name, entry.buffer = name, len(unpacked.buffers)
    unpacked.buffers.append(buffer)
    unpacked.metadata = [*(unpacked.metadata or ()), entry]
    builder = flatbuffers.Builder(len(model))
    builder.Finish(unpacked.Pack(builder), b"TFL3")
    return bytes(builder.Output())
