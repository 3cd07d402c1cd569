"""A trained or exported model on disk: a folder that describes itself."""

import json
import zlib
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path, PureWindowsPath
from typing import Any, Literal, get_args

from kerasocr.config import DetectorConfig, RecogniserConfig
from kerasocr.config.page import PageSettings
from kerasocr.config.sheet import SheetSettings
from kerasocr.config.stored import restore_settings
from kerasocr.decoding import Calibration, DecoderSettings, NGram
from kerasocr.errors import InputError
from kerasocr.text import Unit
from kerasocr.utils.redaction import redact_command, redact_text

FORMAT = 3  # earlier formats lack fields that have defaults, and store weights in layer order
PRESETS = Path(__file__).parent / "presets"
CONFIG, NGRAM, CARD = "config.json", "ngram.bin", "README.md"
SAVED_MODEL = "saved_model.pb"

Part = Literal["recogniser", "detector"]
Format = Literal["savedmodel", "tflite", "onnx"]


def weights_name(part: Part) -> str:
    return f"{part}.weights.npz"


def network_name(part: Part, format: Format = "tflite") -> str:
    return SAVED_MODEL if format == "savedmodel" else f"{part}.{format}"


def latest_version(folder: Path) -> Path | None:
    """Return the numbered folder that TensorFlow Serving would load from this one."""
    versions = (path for path in folder.glob("*/") if path.name.isdecimal())
    return max(versions, key=lambda path: int(path.name), default=None)


@dataclass(frozen=True)
class Run:
    """One training run of one network, as the model card lists it."""

    part: str  # a network's `Part`; a preset also lists steps for "data", "n-gram" and "settings"
    command: str
    seed: int
    samples: int
    minutes: float
    device: str
    commit: str = ""  # of kerasocr, where it ran from a checkout


@dataclass(frozen=True)
class Bundle:
    """The folder of a model, and the contents of its config.json.

    >>> Bundle.open("maps").recogniser.height
    32
    """

    path: Path
    unit: Unit
    recogniser: RecogniserConfig
    detector: DetectorConfig | None = None
    decoder: DecoderSettings = field(default_factory=DecoderSettings)
    calibration: Calibration = field(default_factory=Calibration)
    sheet: SheetSettings = field(default_factory=SheetSettings)  # for a model of words
    page: PageSettings = field(default_factory=PageSettings)  # for a model of lines
    runs: tuple[Run, ...] = ()
    credits: tuple[str, ...] = ()  # the data that it was trained on, with licences
    scores: dict[str, float] = field(default_factory=dict)  # on the validation data
    checksums: dict[str, int] = field(default_factory=dict)  # CRC-32 by file name

    @classmethod
    def open(cls, model: str | Path) -> "Bundle":
        """Open a preset by name, or a bundle or an export by path, such as ./maps."""
        presets = sorted(path.name for path in PRESETS.glob("*/"))
        path = PRESETS / model if model in presets else Path(model)
        if path.suffix in (".tflite", ".onnx", ".pb") and path.is_file():
            path = path.parent
        elif not (path / CONFIG).is_file():
            path = latest_version(path) or path
        if not (path / CONFIG).is_file():
            raise InputError(
                f"{model}: not a preset ({', '.join(presets)}), "
                f"or the folder of a bundle or an export, with its {CONFIG}"
            )
        try:
            stored = json.loads((path / CONFIG).read_bytes())
            if (version := stored.pop("format")) <= FORMAT:
                return cls._from_json(path, stored)
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(f"{path / CONFIG}: damaged ({error!r})") from None
        raise InputError(
            f"{path}: has format {version}, but this release reads up to {FORMAT}; upgrade kerasocr"
        )

    @classmethod
    def _from_json(cls, path: Path, stored: dict[str, Any]) -> "Bundle":
        def build(kind: type, values: dict[str, Any]) -> Any:
            return kind(**{k: tuple(v) if isinstance(v, list) else v for k, v in values.items()})

        if stored["unit"] not in ("word", "line"):
            raise ValueError("unit is neither word nor line")
        for name in map(PureWindowsPath, stored["checksums"]):  # which takes both separators
            if name.anchor or ".." in name.parts:
                raise ValueError(f"{name} lies outside the folder")

        nested = {
            "path": path,
            "checksums": dict(stored["checksums"]),
            "recogniser": build(RecogniserConfig, stored["recogniser"]),
            "detector": stored["detector"] and build(DetectorConfig, stored["detector"]),
            "decoder": restore_settings(DecoderSettings(), stored["decoder"]),
            "calibration": restore_settings(Calibration(), stored["calibration"]),
            "sheet": restore_settings(SheetSettings(), stored.get("sheet", {})),
            "page": restore_settings(PageSettings(), stored.get("page", {})),
            "runs": [build(Run, run) for run in stored["runs"]],
        }
        return build(cls, stored | nested)

    def save(self) -> "Bundle":
        """Write the config, with a checksum of each data file that the folder holds.

        Absolute paths in its commands and credits are cut down to their last name.
        """
        checksums = {
            file.relative_to(self.path).as_posix(): zlib.crc32(file.read_bytes())
            for file in sorted(self.path.rglob("*"))
            if file.is_file() and file.name not in (CONFIG, CARD)
        }
        runs = tuple(replace(run, command=redact_command(run.command)) for run in self.runs)
        credits = tuple(map(redact_text, self.credits))
        saved = replace(self, checksums=checksums, runs=runs, credits=credits)
        stored = {"format": FORMAT} | asdict(saved)
        del stored["path"], stored["page" if self.unit == "word" else "sheet"]
        (self.path / CONFIG).write_text(json.dumps(stored, ensure_ascii=False, indent=1), "utf-8")
        return saved

    def __contains__(self, name: str) -> bool:
        return name in self.checksums

    @property
    def needs_tensorflow(self) -> bool:
        return SAVED_MODEL in self

    def refuse_export(self) -> None:
        """An export has no weights, so nothing can be trained or converted from it."""
        if weights_name("recogniser") not in self and weights_name("detector") not in self:
            raise InputError(f"{self.path}: is an export; give the bundle that it was made from")

    def file(self, name: str) -> Path:
        """Return the path of one of its files, after checking its checksum."""
        self._contents(name)
        return self.path / name

    def _contents(self, name: str) -> bytes:
        path = self.path / name
        if path.is_file() and zlib.crc32(data := path.read_bytes()) == self.checksums.get(name):
            return data
        raise InputError(f"{path}: missing or damaged")

    def network(self, part: Part) -> Path:
        """Return the file that runs this part, in whichever format the folder holds."""
        names = [
            name for format in get_args(Format) if (name := network_name(part, format)) in self
        ]
        if not getattr(self, part) or not (names or weights_name(part) in self):
            raise InputError(f"{self.path}: has no {part}, so it reads only with --crops")
        if not names:
            raise InputError(
                f"{self.path}: its {part} was trained without TensorFlow and is not converted yet; "
                f"run kerasocr train RECIPE --from {self.path} --minutes 0 -o NEW"
            )
        for name in self.checksums:
            if name.startswith("variables/"):  # of a SavedModel
                self.file(name)
        return self.file(names[0])

    def ngram(self) -> NGram | None:
        """Read the n-gram into memory. Windows cannot rename a folder that has a mapped file."""
        return NGram(self._contents(NGRAM), str(self.path / NGRAM)) if NGRAM in self else None
