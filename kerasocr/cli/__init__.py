"""The kerasocr command. Each sub-command is a module that imports heavy libraries only to run."""

import argparse
import importlib
import io
import os
import shlex
import sys
from collections.abc import Sequence

from kerasocr.cli.options import ignore_pillow_warnings
from kerasocr.errors import InputError

_COMMANDS = """
    read review search convert template eval demo synth style patterns train lm export
""".split()
_EXTRAS = {  # the least extra that brings each package
    **dict.fromkeys(("fontTools", "keras", "skimage", "tensorboard", "tensorflow"), "train"),
    **dict.fromkeys(("onnx", "tf2onnx"), "export"),
    "onnxruntime": "onnx",
    **dict.fromkeys(("dask", "distributed"), "dask"),
}


class _PrintVersion(argparse.Action):
    """Like argparse's "version" action, but without a slow import on every other run."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print("kerasocr", version("kerasocr"))
        parser.exit()


def main(argv: Sequence[str] | None = None) -> int:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its threads only cost start-up time
    if isinstance(sys.stdout, io.TextIOWrapper):  # its encoding may lack a name's characters
        sys.stdout.reconfigure(errors="backslashreplace")
    argv = sys.argv[1:] if argv is None else argv
    parser = argparse.ArgumentParser(
        "kerasocr", description="Read historical maps and handwritten Japanese."
    )
    parser.add_argument(
        "--version", action=_PrintVersion, nargs=0, help="show the version and exit"
    )
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name in _COMMANDS:
        module = importlib.import_module(f"kerasocr.cli.{name}")
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(run=module.run, command_line=shlex.join(["kerasocr", *argv]))
    args = parser.parse_args(argv)
    ignore_pillow_warnings()
    try:
        return int(args.run(args))
    except InputError as error:
        report(error)
    except ModuleNotFoundError as error:
        if (package := str(error.name).split(".")[0]) not in _EXTRAS:
            raise
        extra = "export" if argv[0] == "export" else _EXTRAS[package]
        report(f'this needs {package}; in the checkout, run: pip install ".[{extra}]"')
    except BrokenPipeError:
        nowhere = os.open(os.devnull, os.O_WRONLY)
        os.dup2(nowhere, sys.stdout.fileno())  # or the last flush fails too
    except OSError as error:
        report(f"{error.filename}: {error.strerror}" if error.filename else error)
    except KeyboardInterrupt:
        return 130
    return 1


def report(problem: object) -> None:
    print(f"kerasocr: {problem}", file=sys.stderr)
