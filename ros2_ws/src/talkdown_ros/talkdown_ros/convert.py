"""The core's types to messages and back. Nothing is rounded, so that nodes decide as one process does.

It serves ROS's messages and a bag's alike, and imports ROS only to make one of the first.
"""

import array
import sys
from dataclasses import asdict
from typing import get_args

import numpy as np

from talkdown.arrays import Array
from talkdown.camera import Frame, Intrinsics, Mount
from talkdown.flight.entries import Call, Consultation, Utterance, Verdict
from talkdown.flight.result import Outcome, Shortfall, TurnResult, sketch
from talkdown.frames import LocalFrame, Pose, Waypoint
from talkdown.guard import Cause, FlightState, GoTo, Order, Status, TakeOff, Ticket
from talkdown.navigation.decision import Action, Candidate, Decision
from talkdown.orientation import enu_from_flu, quaternion
from talkdown.perception.observations import Detections, SemanticGrid
from talkdown_ros.images import image_from_msg, image_to_msg
from talkdown_ros.messages import ROS, Message, Types

_ORDERS = {kind.__name__: kind for kind in get_args(Order)}
_BOX_FIELDS = ("east_m", "north_m", "length_m", "width_m", "angle_rad")
_PLAIN_CONSULTATION_FIELDS = ("turn", "text", "may_ask", "answering", "description", "fault", "latency_s")


def tensor_to_msg(values: Array, types: Types = ROS) -> Message:
    return types.Tensor(dtype=values.dtype.str, shape=list(values.shape), data=array.array("B", values.tobytes()))


def tensor_from_msg(message: Message) -> Array:
    return np.frombuffer(message.data, message.dtype).reshape(tuple(message.shape))


def pose_to_msg(pose: Pose | Waypoint, types: Types = ROS) -> Message:
    return types.GeoPose(**{name: float(value) for name, value in vars(pose).items()})


def pose_from_msg(message: Message) -> Pose:
    return Pose(message.lat, message.lon, message.height_m, message.heading_deg, message.roll_deg, message.pitch_deg)


def waypoint_from_msg(message: Message) -> Waypoint:
    return Waypoint(message.lat, message.lon, message.height_m, message.heading_deg)


def point(home: LocalFrame, lat: float, lon: float, height_m: float = 0.0, types: Types = ROS) -> Message:
    """In `map`."""
    east_m, north_m = home.to_en(lat, lon).tolist()
    return types.Point(x=east_m, y=north_m, z=float(height_m))


def pose_in_map(home: LocalFrame, pose: Pose, types: Types = ROS) -> Message:
    orientation = types.Quaternion(**quaternion(enu_from_flu(pose)))
    return types.Pose(position=point(home, pose.lat, pose.lon, pose.height_m, types), orientation=orientation)


def state_to_msg(state: FlightState, types: Types = ROS) -> Message:
    return types.FlightState(
        pose=[pose_to_msg(state.pose, types)] if state.pose else [],
        stamp_s=float(state.stamp_s),
        age_s=float(state.age_s),
        speed_m_s=float(state.speed_m_s),
        home=[types.LatLon(lat=float(state.home.lat), lon=float(state.home.lon))] if state.home else [],
        airborne=bool(state.airborne),
        battery_percent=-1 if state.battery_percent is None else int(state.battery_percent),
        distance_remaining_m=float(state.distance_remaining_m),
        takeover=state.takeover or "",
    )


def state_from_msg(message: Message) -> FlightState:
    return FlightState(
        pose=next(map(pose_from_msg, message.pose), None),
        stamp_s=message.stamp_s,
        age_s=message.age_s,
        speed_m_s=message.speed_m_s,
        home=next((LocalFrame(home.lat, home.lon) for home in message.home), None),
        airborne=message.airborne,
        battery_percent=None if message.battery_percent < 0 else message.battery_percent,
        distance_remaining_m=message.distance_remaining_m,
        takeover=message.takeover or None,
    )


