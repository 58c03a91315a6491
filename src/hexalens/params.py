"""params.yaml, checked. The defaults and what each key means are in that file, and only there."""

import difflib
import re
import shutil
import tempfile
from copy import copy
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic import model_validator as checks
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from hexalens.errors import HexalensError, InputError
from hexalens.profiles import PROFILES, Device

BATCH_SIZES = {"cpu": 8, "cuda": 128}


def _listed(value: object) -> object:
    return value if isinstance(value, list) else [value]


def _distinct(values: list[Any]) -> list[Any]:
    if len(set(values)) < len(values):
        raise ValueError("has the same entry twice")
    return values


Share = Annotated[float, Field(ge=0, lt=1)]
Count = Annotated[int, Field(ge=1)]
Weight = Annotated[float, Field(ge=0)]
Positive = Annotated[float, Field(gt=0)]
Views = Annotated[list[str], Field(min_length=1), AfterValidator(_distinct)]
CamMethod = Literal["gradcam", "gradcam++", "scorecam", "ablationcam", "eigencam"]
RegionMode = Literal["crop", "mask", "pool"]
Column = Literal[
    "photo", "sound", "file", "label", "split", "group", "site", "date", "start", "end",
    "xmin", "ymin", "xmax", "ymax",
]  # fmt: skip
Augmentation = Literal["flip", "rotation", "scale", "brightness_contrast", "hue", "blur", "noise"]


class Section(BaseModel):
    # Strict, because DVC tracks the values as YAML reads them: "no" must not pass for false.
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


class Data(Section):
    outside: list[str]
    columns: dict[Column, str]
    classes: Annotated[int, Field(ge=2)] | Annotated[list[str], Field(min_length=2)] | None
    per_class: Count | None
    background: Annotated[str, Field(min_length=1)] | None
    most_unreadable: Annotated[float, Field(ge=0, le=1)]


class Split(Section):
    val: Share
    test: Annotated[float, Field(gt=0, lt=1)]
    duplicate_cosine: Annotated[float, Field(gt=0, le=1)]

    @checks(mode="after")
    def _leaves_some_to_train_on(self) -> Self:
        if self.val + self.test >= 1:
            raise ValueError("val and test together leave nothing to train on")
        return self


class Augment(Section):
    extra: Weight
    methods: Annotated[list[Augmentation], Field(min_length=1), AfterValidator(_distinct)]


class Cams(Section):
    views: Views
    method: CamMethod


class Select(Section):
    net: bool
    shared: Positive
    disputed: Weight


class Regions(Section):
    mode: RegionMode
    views: Views
    threshold: Share


class Finetune(Section):
    view: str | None
    epochs: Count
    blocks: Count | None
    batch_size: Count
    learning_rate: Positive


class Svm(Section):
    whole_photo: bool
    C: Annotated[list[Positive], BeforeValidator(_listed), Field(min_length=1)]
    folds: Annotated[int, Field(ge=2)]
    landmarks: Annotated[int, Field(ge=16)]


class Spectrograms(Section):
    window_seconds: Annotated[float, Field(ge=0.2, le=30)]


class Sound(Section):
    copies: Annotated[int, Field(ge=0)]
    folds: Annotated[int, Field(ge=2)]
    landmarks: Annotated[int, Field(ge=16)]


class Eam(Section):
    epochs: Count
    patience: Count
    rows_per_epoch: Count
    batch_size: Annotated[int, Field(ge=2)]
    learning_rate: Positive
    mu1: Weight
    mu2: Weight
    mu3: Weight
    contrastive: Weight
    align_temperature: Positive
    modality_dropout: Share
    top_k: Annotated[int, Field(ge=0, le=32)]
    channel_budget: Annotated[int, Field(ge=1, lt=512)]


class Answers(Section):
    coverage: Share
    accept: Share


class Evaluate(Section):
    gallery: Annotated[int, Field(ge=0)]
    maps: Annotated[int, Field(ge=0)]


def _server(address: str) -> str:
    if not re.fullmatch(r"https?://[^\s@]+", address):
        raise ValueError("must start with http:// or https://, and hold no user or password")
    return address.rstrip("/")


