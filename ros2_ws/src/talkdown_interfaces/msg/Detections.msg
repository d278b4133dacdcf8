# What one frame shows. talkdown.perception.observations gives the tensors' shapes.
GeoPose pose
float64 stamp_s  # the frame's
OrientedBox[] boxes
Tensor footprint_en
float64 span_m
Tensor features
Tensor lines
Tensor image_features
