"""The range of handwriting. Lengths are in ems, a kanji's height; angles are in radians."""

from dataclasses import dataclass, field, replace

from kerasocr.data_gen.degrade import ScanRanges
from kerasocr.data_gen.rng import Range

_SCANNER = ScanRanges(
    contrast=(0.25, 1.0),
    shading=0.06,
    blur_chance=0.25,
    blur=(0.4, 1.0),
    noise=(0.003, 0.06),
    jpeg_chance=0.2,
    jpeg_quality=(25, 80),
    bilevel_chance=0.04,
)


@dataclass(frozen=True)
class HabitRanges:
    """The habits of fast, narrow and elderly hands. A range that starts below 0 is often unused."""

    haste: Range = (-0.6, 1.0)  # multiplies each value that is marked "in haste"
    quick_kana_chance: float = 0.4  # in haste: of a kana written like a digit or a letter
    joined_kana_chance: float = 0.45  # in haste: of the pen staying down from one kana to the next
    crowding: float = 0.1  # in haste: how much further characters overlap

    composing: Range = (0.12, 0.65)  # share of kanji built from radicals, from no haste to most
    short_radical_chance: float = 0.9  # in haste: of a radical having its short form
    run_on_chance: float = 0.7  # in haste: of a radical written without lifting the pen
    borrowed_radical_chance: float = 0.55  # of a radical shaped as another writer's whole kanji
    radical_shift: float = 0.06  # at most
    radical_scale: float = 0.22  # at most
    parting: Range = (-0.06, 0.26)  # the added gap between a kanji's left and right sides
    side_shift: float = 0.04  # sigma of the right side's place against the left

    narrow_chance: float = 0.1
    narrow_width: Range = (0.52, 0.75)  # of a character, over its height
    shaky_chance: float = 0.08
    shake: Range = (0.008, 0.024)  # amplitude of the tremor
    shake_wavelength: Range = (0.18, 0.45)
    slight_punctuation_chance: float = 0.25
    punctuation_size: Range = (0.45, 0.9)
    punctuation_pressure: Range = (0.65, 1.0)
    real_digit_share: Range = (-0.2, 1.0)  # of digits that are taken from MNIST


@dataclass(frozen=True)
class FormStyle:
    """Lines from forms, where print stands beside handwriting and digits stand in cells."""

    chance: float = 0.1
    print_size: Range = (0.55, 1.15)  # beside handwriting
    print_tracking: Range = (0.0, 0.25)  # the gap that is added between printed characters
    print_tone: Range = (150, 255)
    bold_chance: float = 0.2
    gap: Range = (0.05, 0.8)  # between print and handwriting
    cell_width: Range = (1.0, 1.6)  # over the width of the widest character


@dataclass(frozen=True)
class Distortion:
    """How a hand departs from its patterns."""

    # The paper's local distortion: the sigma of each character's own affine map.
    shear: float = 0.07
    rotation: float = 0.05
    scale: float = 0.09
    translation: float = 0.045
    spacing: Range = (-0.03, 0.55)
    spacing_jitter: float = 0.07

    # The paper's global distortion. Its scale is `LineStyle.margin`.
    line_rotation: float = 0.06

    # The habits of one writer.
    messiness: Range = (0.4, 1.35)  # multiplies every sigma
    kana_messiness: float = 1.6  # and so does this, for characters of few strokes
    mixing: Range = (0.1, 0.7)  # share of characters taken from other writers
    slant: Range = (-0.12, 0.36)
    rise: Range = (-0.06, 0.33)  # of horizontal strokes, to the right
    aspect: Range = (0.62, 1.35)
    kana_size: Range = (0.58, 1.08)  # kanji of few strokes come near it
    kana_aspect: Range = (0.72, 1.12)  # on top of `aspect`
    latin_size: Range = (0.8, 1.5)
    drift: float = 0.06  # of the baseline
    shrink_chance: float = 0.08  # of a simple character written much smaller
    pause_chance: float = 0.05  # of a wide gap after a character

    # Within a character.
    elastic: float = 0.03
    part_shift: float = 0.038  # of its later strokes against its earlier ones
    stroke_shift: float = 0.013
    stroke_affine: float = 0.055
    tremor: float = 0.009
    omission: float = 0.025  # chance for each short stroke of a dense kanji
    shortening: Range = (-0.04, 0.16)  # of every stroke, so that they meet less
    rounding: Range = (0.0, 1.0)  # of corners
    unevenness: Range = (0.0, 0.5)  # pressure that a stroke may lack
    hooks: Range = (-0.4, 0.6)  # chance that the pen lands early or lifts late
    taper: Range = (0.0, 0.6)  # pressure lost by the end of a stroke
    joining: Range = (-0.4, 1.1)  # chance that the pen stays down between near strokes

    habits: HabitRanges | None = HabitRanges()


@dataclass(frozen=True)
class LineStyle:
    distortion: Distortion = field(default_factory=Distortion)
    scanner: ScanRanges = _SCANNER
    forms: FormStyle | None = FormStyle()
    vertical_chance: float = 0.16
    blank_chance: float = 0.008
    pen_width: Range = (0.022, 0.095)
    marker_chance: float = 0.12
    marker_width: Range = (0.08, 0.16)
    pressure: Range = (0.03, 0.25)  # sigma along a stroke
    pencil_chance: float = 0.3
    margin: Range = (-0.05, 0.18)
    loose_chance: float = 0.33
    loose_margin: Range = (0.05, 0.6)
    rule_chance: float = 0.33
    underline_chance: float = 0.12  # of a rule being a wavy or highlighted underline instead
    box_chance: float = 0.05
    neighbour_chance: float = 0.22
    speck_chance: float = 0.15
    low_resolution_chance: float = 0.2
    low_resolution: Range = (0.5, 1.0)


# Ly, Nguyen and Nakagawa's synthesis: affine maps and spacing alone, black on white.
PAPER = LineStyle(
    Distortion(
        messiness=(1, 1),
        kana_messiness=1,
        mixing=(0, 0),
        slant=(0, 0),
        rise=(0, 0),
        aspect=(1, 1),
        kana_size=(1, 1),
        latin_size=(1, 1),
        drift=0,
        shrink_chance=0,
        pause_chance=0,
        elastic=0,
        part_shift=0,
        stroke_shift=0,
        stroke_affine=0,
        tremor=0,
        omission=0,
        rounding=(0, 0),
        joining=(0, 0),
        shortening=(0, 0),
        kana_aspect=(1, 1),
        unevenness=(0, 0),
        taper=(0, 0),
        hooks=(0, 0),
        habits=None,
    ),
    ScanRanges(
        paper=(255, 255),
        contrast=(1, 1),
        shading=0,
        gamma=(1, 1),
        blur_chance=0,
        sharpen_chance=0,
        noise=(1e-6, 1e-6),
        jpeg_chance=0,
        bilevel_chance=0,
        negative_chance=0,
    ),
    forms=None,
    vertical_chance=0,
    blank_chance=0,
    pen_width=(0.05, 0.05),
    marker_chance=0,
    pressure=(0, 0),
    pencil_chance=0,
    loose_chance=0,
    rule_chance=0,
    box_chance=0,
    neighbour_chance=0,
    speck_chance=0,
    low_resolution_chance=0,
)

_UNDISTORTED = replace(
    PAPER.distortion, shear=0, rotation=0, scale=0, translation=0, line_rotation=0
)

STYLES = {"full": LineStyle(), "paper": PAPER, "none": replace(PAPER, distortion=_UNDISTORTED)}
