"""The sources that Talkdown opens itself. GStreamer and the video are real; the V4L2 device is a stand-in."""

import itertools
import queue
import shutil
import time
from contextlib import closing
from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from filming import calibration_text, film, write_video
from flying import START, fly, miss_m, write_scene

from talkdown.capture import gstreamer, local, reader
from talkdown.capture.gstreamer import PipelineReader
from talkdown.capture.local import LocalCamera, open_camera
from talkdown.capture.optics import Optics
from talkdown.capture.pairing import Shot
from talkdown.capture.probe import probe_camera
from talkdown.capture.v4l2 import DeviceReader
from talkdown.errors import FlightFault, InputError
from talkdown.flight.settings import Settings

needs_gstreamer = pytest.mark.skipif(not shutil.which("gst-launch-1.0"), reason="needs gst-launch-1.0")
ORANGE = "videotestsrc is-live=true pattern=solid-color foreground-color=0xffc8781e"


def until(condition):
    deadline_s = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline_s, "waited in vain"
        time.sleep(0.01)
    return value


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setattr(local, "PATIENCE_S", 60.0)
    monkeypatch.setattr(reader, "_REOPEN_S", 0.05)


@needs_gstreamer
@pytest.mark.parametrize(
    "tail",
    [
        "video/x-raw,format=RGB,width=161,height=121",
        "'video/x-raw, format=NV12, width=(int)161, height=(int)121' ! appsink drop=true",
        "video/x-raw, width=161, height=121, format=I420 ! identity",
    ],
)
def test_a_pipeline_gives_rgb_at_any_size(tail):
    with open_camera(Settings(camera=f"{ORANGE} ! {tail}", fov=90)) as camera:
        frame = camera.capture(START, 3.0)
    assert (frame.pose, frame.stamp_s) == (START, 3.0)
    np.testing.assert_allclose(frame.image, np.full((121, 161, 3), (200, 120, 30)), atol=6)


def numbered_frames(folder, count):
    for index in range(count):
        (folder / f"{index}.raw").write_bytes(bytes([index]) * 4 * 64)
    return f"multifilesrc location={folder}/%d.raw ! rawvideoparse width=8 height=8 format=rgbx framerate=15/1"


@needs_gstreamer
def test_frames_do_not_wait_behind_a_slow_conversion(tmp_path, monkeypatch):
    monkeypatch.setattr(
        gstreamer, "_TAIL", gstreamer._TAIL.replace("! fdsink", "! identity sleep-time=300000 ! fdsink")
    )
    taken = []
    monkeypatch.setattr(gstreamer, "Shot", lambda _, decode: taken.append(decode().max()))
    with closing(PipelineReader(numbered_frames(tmp_path, 15))) as source:
        until(lambda: source.fault)
    assert taken[0] == 0 and len(taken) <= 7


@needs_gstreamer
@pytest.mark.parametrize("mute", ["valve drop=true", "identity drop-probability=1"])
def test_a_silent_pipeline_is_named_and_started_again(monkeypatch, mute):
    monkeypatch.setattr(gstreamer, "_SILENCE_S", 1)
    with closing(PipelineReader(f"{ORANGE} ! {mute}")) as source:
        first = until(lambda: source._process)
        assert "gave no frame" in until(lambda: source.fault)
        until(lambda: source._process is not first)
        assert first.poll() is not None


@needs_gstreamer
def test_a_pipeline_may_end_and_closing_ends_it(tmp_path):
    with closing(PipelineReader(numbered_frames(tmp_path, 3))) as ending:
        until(lambda: ending.fault)
        with pytest.raises(FlightFault, match="has ended"):
            ending.newest(0)
    with closing(PipelineReader(f"gst:{ORANGE}")) as endless:
        until(lambda: endless.newest(0))
    assert endless._process.poll() is not None and not endless._thread.is_alive()


@needs_gstreamer
def test_a_pipeline_that_dies_is_started_again():
    with closing(PipelineReader(f"gst:{ORANGE}")) as source:
        until(lambda: source.newest(0))
        first = source._process
        first.kill()
        until(lambda: source._process is not first and source.newest(0) and not source.fault)


@pytest.mark.parametrize(
    ("source", "error", "cause"),
    [
        pytest.param("gst:nosuchsrc", InputError, 'no element "nosuchsrc"', marks=needs_gstreamer),
        pytest.param("gst:", InputError, "empty", marks=needs_gstreamer),
        pytest.param("gst:a 'b", InputError, "cannot be read", marks=needs_gstreamer),
        pytest.param("filesrc location={}/no.raw ! rawvideoparse", FlightFault, "not found", marks=needs_gstreamer),
        ("/dev/video987", InputError, "no camera /dev/video987"),
        ("/dev/null", FlightFault, "not a V4L2 capture device"),
        ("{}/no.mp4", InputError, "no video file"),
        (__file__, InputError, "not a video"),
    ],
)
def test_a_source_that_cannot_work_is_named_before_the_flight(tmp_path, capfd, source, error, cause):
    with pytest.raises(error, match=cause):
        probe_camera(Settings(camera=source.format(tmp_path), fov=90))
    assert capfd.readouterr() == ("", "")


def test_without_gstreamer_the_packages_are_named(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match=r"gstreamer1\.0-tools"):
        probe_camera(Settings(camera="gst:videotestsrc", fov=90))