def order_to_msg(order: Order, types: Types = ROS) -> Message:
    kind = type(order).__name__
    if isinstance(order, GoTo):
        stamps_s = [] if order.image_stamp_s is None else [float(order.image_stamp_s)]
        return types.Order(kind=kind, waypoint=pose_to_msg(order.waypoint, types), image_stamp_s=stamps_s)
    if isinstance(order, TakeOff):
        return types.Order(kind=kind, waypoint=types.GeoPose(height_m=float(order.height_m)))
    return types.Order(kind=kind)


def order_from_msg(message: Message) -> Order:
    """Raises KeyError for an unknown kind."""
    if _ORDERS[message.kind] is GoTo:
        return GoTo(waypoint_from_msg(message.waypoint), next(iter(message.image_stamp_s), None))
    if _ORDERS[message.kind] is TakeOff:
        return TakeOff(message.waypoint.height_m)
    return _ORDERS[message.kind]()


def ticket_to_msg(ticket: Ticket, ticket_id: str = "", types: Types = ROS) -> Message:
    status = ticket.status.value  # Read first, because the guard writes it last.
    cause = ticket.cause.value if ticket.cause else ""
    return types.Ticket(
        id=ticket_id, order=order_to_msg(ticket.order, types), status=status, cause=cause, message=ticket.message
    )


def ticket_from_msg(message: Message) -> Ticket:
    cause = Cause(message.cause) if message.cause else None
    return Ticket(order_from_msg(message.order), Status(message.status), cause, message.message)


def frame_to_msg(frame: Frame, types: Types = ROS) -> Message:
    numbers = {name: float(getattr(frame.intrinsics, name)) for name in ("fx", "fy", "cx", "cy")}
    numbers |= {f"mount_{name}": float(getattr(frame.mount, name)) for name in ("roll_deg", "pitch_deg", "yaw_deg")}
    return types.Frame(
        image=image_to_msg(frame.image, types),
        pose=pose_to_msg(frame.pose, types),
        stamp_s=float(frame.stamp_s),
        mount_gimbal=frame.mount.gimbal,
        **numbers,
    )


def frame_from_msg(message: Message) -> Frame:
    image = message.image
    intrinsics = Intrinsics(image.width, image.height, message.fx, message.fy, message.cx, message.cy)
    mount = Mount(message.mount_roll_deg, message.mount_pitch_deg, message.mount_yaw_deg, message.mount_gimbal)
    return Frame(image_from_msg(image), intrinsics, pose_from_msg(message.pose), message.stamp_s, mount)


def detections_to_msg(detections: Detections, types: Types = ROS) -> Message:
    rows = zip(detections.labels, detections.scores.tolist(), detections.boxes.tolist(), strict=True)
    return types.Detections(
        pose=pose_to_msg(detections.pose, types),
        stamp_s=float(detections.stamp_s),
        boxes=[
            types.OrientedBox(label=label, score=score, **dict(zip(_BOX_FIELDS, box, strict=True)))
            for label, score, box in rows
        ],
        footprint_en=tensor_to_msg(detections.footprint_en, types),
        span_m=float(detections.span_m),
        features=tensor_to_msg(detections.features, types),
        lines=tensor_to_msg(detections.lines, types),
        image_features=tensor_to_msg(detections.image_features, types),
    )


def detections_from_msg(message: Message) -> Detections:
    boxes = [[getattr(box, name) for name in _BOX_FIELDS] for box in message.boxes]
    return Detections(
        pose=pose_from_msg(message.pose),
        stamp_s=message.stamp_s,
        footprint_en=tensor_from_msg(message.footprint_en),
        span_m=message.span_m,
        boxes=np.array(boxes, np.float32).reshape(-1, len(_BOX_FIELDS)),
        scores=np.array([box.score for box in message.boxes], np.float32),
        labels=tuple(sys.intern(box.label) for box in message.boxes),
        features=tensor_from_msg(message.features),
        lines=tensor_from_msg(message.lines),
        image_features=tensor_from_msg(message.image_features),
    )


def grid_to_msg(grid: SemanticGrid, types: Types = ROS) -> Message:
    return types.SemanticGrid(stamp_s=float(grid.stamp_s), cells=tensor_to_msg(grid.cells, types))


