"""Rules for the source as a whole: which part imports which, and that its examples run."""

import ast
import doctest
import importlib
import subprocess
import sys
from configparser import ConfigParser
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
# A part imports only from its own layer and the layers before it.
LAYERS = [
    {"errors", "text", "results", "config", "utils", "preprocess"},
    {"images", "geometry", "lm", "decoding", "bundle"},
    {"inference", "labels", "gazetteer"},
    {"pipelines", "forms", "evaluation"},
    {"reader", "formats"},
    {"collection", "review", "__init__"},
    {"models"},
    {"data_gen"},
    {"export"},
    {"training"},
    {"cli"},
    {"__main__"},
]
RANKS = {part: rank for rank, layer in enumerate(LAYERS) for part in layer}
# On call, `Page.save` imports the formats, and `read_source` a collection's checked items.
UPWARD = {("results", "formats"), ("labels", "collection")}

# The frameworks that a part may import when it loads, and those that must wait for a call.
BACKENDS = {"tensorflow", "jax", "onnxruntime"}
FRAMEWORKS = {"keras", "onnx", "tf2onnx", *BACKENDS}
ALLOWED = {
    "inference.backends": (set(), BACKENDS),
    "models": ({"keras"}, BACKENDS),
    "training": ({"keras"}, BACKENDS),
    "data_gen.style": ({"keras"}, {"tensorflow", "jax"}),
    "data_gen.pipeline": ({"tensorflow"}, set()),
    "export": (FRAMEWORKS - {"jax"}, set()),
    "cli": (set(), FRAMEWORKS),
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
    own = module.split(".")[0]
    return {
        name
        for name, deferred in imports(ast.parse(source))
        if (name in FRAMEWORKS - at_once and not (deferred and name in later))
        or (RANKS.get(name, 0) > RANKS[own] and not (deferred and (own, name) in UPWARD))
    }


def test_the_top_of_the_package_has_few_modules():
    assert len(list((ROOT / "kerasocr").glob("*.py"))) <= 10


def test_a_wheel_holds_every_package_and_data_file():
    (setup := ConfigParser()).read(ROOT / "setup.cfg", "utf-8")
    folders = {
        f"kerasocr.{name}".removesuffix(".__init__"): path.parent
        for name, path in MODULES.items()
        if path.name == "__init__.py"
    }
    assert set(setup["options"]["packages"].split()) == set(folders)
    shipped = {
        file
        for package, patterns in setup["options.package_data"].items()
        for pattern in patterns.split(", ")
        for file in folders[package].glob(pattern)
    }
    files = (file for folder in folders.values() for file in folder.rglob("*") if file.is_file())
    assert {file for file in files if file.suffix not in (".py", ".pyc")} <= shipped


def test_each_folder_of_tests_mirrors_a_package():
    folders = {
        path.parent.relative_to(ROOT / "tests") for path in ROOT.glob("tests/*/**/test_*.py")
    }
    assert {".".join(folder.parts) for folder in folders} - set(MODULES) == {"acceptance"}


def test_imports_run_one_way():
    broken = {name: forbidden(name, path.read_text("utf-8")) for name, path in MODULES.items()}
    assert {name: found for name, found in broken.items() if found} == {}


@pytest.mark.parametrize(
    ("module", "source", "found"),
    [
        ("labels.table", "def f():\n from kerasocr import training", {"training"}),
        ("geometry.bands", "from kerasocr.inference import channels", {"inference"}),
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


@pytest.mark.parametrize(
    "name", [n for n, path in MODULES.items() if b"  >>> " in path.read_bytes()]
)
def test_the_examples_in_docstrings_run(name):
    failed, attempted = doctest.testmod(importlib.import_module(f"kerasocr.{name}"))
    assert attempted and not failed
