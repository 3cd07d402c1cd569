"""Rules for the source as a whole: which part imports which, and that its examples run."""

import ast
import doctest
import importlib
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts)
    .removeprefix("kerasocr.")
    .removesuffix(".__init__"): path
    for folder in ("kerasocr", "data_gen", "export")
    for path in sorted((ROOT / folder).rglob("*.py"))
}
BACKENDS = {"tensorflow", "jax", "onnxruntime"}
GUARDED = {"cli", "data_gen", "export", "models", "training", "keras", "onnx", "tf2onnx", *BACKENDS}

# What a part may import of those: when it loads, and also inside a function. Every part may import
# itself and the reading core, and what is not listed is the reading core.
ALLOWED = {
    "runtime": (set(), BACKENDS),
    "models": ({"keras"}, BACKENDS),
    "training": ({"keras", "models", "data_gen"}, {"export", *BACKENDS}),
    "data_gen": (set(), set()),
    "data_gen.style": ({"keras"}, {"tensorflow", "jax"}),
    "data_gen.pipeline": ({"tensorflow"}, set()),
    "export": (GUARDED - {"cli", "jax"}, set()),
    "cli": (set(), GUARDED),
    "__main__": ({"cli"}, set()),
}


def imports(node, deferred=False):
    """Each part or package imported, and whether that waits for a call or for the type checker."""
    if isinstance(node, ast.Import | ast.ImportFrom):
        package = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
        assert not getattr(node, "level", 0), "imports are absolute"
        for alias in node.names:
            yield (package + alias.name).removeprefix("kerasocr.").split(".")[0], deferred
    for_types = isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"
    for child in ast.iter_child_nodes(node):
        yield from imports(child, deferred or for_types or isinstance(node, ast.FunctionDef))


def forbidden(module, source):
    part = max((p for p in ALLOWED if f"{module}.".startswith(f"{p}.")), key=len, default="")
    at_once, later = ALLOWED.get(part, (set(), set()))
    others = GUARDED - at_once - {module.split(".")[0]}
    return {
        name
        for name, deferred in imports(ast.parse(source))
        if name in others and not (deferred and name in later)
    }


def test_imports_run_one_way():
    broken = {name: forbidden(name, path.read_text("utf-8")) for name, path in MODULES.items()}
    assert {name: found for name, found in broken.items() if found} == {}


@pytest.mark.parametrize(
    ("module", "source", "found"),
    [
        ("labels.table", "def f():\n from kerasocr import training", {"training"}),
        ("data_gen.maps.words", "import keras.ops", {"keras"}),
        ("models.ctc", "import tensorflow\ndef f():\n import jax", {"tensorflow"}),
    ],
)
def test_a_wrong_import_is_caught(module, source, found):
    assert forbidden(module, source) == found


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [("cli.read", "cv2 numpy"), ("reader", "pypdfium2 rasterio shapely")],
)
def test_libraries_load_on_first_use(module, unwanted):
    code = f"import sys, kerasocr.{module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True)
    assert set(loaded.split()) & set(unwanted.split()) == set()


@pytest.mark.parametrize("name", [n for n, path in MODULES.items() if b">>> " in path.read_bytes()])
def test_the_examples_in_docstrings_run(name):
    failed, attempted = doctest.testmod(importlib.import_module(f"kerasocr.{name}"))
    assert attempted and not failed
