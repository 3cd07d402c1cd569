"""The channels of a detector's output. The generators draw the same channels as targets."""

STRIDE = 2  # image pixels to one pixel of the maps

CORE = 0  # logit: on the middle of a word's or line's band
LINK = 1  # logit: on the stretch between two words of one label
HEIGHT = 2  # log of the band's height over UNIT_HEIGHT
DIRECTION = slice(3, 5)  # cosine and sine of the reading direction, y down
AXIS = slice(5, 7)  # the same of twice the angle, which holds even where the direction is unsure
COUNT = 7

UNIT_HEIGHT = 20.0  # pixels
CORE_HEIGHT = 0.45  # share of the band's height that the core covers
CORE_INSET = 0.15  # heights by which the core stops short of each end

# Outputs share one int8 scale, so the small-valued regressions are stored magnified.
REGRESSION_GAIN = 6.0

# The heights that a detector is taught, in pixels. Larger text is found on a smaller image.
MIN_HEIGHT, MAX_HEIGHT = 5.0, 64.0
