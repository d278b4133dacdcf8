string GO_TO=GoTo
string HOLD=Hold
string TAKE_OFF=TakeOff
string LAND=Land
string COME_HOME=ComeHome
string RETURN_AND_LAND=ReturnAndLand
string RESUME=Resume

string kind
GeoPose waypoint            # GO_TO; TAKE_OFF reads its height alone
float64[<=1] image_stamp_s  # of the frame behind a GO_TO; empty for a move that needs no camera
