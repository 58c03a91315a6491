import numpy as np
import pytest
from scipy.stats import ttest_rel
from sklearn.metrics import average_precision_score

from hexalens.evaluate.faithfulness import SHARES, deletion_and_insertion, hidden_parts
from hexalens.evaluate.intervals import estimate
from hexalens.evaluate.localisation import Truth, average_precision, baselines, localisation
from hexalens.evaluate.sharpness import average_gradient, spatial_frequency


def hot(height, width, level=1.0):
    heat = np.zeros((100, 100))
    heat[:height, :width] = level
    heat[0, 0] = 1
    return heat


def test_localisation_worked_out_by_hand():
    corner = Truth([(0, 0, 0.2, 0.2)], mask=hot(10, 20) > 0)
    scores = localisation([hot(20, 40), hot(20, 80, 0.5)], [corner, corner._replace(mask=None)])
    assert scores["heat_in_boxes"] == pytest.approx([0.5, 0.25], abs=1e-3)
    assert scores["box_iou"] == [0.5, 0.25]
    assert scores["peak_in_boxes"] == [0.5, 1]
    assert scores["heat_in_masks"] == pytest.approx([0.25, np.nan], nan_ok=True)
    assert np.mean(scores["ap50"]) == pytest.approx(0.5)


def test_the_baselines_ignore_the_photo():
    truths = [Truth([(0, 0, 0.2, 0.2)])] * 50
    blob, random = (localisation(m, truths) for m in baselines([(100, 100)] * 50).values())
    assert np.mean(blob["heat_in_boxes"]) < 0.01
    assert np.mean(random["heat_in_boxes"]) == pytest.approx(0.04, abs=0.005)
    assert "heat_in_masks" not in random


def test_average_precision_counts_the_boxes_that_were_missed():
    confidence, hits = [0.9, 0.8, 0.7, 0.6], [1, 1, 0, 1]
    finds = np.column_stack([confidence, hits, [1, 1, 1, 3]])
    assert average_precision(finds) == pytest.approx(average_precision_score(hits, confidence) / 2)


def test_a_faithful_map_deletes_the_answer_and_another_does_not():
    insect = hot(30, 30) > 0

    def scores(heat):
        seen = [(insect & ~hidden).sum() / insect.sum() for hidden in hidden_parts(heat)]
        return {name: value.item() for name, value in deletion_and_insertion(seen).items()}

    assert scores(hot(30, 30)) == {"deletion": 0, "insertion": 1, "gap": 1}
    assert scores(1 - hot(30, 30)) == {"deletion": 1, "insertion": 0, "gap": -1}
    flat = list(hidden_parts(np.zeros((3, 10, 10))))
    assert [part.mean() for part in flat] == pytest.approx([*SHARES, *(1 - np.array(SHARES))])


def test_a_gain_is_paired_and_a_variant_may_have_fewer_items():
    random = np.random.default_rng(0)
    first = random.random(40)
    second = first[:10] + random.normal(0.05, 0.01, 10)
    table = estimate({"a": {"m": first}, "b": {"m": second}})
    assert table["items"].tolist() == [40, 10]
    paired = ttest_rel(second, first[:10]).confidence_interval()
    assert table.loc[1, ["gain_low", "gain_high"]].tolist() == pytest.approx(paired, abs=1e-4)
    assert table.loc[1, "low"] < table.loc[0, "value"] < table.loc[1, "high"]


def test_sf_and_ag_of_a_ramp():
    ramp = np.tile(np.arange(10) * 4 / 255, (1, 10, 1))
    assert spatial_frequency(ramp) == pytest.approx(4)
    assert average_gradient(ramp) == pytest.approx(4 / 2**0.5)
