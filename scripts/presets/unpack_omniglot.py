"""Unpack Omniglot's kana and Latin letters as WRITER/CHARACTER/*.png, for `kerasocr patterns`.

The source folder holds images.zip, and classes.tsv, which gives the character of each class.

Usage: unpack_omniglot.py SOURCE_FOLDER OUTPUT_FOLDER
"""

import sys
import zipfile
from pathlib import Path

from kerasocr.utils.files import atomic_output, read_text, require_new

if __name__ == "__main__":
    source, output = map(Path, sys.argv[1:])
    require_new(output)
    classes = dict(line.split("\t") for line in read_text(source / "classes.tsv").splitlines())
    with zipfile.ZipFile(source / "images.zip") as archive, atomic_output(output) as folder:
        for name, character in classes.items():
            for image in zipfile.Path(archive, f"{name}/").iterdir():
                # Each alphabet has its own writers, whose number ends the name of the file.
                writer = f"{name.split('/')[0]}-{image.stem.split('_')[1]}"
                target = folder / writer / f"U+{ord(character):04X}" / image.name
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(image.read_bytes())
