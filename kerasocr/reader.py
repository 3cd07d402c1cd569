"""The public way to read images."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from kerasocr import images
from kerasocr.bundle import Bundle
from kerasocr.decoding import Lexicon, NGram
from kerasocr.errors import InputError
from kerasocr.gazetteer import Area, Gazetteer
from kerasocr.images.colour import with_colour
from kerasocr.images.polarity import page_polarities
from kerasocr.inference.backends import AnyWidth, Network, open_network
from kerasocr.inference.detector import Detector
from kerasocr.inference.recogniser import Recogniser
from kerasocr.pipelines import places
from kerasocr.pipelines.context import ReadContext
from kerasocr.pipelines.crop import crop_items, read_crops
from kerasocr.pipelines.fax import read_fax, with_square_pixels
from kerasocr.pipelines.orientation import Found
from kerasocr.pipelines.page import read_page
from kerasocr.pipelines.sheet import read_sheet
from kerasocr.preprocess import Grey
from kerasocr.results import Item, Page
from kerasocr.text import Alphabet
from kerasocr.utils.parallel import MapFn, bounded_map, chunks_by_weight, cores

if TYPE_CHECKING:
    from kerasocr.forms.read import FormReader

_COLOUR_PIXELS = 1 << 26  # a larger sheet is read in grey alone, since colour triples its memory
_GROUP_PIXELS, _GROUP_CROPS = 1 << 22, 64  # of the crops that are read together, at most


class Reader:
    """Reads map sheets, handwritten pages, forms and crops. Threads may share one reader.

    Args:
        model: A preset ("maps" or "handwriting"), or the folder of a bundle or an export.
        threads: How many share the work on one image; by default, one per core. The results do not
            depend on it.
        fast: Leave out the second search of doubtful text, which trades accuracy for speed.
        lexicon: A file of names to prefer.
        gazetteer: A GeoNames dump or a table of place names. It guides the reading of a map, and
            sets the `place` of the labels that it holds.
        crs: The coordinate system, such as "EPSG:27700", of scans that name none. It tells which
            of the gazetteer's places are near.
        ngram: An n-gram file to use in place of the model's own.
        charset: Read only "digits", "katakana", "hiragana" or the given characters.
        greedy: Decode without beam search, n-gram or lexicon.
        n_best: How many readings to keep for each item.
        fields: One or more template files. Each image is then read as a form.
        max_pixels: A larger page is refused.

    >>> import numpy as np
    >>> Reader("maps").read(np.full((30, 90), 255, np.uint8), crop=True).text
    ''
    """

    def __init__(
        self,
        model: str | Path = "maps",
        *,
        threads: int | None = None,
        lexicon: str | Path | None = None,
        gazetteer: str | Path | None = None,
        crs: str | None = None,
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

        if gazetteer and (fields or bundle.unit != "word"):
            raise InputError("a gazetteer is for maps; give other lists of names as a lexicon")
        self._gazetteer, self._crs = Gazetteer(gazetteer) if gazetteer else None, crs
        self._lexicon = Lexicon.load(lexicon) if lexicon else None
        self._make_recogniser = recogniser = partial(
            Recogniser.of,
            bundle,
            _open_recogniser(bundle),
            n_best,
            fast,
            ngram=NGram.load(ngram) if ngram else bundle.ngram(),
            lexicon=self._lexicon,
            charset=charset,
            greedy=greedy,
        )
        self.recogniser = recogniser()
        self._recogniser_in = lru_cache(2)(self._guided_recogniser)
        self._forms: FormReader | None = None
        if fields:
            from kerasocr.forms import read as forms

            templates = [fields] if isinstance(fields, str | Path) else fields
            self._forms = forms.FormReader(
                templates, recogniser, lambda *args: self._find(*args).items, bundle.unit
            )

    def read(self, source: images.Source, crop: bool = False) -> Page:
        """Read a path, bytes, a PIL image or an array. With `crop`, it is one word or line."""
        return self._read(self._load_one(source, crop), 1, crop)

    def read_crops(self, sources: Iterable[images.Source]) -> Iterator[Page]:
        """Yield what `read(source, crop=True)` gives for each source, but faster.

        The crops are read in groups, on the calling thread. A bad one raises InputError, perhaps
        before the earlier crops of its group are yielded.
        """
        if images.is_file(sources):
            raise TypeError("read_crops takes several sources; for one, use read")
        # A camera's loop may fill the same array again before its group is read.
        kept = (source.copy() if isinstance(source, np.ndarray) else source for source in sources)
        pictures = (self._load_one(source, crop=True) for source in kept)
        for group in chunks_by_weight(pictures, _weight, _GROUP_PIXELS):
            try:
                pages = None if self._forms else self._read_crops(group)
            except InputError:  # one by one, the error names its image
                pages = None
            yield from pages or (self._read(picture, 1, crop=True) for picture in group)

    def read_pages(
        self,
        source: images.Source,
        crop: bool = False,
        set_aside: Callable[[InputError], object] | None = None,
    ) -> Iterator[Page]:
        """Read each page of a PDF, a TIFF or any other image.

        A page that is refused, such as a form that matches no template, raises InputError. If
        `set_aside` is given, it is called with that error instead, and the later pages are read.
        """
        for number, picture in enumerate(self._load(source, crop), 1):
            try:
                yield self._read(picture, number, crop)
            except InputError as error:
                if set_aside is None:
                    raise
                set_aside(error)

    def _load_one(self, source: images.Source, crop: bool) -> images.Picture:
        pictures = self._load(source, crop)
        picture = next(pictures)
        if next(pictures, None) is not None:
            name = images.name_of(source) or "the image"
            raise InputError(f"{name}: has several pages; use read_pages")
        return picture

    def _load(self, source: images.Source, crop: bool) -> Iterator[images.Picture]:
        """Yield each page in grey. A map's grey also shows lettering that only colour sets off."""
        plain = crop or self._forms or self.recogniser.fast or self.bundle.unit != "word"
        pictures = images.load_pictures(source, self.max_pixels, 0 if plain else _COLOUR_PIXELS)
        return map(self._in_grey, pictures)

    def _in_grey(self, picture: images.Picture) -> images.Picture:
        if picture.pixels.ndim == 2:
            return picture
        return picture._replace(pixels=with_colour(picture.pixels, self.map))

    def _read(self, picture: images.Picture, number: int, crop: bool) -> Page:
        page = self._page(picture, number)
        try:
            if crop and not self._forms:
                return self._read_crops([picture], number)[0]
            area = places.area_of(page, self._crs) if self._gazetteer else None
            fill = partial(self._filled, page, recogniser=self._recogniser_in(area))
            fits_form = self._forms and self._forms.fits(page.width, page.height)
            if picture.stretch == (1, 1) or fits_form:
                return self._with_places(fill(picture.pixels), area)
            return self._with_places(read_fax(fill, picture), area)
        except InputError as error:
            where = f", page {number}" if number > 1 else ""
            raise InputError(f"{page.image or 'image in memory'}{where}: {error}") from None

    def _read_crops(self, pictures: list[images.Picture], number: int = 1) -> list[Page]:
        readings = read_crops(self._recogniser_in(None), list(map(with_square_pixels, pictures)))
        return [
            self._with_places(self._page(picture, number, crop_items(reading, picture.pixels)))
            for picture, reading in zip(pictures, readings, strict=True)
        ]

    def _page(self, picture: images.Picture, number: int, items: tuple[Item, ...] = ()) -> Page:
        name, (height, width) = images.name_of(picture.source), picture.pixels.shape
        return Page(name, width, height, items, self.bundle.unit, number, picture.source)

    def _with_places(self, page: Page, area: Area | None = None) -> Page:
        if not self._gazetteer:
            return page
        return places.with_places(page, self._gazetteer, area, self._crs)

    def _guided_recogniser(self, area: Area | None) -> Recogniser:
        """A recogniser that prefers the gazetteer's names in an area, beside the lexicon's."""
        if not self._gazetteer:
            return self.recogniser
        names = self._gazetteer.lexicon(area)
        if self._lexicon:
            names = Lexicon.of_words(sorted(names.words + self._lexicon.words))
        return self._make_recogniser(lexicon=names)

    def _filled(self, page: Page, image: Grey, recogniser: Recogniser) -> Page:
        """The page with the text of its image."""
        if self._forms:
            form = self._forms.read(image)
            return replace(page, items=tuple(form.items), template=form.template)
        found = max(
            (self._find(positive, recogniser) for positive in page_polarities(image)),
            key=lambda found: sum(item.confidence * len(item.text) for item in found.items),
        )
        return replace(page, items=tuple(found.items), rotation=90 * found.turns)

    def _find(self, image: Grey, recogniser: Recogniser) -> Found:
        bundle = self.bundle
        context = ReadContext(
            image, self._detector, recogniser, self.map, bundle.sheet, bundle.page
        )
        return read_sheet(context, self._gazetteer) if bundle.unit == "word" else read_page(context)

    @cached_property
    def _detector(self) -> Detector:
        return Detector.of(self.bundle)


def _weight(picture: images.Picture) -> int:
    return max(picture.pixels.size, _GROUP_PIXELS // _GROUP_CROPS)


def _open_recogniser(bundle: Bundle) -> Network:
    network, config = open_network(bundle.network("recogniser"), "recogniser"), bundle.recogniser
    height, width, classes = network.shape
    if (height, classes) != (config.height, Alphabet(config.alphabet).classes):
        raise InputError(f"{bundle.path}: damaged; its config does not describe its recogniser")
    return AnyWidth(network, width, config.stride) if width and not config.width else network
