"""`oriented-det`'s Oriented R-CNN against ours, on the very same backbone and pyramid."""

import statistics
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import Mock

import cv2

from talkdown.errors import FlightFault
from talkdown.inference.bundle import Bundle
from talkdown.perception.detector import Detector
from talkdown_app.bench.detectors import Square, in_rotation, race_detector, town_squares
from talkdown_app.bench.peers import PEERS, require_peer
from talkdown_app.bench.race import Lap, Side, Step, timed
from talkdown_app.bench.result import Options, Result


def measure(options: Options) -> Result:
    require_peer("oriented_det")
    detector = Detector(Bundle.open(options.bundle))
    squares = town_squares(detector.input_px)
    objects = statistics.median_low(len(detector.find(*square).boxes) for square in squares)
    peer = Side("oriented-det", partial(_detecting, options.bundle, squares, objects), options.rounds(40))
    return race_detector(options, squares, peer)


class _UprightNms:
    """For torchvision's NMS, which loads only beside one build of torch. It is slower, so its time is not counted."""

    seconds = 0.0

    def __call__(self, corners: Any, scores: Any, max_iou: float) -> Any:
        import torch

        def suppress() -> Any:
            boxes = torch.cat([corners[:, :2], corners[:, 2:] - corners[:, :2]], 1)
            return torch.as_tensor(cv2.dnn.NMSBoxes(boxes.tolist(), scores.tolist(), 0, max_iou), dtype=torch.long)

        self.seconds, kept = timed(suppress)
        return kept


@contextmanager
def _detecting(folder: Path | None, squares: Sequence[Square], objects: int) -> Iterator[Step]:
    import torch

    from talkdown_models.detector.config import DetectorConfig
    from talkdown_models.detector.orcnn import OrientedRcnn
    from talkdown_models.export import load_weights

    bundle = Bundle.open(folder)
    config = DetectorConfig.stored(bundle.manifest.detector)
    ours = OrientedRcnn(config)
    load_weights(ours, bundle, ["detector"])

    class Backbone(torch.nn.Module):
        out_channels = config.pyramid_width

        def __init__(self) -> None:
            super().__init__()
            self.pyramid = ours.pyramid

        def forward(self, images: torch.Tensor) -> dict[str, torch.Tensor]:
            levels = self.pyramid(images.contiguous(memory_format=torch.channels_last))
            return {str(index): level for index, level in enumerate(levels)}

    nms = _UprightNms()
    sys.modules.update({"torchvision": Mock(), "torchvision.ops": Mock(nms=nms)})
    sys.path.append(str(PEERS))
    from oriented_det import OrientedRCNN

    torch.manual_seed(0)
    backbone, side_px = Backbone().eval(), config.input_px
    peer = OrientedRCNN(
        len(config.classes),
        backbone=backbone,
        fpn_strides=[side_px // level.shape[-1] for level in backbone(torch.zeros(1, 3, side_px, side_px)).values()],
        anchor_scales=[8],
        anchor_ratios=[0.5, 1, 2],
        rpn_post_nms_top_n=config.proposals,
        roi_output_size=(config.roi_bins, config.roi_bins),
        max_detections_per_image=objects,
        final_nms_use_cpu=True,
    )
    peer.eval().to(memory_format=torch.channels_last)

    def as_if_trained(_: Any, inputs: Any, outputs: tuple[torch.Tensor, torch.Tensor]) -> None:
        """Untrained, it would find nothing and skip its rotated NMS. It is made sure of as many boxes as we keep."""
        logits, sure = outputs[0], torch.arange(objects)
        if len(logits) != config.proposals:
            raise FlightFault(f"it judged {len(logits)} proposals, not {config.proposals}")
        logits[sure, 1 + sure % len(config.classes)] += 10

    def detect(square: Square) -> Lap:
        seconds, _ = timed(lambda: peer([(torch.from_numpy(square.pixels).permute(2, 0, 1).float() - 114) / 58]))
        return Lap(seconds - nms.seconds)

    with peer.roi_head.register_forward_hook(as_if_trained), torch.inference_mode():
        yield in_rotation(squares, detect)
