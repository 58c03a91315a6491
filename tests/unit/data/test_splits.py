import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from hexalens.data.splits import UNUSED, assign_splits

SHARES = {"train": 0.7, "val": 0.1, "test": 0.2}


def manifest(labels, groups="", splits=""):
    digests = [f"{n:04}" for n in range(len(labels))]
    columns = {"digest": digests, "label": list(labels), "group": groups, "split": splits}
    return pd.DataFrame(columns).assign(modality="photo", visit="", pair="")


def split(rows, copies=(), remembered=None, seed=0):
    return assign_splits(rows, np.array(copies, int).reshape(-1, 2), remembered or {}, SHARES, seed)


def ledger(rows):
    return {row.digest: row.split for row in rows.itertuples() if row.split != UNUSED}


@st.composite
def studies(draw):
    size = draw(st.integers(2, 30))
    labels = draw(st.lists(st.sampled_from("abc"), min_size=size, max_size=size))
    groups = draw(
        st.lists(st.sampled_from(["", "", "", "g", "h", "i"]), min_size=size, max_size=size)
    )
    row = st.integers(0, size - 1)
    return manifest(labels, groups), draw(st.lists(st.tuples(row, row), max_size=8))


@given(studies(), st.data())
def test_nothing_straddles_and_no_old_file_moves_as_a_study_grows(study, data):
    rows, copies = study
    old = data.draw(st.integers(1, len(rows)))
    before = split(rows[:old], [pair for pair in copies if max(pair) < old])
    relabelled = rows.assign(label=data.draw(st.permutations(rows["label"].tolist())))
    after = split(relabelled, copies, ledger(before))

    assert after["split"][:old].tolist() == before["split"].tolist()
    used = after[after["split"] != UNUSED]
    assert (used[used["group"] != ""].groupby("group")["split"].nunique() == 1).all()
    assert all(len({*after["split"][list(pair)]} - {UNUSED}) <= 1 for pair in copies)
    assert split(relabelled, copies, ledger(after))["split"].tolist() == after["split"].tolist()


def test_each_class_is_split_in_the_shares():
    rows = split(manifest("a" * 200 + "b" * 20 + "c" * 4 + "d" * 2 + "e"))
    counts = pd.crosstab(rows["label"], rows["split"])[["train", "val", "test"]]
    assert counts.to_numpy().tolist() == [
        [140, 20, 40],
        [14, 2, 4],
        [2, 1, 1],
        [1, 0, 1],
        [1, 0, 0],
    ]


def test_the_seed_decides_and_the_order_of_files_does_not():
    rows = manifest("ab" * 20)
    assert ledger(split(rows)) == ledger(split(rows[::-1])) != ledger(split(rows, seed=1))


def test_given_splits_are_kept_and_their_copies_marked():
    rows = split(manifest("aaaa", splits=["train", "test", "test", ""]), copies=[(0, 1), (2, 3)])
    assert rows["split"].tolist() == ["train", "test", "test", "test"]
    assert rows["tied_to_train"].tolist() == [False, True, False, False]


def test_a_given_split_that_cuts_a_group_is_marked_too():
    rows = split(manifest("aaa", groups=["g", "g", ""], splits=["train", "test", "test"]))
    assert rows["tied_to_train"].tolist() == [False, True, False]


def test_a_new_file_between_two_sides_is_left_out():
    rows = split(manifest("aaa"), [(0, 2), (1, 2)], {"0000": "train", "0001": "test"})
    assert rows["split"].tolist() == ["train", "test", UNUSED]


def test_old_files_newly_grouped_go_to_train_together():
    rows = split(manifest("aa", groups="g"), remembered={"0000": "test", "0001": "train"})
    assert rows["split"].tolist() == ["train", "train"]


@given(studies(), st.sampled_from(["group", "visit", "pair", "digest"]), st.integers(0, 99))
def test_no_kind_of_tie_ever_straddles(study, tie, seed):
    rows, copies = study
    tied = rows["group"] != ""
    rows = rows.assign(group="").assign(**{tie: rows["group"].where(tied, rows["digest"])})
    dealt = split(rows, copies, seed=seed)
    assert set(dealt["split"]) <= set(SHARES)
    assert (dealt.groupby(tie)["split"].nunique() == 1).all()
    assert all(dealt["split"][one] == dealt["split"][other] for one, other in copies)
