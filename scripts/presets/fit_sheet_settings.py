"""Fit the regressions of the sheet pipeline, and store them in a bundle of map networks.

The confidence of words is fitted to the tiles and to five of the nine windows in `places`. Links
are fitted to the first 20 tiles of `rumsey_links.json`, and to what is found on generated sheets.
The other four windows and 20 tiles are left for scoring.

Usage: fit_sheet_settings.py BUNDLE MAPS_DATA_FOLDER
"""

import itertools
import json
import sys
from collections.abc import Iterator
from dataclasses import astuple, replace
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from kerasocr import images
from kerasocr.bundle import Bundle
from kerasocr.config.sheet import LinkSettings, LinkTerms, SheetSettings, WordTerms
from kerasocr.data_gen.maps.sheets import WHOLE_SHEET, MapSheets
from kerasocr.geometry.bands import Band, to_points
from kerasocr.geometry.neighbours import overlapping_pairs
from kerasocr.inference.backends import open_network
from kerasocr.inference.detector import Detector
from kerasocr.inference.recogniser import Recogniser
from kerasocr.pipelines import sheet
from kerasocr.pipelines.context import Candidate, ReadContext
from kerasocr.pipelines.sheet import link, search, vote
from kerasocr.text import fold

TUNING_PLACES = ("manhattan", "monterrey_ms", "os_ireland", "paris", "usgs")
TUNING_TILES, GENERATED_SHEETS = 20, 60

Linked = tuple[list[link.Word], set[tuple[int, int]]]  # words, and which follows which


def regression(rows: list[tuple[Any, bool]], ridge: float) -> list[float]:
    """Newton's method on rows of terms and outcomes."""
    values = np.array([astuple(terms) for terms, _ in rows], float)
    outcomes, weights = np.array([outcome for _, outcome in rows]), np.zeros(values.shape[1])
    for _ in range(30):
        odds = 1 / (1 + np.exp(-values @ weights))
        hessian = values.T * (odds * (1 - odds)) @ values + ridge * np.eye(len(weights))
        weights -= np.linalg.solve(hessian, values.T @ (odds - outcomes) + ridge * weights)
    return weights.round(2).tolist()


def is_right(word: Candidate, labels: list[dict], ignored: list[list[float]]) -> bool | None:
    """None where the labels do not say. A label has an outline, or a point within its word."""
    shape = shapely.Polygon(word.band.outline(0.4, 0.4, 0.4)).buffer(0)
    near = [label for label in labels if shape.intersects(label["shape"])]
    text = fold(word.reading.text, "word")
    if any(fold(label["text"], "word") == text for label in near):
        return True
    unknown = any(not label["text"] or label.get("truncated") for label in near)
    return None if unknown or any(shapely.box(*box).intersects(shape) for box in ignored) else False


def word_rows(blank: ReadContext, data: Path) -> Iterator[tuple[WordTerms, bool]]:
    """The proposals of both the default and the fast search."""
    for truth in (data / "places/labels.json", data / "tiles/words.json"):
        for page in json.loads(truth.read_bytes()):
            if truth.parent.name == "places" and not page["image"].startswith(TUNING_PLACES):
                continue
            labels = [label for group in page["groups"] for label in group]
            for label in labels:
                point = label.get("point") or np.mean(label["vertices"], axis=0)
                label["shape"] = shapely.Point(point)
            for fast in (False, True):
                context = replace(
                    blank,
                    image=images.load(truth.parent / page["image"]),
                    recogniser=replace(blank.recogniser, fast=fast),
                )
                searches, levels = search.search_sheet(context)
                searches = searches if fast else sheet.look_again(context, searches, levels[0])
                for proposal in vote.propose(searches, context.image.shape):
                    right = is_right(proposal.word, labels, page.get("ignore_boxes", []))
                    if right is not None:
                        yield proposal.terms, right


def labelled_links(tile: dict) -> Linked:
    """A MapText tile. Its outlines are about a quarter higher than their capitals."""
    words, links = [], set()
    for group in tile["groups"]:
        links.update(itertools.pairwise(range(len(words), len(words) + len(group))))
        for word in group:
            outline = to_points(word["vertices"])
            top, bottom = outline[: len(outline) // 2], outline[::-1][: len(outline) // 2]
            band = Band((top + bottom) / 2, max(1, float(np.abs(top - bottom).mean())) / 1.25)
            words.append(link.Word(band, word["text"].replace("#", "")))
    return words, links


def generated_links(blank: ReadContext) -> Iterator[Linked]:
    """The words that are found on generated sheets, whose errors of geometry are the detector's."""
    style = replace(WHOLE_SHEET, unit=(10, 22), plan_chance=0.4, street_word_gap=(0.4, 16))
    style = replace(style, crowding=(0.05, 1), word_gap=(0.28, 2.5), line_pitch=(1.25, 2.3))
    sheets, rng = MapSheets(size=768, style=style), np.random.default_rng(0)
    for scene in (sheets(rng) for _ in range(GENERATED_SHEETS)):
        context = replace(blank, image=scene.image, recogniser=replace(blank.recogniser, fast=True))
        found = search.search_sheet(context)[0][0].candidates
        words = [link.Word(w.band, w.reading.text) for w in found if w.reading.confidence > 0.3]
        places = [(g, n) for g, group in enumerate(scene.groups) for n in range(len(group))]
        bands = [scene.groups[g][n].band for g, n in places]
        index = {places[j]: i for i, j in overlapping_pairs([word.band for word in words], bands)}
        pairs = itertools.pairwise(sorted(index))  # a word that was missed is passed over
        yield words, {(index[a], index[b]) for a, b in pairs if a[0] == b[0]}


def fit_links(sheets: list[Linked], settings: LinkSettings) -> LinkSettings:
    rows = [
        (terms, (i, j) in links)
        for words, links in sheets
        for i, j, terms in link.pairs_beside(words, settings)
    ]
    settings, rows = replace(settings, beside=LinkTerms(*regression(rows, 0.3))), []
    for words, links in sheets:
        lines = link.best_chains(
            len(words), link.pairs_beside(words, settings), settings.beside, settings
        )
        pairs = link.pairs_below(words, lines, settings)
        rows += [(terms, (lines[i][-1], lines[j][0]) in links) for i, j, terms in pairs]
    return replace(settings, below=LinkTerms(*regression(rows, 0.3)))


def link_f(sheets: list[Linked], settings: LinkSettings) -> float:
    hits = total = 0
    for words, links in sheets:
        labels = link.link_words(words, settings)
        found = {pair for label in labels for pair in itertools.pairwise(label)}
        hits, total = hits + len(found & links), total + len(found) + len(links)
    return 2 * hits / total


if __name__ == "__main__":
    bundle, data = Bundle.open(sys.argv[1]), Path(sys.argv[2])
    network = open_network(bundle.network("recogniser"), "recogniser")
    recogniser = Recogniser.of(bundle, network, ngram=bundle.ngram())
    context = ReadContext(np.zeros((1, 1), np.uint8), Detector.of(bundle), recogniser)
    tiles = list(map(labelled_links, json.loads((data / "rumsey_links.json").read_bytes())))
    links = fit_links([*tiles[:TUNING_TILES], *generated_links(context)], LinkSettings())
    words = WordTerms(*regression(list(word_rows(context, data)), 1.0))
    replace(bundle, sheet=SheetSettings(word=words, link=links)).save()
    print(words, links.beside, links.below, sep="\n")
    for name, part in (("first", tiles[:TUNING_TILES]), ("other", tiles[TUNING_TILES:])):
        print(f"link F on the {name} {len(part)} tiles: {link_f(part, links):.3f}")
