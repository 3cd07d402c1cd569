"""Writing generated forms to a folder, with their answers."""

import json
from pathlib import Path

import cv2

from kerasocr.data_gen.forms.blank import application_form
from kerasocr.data_gen.forms.filled import FilledForms
from kerasocr.data_gen.handwriting.lines import HandwrittenLines
from kerasocr.data_gen.workers import generate
from kerasocr.forms.template import load_template
from kerasocr.utils.files import atomic_output


def write_forms(
    lines: HandwrittenLines,
    template: Path | None,
    folder: Path,
    count: int,
    seed: int,
    workers: int,
) -> None:
    """Write `count` scans of each page of a template, and their answers as truth.json.

    Without a template, it fills in a form of its own, and adds template.json and blank.png.
    """
    with atomic_output(folder) as scratch:
        (scratch / "images").mkdir(parents=True)
        if template is None:
            blank, fields = application_form()
            cv2.imencode(".png", blank)[1].tofile(scratch / "blank.png")
            _save(template := scratch / "template.json", {"image": "blank.png", "fields": fields})
        truth, pages = {}, load_template(template)
        for number, page in enumerate(pages, 1):
            forms = generate(FilledForms(page, lines), seed, range(count), workers)
            for i, form in enumerate(forms):
                name = f"images/{i:06}{f'-{number:02}' if len(pages) > 1 else ''}.png"
                cv2.imencode(".png", form.image)[1].tofile(scratch / name)
                truth[name] = form.answers
        _save(scratch / "truth.json", truth)


def _save(path: Path, contents: object) -> None:
    path.write_text(json.dumps(contents, ensure_ascii=False, indent=1) + "\n", "utf-8")
