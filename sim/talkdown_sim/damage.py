"""Noticing the damage to an image file that GDAL reads on past."""

import itertools
import logging
import re
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import rasterio
from rasterio._err import CPLE_BaseError
from rasterio.enums import Compression, Interleaving
from rasterio.errors import RasterioError
from rasterio.windows import Window

_LOGGED_DAMAGE = re.compile(r"Corrupt JPEG data: (?!\d extraneous)|Premature end|IO error|TIFF\w+Directory:(Fail|Can)")
"""Some cameras pad a sound JPEG with a few bytes."""
_this_thread = threading.local()


class Spoilt(Exception):
    """Damage that gave pixels all the same."""


READ_ERRORS = (Spoilt, RasterioError, OSError, CPLE_BaseError, UnicodeError)


class _Listener(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if _LOGGED_DAMAGE.search(record.getMessage()):
            _this_thread.met_damage = True


_gdal_log = logging.getLogger("rasterio")
_gdal_log.addHandler(_Listener())
_gdal_log.setLevel(logging.INFO)
_gdal_log.propagate = False


@contextmanager
def heeding_gdal() -> Iterator[None]:
    """Raises Spoilt if GDAL logs damage meanwhile."""
    _this_thread.met_damage = False
    yield
    if _this_thread.met_damage:
        raise Spoilt


class Checksums:
    """Those of a TIFF's deflated blocks. libtiff stops short of them once it has its pixels."""

    def __init__(self, file: rasterio.DatasetReader, block_bytes: int) -> None:
        self._file, self._block_bytes = file, block_bytes
        self._sound: set[tuple[int, str]] = set()

    def check(self, window: Window) -> None:
        """Raises Spoilt."""
        file = self._file
        if file.driver != "GTiff" or file.compression is not Compression.deflate:
            return
        bands = file.indexes if file.interleaving is Interleaving.band else [1]
        rows, columns = (
            range(start // side, (stop - 1) // side + 1)
            for (start, stop), side in zip(window.toranges(), file.block_shapes[0], strict=True)
        )
        blocks = {(band, f"{column}_{row}") for band, row, column in itertools.product(bands, rows, columns)}
        with Path(file.name).open("rb") as stream:
            for band, name in blocks - self._sound:
                offset, size = (file.get_tag_item(f"BLOCK_{tag}_{name}", "TIFF", band) for tag in ("OFFSET", "SIZE"))
                if offset:  # A sparse file leaves blocks out.
                    stream.seek(int(offset))
                    self._inflate(stream.read(int(size)))
        self._sound |= blocks

    def _inflate(self, block: bytes) -> None:
        inflater = zlib.decompressobj()
        try:
            inflater.decompress(block, self._block_bytes + 1)
        except zlib.error as error:
            raise Spoilt from error
        if not inflater.eof:
            raise Spoilt