class RegistrySettings(Section):
    name: Annotated[str, Field(pattern=r"^[A-Za-z][\w-]*$")]
    server: Annotated[str, AfterValidator(_server)] | None


class Params(Section):
    format: Literal[1]
    seed: Annotated[int, Field(ge=0, lt=2**32)]
    device: Device
    ray: Annotated[str, Field(min_length=1)] | None
    data: Data
    split: Split
    augment: Augment
    cams: Cams
    select: Select
    regions: Regions
    finetune: Finetune
    svm: Svm
    spectrograms: Spectrograms
    sound: Sound
    eam: Eam
    answers: Answers
    evaluate: Evaluate
    registry: RegistrySettings

    def flat(self) -> dict[str, Any]:
        """Values by dotted key."""
        flat = {}
        for name, value in self.model_dump().items():
            section = {f"{name}.{k}": v for k, v in value.items()} if type(value) is dict else None
            flat.update(section or {name: value})
        return flat

    @property
    def profile(self) -> str:
        """The preset that these settings match, or `custom`."""
        flat = self.flat()
        matching = (name for name, preset in PROFILES.items() if preset.items() <= flat.items())
        return next(matching, "custom")


def read_params(path: Path) -> Params:
    try:
        return Params.model_validate(YAML(typ="safe").load(path))
    except OSError as error:
        raise InputError(path, error.strerror or "cannot be read") from None
    except YAMLError as error:
        raise InputError(path, f"not valid YAML: {error}") from None
    except ValidationError as error:
        raise InputError(path, "\n  ".join(["", *_complaints(error)])) from None


def set_params(path: Path, values: dict[str, Any]) -> None:
    """Change values by dotted key, keeping the file's comments and order."""
    yaml = YAML()
    yaml.width = 4096
    yaml.default_flow_style = None
    yaml.representer.add_representer(
        type(None), lambda out, _: out.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    document = yaml.load(path)
    for dotted, value in values.items():
        section, _, key = dotted.rpartition(".")
        parent = document[section] if section else document
        parent[key] = copy(value)  # One list in two places would be written as an alias.
    yaml.dump(document, path)


def change_params(path: Path, values: dict[str, Any]) -> None:
    """`set_params` for what people ask for: checked first, and with `profile` as a key."""
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        draft = Path(shutil.copy(path, scratch))
        set_params(draft, changed_params(path, values))
        draft.replace(path)


def changed_params(path: Path, values: dict[str, Any]) -> dict[str, Any]:
    """The values by dotted key, with `profile` spelt out. Refuses what the file would."""
    values = dict(values)
    if (profile := values.pop("profile", None)) not in (None, *PROFILES):
        raise HexalensError(f"there is no profile {profile!r}; use {', '.join(PROFILES)}")
    values = PROFILES.get(profile, {}) | values
    current = read_params(path)
    document = current.model_dump()
    for dotted, value in values.items():
        if dotted not in current.flat():
            close = difflib.get_close_matches(dotted, current.flat(), n=1)
            hint = f"; did you mean {close[0]}?" if close else ""
            raise InputError(path, f"{dotted}: no such key{hint}")
        section, _, key = dotted.rpartition(".")
        (document[section] if section else document)[key] = value
    try:
        Params.model_validate(document)
    except ValidationError as error:
        raise InputError(path, "\n  ".join(["cannot be changed so", *_complaints(error)])) from None
    return values


def _complaints(error: ValidationError) -> list[str]:
    complaints: dict[str, str] = {}
    for problem in error.errors():
        where = [str(part) for part in problem["loc"][:2]]
        if problem["type"] == "extra_forbidden":
            section: Any = Params.model_fields[where[0]].annotation if where[1:] else Params
            keys = {key.lower(): key for key in section.model_fields}
            close = difflib.get_close_matches(where[-1].lower(), keys, n=1)
            hint = f"did you mean {keys[close[0]]}?" if close else f"use {', '.join(keys.values())}"
            complaint = f"no such key; {hint}"
        elif problem["type"] == "missing":
            complaint = "missing"
        else:
            complaint = f"{problem['msg'].removeprefix('Value error, ')}: {problem['input']!r}"
        complaints.setdefault(".".join(where) or "the file", complaint)
    return [f"{key}: {complaint}" for key, complaint in complaints.items()]
