"""What the Prefect UI can start. `hexalens ui` and a team's worker run this in the study."""

from pathlib import Path

from predict import predict
from prefect import serve
from sweep import sweep
from train import train

if __name__ == "__main__":
    serve(*(flow.to_deployment(Path.cwd().name) for flow in (train, sweep, predict)))
