"""Asset packs: named arrays in an LZMA-compressed .npz file."""

import lzma
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from kerasocr.errors import InputError
from kerasocr.utils.files import atomic_output

ASSETS = Path(__file__).parent / "assets"

# What NumPy raises for a file that is damaged, or is not an .npz with the arrays asked for.
DAMAGE = (
    ValueError, KeyError, TypeError, EOFError, NotImplementedError,
    zipfile.BadZipFile, lzma.LZMAError, zlib.error,
)  # fmt: skip


def save_pack(path: Path, arrays: Mapping[str, NDArray]) -> None:
    with atomic_output(path) as scratch, zipfile.ZipFile(scratch, "w", zipfile.ZIP_LZMA) as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w") as file:
                np.save(file, array, allow_pickle=False)


def load_pack(path: Path, *names: str) -> list[NDArray]:
    try:
        with np.load(path) as pack:
            return [pack[name] for name in names]
    except (OSError, *DAMAGE) as error:
        raise InputError(f"{path}: missing, damaged or not this kind of pack") from error


def pack_lines(lines: list[str]) -> NDArray[np.uint8]:
    return np.frombuffer("\n".join(lines).encode(), np.uint8)


def load_lines(path: Path, *names: str) -> list[list[str]]:
    return [array.tobytes().decode().split("\n") for array in load_pack(path, *names)]
