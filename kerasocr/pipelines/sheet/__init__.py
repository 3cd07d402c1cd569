"""Reading a map sheet: search it, vote on the readings, merge pieces, and link labels."""

from kerasocr.gazetteer import Gazetteer
from kerasocr.geometry.bands import bridge
from kerasocr.geometry.rectify import Margins
from kerasocr.inference.detector_maps import DetectorMaps, level_for
from kerasocr.pipelines.context import Candidate, ReadContext
from kerasocr.pipelines.orientation import Found, turned, turned_back
from kerasocr.pipelines.sheet.doubts import search_doubts
from kerasocr.pipelines.sheet.ends import check_ends
from kerasocr.pipelines.sheet.link import Word, link_words
from kerasocr.pipelines.sheet.merge import merge_listed, merge_spaced
from kerasocr.pipelines.sheet.search import Search, search_sheet
from kerasocr.pipelines.sheet.vote import elect, propose
from kerasocr.results import Item

_ROW_ORDER = 1 + 0.02j  # a slight turn, so that the labels of one row come from left to right


def read_sheet(context: ReadContext, gazetteer: Gazetteer | None = None) -> Found:
    searches, levels = search_sheet(context)
    if turns := _turns_to_upright(context, searches):
        del levels  # a large sheet's maps take much memory
        context = turned(context, turns)
        searches, levels = search_sheet(context)
    if not context.fast:
        searches = look_again(context, searches, levels[0])
    return turned_back(assemble(context, searches, levels, gazetteer), context, turns)


def look_again(context: ReadContext, searches: list[Search], maps: DetectorMaps) -> list[Search]:
    """Add searches of the doubtful places, and a check of the ends of the words that then lead."""
    searches = searches + search_doubts(context, searches, maps)
    checked = check_ends(context, _elected(context, searches))
    return [*searches, Search(0, (0, 0, 0, 0), checked)]


def assemble(
    context: ReadContext,
    searches: list[Search],
    levels: list[DetectorMaps],
    gazetteer: Gazetteer | None = None,
) -> list[Item]:
    """The labels that the searches support. One confident word vouches for its whole label."""
    settings = context.sheet
    words = merge_spaced(context, _elected(context, searches))
    if gazetteer:
        words = merge_listed(context, words, gazetteer)
    least = settings.min_linked_confidence
    words = [w for w in words if w.reading.confidence > least or _stands_alone(context, w)]
    labels = [
        label
        for label in _labels(context, words, levels, gazetteer)
        if any(_stands_alone(context, word) for word in label)
    ]
    labels.sort(key=lambda label: (label[0].band.middle * _ROW_ORDER).imag)
    outline = Margins(*settings.outline_margins)
    return [context.item(word, outline, i) for i, label in enumerate(labels) for word in label]


def _elected(context: ReadContext, searches: list[Search]) -> list[Candidate]:
    words = elect(propose(searches, context.image.shape), context.sheet.word)
    return [word for word in words if word.reading.confidence > context.sheet.min_piece_confidence]


def _stands_alone(context: ReadContext, word: Candidate) -> bool:
    """The shorter a reading is, the more often it is a symbol."""
    settings, reading = context.sheet, word.reading
    is_long = len(reading.text) >= settings.long_word
    return reading.confidence > (
        settings.min_long_confidence if is_long else settings.min_confidence
    )


def _turns_to_upright(context: ReadContext, searches: list[Search]) -> int:
    """The quarter turns anticlockwise after which most words run to the right."""
    settings = context.sheet.search
    heading = sum(
        word.band.direction * word.reading.confidence
        for search in searches
        for word in search.candidates
        if len(word.reading.text) > settings.ambiguous_length
    )
    rightwards = [(heading * (-1j) ** turns).real for turns in range(4)]
    best = max(range(4), key=rightwards.__getitem__)
    factor, addend = settings.turn_margin
    return best if rightwards[best] > factor * max(0, rightwards[0]) + addend else 0


def _labels(
    context: ReadContext,
    words: list[Candidate],
    levels: list[DetectorMaps],
    gazetteer: Gazetteer | None,
) -> list[list[Candidate]]:
    settings = context.sheet.link
    plain = [Word(word.band, word.reading.text) for word in words]

    def evidence(i: int, j: int) -> float:
        first, second = plain[i], plain[j]
        maps = level_for(levels, first.band.height)
        weight, neutral = settings.detector
        listed = bool(gazetteer and gazetteer.follows(first.text, second.text))
        seen = maps.link(*bridge(first.band, second.band))
        return weight * (seen - neutral) + settings.gazetteer * listed

    return [[words[i] for i in label] for label in link_words(plain, settings, evidence)]
