# The boxes of Detections in flat arrays, which cross between nodes several times as fast.
GeoPose pose
float64 stamp_s
float64 span_m
float32[] footprint_en  # four rows of east and north
float32[] boxes         # rows of OrientedBox's last five fields
float32[] scores
string[] classes
uint16[] labels         # each box's index in classes
