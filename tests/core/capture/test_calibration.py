"""The lens, the mount and the attitude together put a landmark at its true place."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from filming import HEIGHT, LENSES, MATRIX, WIDTH, calibration_text, film

from talkdown.camera import Intrinsics, Mount
from talkdown.capture.calibration import Calibration
from talkdown.capture.optics import Optics
from talkdown.capture.pairing import Fix
from talkdown.capture.source import Kind
from talkdown.errors import FlightFault, InputError
from talkdown.flight.settings import Settings
from talkdown.frames import Pose
from talkdown.inference.bundle import Bundle
from talkdown.perception.detector import Detector
from talkdown_sim.camera import SimulatedCamera
from talkdown_sim.start import open_scene
from talkdown_sim.town import DEFAULT_START

LEVEL = Pose(47.0, 8.0, 50.0, 0.0)


@pytest.fixture
def optics(tmp_path):
    def make(text=None, camera="down/image_raw", **settings):
        path = tmp_path / "down.yaml"
        path.write_bytes((text or calibration_text()).encode() if not isinstance(text, bytes) else text)
        return Optics(Settings(camera=camera, calibration=path, **settings))

    return make


def dot_en(frame):
    rows, columns = np.nonzero(frame.image[..., 0] > 170)
    return cv2.perspectiveTransform(np.array([[[columns.mean(), rows.mean()]]]), frame.en_from_pixel)[0, 0]


@pytest.mark.parametrize("model", LENSES)
@pytest.mark.parametrize("seed", range(8))
def test_a_tilted_frame_of_a_turned_camera_puts_a_landmark_at_its_true_place(optics, model, seed):
    random = np.random.default_rng(seed)
    pose = Pose(47.0, 8.0, random.uniform(40, 80), random.uniform(0, 360), *random.uniform(-12, 12, 2))
    yaw, pitch, roll = random.uniform(-1, 1, 3) * [180, 8, 8]
    landmark_en = random.uniform(-10, 10, 2)
    camera = optics(calibration_text(model), mount=f"yaw={yaw:.4f},pitch={pitch:.4f},roll={roll:.4f}")
    frame = camera.frame(film([landmark_en], pose, (yaw, pitch, roll), model), Fix(0, 0, pose))
    assert dot_en(frame) == pytest.approx(landmark_en, abs=0.1)


@pytest.mark.parametrize("model", LENSES)
def test_distortion_is_removed_at_the_edge_too(optics, model):
    frame = optics(calibration_text(model)).frame(film([(40, 28)], LEVEL, model=model), Fix(0, 0, LEVEL))
    assert dot_en(frame) == pytest.approx((40, 28), abs=0.15)


@pytest.mark.parametrize(
    ("mount", "centre_en", "top_en"),
    [
        ("down", (0, 0), (0, 1)),
        ("yaw=90", (0, 0), (1, 0)),
        ("pitch=30", (0, 28.87), (0, 1)),
        ("roll=30", (-28.87, 0), (0, 1)),
        ("Yaw = 180, pitch=30°", (0, -28.87), (0, -1)),
    ],
)
def test_the_mounts_signs_are_those_documented(mount, centre_en, top_en):
    camera = Optics(Settings(camera="down/image_raw", fov=90, mount=mount))
    frame = camera.frame(np.zeros((101, 101, 3), np.uint8), Fix(0, 0, LEVEL))
    centre, above = cv2.perspectiveTransform(np.array([[[50.0, 50], [50, 49]]]), frame.en_from_pixel)[0]
    assert centre == pytest.approx(centre_en, abs=0.01) and np.sign((above - centre).round(3)).tolist() == list(top_en)


def test_a_gimbal_takes_out_the_airframes_tilt(optics):
    tilted = replace(LEVEL, roll_deg=20, pitch_deg=-15)
    frame = optics(mount="gimbal").frame(film([(10, 20)], LEVEL), Fix(0, 0, tilted))
    assert dot_en(frame) == pytest.approx((10, 20), abs=0.1)


def test_a_large_image_is_shrunk_and_keeps_its_geometry(optics):
    text = calibration_text(
        matrix=np.diag([6, 6, 1]) @ MATRIX + [[0, 0, 2.5], [0, 0, 2.5], [0, 0, 0]], size=(3840, 2880)
    )
    frame = optics(text).frame(cv2.resize(film([(30, -20)], LEVEL), (3840, 2880)), Fix(0, 0, LEVEL))
    assert frame.image.shape == (960, 1280, 3) and dot_en(frame) == pytest.approx((30, -20), abs=0.1)


def test_the_detector_finds_the_same_roofs_through_a_wide_turned_and_tilted_camera():
    detector, tilted = Detector(Bundle.open()), replace(DEFAULT_START, roll_deg=12, pitch_deg=-15)
    with open_scene(None) as town:
        level = detector.detect(SimulatedCamera(town).capture(DEFAULT_START, 0))
        askew = SimulatedCamera(town, Intrinsics.from_field_of_view(1280, 960, 120), Mount(3, 10, 200))
        seen = detector.detect(askew.capture(tilted, 0))
    roofs = level.boxes[(np.array(level.labels) == "building") & (level.scores > 0.6), :2]
    roofs = roofs[[cv2.pointPolygonTest(seen.footprint_en, roof.tolist(), True) > 10 for roof in roofs]]
    misses_m = np.linalg.norm(roofs[:, None] - seen.boxes[:, :2], axis=-1).min(1)
    assert len(roofs) >= 10 and np.quantile(misses_m, 0.8) < 0.3 and seen.span_m == level.span_m


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-8-sig").replace(b"\n", b"\r\n"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("330.0", "3.3e2").replace("plumb_bob", "Plumb_Bob").encode(),
        lambda text: f"# lens 2\n---\n{text}\n\n".encode(),
        lambda text: b"%YAML:1.0\n---\n" + text.replace("camera_matrix:", "camera_matrix: !!opencv-matrix").encode(),
    ],
)
def test_a_calibration_as_people_save_it_reads_the_same(optics, save):
    expected = Calibration(Intrinsics(WIDTH, HEIGHT, 330, 326, 312, 247), "plumb_bob", tuple(LENSES["plumb_bob"]))
    assert optics(save(calibration_text())).calibration == expected


def test_a_rectified_topic_is_not_undistorted_twice(optics):
    assert optics(camera="/down/image_rect_color").calibration == Calibration(Intrinsics(640, 480, 250, 251, 300, 240))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("just words", "not a ROS camera YAML"),
        ("image_width: [", "not YAML"),
        (b"\x89PNG\r\n\x1a\n\0\0", "not UTF-8"),
        ("#" * 200_000, "larger than"),
        (calibration_text().replace("image_height", "height"), "image_height"),
        (calibration_text().replace("330.0", "nan"), "finite"),
        (calibration_text(matrix=np.zeros(9)), "not calibrated"),
        (calibration_text("omni", [0.1]), "'omni'"),
        (calibration_text("plumb_bob", [0.1, 0.2]), "2 coefficients"),
    ],
    ids=range(9),
)
def test_a_calibration_that_cannot_be_used_is_named(optics, text, cause):
    with pytest.raises(InputError, match=rf"down\.yaml .*{cause}"):
        optics(text)


def test_images_of_another_size_and_a_mount_that_misses_the_ground_are_refused(optics):
    with pytest.raises(FlightFault, match="calibrated for 640 x 480, but its images are 320 x 240"):
        optics().describe(np.zeros((240, 320, 3), np.uint8))
    for mount in ("pitch=45", "roll=180"):
        with pytest.raises(FlightFault, match="cannot see the ground beneath"):
            optics(mount=mount).describe(np.zeros((480, 640, 3), np.uint8))


@pytest.mark.parametrize(
    ("source", "kind"),
    [
        ("down/image_raw/compressed", Kind.TOPIC),
        ("/dev/v4l/by-id/usb-0c45-video-index0", Kind.DEVICE),
        ("gst:videotestsrc", Kind.PIPELINE),
        ("rtspsrc location=rtsp://127.0.0.1/a ! decodebin", Kind.PIPELINE),
        ("/home/pilot/Flight 2.MP4", Kind.FILE),
    ],
)
def test_a_source_is_known_by_its_text(source, kind):
    assert Settings(camera=source, fov=90).camera_kind is kind


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"camera": "/dev/video0"}, "needs a calibration"),
        ({"camera": "0"}, "/dev/videoN"),
        ({"camera": "rtsp://127.0.0.1/a"}, "GStreamer"),
        ({"mount": "yaw=180"}, "describes a real camera"),
        ({"camera": "a", "mount": "180"}, "mount must be"),
        ({"camera": "a", "mount": "yaw=1,yaw=2"}, "mount must be"),
        ({"camera": "a", "mount": "yaw=nan"}, "mount must be"),
        ({"camera": "a", "fov": 1.57}, "10 to 160 degrees"),
        ({"camera": "a", "camera_delay": 80}, "0 to 2 s"),
        ({"backend": "gpu"}, "onnxruntime-cuda"),
    ],
)
def test_a_setting_that_cannot_be_meant_is_named(settings, cause):
    with pytest.raises(InputError, match=cause):
        Settings(**settings)
