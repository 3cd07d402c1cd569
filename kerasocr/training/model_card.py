"""A bundle's model card."""

import subprocess
from pathlib import Path

from kerasocr.bundle import CARD, Bundle

_SHIPPED_DATA = "The asset packs of kerasocr; its NOTICE.md gives their sources and licences."


def source_commit() -> str:
    """Return the commit of the checkout that this code runs from, or "" if it is installed."""
    checkout = Path(__file__).parents[2]
    if not (checkout / ".git").exists():
        return ""
    command = ["git", "describe", "--always", "--dirty"]
    return subprocess.run(command, cwd=checkout, capture_output=True, text=True).stdout.strip()


def write_card(bundle: Bundle, name: str) -> None:
    config = bundle.recogniser
    lines = [
        f"# {name}",
        "",
        f"A kerasocr bundle that reads {bundle.unit}s, {config.height} pixels high, in an alphabet "
        f"of {len(config.alphabet):,} characters. `config.json` describes it in full.",
        "",
        "## Training",
        "",
        "| part | samples | minutes | device | seed | commit | command |",
        "|---|---|---|---|---|---|---|",
        *(
            f"| {run.part} | {run.samples:,} | {run.minutes:.1f} | {run.device} | {run.seed} "
            f"| {run.commit} | {_code_cell(run.command)} |"
            for run in bundle.runs
        ),
        "",
        "A recogniser's samples are rows, each of which holds one or more crops.",
        "",
        "## Data",
        "",
        *(f"- {credit}" for credit in (_SHIPPED_DATA, *bundle.credits)),
    ]
    if bundle.scores:
        lines += [
            "",
            "## Scores",
            "",
            "These were measured on the crops that the decoder and the confidence were fitted to.",
            "",
        ]
        lines += [f"- {measure}: {value:.2%}" for measure, value in bundle.scores.items()]
    (bundle.path / CARD).write_text("\n".join(lines) + "\n", "utf-8")


def _code_cell(command: str) -> str:
    """A bar would end the table's cell, even inside code."""
    return "`" + command.replace("|", r"\|") + "`"
