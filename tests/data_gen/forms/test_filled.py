import json

import numpy as np

from kerasocr.data_gen.forms.filled import FilledForms
from kerasocr.forms import postal
from kerasocr.forms.template import load_template


def test_generated_forms_are_read_and_scored(cli, lines, tmp_path):
    assert cli("synth", "forms", "-n", 2, "--workers", 0, "-o", tmp_path / "set")[0] == 0
    truth, template = tmp_path / "set/truth.json", tmp_path / "set/template.json"
    assert [len(form) for form in json.loads(truth.read_text("utf-8")).values()] == [30, 30]
    status, output, _ = cli("eval", truth, "--model", "handwriting", "--fields", template)
    name, count, right, *_ = output.splitlines()[-1].split()
    assert (status, name, count) == (0, "all", "60")
    assert float(right.rstrip("%")) > 85

    forms = FilledForms(load_template(template)[0], lines)
    first, again = (forms(np.random.default_rng(1)) for _ in range(2))
    assert np.array_equal(first.image, again.image)
    assert first.answers["住所"].startswith("".join(postal.towns(first.answers["郵便番号"])[0]))
