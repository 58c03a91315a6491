"""Where a run's model stands in the registry, for the report and the run's last lines."""

import html
from dataclasses import dataclass
from pathlib import Path

_PLACE = "<!-- standing -->"


@dataclass(frozen=True)
class Standing:
    outcome: str
    """Identifies the run."""
    version: int
    champion: int | None
    verdict: str
    """Why the version is champion, or why not."""

    def in_words(self) -> str:
        if self.version == self.champion:
            return f"This is version {self.version}. It is @champion: {self.verdict}."
        holder = f"@champion stays version {self.champion}" if self.champion else "No @champion yet"
        return (
            f"This is version {self.version}, now @challenger: {self.verdict}. {holder}; "
            f"`hexalens promote {self.version}` changes that."
        )


def stamp_report(draft: Path, report: Path, standing: Standing) -> None:
    """The report is drawn before its model has a number."""
    words = f"<p><b>When it was registered:</b> {html.escape(standing.in_words())}</p>"
    page = draft.read_text(encoding="utf-8").replace(_PLACE, words, 1)
    report.write_text(page, encoding="utf-8")
