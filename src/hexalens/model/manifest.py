"""A model folder's `manifest.json`: all that is needed, beside the weights, to use it."""

import json
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from hexalens.data.media import digest_of
from hexalens.errors import InputError

FILE = "manifest.json"
FORMAT = 1
NAME_FILE = "version.txt"
"""In an exported folder: the name and number that the model has in its registry."""
TRAINED_ON = "trained-on.txt"
"""The digests of the training files, which tell what the model may fairly be scored on."""

SVM_FILE = "photo/svm.safetensors"
ONNX_FILE = "photo/model.onnx"
NET_FILE = "photo/selection.safetensors"
SOUND_FILE = "sound/classifier.safetensors"
FUSION_FILE = "sound/fusion.safetensors"

TUNED = ".tuned"
"""Ends the name of a backbone whose weights were trained on the study's labels."""


def backbone_file(view: str) -> str:
    return f"photo/backbones/{view}.safetensors"


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Preprocessing(Part):
    """Squash the upright RGB photo to `side` pixels, scale it to [0, 1], and standardise it."""

    side: int
    mean: list[float]
    std: list[float]


class Looking(Part):
    """How a photo becomes features."""

    backbones: dict[str, Preprocessing]
    views: list[str]
    method: str
    net: bool
    shared: float
    disputed: float
    mode: Literal["crop", "mask", "pool"]
    region_views: list[str]
    threshold: float
    whole_photo: bool
    tuned_view: str | None
    token_view: str | None
    """The backbone whose tokens the fusion net takes, if that net has a say in answers."""


class Head(Part):
    """What turns a classifier's scores into an answer."""

    classes: list[str]
    candidate_floor: float
    coverage: float | None
    """The share of files whose candidates hold their class; None if too few files could tell."""
    known_threshold: float


class PhotoPart(Part):
    looking: Looking
    widths: list[int]
    runtime: Literal["torch", "onnx", "onnx int8"]
    """With ONNX, one graph stands in place of the backbones' and the SVM's files."""
    head: Head


class SoundPart(Part):
    front_end: dict[str, int]
    """The fields of `sound.front_end.FrontEnd`."""
    head: Head
    fusion: dict[str, Any]
    """The fields of `fusion.net.FusionConfig`."""
    background: str | None
    """The class of the stretches between songs, which is never a detection."""
    pair_candidate_floor: float
    pair_coverage: float | None


class Manifest(Part):
    format: int = FORMAT
    code: str
    """A fingerprint of the inference code that wrote the model."""
    synthetic: bool
    """Whether it was trained on any synthetic file."""
    classes: list[str]
    photo: PhotoPart | None
    sound: SoundPart | None
    files: dict[str, str]
    """The digest of every other file in the folder."""


def model_digest(folder: Path) -> str:
    """The manifest holds every other file's digest, so its own identifies the model."""
    return digest_of(folder / FILE)


def model_name(folder: Path) -> str:
    if (folder / NAME_FILE).exists():
        return (folder / NAME_FILE).read_text(encoding="utf-8").strip()
    return f"{folder.resolve().name} {model_digest(folder)[:8]}"


def read_manifest(folder: Path) -> Manifest:
    path = folder / FILE
    try:
        content = json.loads(path.read_bytes())
        if content["format"] != FORMAT:
            reason = f"has format {content['format']}, not {FORMAT}; it needs a newer Hexalens"
            raise InputError(path, reason)
        manifest = Manifest.model_validate(content)
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise InputError(path, f"not a Hexalens model's manifest: {error}") from None
    for name, digest in manifest.files.items():
        if digest_of(folder / name) != digest:
            raise InputError(
                folder / name, "damaged: it is not the file that the model was saved with"
            )
    return manifest
