"""A picture in memory, and as a shard stores it."""

import json
from dataclasses import dataclass
from io import BytesIO

from PIL import Image

MAX_SIZE = 640
"""The largest input of a network, and so the longest that a picture's shorter side need be kept."""


@dataclass(frozen=True, eq=False)
class Picture:
    pixels: Image.Image
    """Upright, opaque RGB."""
    format: str
    width: int
    height: int
    """Of the upright original, which may be larger than `pixels`."""
    jpeg: bytes | None = None
    """The file without its metadata, if that decodes to `pixels`."""

    age_years = sex = coded_labels = patient_id = acquired_at = None

    @property
    def size_bytes(self) -> int:
        return 4 * self.pixels.width * self.pixels.height + len(self.jpeg or b"")

    def describe(self) -> dict[str, object]:
        return {"format": self.format, "width": self.width, "height": self.height}

    def encode(self) -> bytes:
        """One line of JSON, then a JPEG or a PNG that loses nothing of `pixels` and has no metadata."""
        content = BytesIO(self.jpeg or b"")
        if not self.jpeg:
            self.pixels.save(content, "PNG", compress_level=1)
        return json.dumps(self.describe()).encode() + b"\n" + content.getvalue()

    @classmethod
    def decode(cls, payload: bytes) -> Picture:
        header, _, content = payload.partition(b"\n")
        return cls(Image.open(BytesIO(content), formats=("JPEG", "PNG")).convert("RGB"), **json.loads(header))
