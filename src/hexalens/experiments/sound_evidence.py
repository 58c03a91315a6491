"""The deletion and insertion test on sound maps."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from hexalens.evaluate.faithfulness import deletion_and_insertion, hidden_parts
from hexalens.evaluate.intervals import Samples
from hexalens.evaluate.localisation import Heat, centre_blob, random_map
from hexalens.experiments.bench import Bench
from hexalens.model.predictor import Observation
from hexalens.progress import track
from hexalens.sound.front_end import BANDS, COLUMNS
from hexalens.sound.windows import Excerpt
from hexalens.stages.cases import Case, answer_cases


def sound_deletion(bench: Bench) -> Samples:
    """A hidden cell is turned down to the recording's median level, since silence has edges."""
    model = bench.model
    cases = [Case(sound=row) for row in bench.rows("sound").head(bench.most).itertuples()]
    decoded, exact = (answer_cases(model, cases, maps=True, exact=e) for e in (False, True))
    probabilities = defaultdict(list)
    for seed, ((_, heard), answer) in enumerate(track(decoded, "Veiling sounds", len(cases))):
        assert heard
        windows = heard.windows
        by_column = windows.reshape(len(windows), BANDS, COLUMNS, -1)
        timeline = (BANDS, heard.columns)
        maps = {
            "decoder": _by_window(np.asarray(answer.sound_map), heard),
            "Integrated Gradients": _by_window(np.asarray(next(exact)[1].sound_map), heard),
            "loudness": by_column.mean(axis=3),
            "centre blob": _by_window(centre_blob(timeline), heard),
            "random": _by_window(random_map(timeline, seed), heard),
        }
        quiet = np.minimum(by_column, int(np.median(windows)))
        for name, heat in maps.items():
            for hidden in hidden_parts(heat):
                veiled = np.where(hidden[..., None], quiet, by_column).reshape(windows.shape)
                asked = Observation(None, replace(heard, windows=veiled))
                [after] = model.answer([asked], maps=False)
                probabilities[name].append(after.probabilities[answer.label])
    return {name: deletion_and_insertion(values) for name, values in probabilities.items()}


def _by_window(heat: Heat, heard: Excerpt) -> Heat:
    """(window, band, column) from a map of the whole recording."""
    return np.stack(
        [heat[:, (start + np.arange(COLUMNS)) % heard.columns] for start in heard.starts]
    )
