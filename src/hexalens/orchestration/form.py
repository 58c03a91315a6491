"""The run form of the Prefect UI."""

from typing import Annotated

from pydantic import ConfigDict, Field, with_config
from typing_extensions import TypedDict

from hexalens.params import CamMethod, Count, Positive, RegionMode, Share, Weight
from hexalens.profiles import Device, Profile

Changes = TypedDict(
    "Changes",
    {
        "profile": Annotated[Profile, Field(title="Profile")],
        "svm.C": Annotated[Positive | list[Positive], Field(title="SVM: C")],
        "cams.method": Annotated[CamMethod, Field(title="CAM method")],
        "regions.mode": Annotated[RegionMode, Field(title="Key region")],
        "regions.threshold": Annotated[Share, Field(title="Key region: threshold")],
        "augment.extra": Annotated[Weight, Field(title="Augmented copies for each photo")],
        "eam.epochs": Annotated[Count, Field(title="EAM: epochs")],
        "eam.mu1": Annotated[Weight, Field(title="EAM: mu1, on L_tv")],
        "eam.mu2": Annotated[Weight, Field(title="EAM: mu2, on L_align")],
        "eam.mu3": Annotated[Weight, Field(title="EAM: mu3, on R_gate")],
        "seed": Annotated[int, Field(ge=0, title="Seed")],
        "device": Annotated[Device, Field(title="Device")],
    },
    total=False,
)
# The form's JSON tab takes every other key of params.yaml too.
with_config(ConfigDict(extra="allow"))(Changes)
