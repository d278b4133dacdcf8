"""Every topic, service and action: its name, type and quality of service. Names are relative to the namespace."""

from typing import Any, NamedTuple

from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Float64, String
from std_srvs.srv import Trigger
from talkdown_interfaces import action, msg, srv

from talkdown_ros.graph import IMAGE_TOPIC, INFO_TOPIC


class Topic(NamedTuple):
    name: str
    type: Any
    qos: QoSProfile


class Service(NamedTuple):
    name: str
    type: Any


_EVENTS = QoSProfile(depth=10)
_LATEST = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
"""For what is sent once and must reach a node that is found late. Never for a command."""

FLY = Service("fly", action.Fly)
STOP = Service("stop", Trigger)
NOTICES = Topic("notices", String, _EVENTS)
STATE = Topic("state", msg.FlightState, _EVENTS)
LATEST_STATE = STATE._replace(qos=QoSProfile(depth=1))
"""For a reader that would rather skip a state than fall behind."""

IMAGE = Topic(IMAGE_TOPIC, Image, qos_profile_sensor_data)
CAMERA_INFO = Topic(INFO_TOPIC, CameraInfo, qos_profile_sensor_data)
LOOK = Topic("perception/look", Float64, _LATEST)
"""Asks for one frame taken at or after this time on the guard's clock."""
FRAME = Topic("perception/frame", msg.Frame, _LATEST)
DETECTIONS = Topic("perception/detections", msg.Detections, _LATEST)
GRID = Topic("perception/grid", msg.SemanticGrid, _LATEST)
PERCEPTION_FAULT = Topic("perception/fault", String, _EVENTS)

INSTRUCT = Service("navigator/instruct", srv.Instruct)
DECIDE = Service("navigator/decide", srv.Decide)
DESCRIBE = Service("navigator/describe", srv.Describe)

GET_STATE = Service("guard/get_state", srv.GetState)
CHECK_ROUTE = Service("guard/check_route", srv.CheckRoute)
SUBMIT_ORDER = Service("guard/submit_order", srv.SubmitOrder)
BRAKE = Service("guard/brake", srv.Brake)
FOLLOW_TICKET = Service("guard/follow_ticket", srv.FollowTicket)
TAKE_NOTICES = Service("guard/take_notices", srv.TakeNotices)
GET_TRACK = Service("guard/get_track", srv.GetTrack)