def grid_from_msg(message: Message) -> SemanticGrid:
    return SemanticGrid(message.stamp_s, tensor_from_msg(message.cells))


def candidate_to_msg(candidate: Candidate, types: Types = ROS) -> Message:
    return types.Candidate(
        name=candidate.name,
        lat=float(candidate.lat),
        lon=float(candidate.lon),
        corners=[types.LatLon(lat=float(lat), lon=float(lon)) for lat, lon in candidate.corners],
        probability=float(candidate.probability),
    )


def candidate_from_msg(message: Message) -> Candidate:
    corners = tuple((corner.lat, corner.lon) for corner in message.corners)
    return Candidate(message.name, message.lat, message.lon, corners, message.probability)


def decision_to_msg(decision: Decision, types: Types = ROS) -> Message:
    return types.Decision(
        action=decision.action.value,
        message=decision.message,
        waypoint=[pose_to_msg(decision.waypoint, types)] if decision.waypoint else [],
        chosen=[candidate_to_msg(decision.chosen, types)] if decision.chosen else [],
        candidates=[candidate_to_msg(candidate, types) for candidate in decision.candidates],
    )


def decision_from_msg(message: Message) -> Decision:
    return Decision(
        action=Action(message.action),
        message=message.message,
        waypoint=next(map(waypoint_from_msg, message.waypoint), None),
        chosen=next(map(candidate_from_msg, message.chosen), None),
        candidates=tuple(map(candidate_from_msg, message.candidates)),
    )


def utterance_to_msg(utterance: Utterance, types: Types = ROS) -> Message:
    return types.Utterance(**asdict(utterance))


def utterance_from_msg(message: Message) -> Utterance:
    return Utterance(message.turn, message.speaker, message.text, message.outcome)


def verdict_to_msg(verdict: Verdict, types: Types = ROS) -> Message:
    return types.Verdict(turn=verdict.turn, ticket=ticket_to_msg(verdict.ticket, types=types))


def verdict_from_msg(message: Message) -> Verdict:
    return Verdict(message.turn, ticket_from_msg(message.ticket))


def consultation_to_msg(call: Consultation, types: Types = ROS) -> Message:
    return types.Consultation(
        kind=call.kind.value,
        state=state_to_msg(call.state, types),
        frame_stamp_s=[] if call.frame_stamp_s is None else [float(call.frame_stamp_s)],
        decision=[decision_to_msg(call.decision, types)] if call.decision else [],
        route=[pose_to_msg(waypoint, types) for waypoint in call.route],
        **{name: getattr(call, name) for name in _PLAIN_CONSULTATION_FIELDS},
    )


def consultation_from_msg(message: Message) -> Consultation:
    return Consultation(
        kind=Call(message.kind),
        state=state_from_msg(message.state),
        frame_stamp_s=next(iter(message.frame_stamp_s), None),
        decision=next(map(decision_from_msg, message.decision), None),
        route=tuple(map(waypoint_from_msg, message.route)),
        **{name: getattr(message, name) for name in _PLAIN_CONSULTATION_FIELDS},
    )


def result_to_msg(result: TurnResult) -> Message:
    return ROS.Fly.Result(
        outcome=result.outcome.value,
        error_code=getattr(ROS.Fly.Result, result.cause.name if result.cause else "NONE"),
        message=result.message,
        moves=result.moves,
        chosen=[candidate_to_msg(result.chosen)] if result.chosen else [],
        seen=[detections_to_msg(seen) for seen in result.seen],
    )


def result_from_msg(message: Message) -> TurnResult:
    causes: dict[int, Cause | Shortfall] = {
        getattr(message, cause.name): cause for kind in (Cause, Shortfall) for cause in kind
    }
    return TurnResult(
        outcome=Outcome(message.outcome),
        message=message.message,
        cause=causes.get(message.error_code),
        moves=message.moves,
        chosen=next(map(candidate_from_msg, message.chosen), None),
        seen=tuple(sketch(detections_from_msg(seen)) for seen in message.seen),
    )
