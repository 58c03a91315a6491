import pytest
import torch

from hexalens.fusion.floor import Witness, photo_share, weighed
from hexalens.fusion.residual import corrected, supported_weight


def evidence(classes, probabilities, familiarity=0.9):
    logits = torch.tensor([probabilities]).log()
    return Witness(classes, 0.4, 0.6).evidence(logits, torch.tensor([familiarity]), 3)


def floor(photo, sound):
    return weighed(photo, sound).sum(dim=0).softmax(dim=1)[0].tolist()


def test_familiar_inputs_give_the_plain_product():
    photo, sound = evidence((0, 1, 2), [0.5, 0.4, 0.1]), evidence((0, 1, 2), [0.2, 0.5, 0.3])
    assert floor(photo, sound) == pytest.approx([10 / 33, 20 / 33, 3 / 33])


def test_a_class_that_one_modality_never_saw_is_neutral_there():
    photo, sound = evidence((0, 1, 2), [0.1, 0.1, 0.8]), evidence((0, 1), [0.9, 0.1])
    assert floor(photo, sound) == pytest.approx([0.18, 0.02, 0.8])


def test_an_unfamiliar_input_has_no_say_however_sure_it_is():
    photo = evidence((0, 1, 2), [0.5, 0.3, 0.2])
    sound = evidence((0, 1, 2), [0.001, 0.001, 0.998], familiarity=0.3)
    assert floor(photo, sound) == pytest.approx([0.5, 0.3, 0.2], abs=1e-4)
    assert photo_share(weighed(photo, sound), torch.tensor([0])) == pytest.approx(1, abs=1e-3)


def test_two_unfamiliar_inputs_count_alike():
    photo, sound = (evidence((0, 1, 2), [0.6, 0.2, 0.2], familiarity) for familiarity in (0.1, 0.3))
    assert floor(photo, sound)[0] == pytest.approx(36 / 44)
    assert photo_share(weighed(photo, sound), torch.tensor([0])) == pytest.approx(0.5)


def test_nearly_all_inputs_like_the_training_data_count_in_full():
    familiarity = 0.8 + 0.05 * torch.randn(2000, generator=torch.Generator().manual_seed(0))
    witness = Witness.from_training(torch.tensor([2, 0]), familiarity[:1000])
    reliability = witness.evidence(torch.zeros(1000, 2), familiarity[1000:], 3).reliability
    assert witness.classes == (0, 2)
    assert 0.9 < (reliability == 1).float().mean() < 1


def test_the_residual_leaves_unpaired_classes_their_probability():
    before = torch.tensor([[0.2, 0.3, 0.5]])
    after = corrected(before.log(), torch.tensor([[9.0, 0, -9]]), torch.tensor([True, True, False]))
    assert after.exp()[0].tolist() == pytest.approx([0.5, 0, 0.5], abs=1e-3)


@pytest.mark.parametrize(
    ("right", "independent", "weight"), [(40, 40, 1.0), (40, 5, 0.0), (23, 40, 0.0), (0, 40, 0.0)]
)
def test_the_residual_is_kept_only_where_it_clearly_helps(right, independent, weight):
    residual = torch.eye(2)[(torch.arange(40) >= right).long()]
    labels, paired = torch.zeros(40, dtype=torch.long), torch.ones(2, dtype=torch.bool)
    assert supported_weight(torch.zeros(40, 2), residual, paired, labels, independent)[0] == weight
