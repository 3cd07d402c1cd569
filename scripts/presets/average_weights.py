"""Mix a recogniser's weights with those of an earlier run that it started from.

Two runs on different settings of a generator err differently, and their mean errs less than either.
Convert the result with `kerasocr train RECIPE --from OUTPUT --minutes 0`.

Usage: average_weights.py BUNDLE EARLIER_BUNDLE EARLIER_SHARE OUTPUT
"""

import shlex
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from kerasocr.bundle import Bundle, Run, weights_name
from kerasocr.training.card import source_commit

if __name__ == "__main__":
    later, earlier = map(Bundle.open, sys.argv[1:3])
    share, output, name = float(sys.argv[3]), Path(sys.argv[4]), weights_name("recogniser")
    with np.load(later.file(name)) as ours, np.load(earlier.file(name)) as theirs:
        mixed = [(1 - share) * ours[key] + share * theirs[key] for key in ours]
    output.mkdir()
    np.savez_compressed(output / name, *mixed)
    run = Run("recogniser", shlex.join(sys.argv), 0, 0, 0, "CPU", source_commit())
    replace(later, path=output, detector=None, runs=(*later.runs, run)).save()
