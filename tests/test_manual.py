"""The manual's links lead somewhere, and its API reference agrees with the code."""

import ast
import importlib
import inspect
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("kerasocr/presets/*/*.md")]
TEXTS = {page: page.read_text("utf-8") for page in PAGES}
CODE_BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.DOTALL | re.MULTILINE)


def links(page):
    """The file and the anchor of each link that stays within the repository."""
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", CODE_BLOCK.sub("", TEXTS[page])):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    """GitHub keeps a heading's letters, digits and hyphens, and turns its spaces into hyphens."""
    headings = re.findall(r"^#+ (.*)", CODE_BLOCK.sub("", TEXTS[page]), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def reference():
    """The module, the class or "", the name and the parameters of each entry in api.md."""
    module = owner = ""
    for line in TEXTS[ROOT / "docs/api.md"].splitlines():
        if heading := re.fullmatch(r"### `(.*)`", line):
            module = heading[1]
        elif entry := re.match(r"( *)- ((?:`[^`]+`(?:, )?)+)", line):
            for name, parameters in re.findall(r"`(\w+)(\([^`]*\))?`", entry[2]):
                yield module, owner if entry[1] else "", name, parameters
            owner = owner if entry[1] else name


def described(function):
    parameters = inspect.signature(function).parameters.values()
    return [(each.name, each.kind, each.default) for each in parameters if each.name != "self"]


def test_every_link_and_anchor_exists():
    broken = [
        (page.name, file.name, anchor)
        for page in PAGES
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_the_readme_lists_every_page_and_every_picture_is_shown():
    assert set(ROOT.glob("docs/*.md")) <= {file for file, _ in links(ROOT / "README.md")}
    assert set(ROOT.glob("docs/*.*")) <= {file for page in PAGES for file, _ in links(page)}


def test_the_files_that_the_manual_names_exist():
    pattern = r"(?<![\w./-])(?:kerasocr|data_gen|export|examples|scripts|tests)/[\w/]+\.(?:py|js)\b"
    manual = (text for page, text in TEXTS.items() if page.parent.name == "docs")
    named = {name for text in manual for name in re.findall(pattern, text)}
    assert named and {name for name in named if not (ROOT / name).exists()} == set()


def test_the_reference_has_every_name_that_an_example_imports():
    listed = {f"{module}.{name}" for module, owner, name, _ in reference() if not owner}
    modules = {module for module, *_ in reference()}
    imported = {
        f"{node.module}.{alias.name}"
        for text in TEXTS.values()
        for language, code in CODE_BLOCK.findall(text)
        if language == "python"
        for node in ast.walk(ast.parse(inspect.cleandoc("\n" + code)))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("kerasocr")
        for alias in node.names
    }
    assert imported and imported - listed - modules == set()


@pytest.mark.parametrize("module", sorted({module for module, *_ in reference()}))
def test_the_reference_agrees_with_the_code(module):
    for _, owner, name, parameters in (entry for entry in reference() if entry[0] == module):
        parent = importlib.import_module(module)
        parent = getattr(parent, owner) if owner else parent
        assert hasattr(parent, name) or name in parent.__annotations__, f"{owner}.{name}"
        if parameters:
            actual = described(getattr(parent, name))
            stated = described(eval(f"lambda {parameters[1:-1].removesuffix('...')}: None"))
            if parameters.endswith("...)"):
                actual, rest = actual[: len(stated)], actual[len(stated) :]
                assert rest and inspect.Parameter.empty not in [default for *_, default in rest]
            assert stated == actual, name
