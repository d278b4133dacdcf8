"""`talkdown doctor`: check a machine and its aircraft before flight."""

import argparse
import json
from collections import Counter
from dataclasses import asdict
from pathlib import Path

from talkdown import backends
from talkdown.errors import InputError

_MAX_WAIT_S = 600


def add_parser(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "doctor",
        help="check this machine and its aircraft before flight",
        description="Check ROS, models, camera, link, firmware, GPS and PX4's failsafe parameters. "
        "Give the options that you will fly with. The aircraft is neither moved nor changed.",
    )
    add = parser.add_argument
    add("--autopilot", metavar="URL", help="the PX4 to check, such as udpin:127.0.0.1:14540 or /dev/ttyTHS1")
    add("--wait", type=float, default=10.0, metavar="S", help="how long to wait for PX4 (default: %(default)g s)")
    add("--fence", type=Path, metavar="FILE", help="a fence that must hold the drone where it stands")
    add("--camera", metavar="SOURCE", help="a ROS image topic, /dev/videoN, gst:PIPELINE or a video")
    add("--calibration", type=Path, metavar="FILE", help="as for 'talkdown fly'")
    add("--fov", type=float, metavar="DEG", help="as for 'talkdown fly'")
    add("--mount", metavar="TURNS", help="as for 'talkdown fly'")
    add("--camera-delay", type=float, metavar="S", help="as for 'talkdown fly'")
    add("--bundle", type=Path, metavar="DIR", help="the models (default: the bundle that ships)")
    add("--backend", metavar="NAME", help=f"what runs them: {', '.join(backends.ALL)} (default: the first)")
    add("--ros", action="store_true", help="fail, not warn, if ROS 2 does not work")
    add("--json", action="store_true", help="print one JSON object")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from talkdown.autopilot.transport import check_url
    from talkdown.flight.settings import DESCRIPTIONS, load_envelope, parse_settings
    from talkdown_app.doctor.aircraft import check_aircraft
    from talkdown_app.doctor.computer import check_camera, check_models, check_ros
    from talkdown_app.doctor.findings import Finding, Verdict

    if not 0 < args.wait <= _MAX_WAIT_S:
        raise InputError(f"--wait must be above 0 and at most {_MAX_WAIT_S} s, not {args.wait:g}")
    settings = parse_settings({name: value for name, value in vars(args).items() if name in DESCRIPTIONS})
    envelope = load_envelope(settings.fence)
    if settings.autopilot:
        check_url(settings.autopilot)
    findings: list[Finding] = []

    def note(finding: Finding) -> Finding:
        findings.append(finding)
        if not args.json:
            print(finding, flush=True)
        return finding

    has_ros = note(check_ros(needed=args.ros or settings.camera_topic is not None)).verdict is Verdict.OK
    for finding in check_models(settings, envelope):
        note(finding)
    note(check_camera(settings, has_ros))
    for finding in check_aircraft(settings.autopilot, envelope, args.wait):
        note(finding)

    counts = Counter(finding.verdict for finding in findings)
    if args.json:
        print(json.dumps({"ok": not counts[Verdict.FAIL], "checks": [asdict(finding) for finding in findings]}))
    else:
        words = {Verdict.OK: "passed", Verdict.WARN: "warned", Verdict.FAIL: "failed", Verdict.SKIP: "not checked"}
        print("\n" + ", ".join(f"{counts[verdict]} {word}" for verdict, word in words.items() if counts[verdict]) + ".")
    if any(finding.check == "bundle" and finding.verdict is Verdict.FAIL for finding in findings):
        raise InputError("the bundle is missing or damaged")
    return int(counts[Verdict.FAIL] > 0)
