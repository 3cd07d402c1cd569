"""The front end's messages in English and Japanese."""

import re
from importlib.resources import files


def test_both_languages_have_every_message():
    assets = files("kerasocr.formats") / "assets"
    english, japanese = (
        {
            key: set(re.findall(r"{\w+}", text))
            for key, text in re.findall(r'^  "?([\w-]+)"?: "(.*)",$', source, re.MULTILINE)
        }
        for source in (
            (assets / "app" / f"{n}.js").read_text("utf-8") for n in ("english", "japanese")
        )
    )
    assert english == japanese
    sources = "".join(
        path.read_text("utf-8") for path in [*assets.glob("*/*.js"), assets / "index.html"]
    )
    used = re.findall(r'(?:say\(|data-(?:text|title|label)=)"(\w+)"', sources)
    assert len(used) > 80 and set(used) <= set(english)
