"""The options of the output formats, for every command that writes results."""

import argparse

from kerasocr import formats


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("options of the output formats").add_argument
    add("--crs", help="the coordinate system of scans that name none, such as EPSG:27700")
    add(
        "--per-label",
        action="store_true",
        help="in GeoJSON and CSV, write one point per label instead of one outline per word",
    )
    add("--base-url", metavar="URL", help="for IIIF, the address at which you will publish it")


def chosen(args: argparse.Namespace) -> formats.Options:
    return {"crs": args.crs, "per_label": args.per_label, "base_url": args.base_url}
