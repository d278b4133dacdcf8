float64 lat  # WGS 84 degrees
float64 lon
