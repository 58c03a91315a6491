"""The REST endpoints. They take uploads alone, so a request cannot name a file or a URL."""

import shutil
import tempfile
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, BinaryIO

from fastapi import FastAPI, File, Response, UploadFile
from fastapi_offline import FastAPIOffline
from pydantic import BaseModel

from hexalens.data.media import MODALITIES, modality_of
from hexalens.evaluate.replies import Reply, replies
from hexalens.model.predictor import Model
from hexalens.model.query import Query
from hexalens.serve.guard import Rules

Upload = Annotated[UploadFile | None, File()]


class About(BaseModel):
    model: str
    synthetic: bool
    inputs: list[str]
    classes: list[str]


def rest_app(model: Model, rules: Rules) -> FastAPI:
    app = FastAPIOffline(
        title="Hexalens",
        version=version("hexalens"),
        description=f"A request may hold {rules.max_mb} MB, and a batch 1,000 files.",
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
    )

    @app.get("/model")
    def about() -> About:
        """What is being served."""
        return About(
            model=model.name,
            synthetic=model.manifest.synthetic,
            inputs=[kind for kind in MODALITIES if getattr(model.manifest, kind)],
            classes=sorted(model.checklist),
        )

    @app.post("/predict", responses={400: {"model": Reply, "description": "`error` says why."}})
    def predict(
        response: Response, photo: Upload = None, sound: Upload = None, heatmaps: bool = False
    ) -> Reply:
        """Name the species of one insect, from its photo, its sound or both."""
        given = {"photo": photo, "sound": sound}
        files = {kind: upload.file for kind, upload in given.items() if upload and upload.filename}
        [reply] = answer_uploads(model, [files], heatmaps)
        response.status_code = 400 if reply.error else 200
        return reply

    @app.post("/predict/batch")
    def predict_batch(files: list[UploadFile], heatmaps: bool = False) -> list[Reply]:
        """One reply for each file, in order. A file's suffix tells a recording from a photo."""
        inputs = [{modality_of(Path(upload.filename or "")): upload.file} for upload in files]
        return answer_uploads(model, inputs, heatmaps)

    return app


def answer_uploads(
    model: Model, inputs: Sequence[dict[str, BinaryIO]], heatmaps: bool
) -> list[Reply]:
    """Each input is a `photo`, a `sound` or both. Nothing is kept of them."""
    with tempfile.TemporaryDirectory() as scratch:
        queries = []
        for number, files in enumerate(inputs):
            paths = {kind: Path(scratch, f"{number}.{kind}") for kind in files}
            for kind, content in files.items():
                with paths[kind].open("wb") as file:
                    shutil.copyfileobj(content, file)
            queries.append(Query(paths.get("photo"), paths.get("sound")))
        return list(replies(model, queries, heatmaps))
