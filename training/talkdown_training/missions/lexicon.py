"""What people call things. Each entry is a pattern for `Dice.say`."""

COLOUR_WORDS = {
    "white": "white|white|bright white|whitish|off-white|snow-white|chalky white|ivory",
    "grey": "grey|gray|grey|gray|greyish|slate grey|ash grey|steel gray|cement-coloured|drab grey",
    "black": "black|black|very dark|near-black|jet black|charcoal|blackish|dark",
    "red": "red|red|red|reddish|crimson|scarlet|brick-red|cherry red|bright red|tomato red|ruby",
    "pink": "pink|pink|pinkish|salmon|rose|coral|salmon-pink|magenta|rosy",
    "orange": "orange|orange|terracotta|orangey|rust-orange|amber|copper|tangerine|peach",
    "yellow": "yellow|yellow|yellowish|mustard|golden|ochre|lemon|gold",
    "beige": "beige|tan|cream|sandy|sand-coloured|buff|khaki|straw-colored|taupe|pale brown",
    "brown": "brown|brown|brownish|rust-brown|chocolate|earthy brown|rust-coloured|bronze|mud-colored",
    "green": "green|green|green|greenish|emerald|bright green|leaf green|olive|jade",
    "teal": "teal|turquoise|blue-green|aqua|cyan|sea-green|greenish-blue|aquamarine",
    "blue": "blue|blue|blue|bright blue|bluish|cobalt|royal blue|azure|vivid blue",
    "purple": "purple|violet|purplish|mauve|lilac|plum|lavender",
}
SHADED_WORDS = {
    ("light", "grey"): "light grey|pale grey|light gray|silver|silvery|pale|whitish|light-coloured",
    ("dark", "grey"): "dark grey|dark gray|charcoal|dark|slate|gunmetal|graphite|almost black",
    ("light", "blue"): "light blue|pale blue|sky blue|baby blue|powder blue|faded blue|ice blue",
    ("dark", "blue"): "dark blue|navy|deep blue|navy blue|indigo|midnight blue",
    ("dark", "red"): "dark red|maroon|burgundy|deep red|wine-red|rust red|oxblood",
    ("light", "red"): "faded red|pale red|pinkish red|light red|coral",
    ("light", "green"): "light green|pale green|mint|lime green|mint green|sage",
    ("dark", "green"): "dark green|deep green|forest green|bottle green",
}
SHADE_WORDS = {"light": "light|pale", "dark": "dark|deep"}

SIZE_WORDS = {
    "big": "big|large|big|large|huge|wide|massive|sizeable|enormous|great big|broad",
    "small": "small|little|small|tiny|smallish|compact|wee",
    "long": "long|long|long narrow|narrow|long thin|elongated|skinny|slim|oblong",
    "square": "square|squarish|square-shaped|boxy",
    "rectangular": "rectangular|rectangle-shaped|oblong",
}
TRAIT_WORDS = {
    "flat": "flat|flat-topped", "gabled": "gabled|pitched|ridged", "hipped": "hipped|pyramid-shaped|four-sided",
    "metal": "metal|tin|sheet-metal|steel", "ribbed": "corrugated|ribbed|ridged metal", "tiled": "tiled|tile|slate",
    "concrete": "concrete|cement", "rusty": "rusty|rusted|rust-streaked|corroded", "bright": "bright|vivid|shiny",
    "faded": "faded|weathered|worn|washed-out|stained|old", "cluttered": "cluttered|messy", "striped": "striped|stripy",
    "patchy": "patchy|mottled|blotchy|patched", "l-shaped": "l-shaped|l shaped|angled", "round": "round|circular|domed",
    "triangular": "triangular|wedge-shaped|three-cornered", "stepped": "stepped|tiered", "walled": "walled|fenced",
    "gravel": "gravel|gravelly|stony", "sandy": "dry|bare|dusty|sandy", "overgrown": "overgrown|weedy|scrubby|wild",
    "ploughed": "ploughed|plowed|tilled|furrowed|freshly dug", "marked": "marked|lined|striped",
}  # fmt: skip
TRAIT_TAILS = {
    "solar": "with (solar panels|panels on the roof|solar cells|a solar array) (|on top|on it)",
    "roof-tank": "with (water tanks|a tank|a water tank) (on top|on the roof|on it)",
    "courtyard": "with (a courtyard|an inner yard)",
    "marked": "with (painted bays|white lines|marked spaces|parking lines)",
    "with-cars": "(with cars in it|full of cars|with some parked cars)",
    "cluttered": "with (equipment|vents|stuff|clutter) on (top|the roof|it)",
    "crops": "with (rows of crops|crop rows|vegetables)",
}