class Device:
    """Stands in for `cv2.VideoCapture`. A frame is its blue level and the driver's stamp; None is an unplugging."""

    def __init__(self):
        self.frames, self.settings, self.decoded, self.releases = queue.Queue(), {}, [], 0
        self.isOpened, self.set = lambda: True, self.settings.__setitem__

    def grab(self):
        self.frame = self.frames.get()
        return self.frame is not None

    def get(self, name):
        assert name == cv2.CAP_PROP_POS_MSEC
        return 1000 * self.frame[1]

    def retrieve(self):
        self.decoded.append(self.frame[0])
        return True, np.full((2, 2, 3), (self.frame[0], 0, 0), np.uint8)

    def release(self):
        self.releases += 1


def test_a_device_is_drained_decoded_only_on_demand_and_opened_again(monkeypatch, tmp_path):
    device = Device()
    monkeypatch.setattr(cv2, "VideoCapture", lambda path, api: device)
    monkeypatch.setattr("talkdown.capture.v4l2._WANTED_S", 600)
    monkeypatch.setattr("talkdown.capture.v4l2._MAX_DRIVER_DELAY_S", 600)
    (tmp_path / "video0").touch()
    with closing(DeviceReader(tmp_path / "video0", (1280, 720))) as source:
        for frame in [(1, 0), (2, 0), None]:
            device.frames.put(frame)
        assert "stopped giving frames" in until(lambda: source.fault)
        assert source.newest(0) is None and device.decoded == []

        exposed_s = time.monotonic() - 0.25
        device.frames.put((3, exposed_s))
        shot = until(lambda: source.newest(0))
        assert shot.time_s == pytest.approx(exposed_s) and shot.decode()[0, 0].tolist() == [0, 0, 3]
        device.frames.put((4, time.time()))  # A driver on another clock.
        until(lambda: source.newest(0) is not shot)
        assert exposed_s + 0.25 <= source.newest(0).time_s <= time.monotonic() and source.fault is None
        source._closed.set()
        device.frames.put(None)
    assert device.settings == {cv2.CAP_PROP_FRAME_WIDTH: 1280, cv2.CAP_PROP_FRAME_HEIGHT: 720} and device.releases == 2


def test_a_video_plays_on_the_flights_clock_and_its_end_is_a_fault(tmp_path):
    path = write_video(tmp_path / "vol n°1.MP4", [np.full((48, 64, 3), (20 * n, 0, 0), np.uint8) for n in range(10)])
    settings = Settings(camera=str(path), fov=80)
    assert probe_camera(settings) == "64 x 48 pixels, 80 degrees across"
    with open_camera(settings) as camera:
        reds = [camera.capture(START, stamp_s).image[..., 0].mean() for stamp_s in (7, 7, 8.5, 11.5)]
        assert reds == pytest.approx([0, 0, 60, 180], abs=5)
        with pytest.raises(FlightFault, match="has ended"):
            camera.capture(START, 13)


def test_a_late_frame_of_a_rolling_drone_gets_the_attitude_of_its_exposure():
    """The drone rolls 40 degrees a second, and each frame comes 0.3 s after its exposure."""
    ticks, now = itertools.count(), SimpleNamespace(s=0.0)

    def pose_at(time_s):
        return replace(START, roll_deg=40 * time_s)

    def state():
        now.s = 0.07 * next(ticks)
        return SimpleNamespace(stamp_s=now.s, pose=pose_at(now.s))

    def newest(_):
        exposed_s = now.s - 0.3
        return Shot(now.s, lambda: np.full((4, 4, 3), round(pose_at(exposed_s).roll_deg * 10), np.uint8))

    optics = Optics(Settings(camera="gst:any", fov=90, camera_delay=0.3))
    frame = LocalCamera(SimpleNamespace(newest=newest, fault=None), optics, state).capture(START, 0.0)
    assert frame.stamp_s >= 0 and frame.pose.roll_deg == pytest.approx(frame.image[0, 0, 0] / 10, abs=0.06)
    assert pose_at(now.s).roll_deg - frame.pose.roll_deg > 10


def test_a_frozen_camera_never_passes_as_fresh(monkeypatch):
    monkeypatch.setattr(local, "PATIENCE_S", 0.1)
    old = Shot(time.monotonic() - 0.01, None)
    camera = LocalCamera(SimpleNamespace(newest=lambda _: old, fault=None), Optics(Settings(camera="gst:a", fov=90)))
    with pytest.raises(FlightFault, match="no frame"):
        camera.capture(START, 0.0)


def test_talkdown_fly_flies_by_a_calibrated_and_turned_camera(tmp_path):
    views = [film([en], START, (180, 5, 0), colour=(0, 0, 255)) for en in ((20, 25), (0, 0))]
    video = write_video(tmp_path / "down.avi", [views[0]] + [views[1]] * 15, rate_hz=0.5, codec="FFV1")
    (tmp_path / "down.yaml").write_text(calibration_text())
    camera = ["--camera", video, "--calibration", tmp_path / "down.yaml", "--mount", "yaw=180,pitch=5"]
    status, report, _ = fly("--scene", write_scene(tmp_path), "--heading", 0, *camera, "the blue roof")
    assert status == 0 and miss_m(report, (20, 25)) < 1, report["message"]
