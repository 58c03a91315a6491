"""Counts by site, date and species."""

import csv
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from hexalens.data.capture import day_of
from hexalens.data.spreadsheets import as_cell, write_csv

_OUTCOMES = ("named", "unknown", "error")


class Summary:
    def __init__(self) -> None:
        self._counts: Counter[tuple[str, str, int, str]] = Counter()

    def count(self, row: Mapping[str, object]) -> None:
        cells = {name.lower(): str(as_cell(cell)) for name, cell in row.items() if cell is not None}
        outcome = "error" if cells.get("error") else "unknown"
        outcome = "named" if cells["known"] == "true" else outcome
        site, date = cells.get("site", ""), day_of(cells.get("date") or cells.get("captured", ""))
        species = cells["label"] if outcome == "named" else ""
        self._counts[site, date, _OUTCOMES.index(outcome), species] += 1

    def count_file(self, predictions: Path) -> None:
        with predictions.open(encoding="utf-8-sig", newline="") as file:
            for row in csv.DictReader(file):
                self.count(row)

    @property
    def totals(self) -> dict[str, int]:
        totals = dict.fromkeys(_OUTCOMES, 0)
        for (_, _, outcome, _), count in self._counts.items():
            totals[_OUTCOMES[outcome]] += count
        return totals

    def write(self, path: Path, model: str) -> None:
        rows = [
            (site, date, _OUTCOMES[outcome], species, count, model)
            for (site, date, outcome, species), count in sorted(self._counts.items())
        ]
        write_csv(path, ("site", "date", "outcome", "species", "count", "model"), rows)
