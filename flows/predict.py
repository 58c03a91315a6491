from prefect import flow

from hexalens.orchestration.batches import predict_batch


@flow
def predict(
    paths: list[str],
    out: str = "predictions.csv",
    heatmaps: str = "",
    model: str = ".",
    overwrite: bool = False,
) -> None:
    """Name the species in a batch of files.

    Args:
        paths: Files, folders or tables. Paths start at the study's folder.
        out: The CSV to write.
        heatmaps: A folder for each answer's evidence, if you want it.
        model: The study's champion, or a reference such as @challenger.
        overwrite: Replace earlier results.
    """
    predict_batch(paths, out=out, heatmaps=heatmaps, model=model, overwrite=overwrite)
