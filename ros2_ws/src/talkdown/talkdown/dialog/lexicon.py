"""The words of flying by dialog, by the part that they play."""

from collections.abc import Iterable

from talkdown.dialog.numbers import NUMBER_WORDS
from talkdown.perception import vocabulary


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def any_of(words: Iterable[str]) -> str:
    """A pattern."""
    return f"(?:{'|'.join(sorted(words))})"


def _with_plurals(text: str) -> frozenset[str]:
    def plural(noun: str) -> str:
        if noun.endswith("y") and noun[-2] not in "aeou":
            return noun[:-1] + "ies"
        return noun + ("es" if noun.endswith(("s", "x", "ch", "sh")) else "s")

    return frozenset(form for noun in text.split() for form in (noun, plural(noun)))


_COMMON_THINGS = _with_plurals(
    " ".join(vocabulary.CLASSES + vocabulary.LINES).replace("-", " ").replace("level", "").replace("running", "")
    + """
    apartment area barn basketball baseball beach block bush bus canal car carpark centre center chimney church circle
    cluster complex container corner cottage courtyard crop crossroad destination driveway edge entrance factory farm
    farmhouse farmland fence football forest fountain garage garden graveyard grove hangar harbor harbour hedge hill
    home hospital hotel house hut intersection island lake landmark lane lawn meadow motorway office orchard overpass
    paddy panel park patch path pavement pier pitch playground plot pond rectangle roof rooftop row runway school shed
    ship shop shrine soccer square stadium station stream street structure temple tennis tower trailer train tree
    triangle truck van vegetable vegetation village wall warehouse wood woodland yard
    """
)
_RARE_THINGS = _with_plurals(
    """
    abbey aeroplane aircraft airfield airplane airport airstrip alley allotment ambulance amphitheater amphitheatre
    annex annexe antenna apron aqueduct arch arena asphalt avenue awning backyard balcony bale ballpark bank barge
    barrack barrier basin bay bench berm bike billboard bleacher boardwalk boathouse bog bonfire booth boulder
    boulevard breakwater brickwork brook bulldozer bungalow bunker bypass cabin cafe camp camper campground campsite
    campus canoe canopy canyon caravan carport carriage carriageway castle cathedral cattle causeway chalet channel
    chapel cinema cistern clearing cliff clinic clubhouse clump coach coast coastline college compound concrete condo
    conifer conservatory construction coop copse cornfield corral cove cow cowshed crane crater creek crescent
    cropland crossroads crosswalk crowd culvert curve dam dealership debris deck depot desert diamond digger dike
    dinghy dish ditch dock dome dorm dormitory drain dump dumpster dune duplex dwelling dyke embankment enclosure
    estate estuary excavator expressway facility fairground fairway farmstead farmyard ferry flagpole flowerbed
    flyover foliage footbridge footpath forecourt fork fort foundation freeway furrow gable gantry gate gazebo glade
    glasshouse golf gorge granary grandstand grassland grave gravel gravestone greenery gully gym gymnasium hall
    hamlet haystack headstone heap hedgerow helicopter helipad herd hillside hilltop homestead hoophouse horse hostel
    inlet interchange jet jetty jungle junkyard kayak kiln kindergarten kiosk lagoon land landfill layby levee library
    lighthouse locomotive lodge lorry lumberyard mall manor mansion marina market marquee marsh mast median memorial
    mill minaret minivan moat monastery monument mosque motel mound mountain mud museum neighborhood neighbourhood
    nursery outbuilding outhouse oval paddock pad pagoda palace palm parasol parcel parkland pasture patio pavilion
    peninsula pen pergola pickup pile pine pipe pipeline pit plane plant plantation platform playfield plaza pole
    polytunnel pontoon porch port prison promenade property pub puddle pylon quad quarry quay racecourse racetrack
    rail railcar railroad ramp ranch ravine refinery reservoir residence resort restaurant ridge rink riverbank
    riverbed riverside roadside roadway rock rooves rubble ruin sailboat sand sandbank sandbar sandpit sawmill
    schoolyard scrapyard scrub scrubland sea seawall sedan settlement shack sheep shelter shipyard shore shoreline
    shrub shrubbery sidewalk siding silo site skatepark skylight skyscraper slab slipway slope smokestack soil spire
    stable stall statue steeple store storehouse strip stupa substation supermarket suv swamp synagogue tanker tarmac
    tarp tarpaulin taxi taxiway tent terminal terrace theater theatre thicket tomb tombstone townhouse tractor trail
    tram trampoline treeline trench tunnel turbine turf underpass university valley velodrome verge vessel viaduct
    villa vineyard wagon walkway wasteland waterfall waterfront waterway weir wetland wharf windmill workshop wreck
    yacht zebra extension hatchback marking minibus roofing wing array balloon circuit coaster flower hairpin hothouse
    lido maze motorboat pyramid rig rotary rowboat skiff telescope treetop wheel
    """
)
THINGS = _COMMON_THINGS | _RARE_THINGS
"""What can be seen from the air."""

