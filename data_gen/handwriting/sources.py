"""Reading writers from fonts, stroke files, folders of character images and packs."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np

from kerasocr import images
from kerasocr.data_gen import fonts
from kerasocr.data_gen.handwriting.alphabet import ALPHABET
from kerasocr.data_gen.handwriting.patterns import Writer, load_writers, merge_writers
from kerasocr.data_gen.rng import Floats
from kerasocr.errors import InputError
from kerasocr.preprocess import resize
from kerasocr.text import normalise
from kerasocr.utils.files import read_text, walk

_TRACED_SIZE = 96  # pixels


def read_writers(paths: Iterable[Path], alphabet: str = ALPHABET) -> list[Writer]:
    writers = []
    for path in paths:
        found = merge_writers(_read(path, alphabet))
        if not any(character in alphabet for writer in found for character in writer.patterns):
            raise InputError(f"{path}: has no pattern for any character of the alphabet")
        writers += found
    return merge_writers(writers)


def _read(path: Path, alphabet: str) -> Iterable[Writer]:
    suffix = Path(path.name.removesuffix(".gz")).suffix.lower()
    if path.is_dir():
        return _read_folder(path, alphabet)
    if suffix in fonts.SUFFIXES:
        return [trace_font(path, alphabet)]
    if suffix == ".jsonl":
        return _read_json_lines(path)
    if suffix == ".inkml":
        return [_read_inkml(path)]
    if suffix == ".npz":
        return load_writers(path)
    raise InputError(f"{path}: not a font, a .jsonl or .inkml stroke file, a pack or a folder")


def trace_font(path: Path, characters: Iterable[str]) -> Writer:
    from kerasocr.data_gen.handwriting.tracing import trace

    font, writer = fonts.Font(path, _TRACED_SIZE), Writer(path.stem)
    for character in characters:
        if (glyph := font.draw(character)) and (strokes := trace(glyph[0] > 100)):
            writer.add(character, strokes)
    return writer


def _read_folder(folder: Path, alphabet: str) -> Iterator[Writer]:
    """Images as WRITER/CHARACTER/*.png, and any font or stroke file at any depth."""
    for path in walk(folder):
        if path.name.lower().endswith((".jsonl", ".jsonl.gz", ".inkml", *fonts.SUFFIXES)):
            yield from _read(path, alphabet)
    for path in images.find([folder]):
        writer = Writer(f"{folder.resolve().name}/{path.resolve().parent.parent.name}")
        writer.add(_character_named(path.parent), _trace_image(path))
        yield writer


def _character_named(folder: Path) -> str:
    name = normalise(folder.name)
    try:
        return name if len(name) == 1 else chr(int(name.upper().split("U+")[1], 16))
    except (IndexError, ValueError, OverflowError):
        raise InputError(f"{folder}: name it for its character, as あ or U+3042") from None


def _trace_image(path: Path) -> list[Floats]:
    from kerasocr.data_gen.handwriting.tracing import trace

    image = images.load(path)
    image = resize(image, max(1, image.shape[1] * _TRACED_SIZE // image.shape[0]), _TRACED_SIZE)
    light = cv2.threshold(image, 0, 1, cv2.THRESH_OTSU)[1] > 0
    if not (strokes := trace(~light if light.mean() > 0.5 else light)):
        raise InputError(f"{path}: blank")
    return strokes


def _read_json_lines(path: Path) -> Iterator[Writer]:
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
            writer = Writer(str(row.get("writer", path.name)))
            _add(writer, row["char"], row["strokes"])
        except (ValueError, KeyError, TypeError, IndexError, AttributeError):
            expected = '{"char": "あ", "writer": "a", "strokes": [[[x, y], ...], ...]}'
            raise InputError(f"{path}, line {number}: expected {expected}") from None
        yield writer


def _read_inkml(path: Path) -> Writer:
    """Each traceGroup with a "truth" annotation of one character, or else the whole file."""
    try:
        root = ElementTree.fromstring(read_text(path))
        name = root.findtext("{*}annotation[@type='writer']")
        writer = Writer(name or path.absolute().parent.name)
        traces = {
            trace.get("{http://www.w3.org/XML/1998/namespace}id") or trace.get("id"): trace
            for trace in root.iterfind(".//{*}trace")
        }
        for group in root.findall(".//{*}traceGroup") or [root]:
            views = [view.attrib["traceDataRef"] for view in group.iterfind("{*}traceView")]
            own = group.findall("{*}trace") + [traces[view.lstrip("#")] for view in views]
            strokes = [[point.split() for point in (t.text or "").split(",")] for t in own]
            _add(writer, group.findtext("{*}annotation[@type='truth']") or "", strokes)
    except (ElementTree.ParseError, ValueError, KeyError, IndexError) as error:
        raise InputError(f"{path}: not InkML with plain x y traces ({error})") from None
    return writer


def _add(writer: Writer, label: str, strokes: list) -> None:
    if len(character := normalise(label)) == 1:
        arrays = [np.array(stroke, np.float32)[:, [0, 1]] for stroke in strokes]
        if not np.isfinite(np.concatenate(arrays)).all():
            raise ValueError("a coordinate is not a number")
        writer.add(character, arrays)
