"""Keep-in and keep-out zones, as users draw them."""

from pathlib import Path


class Fence:
    @classmethod
    def load(cls, path: Path) -> "Fence":
        """Reads a QGroundControl .plan or GeoJSON. Raises InputError."""
        raise NotImplementedError