STAND_INS = _with_plurals("one thing object place spot shape target goal")
"""Nouns that name a landmark only with a description: "the red one"."""

VERBS_TOO = _words("land home")
"""Things only where they are described: "the bare land", but not "land" or "go home"."""

NOT_PLACES = _words(
    """
    moon sun stars hell heaven future internet website web page menu settings answer meaning question recipe joke news
    date root sum bug error file email song movie chapter rules instructions toilet bathroom kitchen life day dog fox
    """
)

SIGHTS = _with_plurals(
    """
    fire smoke flag sign box cross hole line mark letter number door ring bar club game crash accident flood snow ice
    person people man men woman women child children kid boy girl team crew group body machine engine animal city town
    """
)
"""Everyday words for what may be seen, though no detector knows them. Other such words are seldom landmarks."""

MANNERS = _with_plurals(
    """
    sec second minute min moment hour while time speed pace rate knot mph kph kmh angle hurry rush step notch click
    smidge smidgen tad touch hair furlong inch fraction amount rest try favour favor break nap flip spin roll loop
    picture photo video light sideways fast slow full steady level low high again instead ok yes thanks sorry
    zoom zip dash rush race hop pop nip run jump swing push track drift slide shift strafe scoot advance reverse
    retreat wander cruise glide sweep steer point aim yaw pivot nudge creep stay remain carry roger captain sir
    gentle sharp hard quick easy battery camera weather
    """
)
"""Words for how to move and for the drone itself. They are not taken for an unknown landmark."""

