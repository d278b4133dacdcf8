"""The pipeline's models. Each is loaded only when the cache lacks one of its answers."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from shapely import Polygon

from talkdown.arrays import Array
from talkdown.inference.bundle import Bundle
from talkdown.integrity import digest
from talkdown_training.annotation.cache import Cache
from talkdown_training.annotation.chat import Chat, EndpointChat
from talkdown_training.annotation.choices import Choices
from talkdown_training.annotation.crops import crop, spotlit_crop
from talkdown_training.annotation.grounds import Ground, file_fingerprint
from talkdown_training.annotation.progress import progress
from talkdown_training.annotation.sightings import Lookout

if TYPE_CHECKING:
    from talkdown_training.annotation.matcher import Matcher
    from talkdown_training.annotation.segmenter import Segmenter

_BATCH = 16
_MATCHED_PX, _CAPTIONED_PX = 224, 384


class Models:
    def __init__(self, choices: Choices, cache: Cache) -> None:
        self.cache, self._choices = cache, choices
        bundle = Bundle.open(choices.bundle)
        self.lookout = Lookout(bundle)
        self.proposer_fingerprint = [_fingerprint(choices.segmenter), bundle.manifest.sha256["detector.onnx"]]
        self._matcher_fingerprint = _fingerprint(choices.matcher)
        # Made now, so that a mistyped URL is refused before hours of other work.
        if choices.language_endpoint:
            self.language_model = EndpointChat(choices.language_endpoint, choices.language_model)
        if choices.caption_endpoint:
            self.captioner = EndpointChat(choices.caption_endpoint, choices.captioner)

    @cached_property
    def segmenter(self) -> "Segmenter":
        from talkdown_training.annotation.segmenter import Segmenter

        return Segmenter(self._choices.segmenter)

    @cached_property
    def matcher(self) -> "Matcher":
        from talkdown_training.annotation.matcher import Matcher

        return Matcher(self._choices.matcher)

    @cached_property
    def language_model(self) -> Chat:
        from talkdown_training.annotation.local_chat import LocalLanguageModel

        return LocalLanguageModel(self._choices.language_model)

    @cached_property
    def captioner(self) -> Chat:
        from talkdown_training.annotation.local_chat import LocalCaptioner

        return LocalCaptioner(self._choices.captioner)

    def unload(self, *names: str) -> None:
        for name in names:
            vars(self).pop(name, None)

    def ask(self, turns: Sequence[str]) -> str:
        key = ["ask", _fingerprint(self._choices.language_model), self._choices.language_endpoint, turns]
        return self.cache.text(key, lambda: self.language_model.reply(turns))

    def ask_about(self, ground: Ground, outline: Polygon, question: str) -> str:
        key = ["about", _fingerprint(self._choices.captioner), self._choices.caption_endpoint, question]
        return self.cache.text(
            [*key, _place(ground, outline)],
            lambda: self.captioner.reply([question], crop(ground, outline, _CAPTIONED_PX)),
        )

    def embed_crops(self, ground: Ground, outlines: Sequence[Polygon]) -> Array:
        return self._embed(
            [_place(ground, outline) for outline in outlines],
            lambda some: self.matcher.images([spotlit_crop(ground, outlines[index], _MATCHED_PX) for index in some]),
            "crop",
        )

    def embed_texts(self, texts: Sequence[str]) -> Array:
        return self._embed(texts, lambda some: self.matcher.texts([texts[index] for index in some]), "text")

    def _embed(self, names: Sequence[str], compute: Callable[[list[int]], Array], unit: str) -> Array:
        keys: list[list[object]] = [[unit, self._matcher_fingerprint, name] for name in names]
        vectors = [self.cache.get(key) or b"" for key in keys]
        missing = [index for index, vector in enumerate(vectors) if not vector]
        with progress(None, "matching", unit, total=len(missing), leave=None, disable=len(missing) <= _BATCH) as bar:
            for first in range(0, len(missing), _BATCH):
                some = missing[first : first + _BATCH]
                for index, vector in zip(some, compute(some), strict=True):
                    vectors[index] = vector.astype(np.float16).tobytes()
                    self.cache.put(keys[index], vectors[index])
                bar.update(len(some))
        return np.array([np.frombuffer(vector, np.float16) for vector in vectors], np.float32)


def _fingerprint(name: str) -> object:
    path = Path(name)
    files = sorted(path.iterdir()) if path.is_dir() else [path]
    return [name, *(file_fingerprint(file) for file in files if file.is_file())]


def _place(ground: Ground, outline: Polygon) -> str:
    return digest([ground.fingerprint, outline.wkb_hex])
