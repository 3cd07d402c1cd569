"""Browse, search and correct a collection in your web browser."""

import argparse
from pathlib import Path

_PORT = 8417


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "collection", metavar="COLLECTION", type=Path, help="a folder that `kerasocr read` wrote"
    )
    parser.add_argument(
        "--port",
        metavar="N",
        type=int,
        default=_PORT,
        help=f"the port on this machine (default: {_PORT}; 0 picks a free one)",
    )
    parser.add_argument(
        "--base-url",
        metavar="URL",
        help="where the collection's IIIF files are published, so that the answers of Content "
        "Search name the same canvases",
    )


def run(args: argparse.Namespace) -> int:
    from kerasocr import formats
    from kerasocr.collection import Collection
    from kerasocr.review.guard import serve
    from kerasocr.review.server import create_app

    if args.base_url is not None:
        formats.require_options("iiif", base_url=args.base_url)
    with Collection(args.collection) as collection:
        serve(create_app(collection, args.base_url), args.port)
    return 0
