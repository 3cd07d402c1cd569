"""Labels of several words, as maps in the main European languages phrase them.

In a pattern, `@` stands for a place name, `*` for a capitalised word of the language, `#` for a
small number, and `a|b` for one of two words.
"""

from dataclasses import dataclass

from kerasocr.data_gen.packs import ASSETS, load_lines
from kerasocr.data_gen.rng import Rng


@dataclass(frozen=True)
class Language:
    share: float  # of the generated sheets
    streets: str  # patterns, separated by semicolons or line breaks
    features: str


LANGUAGES = {
    "en": Language(
        4,
        """@ Street|St.|St|Road|Rd.|Avenue|Av.|Ave.|Lane|Place|Terrace|Row|Alley|Square|Walk|Court
        * Street|St.|Road|Lane|Way; North|South|East|West|N.|S.|E.|W.|Upper|Lower @ St.|Street|Ave.
        St. * Street|Road""",
        """@ River|R.|Creek|Cr.|Brook|Lake|Bay|Point|Pt.|Island|I.|Hill|Peak|Falls|Canyon|Valley
        @ Farm|House|Ho.|Lodge|Mill|Bridge|Ferry|Wharf|Park|Wood|Green|Common|Cottage|Station|Sta.
        * Rock|Dome|Ridge|Gap|Spring|Inn|Hall|Works|Yard|Co.; Mount|Mt.|Lake|Cape|C.|Fort|Ft.|Port @
        Old|New|Great|Little|North|South|East|West @; St. * Church|Ch.; Isle|Gulf|Bay|Parish of @
        @ & @ R.R.|Ry.|Railway; Post|Police|Pumping|Fire Office|Station; Site|Remains of *
        Grave|Coal|Timber|Brick|Lumber Yard|Shed; Gravel|Chalk|Clay|Sand Pit
        Pier|Ward|No.|Lot #""",
    ),
    "fr": Language(
        2,
        """Rue|R.|Quai|Boulevard|Boul.|Avenue|Av.|Impasse|Passage|Place|Chemin|Route de @
        Rue|R.|Quai|Cour|Allée|Ruelle du|des *; Rue|Place|Chemin de la *
        Rue|Faubourg|Fg. St.|Ste. *
        Rue|R.|Passage|Cité @; Rue Neuve|Vieille|Basse|Haute des|du *""",
        """Bois|Forêt|Château|Moulin|Ferme|Étang|Pont|Porte|Île|Lac|Golfe|Col|Canal|Église de @
        Hôtel|Jardin|Marché|Caserne|Hôpital|Théâtre|École|Cimetière|Barrière du|des *
        le|la|les|Le|La|Les *; @ sur|en|lès @; St.|Ste.|Mont|Cap|Grand|Petit *; @ Riv.|R.|Fl.""",
    ),
    "de": Language(
        2,
        """@ Strasse|Straße|Str.|Gasse|Weg|Allee|Platz|Damm|Graben; Alte|Neue|Grosse|Kleine * Gasse
        Am|Im|Zum|Beim *; An|Auf|Hinter der *; Weg|Strasse nach|von @""",
        """Ober|Unter|Nieder|Gross|Gr.|Kl.|Klein|Alt|Neu|Bad|St.|Schloss|Kloster|Amt @
        @ Berg|B.|Wald|See|Bach|Fl.|Thal|Mühle|M.|Hof|Heide|Kirche|Thor|Brücke|Bhf.|Hütte|Höhe
        @ am|im|bei|a. @; Herzogthum|Grafschaft|Canton|Kreis @""",
    ),
    "es": Language(
        2,
        """Calle|C.|Callejón|Camino|Paseo|Avenida|Calzada|Plaza|Plazuela de @; Calle|Plaza del *
        Calle|C. de la|los|las *; Calle de San|Santa|Sn. *; Calle|Av. *; Camino á|para @""",
        """Río|Rio|R.|Arroyo|Cerro|Sierra|Laguna|Isla|Punta|Pta.|Cabo|Puerto|Bahía|Hacienda de @
        Iglesia|Convento|Capilla|Molino|Puente|Cuartel|Fábrica|Rancho|Barrio de San|Santa|Sta.|la *
        San|Santa|Sn.|Sta.|El|La|Los|Las *; Casa|Palacio|Huerta|Fuente del *; Río|Monte @""",
    ),
    "it": Language(
        1,
        "Via|V.|Corso|Vicolo|Strada|Piazza|Viale di|del|della|dei *; Via|Borgo|Porta|Contrada @",
        """Monte|M.|Fiume|F.|Torrente|Lago|Capo|Isola|Valle|Castel|Torre|Villa|Ponte|Golfo di @
        S.|San|Santa|Sta. *; Palazzo|Chiesa|Casa|Monte|Cima *""",
    ),
    "nl": Language(
        0.6,
        "@ straat|Straat|Gracht|Weg|Steeg|Kade|Laan|Dijk; Oude|Nieuwe|Korte|Lange * Straat|Gracht",
        "De|Het|Den|Oud|Nieuw|Groot|Klein *; @ Polder|Meer|Vaart|Molen|Kerk|Sluis; Land|Huis van @",
    ),
    "pt": Language(
        0.4,
        "Rua|R.|Travessa|Largo|Praça|Estrada|Calçada do|da|dos|das *; Rua|Avenida de @",
        "Rio|Serra|Ilha|Cabo|Ponta|Quinta|Ribeira|Lagoa de @; São|Santa|S.|Vila|Porto *",
    ),
}


class Phrases:
    """Draws street names and the names of other features, in one of `LANGUAGES`."""

    def __init__(self) -> None:
        names = [f"{code}_{kind}" for code in LANGUAGES for kind in ("places", "words")]
        self._lists = dict(zip(names, load_lines(ASSETS / "map_names.npz", *names), strict=True))
        self._patterns = {
            (code, street): _parse(language.streets if street else language.features)
            for code, language in LANGUAGES.items()
            for street in (False, True)
        }

    def language(self, random: Rng) -> str:
        return random.weighted({code: language.share for code, language in LANGUAGES.items()})

    def __call__(self, random: Rng, language: str, street: bool = False) -> list[str]:
        """The words of one label."""
        pattern = random.choice(self._patterns[language, street])
        parts = (self._fill(random, language, random.choice(choices)) for choices in pattern)
        return " ".join(parts).split()

    def _fill(self, random: Rng, language: str, token: str) -> str:
        if token == "@":
            return random.choice(self._lists[f"{language}_places"])
        if token == "*":
            return random.choice(self._lists[f"{language}_words"]).capitalize()
        return str(random.randint(1, 40)) if token == "#" else token


def _parse(patterns: str) -> list[list[list[str]]]:
    """The choices for each word of each pattern."""
    lines = patterns.replace(";", "\n").splitlines()
    return [[word.split("|") for word in line.split()] for line in lines]
