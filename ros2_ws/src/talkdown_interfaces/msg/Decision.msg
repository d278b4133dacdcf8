string action           # move, arrived, ask or not_found
string message
GeoPose[<=1] waypoint
Candidate[<=1] chosen   # empty while the navigator searches
Candidate[] candidates  # best first