COLOURS = frozenset(vocabulary.COLOURS) | _words(
    """
    gray taupe tan cream maroon crimson rust rusty terracotta brick silver silvery gold golden turquoise cyan aqua
    navy violet lime olive charcoal slate salmon ochre khaki reddish bluish blueish greenish greyish grayish brownish
    whitish yellowish pinkish blackish orangish orangey
    """
)
LOOKS = COLOURS.union(vocabulary.SHADES) | _words(
    """
    pale bright darker darkest lighter lightest brighter brightest paler faded shiny color colour colored coloured
    striped tiled metal metallic tin glass wooden plastic sandy grassy muddy wooded empty big bigger biggest large
    larger largest huge giant massive small smaller smallest little tiny long longer longest short shorter shortest
    wide wider widest narrow narrower narrowest thin skinny tall taller tallest medium sized round circular
    rectangular triangular oblong elongated curved shaped squarish flat pitched roofed lone lonely single isolated
    vacant parked ploughed plowed overgrown dense main twin old new abandoned derelict ruined damaged unfinished
    industrial residential leafy dry dusty rocky fenced walled open corrugated weathered hipped gabled irregular
    rounded detached shaded terraced bushy weedy patched sparse broad speckled stained cluttered cracked patchy
    colourful colorful tapered angled planted plain stone
    """
)
ORDINALS = _words("first second third fourth fifth sixth last nearest closest farthest furthest")
CHOICES = ORDINALS | _words(
    """
    next other another previous former latter same either neither both wrong near nearer close closer far farther
    further middle leftmost rightmost
    """
)
RELATIONS = _words(
    """
    above across adjacent against along alongside among around behind below beneath beside between beyond before after
    opposite inside outside over past surrounded through toward towards under underneath facing bordering nearby side
    end top bottom upper lower front rear back away
    """
)
COMPASS_WORDS = frozenset(
    point + ending
    for point in _words(
        """
        north east south west northeast southeast southwest northwest northnortheast eastnortheast eastsoutheast
        southsoutheast southsouthwest westsouthwest westnorthwest northnorthwest
        """
    )
    for ending in ("", "ern", "erly", "ward", "wards", "bound", "most", "ernmost")
)
TRAVEL = _words(
    """
    go going fly flying head heading move moving proceed continue travel navigate turn turning follow following cross
    pass passing passed approach reach reached find locate search look hover visit inspect take bring get come return
    climb descend ascend rise drop rotate face veer bear reaching crossing
    """
)
ORDER_VERBS = frozenset(verb for verb in TRAVEL if not verb.endswith("ed")) | _words(
    """
    land takeoff resume keep carry launch lift touch enter stop check survey overfly orbit film photograph zip pop hop
    nip dash
    """
)
_BEARINGS = _words(
    """
    left right ahead forward forwards backward backwards straight clock oclock clockwise anticlockwise
    counterclockwise slightly slight directly direction degree degrees bearing starboard shoulder diagonally position
    location distance metre metres meter meters feet foot yards kilometre kilometres kilometer kilometers mile miles
    altitude height higher
    """
)
_CONTROL = _words(
    """
    stop halt hold wait abort cancel pause freeze resume takeoff launch land landing please thanks drone never avoid
    status battery confirm
    """
)
DETERMINERS = _words("the a an that this those these some any your our my")
SENTENCE_WORDS = _words("is are was were be been has have had will would may might do does s re ll i you we")
"""What a bare description lacks."""
FUNCTION_WORDS = DETERMINERS | _words(
    """
    it its is are was were be been being has have had do does did will would should can could may might must of to in
    on at by for from with without into onto up down off out and or but then than so as if when where which while
    until till there here you your yours we us our i me they them their not no yes just about roughly approximately
    maybe very really quite bit some few several many all any each more most less now also only like kind sort see
    view sight current currently keep want need let way s t re ll d m ve o th st nd rd
    """
)
_SHORT_FORMS = _words(
    """
    ft yd yds km kms mi mtr mtrs klick klicks deg degs hdg nne ene ese sse ssw wsw wnw nnw infront uturn ish lefthand
    righthand leftward leftwards rightward rightwards rtl rth agl nw sw ne se pls plz thx okay nope yep yup nah dont
    doesnt didnt isnt cant wont shouldnt mustnt thats whats wheres youre theres lets don doesn didn isn aren wasn
    shouldn mustn couldn wouldn nevermind storey storeys favourite neighbour neighbours neighbouring kerb multi cul
    sac hvac centred est gaol intro maths mitre prise nett topo
    """
)

KNOWN_WORDS = frozenset().union(
    THINGS, STAND_INS, LOOKS, CHOICES, RELATIONS, COMPASS_WORDS, TRAVEL, FUNCTION_WORDS, NUMBER_WORDS,
    _BEARINGS, _CONTROL, _SHORT_FORMS,
)  # fmt: skip
RARE_WORDS = frozenset(word for word in _RARE_THINGS if len(word) < 7) - _CONTROL | _SHORT_FORMS
"""Known, but too unlikely to be what a typo meant."""
