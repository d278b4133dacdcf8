"""`talkdown detect`: find landmarks in images."""

import argparse
from pathlib import Path


def add_parser(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "detect",
        help="find landmarks in images",
        description="Find landmarks in top-down images of any size. Each gets a DOTA text file, scores in place of "
        "difficulties.",
    )
    add = parser.add_argument
    add("images", nargs="+", type=Path, metavar="IMAGE", help="GeoTIFF, JPEG, PNG or another format that GDAL reads")
    add("--out", type=Path, metavar="DIR", required=True, help="gets NAME.txt for each image")
    add(
        "--gsd",
        type=float,
        metavar="M_PER_PX",
        help="ground size of a pixel (default: from the georeference or a drone photo's tags, else 0.3)",
    )
    add("--bundle", type=Path, metavar="DIR", help="the models (default: the bundle that ships)")
    add("--pictures", action="store_true", help="also draw the surer boxes, to NAME.detections.jpg")
    add("--overwrite", action="store_true", help="replace output files that exist")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from talkdown.inference.bundle import Bundle
    from talkdown.outputs import claim
    from talkdown.perception.detector import Detector
    from talkdown_training.survey import reports
    from talkdown_training.survey.images import open_image
    from talkdown_training.survey.scale import chosen_scale
    from talkdown_training.survey.tiles import check_extent, find_landmarks

    detector = Detector(Bundle.open(args.bundle))
    paths, scales = list(dict.fromkeys(args.images)), []
    for path in paths:
        with open_image(path) as image:
            scales.append(chosen_scale(path, args.gsd, "--gsd", image.scale))
            check_extent(image, scales[-1], detector.finest_gsd_m)

    outputs = [(args.out / f"{name}.txt", args.out / f"{name}.detections.jpg") for name in reports.output_names(paths)]
    for text, picture in outputs:
        claim(text, paths, args.overwrite)
        if args.pictures:
            claim(picture, paths, args.overwrite)

    for path, scale, (text, picture) in zip(paths, scales, outputs, strict=True):
        with open_image(path) as image:
            landmarks = find_landmarks(detector, image, scale)
            reports.write_dota(text, landmarks)
            if args.pictures:
                reports.write_picture(picture, image, landmarks, detector.classes)
        print(f"{text}: {len(landmarks)} found in {path}, at {scale.down_m:.3g} m a pixel ({scale.source})", flush=True)
    return 0
