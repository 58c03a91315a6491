"""The model as MLflow loads and serves it. MLflow runs this file, so nothing is pickled."""

import base64
import binascii
import json
import tempfile
from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.models import set_model
from mlflow.pyfunc.model import PythonModel, PythonModelContext

from hexalens.data.media import MODALITIES
from hexalens.errors import InputError
from hexalens.model.answer import Answer
from hexalens.model.predictor import Model, Query


class HexalensModel(PythonModel):
    """Takes the columns `photo` and `sound`, each a file's bytes in base64 or empty.

    Never a path: whoever calls a server must not be able to name a file on it.
    """

    def load_context(self, context: PythonModelContext) -> None:
        self.model = Model(Path(context.artifacts["model"]))

    def predict(
        self, context: PythonModelContext, model_input: pd.DataFrame, params: Any = None
    ) -> pd.DataFrame:
        with tempfile.TemporaryDirectory() as scratch:
            rows = model_input.to_dict("records")
            queries = [_query(row, Path(scratch, str(number))) for number, row in enumerate(rows)]
            answers = self.model.predict_many(queries, maps=False)
            return pd.DataFrame(map(_row, answers), index=model_input.index, columns=list(_FAILED))


def _query(row: dict[str, Any], stem: Path) -> Query:
    files = {}
    for column in MODALITIES:
        if isinstance(text := row.get(column), str | bytes) and text:
            files[column] = stem.with_suffix(f".{column}")
            try:
                files[column].write_bytes(base64.b64decode(text))
            except (binascii.Error, ValueError):
                files[column].write_text("not base64, and so no photo or sound")
    return Query(files.get("photo"), files.get("sound"))


_FAILED = {
    "label": "",
    "confidence": 0.0,
    "known": False,
    "candidates": "[]",
    "photo_share": 0.0,
    "disagree": False,
    "error": "",
}


def _row(answer: Answer | InputError) -> dict[str, Any]:
    if isinstance(answer, InputError):
        return _FAILED | {"error": answer.reason}
    return _FAILED | {
        "label": answer.label,
        "confidence": answer.confidence,
        "known": answer.known,
        "candidates": json.dumps(answer.candidates, ensure_ascii=False),
        "photo_share": answer.photo_share,
        "disagree": answer.disagree,
    }


set_model(HexalensModel())
