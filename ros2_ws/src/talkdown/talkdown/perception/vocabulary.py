"""The names that labels, the built-in town and the default detector share."""

CLASSES = (
    "building", "trees", "grass", "paved-lot", "field", "bare-ground", "vehicle", "parking-lot", "water",
    "greenhouse", "cemetery", "solar-panels", "bridge", "swimming-pool", "sports-ground", "court", "running-track",
    "tank", "boat", "junction", "level-crossing", "roundabout", "bend",
)  # fmt: skip

LINES = ("road", "highway", "dirt-road", "railway", "river")
"""Things too long for a box. The detector marks them on a raster."""

COLOURS = (
    "white", "grey", "black", "red", "pink", "orange", "yellow", "beige", "brown", "green", "teal", "blue", "purple",
)  # fmt: skip
SHADES = ("light", "dark")
