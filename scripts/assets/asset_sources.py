"""The fonts behind the asset packs, and how often each is chosen.

A source is a Debian package (fonts-*) or an npm package of the @fontsource scope. A Debian entry
gives a glob of file names. An npm entry gives weights, with i for the italic.
"""

MAP_FACES: list[tuple[str, str, float]] = [
    # Modern faces, as engravers cut them.
    ("fonts-oldstandard", "*.ttf", 5),
    ("fonts-cmu", "cmun[rt][mi].ttf", 3),
    ("fonts-cmu", "cmunb[xi].ttf", 2.5),
    ("fonts-cmu", "cmun[cu]i.ttf", 2),
    ("fonts-cmu", "cmunrb.ttf", 1.5),
    ("fonts-cmu", "cmuns[sxil].ttf", 1),
    ("fonts-cmu", "cmuno[rb][mx].ttf", 1.5),
    ("fonts-cmu", "cmunoti.ttf", 1),
    ("fonts-cmu", "cmunssdc.ttf", 1),
    ("fonts-century-catalogue", "*.ttf", 2),
    ("fonts-texgyre", "texgyreschola-*.otf", 3),
    ("bodoni-moda", "400 400i 600 600i 900 900i", 1.5),
    ("libre-bodoni", "400 400i 700 700i", 2.5),
    ("playfair-display", "400i 600 800i", 1),
    ("gfs-didot", "400", 1),
    ("bentham", "400", 2),
    ("prata", "400", 1),
    ("vidaloka", "400", 1),
    ("oranienbaum", "400", 1),
    ("imbue", "400 700", 1),
    ("unna", "400i 700 700i", 1.5),
    # Old faces.
    ("fonts-ebgaramond", "EBGaramond08-*.otf", 0.7),
    ("fonts-cardo", "Cardo[bi]*.ttf", 0.7),
    ("fonts-fanwood", "FanwoodText*.otf", 0.7),
    ("fonts-texgyre", "texgyrebonum-*.otf", 1.2),
    ("fonts-texgyre", "texgyretermes-*.otf", 1),
    ("fonts-texgyre", "texgyrepagella-bold*.otf", 0.7),
    ("im-fell-english", "400 400i", 1),
    ("im-fell-dw-pica", "400 400i", 0.7),
    ("im-fell-french-canon", "400 400i", 0.7),
    ("libre-caslon-text", "400 400i 700", 1),
    ("libre-baskerville", "400 400i 700", 1),
    ("baskervville", "400 400i", 1.5),
    ("sorts-mill-goudy", "400 400i", 0.7),
    ("radley", "400 400i", 0.7),
    # Fat faces, Clarendons and slabs.
    ("abril-fatface", "400", 1.5),
    ("gravitas-one", "400", 1.5),
    ("ultra", "400", 0.7),
    ("bevan", "400 400i", 0.7),
    ("besley", "400 400i 600 600i 800 800i", 2),
    ("trocchi", "400", 1.5),
    ("coustard", "400 900", 1),
    ("cutive", "400", 1.5),
    ("arvo", "400 400i 700 700i", 0.8),
    ("rokkitt", "400 700", 1),
    ("solway", "400 700", 1),
    ("josefin-slab", "600 600i", 0.7),
    ("stint-ultra-expanded", "400", 1),
    ("stint-ultra-condensed", "400", 0.7),
    ("special-elite", "400", 0.7),
    # Grotesques and draughtsmen's letters.
    ("fonts-routed-gothic", "routed-gothic.ttf", 2),
    ("fonts-routed-gothic", "routed-gothic-italic.ttf", 2),
    ("fonts-routed-gothic", "routed-gothic-narrow.ttf", 1.5),
    ("fonts-routed-gothic", "routed-gothic-wide-italic.ttf", 2),
    ("fonts-texgyre", "texgyreheros*.otf", 1.2),
    ("fonts-texgyre", "texgyreadventor-[ri]*.otf", 0.6),
    ("libre-franklin", "300 400i 500 700 700i", 1.3),
    ("work-sans", "400 500i 700", 1),
    ("oswald", "300 500", 1.3),
    ("news-cycle", "400 700", 1.5),
    ("pathway-gothic-one", "400", 2),
    ("league-gothic", "400", 1),
    ("archivo-narrow", "400 600i", 1),
    ("archivo-black", "400", 1),
    ("barlow-condensed", "400 600", 1),
    ("overpass", "400 700i", 1),
    ("jost", "400 400i 600", 0.8),
    ("josefin-sans", "400 600i", 0.6),
    ("michroma", "400", 0.7),
    ("krona-one", "400", 0.7),
    # Scripts, blackletter and ornamented capitals.
    ("fonts-levien-typoscript", "*.otf", 0.6),
    ("fonts-texgyre", "texgyrechorus-*.otf", 0.6),
    ("pinyon-script", "400", 0.7),
    ("petit-formal-script", "400", 1.2),
    ("unifrakturmaguntia", "400", 0.8),
    ("unifrakturcook", "700", 0.5),
    ("rye", "400", 0.4),
    ("londrina-outline", "400", 0.2),
    ("jacques-francois-shadow", "400", 0.6),
    ("kalam", "300", 0.5),
    ("architects-daughter", "400", 0.4),
    ("edu-sa-beginner", "400", 0.5),
]

