"""Every topic, service and action: its name, type and quality of service. Names are relative to the namespace."""

import importlib
import importlib.util
from typing import Any, NamedTuple

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Odometry, Path
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy, qos_profile_sensor_data
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import BatteryState, CameraInfo, Image, NavSatFix
from std_msgs.msg import Float64, String
from std_srvs.srv import Trigger
from talkdown_interfaces import action, msg, srv
from visualization_msgs.msg import MarkerArray

from talkdown import limits
from talkdown_ros.bags import layout
from talkdown_ros.graph import IMAGE_TOPIC, INFO_TOPIC, STATE_TOPIC


class Topic(NamedTuple):
    name: str
    type: Any
    qos: QoSProfile
    reader_qos: QoSProfile | None = None
    """Where it differs from the writer's."""
    silent_after_s: float | None = None
    """For a steady stream: when its reader's diagnostics name it."""

    @property
    def listening_qos(self) -> QoSProfile:
        return self.reader_qos or self.qos

    def __hash__(self) -> int:
        return hash(self.name)


class Service(NamedTuple):
    name: str
    type: Any


_EVENTS = QoSProfile(depth=10)
_LATEST = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
"""For what is sent once and must reach a node that is found late. Never for a command."""
_RECENT = QoSProfile(depth=50, durability=DurabilityPolicy.TRANSIENT_LOCAL)
"""For a record, of which a reader that is found late must miss nothing."""
RECORDED_LOOKS = QoSProfile(depth=limits.MAX_MOVES + 1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
"""The same for frames, which are large: those of one search."""
_SILENT_S = 3.0


def _from_anyone(depth: int) -> QoSProfile:
    """A best-effort reader hears reliable writers too, but not the reverse."""
    return QoSProfile(depth=depth, reliability=ReliabilityPolicy.BEST_EFFORT)


def _if_installed(package: str, name: str) -> Any:
    """For messages that not every ROS install has. A topic without a type is not published."""
    return getattr(importlib.import_module(f"{package}.msg"), name) if importlib.util.find_spec(package) else None


def life(node: str) -> Topic:
    """A new id each time that `node` becomes active, `STARTING` before that, and nothing while it is kept inactive."""
    return Topic(f"{node}/life", String, _LATEST)


STARTING = "starting"
FLY = Service("fly", action.Fly)
GOAL_QUEUES = dict.fromkeys(("goal_service_qos_profile", "result_service_qos_profile"), QoSProfile(depth=1000))
"""With ROS's usual ten, a burst of goals would push earlier ones out unanswered."""
STOP = Service("stop", Trigger)
NOTICES = Topic(layout.NOTICES.topic, String, _EVENTS)
DECISION = Topic("decision", msg.Decision, _LATEST)
DIAGNOSTICS = Topic("/diagnostics", DiagnosticArray, _EVENTS)
CLOCK = Topic("/clock", Clock, _EVENTS)
STATE = Topic(STATE_TOPIC, msg.FlightState, _EVENTS, _from_anyone(depth=20), _SILENT_S)
LATEST_STATE = STATE._replace(reader_qos=_from_anyone(depth=1))
"""For a reader that would rather skip a state than fall behind."""

IMAGE = Topic(IMAGE_TOPIC, Image, qos_profile_sensor_data, silent_after_s=_SILENT_S)
NEWEST_IMAGE = IMAGE._replace(reader_qos=_from_anyone(depth=1))
CAMERA_INFO = Topic(INFO_TOPIC, CameraInfo, qos_profile_sensor_data)
LOOK = Topic("perception/look", Float64, _LATEST)
"""Asks for one frame taken at or after this time on the guard's clock."""
FRAME = Topic(layout.FRAME.topic, msg.Frame, _LATEST)
DETECTIONS = Topic(layout.DETECTIONS.topic, msg.Detections, _LATEST)
GRID = Topic("perception/grid", msg.SemanticGrid, _LATEST)
OBSERVATION = Topic("perception/observation", msg.Observation, _LATEST)
PERCEPTION_FAULT = Topic("perception/fault", String, _EVENTS)
GLIMPSE = Topic("perception/glimpse", msg.Frame, _LATEST)
"""A frame a second while it has a listener. No model runs on it."""

FLIGHT_INFO = Topic(layout.INFO.topic, msg.FlightInfo, _LATEST)
DIALOG = Topic(layout.DIALOG.topic, msg.Utterance, _RECENT)
CONSULTATIONS = Topic(layout.CONSULTATIONS.topic, msg.Consultation, _RECENT)
VERDICTS = Topic(layout.VERDICTS.topic, msg.Verdict, _RECENT)

POSE = Topic(layout.POSE.topic, PoseStamped, _EVENTS)
ODOMETRY = Topic("odom", Odometry, _EVENTS)
FIX = Topic(layout.FIX.topic, NavSatFix, _EVENTS)
BATTERY = Topic("battery_state", BatteryState, _EVENTS)
PATH = Topic("path", Path, _LATEST)
ROUTE = Topic("route", Path, _LATEST)
"""The ends of the legs that are still to be flown."""
FENCE = Topic("fence", MarkerArray, _LATEST)
"""One line for each `Border`, with its kind as the namespace."""
TF = Topic("/tf", _if_installed("tf2_msgs", "TFMessage"), _EVENTS)
MARKERS = Topic("markers", MarkerArray, _LATEST)
ANNOTATED = Topic("camera/image_annotated", Image, _LATEST)
DETECTIONS_2D = Topic("camera/detections", _if_installed("vision_msgs", "Detection2DArray"), _LATEST)

INSTRUCT = Service("navigator/instruct", srv.Instruct)
DECIDE = Service("navigator/decide", srv.Decide)
DESCRIBE = Service("navigator/describe", srv.Describe)
PLAN_ROUTE = Service("streets/plan_route", srv.PlanRoute)

GET_STATE = Service("guard/get_state", srv.GetState)
CHECK_ROUTE = Service("guard/check_route", srv.CheckRoute)
SUBMIT_ORDER = Service("guard/submit_order", srv.SubmitOrder)
BRAKE = Service("guard/brake", srv.Brake)
FOLLOW_TICKET = Service("guard/follow_ticket", srv.FollowTicket)
TAKE_NOTICES = Service("guard/take_notices", srv.TakeNotices)
GET_TRACK = Service("guard/get_track", srv.GetTrack)