NOUNS = {
    "building": "roof|building|house|roof|building|rooftop|structure|place|property|one",
    "small building": "roof|shed|house|building|hut|cabin|outbuilding|shack|garage|cottage|kiosk|rooftop",
    "big building": "building|roof|warehouse|hall|factory|barn|shed|block|complex|school|depot|store|hangar|workshop",
    "trees": "trees|(clump|cluster|group|patch|stand|bunch) of trees|grove|wood|copse|thicket|woods|bushes|orchard",
    "single": "tree|(lone|single|solitary) tree|bush|treetop",
    "grass": "(patch|strip|area|plot) of grass|lawn|grassy (lot|plot|patch|area|field)|meadow|grass|pasture",
    "paved-lot": "(paved|concrete|asphalt|empty|vacant|open) (lot|yard|area)|yard|lot|forecourt|courtyard|plaza|apron",
    "field": "field|field|plot|(farm|crop) field|(patch|plot) of farmland|allotment|paddock",
    "paddy": "paddy|rice (field|paddy)|paddy field|field",
    "crops": "(crop|vegetable|planted) (field|plot|patch)|field|(vegetable|market) garden",
    "bare-ground": "(patch|area|plot|stretch) of (bare|open|) (ground|earth|dirt|soil)|dirt (lot|patch|yard)|clearing"
    "|(bare|empty|vacant|cleared) (lot|plot|ground)|wasteland|building site",
    "vehicle": "car|vehicle|car|van|parked car|pickup|sedan",
    "truck": "truck|lorry|vehicle|trailer",
    "bus": "bus|coach|vehicle|minibus",
    "parking-lot": "car park|parking lot|parking area|carpark|parking|lot|parking spaces",
    "water": "pond|pond|lake|(pool|body|patch) of water|reservoir|basin|water|lagoon",
    "greenhouse": "greenhouse|polytunnel|glasshouse|hothouse|plastic tunnel|greenhouses|hoop house",
    "cemetery": "cemetery|graveyard|burial ground|graves|plot of gravestones",
    "solar-panels": "solar (panels|farm|array|field|park)|(rows|bank) of solar panels|pv array",
    "bridge": "bridge|bridge|road bridge|overpass|footbridge|river crossing",
    "swimming-pool": "swimming pool|pool|outdoor pool|lido",
    "sports-ground": "sports (ground|field|pitch)|playing field|pitch|athletic field|school (field|playground)",
    "football": "(football|soccer) (pitch|field)|pitch|sports field|playing field",
    "baseball": "baseball (field|diamond)|ballpark|ball field|softball field|sports field",
    "court": "court|sports court|ball court|games court",
    "tennis": "tennis court|tennis courts|court",
    "basketball": "basketball court|court|hoops court",
    "running-track": "(running|athletics|oval|race) track|track and field|athletics field|sports oval|stadium",
    "tank": "(storage|water|fuel|round|oil|) tank|silo|cistern",
    "boat": "boat|vessel|barge|dinghy|ship",
    "junction": "junction|intersection|road junction|street corner|place where the roads meet",
    "3 arms": "t-junction|junction|intersection|fork (|in the road)|three-way (junction|intersection)|t intersection",
    "4 arms": "crossroads|intersection|junction|four-way (intersection|junction)|crossing of the two roads",
    "level-crossing": "(level|railway|railroad|rail|grade|train) crossing|place where the road crosses the tracks",
    "roundabout": "roundabout|traffic circle|rotary",
    "bend": "(bend|curve|turn|corner|kink) in the (road|street|lane|track)|bend|(sharp|road) bend|hairpin",
    "crosswalk": "zebra crossing|crosswalk|pedestrian crossing|(striped|white) crossing|crossing",
}
NOUN_TRAITS = ("single", "paddy", "crops", "truck", "bus", "football", "baseball", "tennis", "basketball")
"""Traits that change what a thing is called."""

LINE_NOUNS = {
    "road": "road|street|road|lane|side (street|road)|paved road",
    "highway": "main road|highway|(big|wide|busy) road|road|main street|avenue",
    "dirt-road": "dirt (road|track|path|lane)|track|path|farm track|unpaved road|lane|trail",
    "railway": "railway|tracks|railway line|train tracks|railroad|rail line",
    "river": "river|stream|canal|creek|channel|waterway",
}

NEVER_MAPPED = (
    "helipad|water tower|wind turbine|lighthouse|airport runway|golf course|ferris wheel|airplane|castle|marina|beach"
    "|windmill|circus tent|cooling tower|roller coaster|oil rig|helicopter|ski slope|waterfall|pier|hot-air balloon"
    "|airstrip|cruise ship|radio telescope|skate park|race circuit|dam|harbour|water slide|amphitheatre|hedge maze"
    "|golden dome|skyscraper|pyramid|satellite dish|landing pad|go-kart track|container port|vineyard|fountain"
)
"""Things that no training site holds."""
