"""An image file of any format, depth and bands, read as windows of 8-bit RGB."""

import math
import tempfile
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import numpy as np
import rasterio
import rasterio.shutil
from rasterio.enums import ColorInterp, MaskFlags, Resampling
from rasterio.errors import NotGeoreferencedWarning
from rasterio.windows import Window

from talkdown import limits
from talkdown.arrays import Array, Image
from talkdown.errors import InputError
from talkdown_sim.damage import READ_ERRORS, Checksums, Spoilt, heeding_gdal

_RGB = ("red", "green", "blue")
_GDAL_CACHE_BYTES = 16 << 20
"""By default GDAL keeps what it decodes, up to a twentieth of the machine's memory."""
_STREAMED_DRIVERS = ("PNG", "JPEG", "WEBP", "GIF", "BIGGIF")
_MAX_DECODED_ON_OPENING_BYTES = 128 << 20
"""The end of a larger stream takes seconds to reach, and the first read goes there anyway."""
_SAMPLE_PX = 64
_REFLECTANCE_WHITE = 10_000
_AS_GEOTIFF = "save it as a tiled GeoTIFF with overviews (gdal_translate -of COG IN OUT.tif)"


class Raster:
    """May serve several threads. Raises InputError, in which the file is called `noun`."""

    def __init__(self, path: Path, noun: str, *, read_whole: bool = False) -> None:
        """`read_whole` says that windows will cover all of it."""
        if not path.is_file():
            raise InputError(f"{noun} {path} is a folder" if path.is_dir() else f"no such {noun}: {path}")
        self._name, self._read_whole = f"{noun} {path}", read_whole
        self._lock, self._spoilt = threading.Lock(), False
        with self._reading("is not a readable image: it is of another kind, damaged or cut short"):
            self.file = file = _open(path.absolute())
        self.size = np.array([file.width, file.height])
        try:
            with self._reading():
                self._overviews = file.overviews(1) if file.count else []
                self._check_size()
                if not self._streamed or self._bytes(file.shape) <= _MAX_DECODED_ON_OPENING_BYTES:
                    self._check_ends()
                self._checksums = Checksums(file, self._bytes(file.block_shapes[0]))
                self._bands, self._palette = _colour_bands(file), _palette(file)
                self._masked = MaskFlags.all_valid not in file.mask_flag_enums[0]
                self._white = None if file.dtypes[0] == "uint8" or self._palette is not None else self._white_level()
        except BaseException:
            file.close()
            raise

    @property
    def in_rows(self) -> bool:
        """Whether a pixel costs as much to decode as its whole row."""
        return self._pixels.block_shapes[0][1] == self.size[0]

    @property
    def is_grey(self) -> bool:
        return len(self._bands) == 1 and self._palette is None

    def close(self) -> None:
        with self._lock:
            self.file.close()
            vars(self).get("_pixels", self.file).close()

    def check_view(self, span: Array, shrink: int) -> None:
        """Refuses to shrink a window of so many columns and rows, if that would take minutes."""
        if (span / self._stored_shrink(shrink)).prod() > limits.MAX_VIEW_MPX * 1e6:
            raise InputError(f"{self._name} has over {limits.MAX_VIEW_MPX:,} megapixels in one view; {_AS_GEOTIFF}")

    def has_imagery(self, column: int, row: int) -> bool:
        with self._reading():
            return not self._masked or bool(self.file.dataset_mask(window=Window(column, row, 1, 1)).any())

    def read(self, window: Window, shrink: int) -> tuple[Image, Array | None]:
        """With each square of `shrink` pixels made one. The mask is 0 where there is no imagery, or None if all is."""
        source, shape = self._pixels, (math.ceil(window.height / shrink), math.ceil(window.width / shrink))
        resampling = Resampling.average if self._palette is None else Resampling.nearest
        pixels = np.empty((*shape, len(self._bands)), self.file.dtypes[0])
        with self._reading():
            if not self._streamed and self._stored_shrink(shrink) == 1:
                self._checksums.check(window)
            source.read(self._bands, window=window, out=pixels.transpose(2, 0, 1), resampling=resampling)
            valid = source.dataset_mask(window=window, out_shape=shape) if self._masked else None
        if self._palette is not None:
            pixels = self._palette[pixels[..., 0]]
        elif self._white is not None:
            levels = np.clip(np.nan_to_num(pixels), 0, None).astype(float) * (255 / self._white)
            pixels = np.rint(np.minimum(levels, 255)).astype(np.uint8)
        return np.broadcast_to(pixels, (*shape, 3)), None if valid is None or valid.all() else valid

    @cached_property
    def _pixels(self) -> rasterio.DatasetReader:
        """The file, or a tiled copy where window after window would decode the same rows again."""
        file = self.file
        in_strips = file.block_shapes[0][1] == file.width
        if self._bytes(file.shape) <= _GDAL_CACHE_BYTES or not (self._streamed or (in_strips and self._read_whole)):
            return file
        # The copy outlives its folder for as long as it is open, so a flight that is killed leaves nothing behind.
        fault = f"is damaged, or {tempfile.gettempdir()} has no room for a copy of it"
        with tempfile.TemporaryDirectory(prefix="talkdown-") as folder, self._reading(fault):
            rasterio.shutil.copy(file, copy := Path(folder, "tiled.tif"), "GTiff", tiled=True, blockysize=64)
            return _open(copy)

    @cached_property
    def _streamed(self) -> bool:
        """Whether it can only be decoded from its first row. GDAL shows a TIFF of one strip as rows with no offsets."""
        file = self.file
        if file.driver == "GTiff" and file.compression and file.height > 1 and file.block_shapes[0] == (1, file.width):
            first, second = (file.get_tag_item(f"BLOCK_OFFSET_0_{row}", "TIFF", bidx=1) for row in (0, 1))
            return bool(first and not second)
        return file.driver in _STREAMED_DRIVERS

    def _stored_shrink(self, shrink: int) -> int:
        """Of the overview that GDAL would read, or 1."""
        return max((factor for factor in self._overviews if factor <= shrink), default=1)

    def _bytes(self, shape: tuple[int, int]) -> int:
        return math.prod(shape) * self.file.count * np.dtype(self.file.dtypes[0]).itemsize

    def _check_size(self) -> None:
        file = self.file
        sized = f"{self._name} is {file.width:,} x {file.height:,} pixels"
        if not file.count or "complex" in file.dtypes[0]:
            raise InputError(f"{self._name} holds no bands of brightness")
        if max(file.shape) > limits.MAX_IMAGE_SIDE_PX:
            raise InputError(f"{sized}, and the limit is {limits.MAX_IMAGE_SIDE_PX:,} a side; crop it")
        if self._streamed and math.prod(file.shape) > limits.MAX_STREAMED_IMAGE_MPX * 1e6:
            limit = f"{limits.MAX_STREAMED_IMAGE_MPX} megapixels"
            raise InputError(f"{sized}, and the limit for a file without tiles is {limit}; {_AS_GEOTIFF}")
        if self._bytes(file.block_shapes[0]) > limits.MAX_IMAGE_BLOCK_MB * 1e6:
            raise InputError(f"{sized}, in blocks above the limit of {limits.MAX_IMAGE_BLOCK_MB} MB; {_AS_GEOTIFF}")

    def _check_ends(self) -> None:
        """Reads the last pixel of each level, so that a file cut short fails now and not during a flight."""
        file = self.file
        for factor in (1, *self._overviews):
            width, height = min(factor, file.width), min(factor, file.height)
            corner = Window(file.width - width, file.height - height, width, height)
            file.read(window=corner, out_shape=(file.count, 1, 1), masked=True)

    def _white_level(self) -> float:
        """A deep file seldom says how many of its bits it uses, so take the fewest that hold a spread of samples."""
        file = self.file
        columns, rows = (np.linspace(0, max(side - _SAMPLE_PX, 0), 7).astype(int) for side in self.size)
        windows = (Window(column, row, *np.minimum(self.size, _SAMPLE_PX)) for row in rows for column in columns)
        values = np.concatenate([file.read(self._bands, window=each, masked=True).compressed() for each in windows])
        values = values[np.isfinite(values) & (values > 0)]
        if not values.size:
            return 1.0 if values.dtype.kind == "f" else float(np.iinfo(values.dtype).max)
        if values.dtype.kind != "f":  # A white collar is seldom declared, and would turn 12-bit imagery black.
            top = np.iinfo(values.dtype).max
            if (unsaturated := values[values < top]).size and np.percentile(unsaturated, 99) <= top // 4:
                values = unsaturated
        bright = 0.95 * float(np.percentile(values, 99.9))  # Resampling overshoots white a little.
        power = 2.0 ** math.ceil(math.log2(bright))
        return _REFLECTANCE_WHITE if 8192 < bright <= _REFLECTANCE_WHITE else power - (power > 2)

    @contextmanager
    def _reading(self, fault: str = "is damaged or cut short") -> Iterator[None]:
        """Damage is remembered, since GDAL would serve a spoilt block again from its cache without a word."""
        with self._lock, rasterio.Env(GDAL_CACHEMAX=_GDAL_CACHE_BYTES):
            try:
                if self._spoilt:
                    raise Spoilt
                with heeding_gdal():
                    yield
            except READ_ERRORS as error:
                self._spoilt = isinstance(error, Spoilt)
                raise InputError(f"{self._name} {fault}") from error


def _open(path: Path) -> rasterio.DatasetReader:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", NotGeoreferencedWarning)
        return rasterio.open(path)


def _colour_bands(file: rasterio.DatasetReader) -> list[int]:
    """Those that are marked or named red, green and blue; else the first three, or the first."""
    for names in [colour.name for colour in file.colorinterp], [str(name).lower() for name in file.descriptions]:
        if set(_RGB) <= set(names):
            return [names.index(colour) + 1 for colour in _RGB]
    return [1, 2, 3] if file.count >= 3 else [1]


def _palette(file: rasterio.DatasetReader) -> Array | None:
    if file.colorinterp[0] is not ColorInterp.palette:
        return None
    entries = file.colormap(1)
    palette = np.zeros((np.iinfo(file.dtypes[0]).max + 1, 3), np.uint8)
    palette[list(entries)] = [entry[:3] for entry in entries.values()]
    return palette
