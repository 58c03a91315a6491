"""What a run came to, as a closing message and as a page in the Prefect UI."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from prefect.artifacts import create_markdown_artifact

from hexalens.evaluate.standing import Standing
from hexalens.orchestration.servers import HOST, MLFLOW_PORT, ui_addresses
from hexalens.stages import files
from hexalens.tracking.location import Location


@dataclass(frozen=True)
class Outcome:
    standing: Standing
    scores: str
    link: str


def summarise() -> str:
    outcome = read_outcome(Path())
    standing = outcome.standing.in_words()
    link = f"[The run in MLflow]({outcome.link}), with its report and heatmaps."
    publish("summary", [standing, f"Test accuracy: {outcome.scores}", link])
    return f"Test accuracy: {outcome.scores}\nMLflow run: {outcome.link}\n{standing}"


def publish(key: str, paragraphs: Sequence[str]) -> None:
    create_markdown_artifact("\n\n".join(paragraphs), key=key)


def read_outcome(folder: Path) -> Outcome:
    """Of the run that has just ended in `folder`: this study, or a trial of it."""
    standing = Standing(**files.read_json(folder / files.STANDING))
    metrics = files.read_json(folder / files.METRICS)
    kinds = [kind for kind in ("photo", "sound", "both") if kind in metrics]
    scores = ", ".join(f"{kind} {metrics[kind]['accuracy']:.3f}" for kind in kinds)
    page = (folder / files.RUN_PAGE).read_text()
    return Outcome(standing, scores + " (synthetic data)" * metrics["synthetic"], _mlflow() + page)


def _mlflow() -> str:
    """Where a browser finds MLflow now, or would after `hexalens ui`."""
    return Location.of(Path()).server or ui_addresses(Path()).get(
        "mlflow", f"http://{HOST}:{MLFLOW_PORT}"
    )
