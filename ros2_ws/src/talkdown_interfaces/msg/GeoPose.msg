float64 lat          # WGS 84 degrees
float64 lon
float64 height_m     # above the take-off ground
float64 heading_deg  # compass: 0 is true north, 90 is east
float64 roll_deg     # positive with the right side down; 0 in a waypoint
float64 pitch_deg    # positive with the nose up; 0 in a waypoint
