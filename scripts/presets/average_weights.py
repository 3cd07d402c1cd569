"""Mix the weights of a bundle's recogniser or detector with those of an earlier run.

Two runs from the same start make different errors, and their mean often makes fewer than either.
The rest of the bundle is copied. Convert the mixed network afterwards with
`kerasocr train RECIPE --from OUTPUT --minutes 0 -o FINAL`.
"""

import argparse
import shlex
import sys
from dataclasses import replace
from pathlib import Path
from typing import get_args

from kerasocr import models
from kerasocr.bundle import NGRAM, Bundle, Part, Run, weights_name
from kerasocr.models.weights import get_weights, interpolate, set_weights
from kerasocr.training.model_card import source_commit, write_card
from kerasocr.training.packaging import copy_files, other_network_files
from kerasocr.utils.files import atomic_output, require_new

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle", type=Bundle.open)
    parser.add_argument("earlier", type=Bundle.open)
    parser.add_argument("share", type=float, help="of the earlier weights, from 0 to 1")
    parser.add_argument("output", type=Path)
    parser.add_argument("--part", choices=get_args(Part), default="recogniser")
    args = parser.parse_args()
    require_new(args.output)
    bundle, part = args.bundle, args.part
    if getattr(bundle, part) != getattr(args.earlier, part):
        parser.error(f"the two {part}s differ in their architecture or alphabet")

    model, earlier = (models.load(source, part) for source in (bundle, args.earlier))
    set_weights(model, interpolate(get_weights(model), get_weights(earlier), args.share))
    run = Run(part, shlex.join(sys.argv), 0, 0, 0, "CPU", source_commit())
    with atomic_output(args.output) as folder:
        copy_files(bundle, folder, [NGRAM, *other_network_files(part)])
        models.save_weights(model, folder / weights_name(part))
        write_card(replace(bundle, path=folder, runs=(*bundle.runs, run)).save(), args.output.name)
