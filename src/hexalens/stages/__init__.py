"""One module for each stage of dvc.yaml. A stage runs in its study's folder.

A stage imports torch only once it knows that there is work for it.
"""

STAGES = (
    "check", "ingest", "embed", "split", "augment", "cams", "select", "regions", "finetune",
    "svm", "spectrograms", "sound", "tokens", "eam", "audit", "package", "evaluate", "register",
)  # fmt: skip

TRIAL_OF = "HEXALENS_TRIAL_OF"
"""In a sweep's environment: the study in whose registry the trial is entered."""
