from prefect import flow

from hexalens.orchestration.batches import predict_batch


@flow
def predict(
    paths: list[str],
    out: str = "predictions.csv",
    heatmaps: str = "",
    detections: str = "",
    summary: str = "",
    species: str = "",
    model: str = ".",
    overwrite: bool = False,
) -> None:
    """Name the species in a batch of files.

    Args:
        paths: Files, folders or tables. Paths start at the study's folder.
        out: The CSV to write.
        heatmaps: A folder for each answer's evidence, if you want it.
        detections: A CSV of when each species sings, if you want it.
        summary: A CSV of counts by site, date and species, if you want it.
        species: A checklist to answer from: a file, or names between commas.
        model: The study's champion, or a reference such as @challenger.
        overwrite: Replace earlier results.
    """
    results = {"out": out, "heatmaps": heatmaps, "detections": detections, "summary": summary}
    predict_batch(paths, **results, species=species, model=model, overwrite=overwrite)
