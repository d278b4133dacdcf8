float64 stamp_s  # the frame's
Tensor cells     # N * N rows, from the front left
