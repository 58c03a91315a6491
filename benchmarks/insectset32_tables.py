"""Join InsectSet32's tables with a table of groups (`sound,group`), for scoring it by group.

    python benchmarks/insectset32_tables.py INSECTSET32 GROUPS.csv OUT

Writes OUT/official.csv, which keeps the official split, and OUT/regrouped.csv, which leaves the
split to Hexalens. Either is a `--data` for `hexalens init`.
"""

import sys
from pathlib import Path

import pandas as pd

from hexalens.data.sources import read_source

folder, groups_table, out = (Path(argument).resolve() for argument in sys.argv[1:])
groups = {Path(row.sound).name: row.group for row in pd.read_csv(groups_table).itertuples()}
rows = pd.DataFrame(
    [(e.path, e.label, e.split, groups[e.path.name]) for e in read_source(folder).entries],
    columns=["sound", "label", "split", "group"],
)
out.mkdir(parents=True, exist_ok=True)
rows.to_csv(out / "official.csv", index=False)
rows.drop(columns="split").to_csv(out / "regrouped.csv", index=False)
