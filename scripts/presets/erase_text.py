"""Erase the text from map scans, so that they can serve as --backgrounds.

Usage: erase_text.py OUTPUT_FOLDER SCAN...
"""

import sys
from pathlib import Path

import cv2

from kerasocr import images
from kerasocr.bundle import Bundle
from kerasocr.data_gen.style.sources import erase_text
from kerasocr.inference.detector import Detector
from kerasocr.utils.files import atomic_output, require_new

if __name__ == "__main__":
    require_new(output := Path(sys.argv[1]))
    detector = Detector.of(Bundle.open("maps"))
    with atomic_output(output) as folder:
        folder.mkdir()
        for path in images.find(sys.argv[2:]):
            erased, _ = erase_text(detector, images.load(path))
            cv2.imwrite(str(folder / f"{path.stem}.jpg"), erased, [cv2.IMWRITE_JPEG_QUALITY, 75])
