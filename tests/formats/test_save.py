import io
import subprocess
import sys
from dataclasses import replace

import pytest

from kerasocr import InputError, formats


@pytest.mark.parametrize("format", formats.FORMATS)
def test_every_format_takes_any_page(format, sheet, awkward, tmp_path):
    path = tmp_path / "new" / f"result{formats.FORMATS[format].suffix}"
    assert formats.choose(path) == format
    for page in (sheet, awkward, replace(sheet, items=())):
        formats.save([page], path, base_url="https://example.org")
        assert path.stat().st_size
    assert list(path.parent.iterdir()) == [path]


def test_the_extension_or_the_name_chooses():
    assert formats.choose("OUT.PNG") == "overlay"
    assert formats.choose("manifest.json") == "manifest"
    assert formats.choose("out.txt", "csv") == "csv"
    with pytest.raises(InputError, match=r"--format alto\|page$"):
        formats.choose("out.xml")
    for path, format in [("out.doc", None), ("out", None), ("out.txt", "doc")]:
        with pytest.raises(InputError, match="geojson"):
            formats.choose(path, format)


@pytest.mark.parametrize("format", ["alto", "page", "overlay"])
def test_one_page_formats_take_exactly_one(format, sheet, written):
    with pytest.raises(InputError, match="one page"):
        written(format, sheet, sheet)
    with pytest.raises(InputError, match="no page"):
        written(format)


def test_an_interruption_leaves_the_old_file(sheet, tmp_path):
    def pages():
        yield sheet
        raise KeyboardInterrupt

    path = tmp_path / "out" / "result.jsonl"
    sheet.save(path)
    before = path.read_bytes()
    with pytest.raises(KeyboardInterrupt):
        formats.save(pages(), path)
    assert list(path.parent.iterdir()) == [path] and path.read_bytes() == before


def test_paths_that_cannot_take_a_result(sheet, tmp_path):
    for path, message in [
        (sheet.source, "being read"),
        (tmp_path, "not a file"),
        (sheet.source / "below", "cannot be written"),
    ]:
        with pytest.raises(InputError, match=message):
            sheet.save(path, "overlay")


@pytest.mark.parametrize("format", ["text", "jsonl", "csv"])
def test_lines_go_out_before_later_pages_are_read(format, sheet, letter):
    stream = io.BytesIO()

    def pages():
        yield from (sheet, letter)
        assert "拝啓" in stream.getvalue().decode()

    formats.write(pages(), stream, format)


def test_libraries_load_on_first_use():
    code = (
        "import sys; from kerasocr import collection, formats, images;"
        "formats.write([], sys.stdout.buffer, 'jsonl');"
        "assert not {'rasterio', 'pypdfium2'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_format_ignores_the_options_of_others_but_not_unknown_ones(sheet, tmp_path):
    formats.save([sheet], tmp_path / "out.txt", crs="EPSG:27700", per_label=True)
    assert (tmp_path / "out.txt").read_text("utf-8") == "Lake Superior\nÎle\n"
    with pytest.raises(TypeError, match="per_lable"):
        formats.save([sheet], tmp_path / "out.txt", per_lable=True)