# The type that forms are printed in.
PRINT_FACES: list[tuple[str, str]] = [
    ("fonts-morisawa-bizud-gothic", "BIZUDPGothic-Regular.ttf"),
    ("fonts-morisawa-bizud-mincho", "BIZUDMincho-Regular.ttf"),
]

HAND_FACES: list[tuple[str, str, float]] = [
    # Copperplate and round hands.
    *((name, "400", 1.2) for name in """
        italianno parisienne allura alex-brush great-vibes rouge-script meie-script niconne
        playball marck-script dancing-script arizonia qwigley
    """.split()),
    # Chancery and manuscript hands.
    *((name, "400", 1.2) for name in """
        tangerine meddon fondamento eagle-lake jim-nightshade felipa quintessential
        la-belle-aurore homemade-apple cedarville-cursive bad-script
    """.split()),
    ("charm", "400 700", 1.2),
    ("im-fell-great-primer", "400i", 2),
    ("im-fell-double-pica", "400 400i", 1.5),
    ("cormorant-garamond", "400i 500", 1.5),
    # Draughtsmen's capitals and figures.
    *((name, "400", 1) for name in "patrick-hand handlee neucha coming-soon caveat".split()),
]  # fmt: skip

# The last field says how much of the font is traced: all of it, all but the level-2 kanji
# ("common"), all but the kanji ("kana"), the kanji alone, or ASCII ("latin").
WRITERS: list[tuple[str, str, float, str]] = [
    ("fonts-seto", "setofont.ttf", 2, "all"),
    ("fonts-kiloji", "kiloji.ttf", 1.5, "all"),
    ("fonts-yozvox-yozfont-standard-kana", "YOzRS_.ttf", 2.5, "all"),
    ("fonts-yozvox-yozfont-new-kana", "YOzRN_.ttf", 2, "kana"),
    ("fonts-yozvox-yozfont-antique", "YOzRA_.ttf", 1.5, "kana"),
    ("fonts-yozvox-yozfont-cute", "YOzRC_.ttf", 1.5, "kana"),
    ("fonts-yozvox-yozfont-edu", "YOzRE_.ttf", 1, "kana"),
    ("fonts-klee", "KleeOne-Regular.ttf", 1, "common"),
    ("fonts-yusei-magic", "*.ttf", 1, "common"),
    ("fonts-aoyagi-kouzan-t", "*.ttf", 1, "common"),
    ("fonts-aoyagi-soseki", "*.ttf", 0.7, "kana"),
    ("fonts-kouzan-mouhitsu", "kouzan-mouhitsu.ttf", 1.2, "common"),
    ("fonts-kouzan-mouhitsu", "kouzan-mouhitsu-gyosho.ttf", 0.8, "common"),
    ("yomogi", "400", 2, "common"),
    ("zen-kurenaido", "400", 2, "common"),
    ("yuji-syuku", "400", 0.6, "kana"),
    ("yuji-mai", "400", 0.8, "kana"),
    ("yuji-boku", "400", 0.6, "kana"),
    ("zen-maru-gothic", "300", 0.5, "kana"),
    ("long-cang", "400", 1.5, "kanji"),
    ("zhi-mang-xing", "400", 0.4, "kanji"),
    *(
        (name, "400", 1, "latin")
        for name in """
            caveat kalam patrick-hand reenie-beanie indie-flower shadows-into-light
            gochi-hand architects-daughter nothing-you-could-do la-belle-aurore
            covered-by-your-grace gloria-hallelujah handlee neucha bad-script
            nanum-pen-script gaegu schoolbell coming-soon cedarville-cursive mynerve
            edu-sa-beginner just-me-again-down-here waiting-for-the-sunrise
        """.split()
    ),
]
