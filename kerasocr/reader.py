"""The public way to read images."""

import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

import cv2

from kerasocr import images
from kerasocr.bundle import Bundle
from kerasocr.decoding import Lexicon, NGram
from kerasocr.errors import InputError
from kerasocr.forms.template import Template, cut_out
from kerasocr.forms.text_field import read_field
from kerasocr.images.polarity import positive_page
from kerasocr.inference.backends import AnyWidth, Network, open_network
from kerasocr.inference.detector import Detector, MapFn
from kerasocr.inference.recogniser import Recogniser
from kerasocr.pipelines.context import ReadContext, read_scene
from kerasocr.pipelines.crop import read_crop
from kerasocr.pipelines.page import read_page
from kerasocr.pipelines.sheet import read_sheet
from kerasocr.preprocess import Grey
from kerasocr.results import Item, Page
from kerasocr.text import Alphabet
from kerasocr.utils.parallel import bounded_map, cores


class Reader:
    """Reads images with a preset ("maps" or "handwriting"), a bundle or an export.

    >>> import numpy as np
    >>> Reader("maps").read(np.full((30, 90), 255, np.uint8), crop=True).text
    ''

    `lexicon` is a file of names to prefer, and `ngram` one to use in place of the model's own.
    `charset` limits readings to "digits", "katakana", "hiragana" or the given characters.
    With `fields`, a template file, each image is read as a form. `threads` share the work on one
    sheet or page; results do not depend on their number. Threads may also share one reader.
    """

    def __init__(
        self,
        model: str | Path = "maps",
        *,
        threads: int | None = None,
        lexicon: str | Path | None = None,
        ngram: str | Path | None = None,
        charset: str | None = None,
        greedy: bool = False,
        n_best: int = 1,
        fields: str | Path | None = None,
        max_pixels: int = images.MAX_PIXELS,
    ) -> None:
        if greedy and (lexicon or ngram or n_best > 1):
            raise InputError("greedy decoding has no use for a lexicon, an n-gram or n-best")
        self.bundle = bundle = Bundle.open(model)
        self.threads, self.max_pixels = threads or cores(), max_pixels
        self.map: MapFn = map
        if self.threads > 1:
            self.map = partial(bounded_map, ThreadPoolExecutor(self.threads), self.threads)
        self._template = Template.load(fields) if fields else None

        network = _open_recogniser(bundle)
        language = NGram.load(ngram) if ngram else bundle.ngram()
        names = Lexicon.load(lexicon) if lexicon else None

        recogniser = partial(
            Recogniser.of, bundle, network, n_best, ngram=language, lexicon=names, greedy=greedy
        )
        self._recogniser = recogniser(charset=charset)
        form = self._template.fields if self._template else ()
        self._by_field = {
            field.name: recogniser(charset=field.charset or charset) for field in form
        }

    def read(self, source: images.Source, crop: bool = False) -> Page:
        """Read a path, bytes, a PIL image or an array. With `crop`, it is one word or line."""
        pictures = images.load_pictures(source, self.max_pixels)
        picture = next(pictures)
        if next(pictures, None) is not None:
            name = images.name_of(source) or "the image"
            raise InputError(f"{name}: has several pages; use read_pages")
        return self._read(picture, 1, crop)

    def read_pages(self, source: images.Source, crop: bool = False) -> Iterator[Page]:
        """Read each page of a PDF, a TIFF or any other image."""
        for number, picture in enumerate(images.load_pictures(source, self.max_pixels), 1):
            yield self._read(picture, number, crop)

    def _read(self, picture: images.Picture, number: int, crop: bool) -> Page:
        source = picture.source
        name, (height, width) = images.name_of(source), picture.pixels.shape
        try:
            if picture.stretch == (1, 1) or self._template_fits(width, height):
                items = self._items(picture.pixels, crop)
            else:
                items = self._stretched_items(picture, crop)
        except InputError as error:
            raise InputError(f"{name or 'image in memory'}: {error}") from None
        return Page(name, width, height, tuple(items), self.bundle.unit, number, source)

    def _template_fits(self, width: int, height: int) -> bool:
        """Whether there is a template that was drawn on unstretched pixels such as these."""
        if not self._template:
            return False
        form_width, form_height = self._template.size or (width, height)
        return math.isclose(form_width / form_height, width / height, rel_tol=0.1)

    def _stretched_items(self, picture: images.Picture, crop: bool) -> list[Item]:
        """Read a fax with square pixels, and give the outlines in the file's own."""
        across, down = picture.stretch
        square = cv2.resize(picture.pixels, None, fx=across, fy=down)
        across, down = (square.shape[axis] / picture.pixels.shape[axis] for axis in (1, 0))

        def unstretched(item: Item) -> Item:
            polygon = tuple((round(x / across, 1), round(y / down, 1)) for x, y in item.polygon)
            return replace(item, polygon=polygon)

        return [unstretched(item) for item in self._items(square, crop)]

    def _items(self, image: Grey, crop: bool) -> list[Item]:
        if self._template:
            return self._read_form(self._template, positive_page(image))
        if not crop:
            return read_scene(partial(self._find, recogniser=self._recogniser), image)
        height, width = image.shape
        reading = read_crop(self._recogniser, image)
        corners = ((0, 0), (width, 0), (width, height), (0, height))
        polygon = corners[1:] + corners[:1] if reading.vertical else corners
        return [reading.item(polygon)] if reading.text else []

    def _find(self, image: Grey, recogniser: Recogniser) -> list[Item]:
        read = read_sheet if self.bundle.unit == "word" else read_page
        return read(ReadContext(image, self._detector, recogniser, self.map))

    def _read_form(self, template: Template, image: Grey) -> list[Item]:
        items, separator = [], " " if self.bundle.unit == "word" else ""
        for i, (field, corners) in enumerate(
            zip(template.fields, template.locate(image), strict=True)
        ):
            inside, recogniser = cut_out(image, corners), self._by_field[field.name]
            blank = None
            if template.blank is not None:
                blank = cv2.resize(cut_out(template.blank, field.corners), inside.shape[::-1])
            item = read_field(
                inside, blank, recogniser, partial(self._find, recogniser=recogniser), separator
            )
            polygon = tuple(map(tuple, corners.astype(float).round(1).tolist()))
            items.append(replace(item, polygon=polygon, group=i, field=field.name))
        return items

    @cached_property
    def _detector(self) -> Detector:
        return Detector.of(self.bundle)


def _open_recogniser(bundle: Bundle) -> Network:
    network, config = open_network(bundle.network("recogniser"), "recogniser"), bundle.recogniser
    height, width, classes = network.shape
    if (height, classes) != (config.height, Alphabet(config.alphabet).classes):
        raise InputError(f"{bundle.path}: damaged; its config does not describe its recogniser")
    return AnyWidth(network, width, config.stride) if width and not config.width else network
