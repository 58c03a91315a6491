import torch

from hexalens.photo.evidence import evidence_map


def test_evidence_fills_the_insect_that_speaks_for_the_class_and_no_other():
    """Channels: the background, two insects, and a mark on one patch of each."""
    cells = torch.zeros(1, 5, 16, 16)
    cells[:, 1, 2:8, 2:8] = cells[:, 2, 10:15, 9:15] = 1
    cells[:, 0] = 1 - cells[:, 1] - cells[:, 2]
    cells[:, 3, 3:5, 3:5] = cells[:, 4, 11:13, 11:13] = 0.3
    first, second = (evidence_map([cells], [torch.eye(5)[[mark]]], [None])[0] for mark in (3, 4))
    far_corners = (slice(22, 25), slice(22, 25)), (slice(47, 50), slice(47, 50))
    assert first[far_corners[0]].min() > 0.5 > 0.01 > first[far_corners[1]].max()
    assert second[far_corners[1]].min() > 0.5 > 0.01 > second[far_corners[0]].max()
    assert first[:, 32:].max() < 0.01


def test_no_evidence_gives_an_empty_map():
    assert not evidence_map([torch.ones(1, 3, 16, 16)], [-torch.ones(1, 3)], [None]).any()
