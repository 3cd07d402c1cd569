"""The public way to read images."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, cast

import cv2

from kerasocr import images
from kerasocr.bundle import Bundle
from kerasocr.decoding import Lexicon, NGram
from kerasocr.errors import InputError
from kerasocr.images.pixels import Pixels
from kerasocr.images.polarity import page_polarities
from kerasocr.inference.backends import AnyWidth, Network, open_network
from kerasocr.inference.detector import Detector, MapFn
from kerasocr.inference.recogniser import Recogniser
from kerasocr.pipelines.context import ReadContext
from kerasocr.pipelines.crop import read_crop
from kerasocr.pipelines.orientation import Found
from kerasocr.pipelines.page import read_page
from kerasocr.pipelines.sheet import read_sheet
from kerasocr.preprocess import Grey
from kerasocr.results import Item, Page
from kerasocr.text import Alphabet
from kerasocr.utils.parallel import bounded_map, cores

if TYPE_CHECKING:
    from kerasocr.forms.read import FormReader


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
        fields: str | Path | Sequence[str | Path] | None = None,
        fast: bool = False,
        max_pixels: int = images.MAX_PIXELS,
    ) -> None:
        if greedy and (lexicon or ngram or n_best > 1):
            raise InputError("greedy decoding has no use for a lexicon, an n-gram or n-best")
        self.bundle = bundle = Bundle.open(model)
        self.threads, self.max_pixels = threads or cores(), max_pixels
        self.map: MapFn = map
        if self.threads > 1:
            self.map = partial(bounded_map, ThreadPoolExecutor(self.threads), self.threads)

        recogniser = partial(
            Recogniser.of,
            bundle,
            _open_recogniser(bundle),
            n_best,
            fast,
            ngram=NGram.load(ngram) if ngram else bundle.ngram(),
            lexicon=Lexicon.load(lexicon) if lexicon else None,
            charset=charset,
            greedy=greedy,
        )
        self._recogniser = recogniser()
        self._forms: FormReader | None = None
        if fields:
            from kerasocr.forms import read as forms

            templates = [fields] if isinstance(fields, str | Path) else fields
            self._forms = forms.FormReader(
                templates, recogniser, lambda *args: self._find(*args).items, bundle.unit
            )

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
        name, (height, width) = images.name_of(picture.source), picture.pixels.shape
        page = Page(name, width, height, (), self.bundle.unit, number, picture.source)
        try:
            if picture.stretch == (1, 1) or (self._forms and self._forms.fits(width, height)):
                return self._filled(page, picture.pixels, crop)
            return self._filled_from_fax(page, picture, crop)
        except InputError as error:
            raise InputError(f"{name or 'image in memory'}: {error}") from None

    def _filled_from_fax(self, page: Page, picture: images.Picture, crop: bool) -> Page:
        """Read it with square pixels, and give the outlines in the file's own."""
        square = cv2.resize(picture.pixels, None, fx=picture.stretch[0], fy=picture.stretch[1])
        across, down = square.shape[1] / page.width, square.shape[0] / page.height

        def unstretched(item: Item) -> Item:
            polygon = tuple((round(x / across, 1), round(y / down, 1)) for x, y in item.polygon)
            return replace(item, polygon=polygon)

        page = self._filled(page, square, crop)
        return replace(page, items=tuple(map(unstretched, page.items)))

    def _filled(self, page: Page, image: Grey, crop: bool) -> Page:
        """The page with the text of its image."""
        if self._forms:
            form = self._forms.read(image, partial(self._in_colour, page, image))
            return replace(page, items=tuple(form.items), template=form.template)
        if crop:
            return replace(page, items=self._crop_items(image))
        found = max(
            (self._find(positive, self._recogniser) for positive in page_polarities(image)),
            key=lambda found: sum(item.confidence * len(item.text) for item in found.items),
        )
        return replace(page, items=tuple(found.items), rotation=90 * found.turns)

    def _in_colour(self, page: Page, image: Grey) -> Pixels:
        rgb = images.load(cast(images.Source, page.source), page.number, self.max_pixels, "RGB")
        return rgb if rgb.shape[:2] == image.shape else cv2.resize(rgb, image.shape[::-1])

    def _crop_items(self, image: Grey) -> tuple[Item, ...]:
        height, width = image.shape
        reading = read_crop(self._recogniser, image)
        corners = ((0, 0), (width, 0), (width, height), (0, height))
        polygon = corners[1:] + corners[:1] if reading.vertical else corners
        return (reading.item(polygon),) if reading.text else ()

    def _find(self, image: Grey, recogniser: Recogniser) -> Found:
        bundle = self.bundle
        context = ReadContext(
            image, self._detector, recogniser, self.map, bundle.sheet, bundle.page
        )
        return read_sheet(context) if bundle.unit == "word" else read_page(context)

    @cached_property
    def _detector(self) -> Detector:
        return Detector.of(self.bundle)


def _open_recogniser(bundle: Bundle) -> Network:
    network, config = open_network(bundle.network("recogniser"), "recogniser"), bundle.recogniser
    height, width, classes = network.shape
    if (height, classes) != (config.height, Alphabet(config.alphabet).classes):
        raise InputError(f"{bundle.path}: damaged; its config does not describe its recogniser")
    return AnyWidth(network, width, config.stride) if width and not config.width else network
