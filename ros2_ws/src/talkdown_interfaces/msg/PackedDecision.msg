# A Decision in flat arrays, which cross between nodes several times as fast.
string action
string message
GeoPose[<=1] waypoint
bool has_chosen      # if so, it comes before the candidates
string[] names
float64[] landmarks  # for each name: probability, lat, lon, then its four corners' lat and lon
