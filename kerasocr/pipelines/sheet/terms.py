"""The generic terms of place names in the main European languages, without case or accents."""

from kerasocr.text import fold


def _words(text: str) -> frozenset[str]:
    return frozenset(fold(word, "word") for word in text.split())


# Words that stand before the name proper, as in "Rue Neuve" and "Mount Hope".
OPENING = _words("""
    mount mt fort ft cape port saint sainte ste new old great gt little lit upper lower north south
    east west middle isle gulf loch lough glen royal national
    rue ruelle quai impasse passage chemin route allée cour faubourg cité bois forêt château moulin
    ferme étang pont porte île lac golfe hôtel jardin marché église mont cap grand grande petit
    petite ober unter nieder gross klein alt alte neu neue bad schloss kloster sankt
    calle callejón camino paseo avenida calzada plaza plazuela río arroyo cerro sierra laguna isla
    punta cabo puerto bahía hacienda iglesia convento capilla puente rancho barrio san santa
    sta sto santo
    casa palacio via corso vicolo strada piazza viale monte fiume lago capo isola valle castel torre
    villa ponte golfo porta rua travessa largo praça serra ilha são vila oude nieuwe
""")
# Words that stand after it, as in "Canal Street" and "Rock Creek".
CLOSING = _words("""
    street st road rd avenue av ave lane ln drive dr way place pl terrace ter row alley square sq
    court ct boulevard blvd highway hwy river riv creek cr ck brook br branch fork fk run bay lake
    lk pond point pt island islands is hill hills peak mountain mountains mtn mts falls canyon
    valley ridge range gap pass springs spring marsh swamp farm house ho lodge mill mills bridge
    ferry wharf dock park pk wood woods forest green grove common cottage station sta junction jc
    church ch chapel school hall inn hotel hospital works yard co county township twp city town
    beach harbor harbour canal reservoir res cemetery cem railway ry rr office sea ocean sound
    strasse str gasse weg platz damm graben berg wald see bach fl thal tal mühle hof heide kirche
    thor brücke straat gracht steeg kade laan dijk polder
""")
# The names of streets are often strung out along them, with wide gaps.
STREETS = _words("""
    street st road rd avenue av ave lane drive terrace boulevard blvd rue quai chemin route
    strasse str gasse calle camino paseo avenida calzada via corso rua straat
""")
# Words that neither start nor end a name.
JOINING = _words("""
    of the and on upon de du des la le les sur en aux del los las el y para con di della dei do da
    dos das am im an auf bei der den von zum nach van het
""")
