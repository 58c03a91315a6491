import pytest
import torch

from hexalens.data.prefetch import prefetch
from hexalens.device import Halving, pick_device
from hexalens.errors import HexalensError

cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


def fitting(limit, sizes):
    def step(batch):
        sizes.append(len(batch))
        if len(batch) > limit:
            raise torch.OutOfMemoryError
        return [-number for number in batch]

    return step


def test_a_batch_is_halved_until_it_fits_and_stays_so():
    sizes = []
    run = Halving(fitting(3, sizes))
    assert run(list(range(9))) == [-number for number in range(9)]
    assert run([1, 2, 3]) == [-1, -2, -3]
    assert sizes == [9, 4, 2, 2, 2, 2, 1, 2, 1]


def test_no_room_for_one_row_is_a_clear_error():
    with pytest.raises(HexalensError, match="no room"):
        Halving(fitting(0, []))([1, 2])


@cuda
def test_halving_recovers_from_a_real_shortage():
    third = torch.cuda.mem_get_info()[0] // 3

    def step(batch):
        torch.empty(len(batch) * third, dtype=torch.uint8, device="cuda")
        return batch

    run = Halving(step)
    assert run(list(range(8))) == list(range(8))
    assert run.limit == 2


def test_auto_takes_cuda_only_when_it_is_present():
    assert pick_device("auto").type == ("cuda" if torch.cuda.is_available() else "cpu")


def test_prefetch_keeps_the_order_and_reads_one_batch_ahead():
    numbers = iter(range(10))
    batches = prefetch(str, numbers, 3)
    assert next(batches) == ["0", "1", "2"]
    assert next(numbers) == 6
    assert list(batches) == [["3", "4", "5"], ["7", "8", "9"]]
