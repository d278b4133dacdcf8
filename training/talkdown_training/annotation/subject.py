"""Something to annotate, and the files that go with it."""

import json
from abc import ABC, abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING, Any

import shapely
from pydantic import BaseModel, ValidationError

from talkdown.errors import InputError
from talkdown.outputs import claim
from talkdown_training.annotation.cache import Cache
from talkdown_training.annotation.documents import read_document, write_document
from talkdown_training.annotation.grounds import Ground
from talkdown_training.annotation.landmarks import Edit, Landmark, edited

if TYPE_CHECKING:
    from talkdown_training.annotation.models import Models


class Draft(BaseModel):
    """What the models found, before any edit."""

    landmarks: list[Landmark]
    area: tuple[float, float, float, float] | None = None
    """Of an orthophoto, what was annotated: west, south, east and north in degrees."""
    episodes: list[str] = []


class Subject(ABC):
    kinds: tuple[str, ...] = ()
    """The classes that review offers."""

    def __init__(self, source: Path, output: Path, stem: Path) -> None:
        """The edits and the cache are named after `stem`, less its suffix."""
        self.source, self.output = source, output
        self.edits_path, self.cache_path = stem.with_suffix(".review.json"), stem.with_suffix(".cache.sqlite")

    @abstractmethod
    def find(self, models: "Models", edits: dict[str, Edit], captions: int | None) -> Draft: ...

    @abstractmethod
    def ground(self, episode: str) -> Ground: ...

    @abstractmethod
    def _document(self, draft: Draft, landmarks: list[Landmark]) -> dict[str, Any]: ...

    @abstractmethod
    def _covers(self, document: dict[str, Any]) -> bool:
        """Whether this run does all the ground or episodes that an earlier one's output holds."""

    def dialog(self, episode: str) -> str:
        return ""

    def holds(self, episode: str) -> bool:
        return not episode

    def claim_output(self, overwrite: bool, *, must_cover: bool = False) -> None:
        """An earlier run's output is brought up to date, unless that would lose something."""
        claim(self.output, [self.source], overwrite=True)
        if overwrite or not (self.output.exists() and self.output.stat().st_size):
            return
        try:
            document, is_as_written = read_document(self.output)
        except InputError:
            document, is_as_written = {}, False
        if not is_as_written:
            loss = "is damaged, or was made or changed by other means"
        elif must_cover and not self._covers(document):
            loss = "holds more than this run would"
        else:
            return
        raise InputError(f"{self.output} exists and {loss}; choose another --out, or give --overwrite")

    def keep_draft(self, cache: Cache, draft: Draft) -> None:
        cache.put(["draft"], draft.model_dump_json().encode())

    def kept_draft(self, cache: Cache) -> Draft:
        if (stored := cache.get(["draft"])) is None:
            raise InputError(f"{self.source} has no finished annotation to review: run the command without --review")
        try:
            return Draft.model_validate_json(stored)
        except ValidationError as error:
            raise InputError(f"the cache {self.cache_path} is damaged. Delete it, which loses no edit") from error

    def keep_spares(self, cache: Cache, ground: Ground, boxes_en: list[shapely.Polygon]) -> None:
        """Proposals that review offers in place of a wrong match."""
        corners_en = shapely.get_coordinates(boxes_en).reshape(-1, 5, 2)[:, :4].round(2)
        cache.put(["spares", ground.name], json.dumps(corners_en.tolist()).encode())

    def kept_spares(self, cache: Cache, ground: Ground) -> bytes:
        """As JSON."""
        return cache.get(["spares", ground.name]) or b"[]"

    def publish(self, draft: Draft, edits: dict[str, Edit], overwrite: bool = False) -> list[Landmark]:
        """Writes what training reads, unless someone has changed that file by other means."""
        landmarks = edited(draft.landmarks, edits)
        self.claim_output(overwrite)
        write_document(self.output, self._document(draft, landmarks))
        return landmarks
