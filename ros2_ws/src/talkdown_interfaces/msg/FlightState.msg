std_msgs/Header header        # when the pose was measured, in ROS time
GeoPose[<=1] pose             # empty before the first fix
float64 stamp_s               # when the pose was measured, on the guard's clock
float64 age_s
float64 speed_m_s
LatLon[<=1] home
bool airborne
int16 battery_percent         # -1 if unknown
float64 distance_remaining_m  # along the active order's route
string takeover               # who or what has the drone; empty while Talkdown has it
