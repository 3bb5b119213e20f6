"""Checks that an image is whole, and one that providers take."""

import io
import math
from itertools import islice
from typing import Any

from PIL import (
    ExifTags,
    GifImagePlugin,
    Image,
    ImageOps,
    ImageSequence,
    JpegImagePlugin,
    PngImagePlugin,
    TiffImagePlugin,
    WebPImagePlugin,
)

from ladder.errors import UsageError

MAX_SIDE = 8000
_MOST_PAGES, _MOST_PIXELS = 600, 100_000_000
_READERS: dict[str, Any] = {
    "image/png": PngImagePlugin.PngImageFile,
    "image/jpeg": JpegImagePlugin.JpegImageFile,
    "image/webp": WebPImagePlugin.WebPImageFile,
    "image/gif": GifImagePlugin.GifImageFile,
}


def media_type(data: bytes, name: str) -> str:
    """By its content, as a provider refuses a JPEG that is called a PNG."""
    too_large = UsageError(f"{name} is over the limit of {MAX_SIDE:,} pixels a side. Shrink it.")
    # Not `Image.open`, which warns on stderr of a large image before we could refuse it.
    for found, reader in _READERS.items():
        try:
            with reader(io.BytesIO(data)) as image:
                if max(image.size) > MAX_SIDE:
                    raise too_large
                image.draft(None, (1, 1))  # a JPEG is then decoded at an eighth of its size
                image.load()
                return found
        except Image.DecompressionBombError:
            raise too_large from None
        except (OSError, SyntaxError, ValueError):
            continue
    raise UsageError(f"{name} is damaged, or no PNG, JPEG, WebP or GIF image.")


def upright(data: bytes, media_type: str) -> bytes:
    """A phone stores a photo on its side, with a note of that which models do not read."""
    with _READERS[media_type](io.BytesIO(data)) as image:
        if image.getexif().get(ExifTags.Base.Orientation, 1) not in range(2, 9):
            return data
        ImageOps.exif_transpose(image).save(turned := io.BytesIO(), image.format, quality=90)
        return turned.getvalue()


def tiff_as_pdf(data: bytes, name: str) -> bytes:
    """No provider takes a TIFF, and one can have many pages. The same file gives the same bytes."""
    try:
        with TiffImagePlugin.TiffImageFile(io.BytesIO(data)) as image:
            sizes = [page.size for page in islice(ImageSequence.Iterator(image), _MOST_PAGES + 1)]
            too_large = max(map(max, sizes)) > MAX_SIDE or len(sizes) > _MOST_PAGES
            if too_large or sum(map(math.prod, sizes)) > _MOST_PIXELS:
                raise UsageError(f"{name} unpacks to too many pixels. Split or shrink it.")
            pages = [
                x.copy() if x.mode == "1" else x.convert("RGB")
                for x in ImageSequence.Iterator(image)
            ]
        fixed = {"creationDate": None, "modDate": None, "title": None, "resolution": 150}
        pages[0].save(pdf := io.BytesIO(), "PDF", save_all=True, append_images=pages[1:], **fixed)
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise UsageError(f"{name} is damaged, or no TIFF ({error}).") from None
    return pdf.getvalue()
