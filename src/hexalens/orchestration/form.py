"""The run form of the Prefect UI."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from hexalens.params import CamMethod, Count, Positive, RegionMode, Share, Weight

_KEYS = {
    "profile": "profile",
    "svm_c": "svm.C",
    "cam_method": "cams.method",
    "key_region": "regions.mode",
    "threshold": "regions.threshold",
    "augment": "augment.extra",
    "classes": "data.classes",
    "per_class": "data.per_class",
    "epochs": "eam.epochs",
    "mu1": "eam.mu1",
    "mu2": "eam.mu2",
    "mu3": "eam.mu3",
    "seed": "seed",
    "device": "device",
}


def _field(title: str) -> Any:
    return Field(None, title=title)


class Changes(BaseModel):
    """A field left empty keeps what params.yaml says. What you fill in is written there."""

    model_config = ConfigDict(extra="forbid")

    profile: Literal["default", "fast", "paper"] | None = _field("Profile")
    svm_c: Positive | None = _field("SVM: C")
    cam_method: CamMethod | None = _field("CAM method")
    key_region: RegionMode | None = _field("Key region")
    threshold: Share | None = _field("Key region: threshold")
    augment: Weight | None = _field("Augmented copies, as a share of the photos")
    classes: Annotated[int, Field(ge=2)] | None = _field("Only so many classes")
    per_class: Count | None = _field("At most so many files of a class")
    epochs: Count | None = _field("EAM: epochs")
    mu1: Weight | None = _field("EAM: mu1, on L_tv")
    mu2: Weight | None = _field("EAM: mu2, on L_align")
    mu3: Weight | None = _field("EAM: mu3, on R_gate")
    seed: Annotated[int, Field(ge=0)] | None = _field("Seed")
    device: Literal["auto", "cpu", "cuda"] | None = _field("Device")
    other: dict[str, Any] = Field(
        {}, title="Other keys of params.yaml", description='Such as {"data.classes": null}'
    )

    def values(self) -> dict[str, Any]:
        """By dotted key."""
        filled = self.model_dump(exclude_none=True, exclude={"other"})
        return self.other | {_KEYS[name]: value for name, value in filled.items()}
