# All that the navigator takes from one frame: Detections and SemanticGrid in one.
PackedBoxes boxes
Tensor features
Tensor lines
Tensor image_features
Tensor cells
