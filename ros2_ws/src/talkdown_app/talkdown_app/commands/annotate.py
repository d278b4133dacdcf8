"""`talkdown annotate`: find, name and describe the landmarks of an orthophoto or of AVDN episodes."""

import argparse
from collections import Counter
from contextlib import ExitStack
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from talkdown.coordinates import parse_places
from talkdown.errors import InputError
from talkdown_app.training_options import require_torch, whole_number
from talkdown_training.annotation.choices import Choices

if TYPE_CHECKING:
    from talkdown_training.annotation.landmarks import Landmark
    from talkdown_training.annotation.subject import Subject


def add_parser(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "annotate",
        help="label an orthophoto or AVDN episodes for training; run it again to resume",
        description="Find, name and describe landmarks, for 'talkdown train'. Everything runs on this machine unless "
        "you name an endpoint. Run it again to resume; edits made with --review are kept.",
    )
    add = parser.add_argument
    add("source", type=Path, metavar="FILE", help="an orthophoto, or one of AVDN's annotation files (.json)")
    add("--review", action="store_true", help="check and correct the result, on a page that only this machine can open")
    add("--port", type=_count, default=0, metavar="N", help="of that page (default: a free one)")
    add("--out", type=Path, metavar="DIR", help="default: beside the orthophoto, or pairs/ beside the AVDN file")
    add("--overwrite", action="store_true", help="replace labels that were made by other means, or that cover more")
    corners = partial(parse_places, count=2)
    add("--area", type=corners, metavar="LAT,LON,LAT,LON", help="opposite corners of the part of an orthophoto to do")
    add("--maps", type=Path, metavar="DIR", help="AVDN's maps (default: train_images/ beside the file's folder)")
    add("--limit", type=whole_number, metavar="N", help="only the first N episodes")
    add("--captions", type=_count, metavar="N", help="most landmarks to describe (orthophoto: 100; AVDN: all)")
    add = parser.add_argument_group("models", "Each is a name on Hugging Face's hub, or a folder.").add_argument
    for option, job in (
        ("segmenter", "SAM"),
        ("matcher", "SigLIP or CLIP, or a file of open_clip weights such as RemoteCLIP's"),
        ("language-model", "finds the entities in dialog"),
        ("captioner", "a vision-language model"),
    ):
        add(f"--{option}", metavar="MODEL", help=f"{job} (default: {getattr(Choices, option.replace('-', '_'))})")
    add("--language-endpoint", metavar="URL", help="send dialog to this OpenAI-compatible server's --language-model")
    add("--caption-endpoint", metavar="URL", help="send crops of the imagery to this server's --captioner")
    add("--bundle", type=Path, metavar="DIR", help="whose detector gives a second opinion (default: built in)")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from talkdown_training.annotation.cache import open_cache
    from talkdown_training.annotation.landmarks import read_edits
    from talkdown_training.annotation.models import Models
    from talkdown_training.annotation.review import Review
    from talkdown_training.annotation.review_server import ReviewServer

    if (args.language_endpoint and not args.language_model) or (args.caption_endpoint and not args.captioner):
        raise InputError("name the endpoint's model too, with --language-model or --captioner")
    with ExitStack() as resources:
        subject = _subject(args, resources)
        subject.claim_output(args.overwrite, must_cover=not args.review)
        cache = resources.enter_context(open_cache(subject.cache_path))
        edits = read_edits(subject.edits_path)
        if args.review:
            review = Review(subject, cache, edits)
            subject.publish(review.draft, edits, args.overwrite)
            with ReviewServer(review, args.port) as server:
                print(f"Open {server.url}\nEach change is saved at once. Press Done or Ctrl-C to finish.", flush=True)
                server.serve_until_done()
            draft, edits = review.draft, review.edits
        else:
            require_torch()
            choices = {field.name: value for field in fields(Choices) if (value := getattr(args, field.name))}
            draft = subject.find(Models(Choices(**choices), cache), edits, args.captions)
            subject.keep_draft(cache, draft)
        print(f"Wrote {subject.output}: {_tally(subject.publish(draft, edits, args.overwrite))}")
    return 0


def _subject(args: argparse.Namespace, resources: ExitStack) -> "Subject":
    from talkdown_sim.scene import Scene
    from talkdown_training.annotation.episodes import Episodes
    from talkdown_training.annotation.orthophoto import Orthophoto, link_scene
    from talkdown_training.avdn import maps_folder
    from talkdown_training.sites import SCENE_SUFFIXES

    source, suffix = args.source, args.source.suffix.lower()
    if suffix == ".json":
        if args.area:
            raise InputError("--area is for an orthophoto; for AVDN episodes use --limit")
        return Episodes(source, args.maps or maps_folder(source.resolve().parent.parent), args.out, args.limit)
    if args.maps or args.limit:
        raise InputError("--maps and --limit are for AVDN episodes; for an orthophoto use --area")
    scene = resources.enter_context(Scene.open(source))
    if suffix not in SCENE_SUFFIXES:
        raise InputError(f"training reads only {', '.join(SCENE_SUFFIXES)}; save {source} as a GeoTIFF")
    if not args.review:
        Orthophoto(scene, args.area).check_size()
    if args.out:
        scene = resources.enter_context(Scene.open(link_scene(source, args.out)))
    return Orthophoto(scene, args.area)


def _tally(landmarks: list["Landmark"]) -> str:
    kinds = Counter(map(_sort_of, landmarks))
    counts = ", ".join(f"{count} {kind}" for kind, count in kinds.most_common()) or "no landmarks"
    return f"{counts}; {sum(landmark.reviewed for landmark in landmarks)} reviewed"


def _sort_of(landmark: "Landmark") -> str:
    if landmark.kind:
        return landmark.kind if landmark.is_sure else "unclear"
    return "pairs" if landmark.entity else "pseudo pairs"


def _count(text: str) -> int:
    return 0 if text == "0" else whole_number(text)
