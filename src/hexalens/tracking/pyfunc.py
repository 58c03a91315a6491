"""The model as MLflow loads and serves it. MLflow runs this file, so nothing is pickled."""

import base64
import json
import math
import tempfile
from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.models import set_model
from mlflow.pyfunc.model import PythonModel, PythonModelContext

from hexalens.data.media import MODALITIES
from hexalens.errors import InputError
from hexalens.evaluate.replies import Reply, replies
from hexalens.model.predictor import Model
from hexalens.model.query import Query


class HexalensModel(PythonModel):
    """Takes the columns `photo` and `sound`, each a file's bytes in base64 or empty.

    Never a path: whoever calls a server must not be able to name a file on it.
    """

    def load_context(self, context: PythonModelContext) -> None:
        self.model = Model(Path(context.artifacts["model"]))

    def predict(
        self, context: PythonModelContext, model_input: pd.DataFrame, params: Any = None
    ) -> pd.DataFrame:
        heatmaps = bool(params and params.get("heatmaps"))
        with tempfile.TemporaryDirectory() as scratch:
            rows = model_input.to_dict("records")
            queries = [_query(row, Path(scratch, str(number))) for number, row in enumerate(rows)]
            table = [_row(reply) for reply in replies(self.model, queries, heatmaps)]
        return pd.DataFrame(table, index=model_input.index, columns=list(Reply.model_fields))


def _query(row: dict[str, Any], stem: Path) -> Query | InputError:
    files = {}
    for column in MODALITIES:
        if isinstance(text := row.get(column), str | bytes) and text:
            files[column] = stem.with_suffix(f".{column}")
            try:
                files[column].write_bytes(base64.b64decode(text))
            except ValueError:
                return InputError(column, f"the {column} is not in base64")
    return Query(files.get("photo"), files.get("sound"))


def _row(reply: Reply) -> dict[str, Any]:
    listed = {"candidates": json.dumps(reply.candidates, ensure_ascii=False)}
    return reply.model_dump() | listed | {"coverage": reply.coverage or math.nan}


set_model(HexalensModel())
