"""Learn the look of your own maps, for synth and train to take as --style."""

import argparse
import sys
from pathlib import Path

from kerasocr.cli import options
from kerasocr.errors import InputError
from kerasocr.utils.native_logs import without_native_messages


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("maps", metavar="MAP", type=Path, nargs="+", help="scans, or folders of them")
    add("-o", "--output", metavar="STYLE", type=Path, required=True, help="a new file")
    add("--vgg19", metavar="FILE", type=Path, help="its weights (default: Keras downloads them)")
    add("--minutes", metavar="N", type=options.at_least(0.01, float), default=5, help="default: 5")
    add("--steps", metavar="N", type=options.at_least(1), help="steps, in place of --minutes")
    add("--seed", metavar="S", type=options.at_least(0), default=0)


def run(args: argparse.Namespace) -> int:
    import numpy as np

    from kerasocr import images
    from kerasocr.data_gen.style.sources import CROPS, style_crops

    if args.output.exists():
        raise InputError(f"{args.output}: already exists; choose another name or remove it")
    maps = list(images.find(args.maps))
    with without_native_messages():
        crops = style_crops(maps, CROPS, np.random.default_rng(args.seed))

    options.import_keras()
    from kerasocr.data_gen.style.losses import PerceptualLoss
    from kerasocr.training.callbacks import StopAtBudget
    from kerasocr.training.style import learn_style

    names, budget = [path.name for path in maps], StopAtBudget(args.minutes, args.steps)
    learn_style(PerceptualLoss(args.vgg19), crops, names, budget, args.seed).save(args.output)
    print(f"wrote {args.output}, from {len(crops)} crops", file=sys.stderr)
    return 0
