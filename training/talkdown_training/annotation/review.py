"""A person's review: what the page is shown, and the changes that it may make."""

import secrets
from typing import Annotated, Any, Literal

import shapely
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from talkdown.errors import InputError
from talkdown.inputs import explain
from talkdown.perception.vocabulary import COLOURS, SHADES
from talkdown_training.annotation.cache import Cache
from talkdown_training.annotation.grounds import Ground
from talkdown_training.annotation.landmarks import Edit, Landmark, unedited, write_edits
from talkdown_training.annotation.shapes import valid_polygon
from talkdown_training.annotation.subject import Subject

Metres = Annotated[float, Field(ge=-1e5, le=1e5)]
_LEAST_AREA_M2 = 0.5


class Change(BaseModel):
    """`keep` marks a landmark as reviewed, with any fields that are given. Without an id it adds one."""

    model_config = ConfigDict(extra="forbid")

    action: Literal["keep", "reject", "undo"]
    id: str = ""
    episode: str = ""
    kind: str | None = None
    colour: str | None = None
    entity: str | None = None
    caption: str | None = None
    box_en: list[tuple[Metres, Metres]] | None = Field(None, min_length=4, max_length=4)


class Review:
    def __init__(self, subject: Subject, cache: Cache, edits: dict[str, Edit]) -> None:
        self._subject, self._cache = subject, cache
        self.draft, self.edits = subject.kept_draft(cache), edits
        self._found = {landmark.id: landmark for landmark in self.draft.landmarks}
        self._listed = self._list()

    def listing(self) -> dict[str, Any]:
        return {
            "title": self._subject.source.name,
            "kinds": self._subject.kinds,
            "colours": [*COLOURS, *(f"{shade}-{colour}" for shade in SHADES for colour in COLOURS)],
            "items": [item for name in sorted(self._listed) if (item := self._item(name))],
        }

    def ground(self, episode: str) -> Ground:
        if not self._subject.holds(episode):
            raise InputError("no such episode")
        return self._subject.ground(episode)

    def spares(self, episode: str) -> bytes:
        return self._subject.kept_spares(self._cache, self.ground(episode))

    def apply(self, changes: list[Change]) -> dict[str, dict[str, Any] | None]:
        """Saves all or none. Returns each changed item by its id, or None if it is gone."""
        edits, names = dict(self.edits), []
        for change in changes:
            name = change.id or secrets.token_hex(6)
            edit = edits.pop(name, None) or Edit(before=self._found.get(name), after=None)
            if change.id and not (edit.before or edit.after):
                raise InputError("that landmark is gone; reload the page")
            if change.action == "keep":
                edits[name] = Edit(before=edit.before, after=self._changed(name, edit.after or edit.before, change))
            elif change.action == "reject" and edit.before:
                edits[name] = Edit(before=edit.before, after=None)
            names.append(name)
        write_edits(self._subject.edits_path, edits)
        self.edits = edits
        # An edit hides the models' other outlines of its landmark, and undoing it shows them again.
        earlier, self._listed = self._listed, self._list()
        return {name: self._item(name) if name in self._listed else None for name in {*names, *earlier ^ self._listed}}

    def publish(self) -> None:
        self._subject.publish(self.draft, self.edits)

    def _list(self) -> set[str]:
        return {landmark.id for landmark in unedited(self.draft.landmarks, self.edits)} | self.edits.keys()

    def _changed(self, name: str, landmark: Landmark | None, change: Change) -> Landmark:
        fields = landmark.model_dump() if landmark else {"id": name, "episode": change.episode}
        fields |= change.model_dump(include={"kind", "colour", "entity", "caption"}, exclude_none=True)
        ground = self.ground(fields["episode"])
        if change.box_en:
            box = shapely.oriented_envelope(valid_polygon(change.box_en))
            if box.area < _LEAST_AREA_M2:
                raise InputError("that box is too small")
            fields |= {"outline": Landmark.found(ground, box).outline, "cut": False}
        try:
            changed = Landmark.model_validate({**fields, "reviewed": True, "score": 1})
        except ValidationError as error:
            raise InputError(explain(error)) from error
        if changed.episode and not (changed.entity or changed.caption):
            raise InputError("a pair needs an entity or a caption")
        if changed.kind not in (self._subject.kinds or [""]):
            raise InputError("choose one of the classes")
        return changed

    def _item(self, name: str) -> dict[str, Any] | None:
        edit = self.edits.get(name)
        landmark = (edit.after or edit.before) if edit else self._found.get(name)
        if not landmark or not self._subject.holds(landmark.episode):
            return None
        outline = landmark.outline_en(self.ground(landmark.episode))
        return {
            **landmark.model_dump(exclude={"outline"}),
            "state": ("kept" if edit.after else "rejected") if edit else "sure" if landmark.is_sure else "unsure",
            "dialog": self._subject.dialog(landmark.episode),
            "outline_en": shapely.get_coordinates(outline.exterior)[:-1].round(2).tolist(),
            "box_en": shapely.get_coordinates(shapely.oriented_envelope(outline))[:4].round(2).tolist(),
        }
