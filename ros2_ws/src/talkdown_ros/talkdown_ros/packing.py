"""The messages between a frame and its order. rclpy pays for each nested message, so these are flat."""

import array
from itertools import chain

import numpy as np
from talkdown_interfaces import msg

from talkdown.arrays import Array
from talkdown.navigation.decision import Action, Candidate, Decision
from talkdown.perception.observations import Detections, SemanticGrid
from talkdown_ros.convert import pose_from_msg, pose_to_msg, tensor_from_msg, tensor_to_msg, waypoint_from_msg

Observation = tuple[Detections, SemanticGrid]
_TENSORS = ("features", "lines", "image_features")
_LANDMARK_NUMBERS = 11


def pack_boxes(detections: Detections) -> msg.PackedBoxes:
    classes = list(set(detections.labels))
    return msg.PackedBoxes(
        pose=pose_to_msg(detections.pose),
        stamp_s=float(detections.stamp_s),
        span_m=float(detections.span_m),
        classes=classes,
        labels=array.array("H", map(classes.index, detections.labels)),
        **{name: _floats(getattr(detections, name)) for name in ("footprint_en", "boxes", "scores")},
    )


def unpack_boxes(message: msg.PackedBoxes, **tensors: Array) -> Detections:
    """Without `tensors`, a `sketch`."""
    return Detections(
        pose=pose_from_msg(message.pose),
        stamp_s=message.stamp_s,
        footprint_en=np.asarray(message.footprint_en).reshape(4, 2),
        span_m=message.span_m,
        boxes=np.asarray(message.boxes).reshape(-1, 5),
        scores=np.asarray(message.scores),
        labels=tuple(map(message.classes.__getitem__, message.labels)),
        **tensors or dict.fromkeys(_TENSORS, np.empty(0, np.float32)),
    )


def pack_observation(observation: Observation) -> msg.Observation:
    detections, grid = observation
    tensors = {name: tensor_to_msg(getattr(detections, name)) for name in _TENSORS}
    return msg.Observation(boxes=pack_boxes(detections), cells=tensor_to_msg(grid.cells), **tensors)


def unpack_observation(message: msg.Observation) -> Observation:
    detections = unpack_boxes(message.boxes, **{name: tensor_from_msg(getattr(message, name)) for name in _TENSORS})
    return detections, SemanticGrid(detections.stamp_s, tensor_from_msg(message.cells))


def pack_decision(decision: Decision) -> msg.PackedDecision:
    landmarks = [decision.chosen, *decision.candidates] if decision.chosen else decision.candidates
    numbers = array.array("d")
    for landmark in landmarks:
        numbers.extend((landmark.probability, landmark.lat, landmark.lon, *chain(*landmark.corners)))
    return msg.PackedDecision(
        action=decision.action.value,
        message=decision.message,
        waypoint=[pose_to_msg(decision.waypoint)] if decision.waypoint else [],
        has_chosen=decision.chosen is not None,
        names=[landmark.name for landmark in landmarks],
        landmarks=numbers,
    )


def unpack_decision(message: msg.PackedDecision) -> Decision:
    rows = np.reshape(message.landmarks, (len(message.names), _LANDMARK_NUMBERS)).tolist()
    landmarks = [
        Candidate(name, lat, lon, tuple(zip(corners[::2], corners[1::2], strict=True)), probability)
        for name, (probability, lat, lon, *corners) in zip(message.names, rows, strict=True)
    ]
    chosen = landmarks.pop(0) if message.has_chosen else None
    waypoint = next(map(waypoint_from_msg, message.waypoint), None)
    return Decision(Action(message.action), message.message, waypoint, chosen, tuple(landmarks))


def _floats(values: Array) -> "array.array[float]":
    return array.array("f", values.astype(np.float32, copy=False).tobytes())
