"""Writing a file whole or not at all, so that a full disk or a kill leaves the former one."""

from pathlib import Path

from hexalens.errors import InputError


def write_whole(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.draft")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise InputError(path, f"cannot be written: {error.strerror}") from None
