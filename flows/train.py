from prefect import flow

from hexalens.orchestration.form import Changes
from hexalens.orchestration.summary import summarise
from hexalens.orchestration.tasks import run_stages
from hexalens.orchestration.training import apply_changes, own_turn


@flow
def train(changes: Changes = {}) -> str:
    """Run the stages of dvc.yaml that have something to do, and register the model.

    Args:
        changes: A field left empty keeps what params.yaml says. What you fill in is written there.
    """
    with own_turn():
        apply_changes(changes)
        run_stages()
        return summarise()
