import csv
import io
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from hexalens.data.spreadsheets import write_csv
from hexalens.data.tables import read_table
from hexalens.errors import InputError

CLEAN = "photo,label,split\na/1.jpg,NA,train\na/2.jpg,007,test\n"


def read(tmp_path, text, name="table.csv"):
    (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_table(tmp_path / name)


def content(table):
    return [
        (path.relative_to(table.path.parent).as_posix(), table.cell(row, "label"))
        for row in table.rows
        for _, _, path in table.files(row)
    ]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        CLEAN.replace("/", "\\"),
        CLEAN.replace("photo,label", "File Name,SPECIES"),
        "Trap survey, 2026\n\n" + CLEAN.replace("train\n", "train\n,,\n\n"),
        CLEAN.replace("\n", ",,\n"),
    ],
)
def test_ways_of_saving_give_the_same_rows(tmp_path, text):
    assert content(read(tmp_path, text)) == [("a/1.jpg", "NA"), ("a/2.jpg", "007")]


def test_a_workbook_gives_the_same_rows(tmp_path):
    book = Workbook()
    book.active.append(["Notes only"])
    sheet = book.create_sheet()
    for line in CLEAN.splitlines():
        sheet.append(line.split(","))
    book.save(tmp_path / "table.xlsx")
    assert content(read_table(tmp_path / "table.xlsx")) == content(read(tmp_path, CLEAN))


@given(
    labels=st.lists(
        st.text("abé ,;\t\"'0=", min_size=1).filter(lambda t: t == t.strip()), min_size=1
    ),
    separator=st.sampled_from(",;\t"),
)
def test_any_label_survives_any_separator(tmp_path_factory, labels, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(
        [["label", "photo"], *([x, "p.jpg"] for x in labels)]
    )
    table = read(tmp_path_factory.mktemp("table"), text.getvalue())
    assert [label for _, label in content(table)] == labels


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b\n1,2\n", "no column names files"),
        ("photo,label,Label\n1.jpg,a,b\n", "two columns are headed 'label'"),
        ("photo,label\n1.jpg,Aphis gossypii, Glover\n", "line 2: more cells"),
        ('photo,label\n1.jpg,"moth\n2.jpg,bee\n', "line 2: a quote is opened"),
        ("photo,label\n1.jpg,Küchenschabe\n".encode("cp1252"), "not UTF-8"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=rf"table\.csv: {cause}"):
        read(tmp_path, text)


def test_a_bare_name_is_found_below_the_table_unless_it_is_ambiguous(tmp_path):
    for name in ("bee/1.jpg", "moth/1.jpg", unicodedata.normalize("NFD", "moth/é.jpg")):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    found = content(read(tmp_path, "file,label\n1.jpg,moth\né.jpg,bee\nwasp/1.jpg,wasp\n"))
    assert [(tmp_path / name).exists() for name, _ in found] == [True, True, False]
    assert found[0][0] == "moth/1.jpg"
    with pytest.raises(InputError, match=r"line 2: 1\.jpg may be"):
        content(read(tmp_path, "file,label\n1.jpg,wasp\n"))


def test_insectset459s_group_is_its_observation(tmp_path):
    table = read(
        tmp_path, "file_name,species_name,group,observation,file\na.wav,x,Orthoptera,7,url"
    )
    [row] = table.rows
    assert table.cell(row, "group") == "7"
    assert table.files(row) == [("file", "sound", tmp_path / "a.wav")]


def test_text_that_we_write_is_never_a_formula(tmp_path):
    write_csv(tmp_path / "out.csv", ["a", "b", "c", "d"], [["=1+1", "@x", -1.5, True]])
    assert (tmp_path / "out.csv").read_text().splitlines()[1] == "'=1+1,'@x,-1.5,true"
