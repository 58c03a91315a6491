"""Pictures as text, for pages and replies."""

import base64
import io

from PIL import Image


def as_base64(picture: Image.Image) -> str:
    """Of a JPEG file."""
    content = io.BytesIO()
    picture.save(content, "JPEG", quality=85)
    return base64.b64encode(content.getvalue()).decode()


def as_address(picture: Image.Image) -> str:
    return f"data:image/jpeg;base64,{as_base64(picture)}"
