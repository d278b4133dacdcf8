string label
float32 score      # 0 to 1
float32 east_m     # of the centre, from the point under the drone
float32 north_m
float32 length_m
float32 width_m
float32 angle_rad  # of the long side, counter-clockwise from east
