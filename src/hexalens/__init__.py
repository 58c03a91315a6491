"""Explainable insect recognition from photos and sound."""

import os

from hexalens.api import load
from hexalens.errors import HexalensError, InputError

__all__ = ["HexalensError", "InputError", "load"]

# Each of these libraries reports on its use unless told otherwise, and reads this on import.
for _name, _off in {
    "DO_NOT_TRACK": "1",
    "DVC_NO_ANALYTICS": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "ORT_DISABLE_TELEMETRY": "1",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "RAY_USAGE_STATS_ENABLED": "0",
}.items():
    os.environ.setdefault(_name, _off)
