string name  # "long blue roof"
float64 lat
float64 lon
LatLon[] corners
float64 probability
