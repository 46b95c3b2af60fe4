"""CSV files as people save them."""

import unicodedata
from fractions import Fraction as F
from itertools import product

import pytest

from perceptron_ref import read_csv
from perceptron_ref.formats.csv import features, records

HEADERLESS = "2.5,1,1\n0,-1,-1\n1,-1,-1\n-1,2,1\n"
WITH_HEADER = "a,b,class\n" + HEADERLESS
TEXT_LABELS = "2.5,1,yes\n0,-1,no\n1,-1,no\n-1,2,yes\n"
X, Y = [[F(5, 2), 1], [0, -1], [1, -1], [-1, 2]], [1, -1, -1, 1]


def prepend_column(text, cells):
    return "".join(f"{cell},{line}\n" for cell, line in zip(cells, text.split(), strict=True))


@pytest.fixture
def read_text(tmp_path):
    def write_and_read(content, **options):
        path = tmp_path / "data.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_csv(path, **options)

    return write_and_read


@pytest.mark.parametrize("text", [HEADERLESS, WITH_HEADER])
@pytest.mark.parametrize(
    "change",
    [
        str.strip,
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: text.replace(",", "\t").replace(".", ","),
        lambda text: text.replace(",", " ").replace(".", ","),
        lambda text: text.replace("2.5", '"2,5"'),
        lambda text: text.replace("2.5", "5/2"),
        lambda text: text.replace("2.5", "2.500000000000000000e+00"),
        lambda text: "\ufeff" + text,
        lambda text: "\n" + text.replace("\n", "\n\n,,\n"),
        lambda text: text.replace("\n", ",\n"),
        lambda text: text.replace(",", " ,\t"),
        lambda text: text.replace(",", "\xa0, "),
        lambda text: text.replace("-", "−"),
        lambda text: "".join(f'"{line}"\n'.replace(",", '" , "') for line in text.split()),
        lambda text: text.replace(",-1\n", ",'-1'\n").replace(",1\n", ",'1'\n"),
        lambda text: text.replace("-1\n", "0\n").replace("1\n", "1.0\n"),
        lambda text: (
            text.replace("-1\n", "FALSE\n", 1).replace("-1\n", "false\n").replace("1\n", "True\n")
        ),
        lambda text: text.replace("5,1,", "5,True,").replace("0,-1", "false,-1"),
    ],
)
def test_ordinary_form_gives_the_same_result(read_text, text, change):
    table = read_text(change(text))
    assert (table.X, table.y) == (X, Y)


def test_combined_forms_give_the_same_result(read_text):
    titles = ["", "My data\n", "Measurements, spring 2024\n\n", "Lab 3\nsecond line\n"]
    for separator, title, newline, header, label_index in product(
        [",", ";", "\t", "   "], titles, ["\n", "\r\n", "\r"], [True, False], [0, 1, 2]
    ):
        rows = [
            line.split(",")
            for line in ("a,b,Label\n" * header + TEXT_LABELS.replace("no", "NO", 1)).split()
        ]
        for row in rows:
            row.insert(label_index, row.pop())
        text = title + "".join(f"{separator.join(row)}\n" for row in rows)
        label = None if header else label_index + 1
        table = read_text(text.replace("\n", newline), positive="YES", label=label)
        assert (table.X, table.y, table.negative) == (X, Y, "NO"), text
        assert len(table.skipped_lines) in {0, 1, 2}
        assert bool(table.skipped_lines) is bool(title)


@pytest.mark.parametrize(
    ("content", "options", "ignored"),
    [
        (prepend_column(WITH_HEADER, ["Id", 1, 2, 3, 4]), {}, ["Id"]),
        (prepend_column(WITH_HEADER, ["", 0, 1, 2, 3]), {}, [1]),
        (prepend_column(WITH_HEADER, ["Unnamed: 0", 0, 1, 2, 3]), {}, ["Unnamed: 0"]),
        (prepend_column(WITH_HEADER, ["patient_id", *"abcd"]), {}, ["patient_id"]),
        (prepend_column(WITH_HEADER, ["colour", *"rgrg"]), {"ignore": "Colour"}, ["colour"]),
        (prepend_column(HEADERLESS, "wxyz"), {"ignore": [1]}, [1]),
        ("0,1,0\n" + HEADERLESS, {"header": True}, []),
        ("0,1,target\n" + HEADERLESS, {}, []),
        ("y,a,b\nM,2.5,1\nB,0,-1\nB,1,-1\nM,-1,2\n", {"positive": "m"}, []),
        ("4,2\n" + HEADERLESS, {"header": False}, []),
        ("# a,b,y\n" + HEADERLESS, {}, []),
        ("a,b,class\ncm,cm,\n" + HEADERLESS, {}, []),
        ("x1,x2,yes\n" + TEXT_LABELS, {"positive": "yes"}, []),
        (
            TEXT_LABELS.replace("yes", "sí", 1).replace("yes", unicodedata.normalize("NFD", "sí")),
            {"positive": "sí"},
            [],
        ),
        (
            TEXT_LABELS.replace(",", "\t").replace("yes", "class 1").replace("no", "class 2"),
            {"positive": "class 1"},
            [],
        ),
    ],
)
def test_roles_of_the_columns(read_text, content, options, ignored):
    table = read_text(content, **options)
    assert (table.X, table.y, table.ignored) == (X, Y, ignored)


def test_label_and_positive(read_text):
    for label in "kind", "1", 1:
        table = read_text("kind,a\nx,1\n\ny,2\nz,3\n", label=label, positive="y")
        assert (table.X, table.y, table.negative) == ([[1], [2], [3]], [-1, 1, -1], "not y")
        assert (table.lines, table.names, table.label) == ([2, 4, 5], ["a"], "kind")
    assert read_text("1,a\n2,b\n3,c\n", positive="b").y == [-1, 1, -1]
    assert read_text(HEADERLESS, positive="-1.0").y == [-1, 1, 1, -1]
    assert read_text("0,1,1\n1,0,1\n0,0,0\n1,1,0\n").X[0] == [0, 1]


COUNTING = "".join(f"{row},{row % 3}.5,{row % 2}\n" for row in range(1, 9))


def test_identifier_can_be_kept(read_text):
    assert (
        read_text(COUNTING, keep=[1]).X[1]
        == read_text("id,a,y\n" + COUNTING, keep="id").X[1]
        == [2, 2.5]
    )


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "empty"),
        ("a,b,class\n", {}, "no data follows"),
        (HEADERLESS.encode("utf-16"), {}, "not UTF-8"),
        ("1,café\n".encode("cp1252"), {}, "line 1 is not UTF-8"),
        ("@relation points\n@data\n" + HEADERLESS, {}, "ARFF format"),
        ("+1 1:2.5 2:1\n-1 2:3\n", {}, "LIBSVM format"),
        ("1\n2\n", {}, "one column"),
        (HEADERLESS + "1,1\n", {}, "line 5 has 2 cells"),
        ("1,1\n" + HEADERLESS, {}, "line 1 has 2 cells"),
        (WITH_HEADER.replace(".", ","), {}, "line 2 has 4 cells .* decimal comma"),
        ("a,y\n2,5,1\n3,5,0\n", {}, "line 1 has 2 cells .* decimal comma"),
        ("1,234;1\n2,345;-1\n", {}, "line 1, column 1: .* '1,234' .* thousands"),
        ("a;b;y\n950;4;0\n1.200;2;1\n", {}, r"line 3, column 1 \('a'\): .* decimals or thousands"),
        ("a\tb\ty\n950\t4\t0\n1.200\t2\t1\n", {}, "decimals or thousands"),
        (
            HEADERLESS.replace("2.5", "").replace("-1,2", "?,2"),
            {},
            "2 of 4 rows have missing values, lines 1 and 4",
        ),
        (
            HEADERLESS.replace("2.5", "oops"),
            {},
            "line 1, column 1: 'oops' is not a number .*header=True",
        ),
        ("oops,no\n2,no\n3,yes\n", {"positive": "yes"}, "line 1 may be a header"),
        ("NA,?,rare\n" + TEXT_LABELS, {"positive": "yes"}, "line 1, column 1"),
        (WITH_HEADER.replace("0,", "1e999999999,"), {}, r"line 3, column 1 \('a'\): the exponent"),
        *(
            (WITH_HEADER.replace("0,", f"{cell},"), {}, f"line 3, column 1 .*'{cell}'")
            for cell in ["2024_01", "_1__2_", "01/2024", "12/2024"]
        ),
        (WITH_HEADER.replace("0,-1", '0,"1"2'), {}, "line 3, column 2: a quoted cell"),
        (
            TEXT_LABELS.replace("no", '"no', 1),
            {"positive": "yes"},
            "line 2, column 3: a quoted cell",
        ),
        *(
            (
                f"{TEXT_LABELS}1,1,{cell}\n",
                {"positive": "yes"},
                "line 5, column 3: the label is missing",
            )
            for cell in ["", "NA", "None", "<NA>", "#DIV/0!", "\\N", "."]
        ),
        *(
            (f"id,a,b,y\n{row}\nq,1,2,up\nr,2,1,down\n", {}, "line 2, column 2")
            for row in ["p,,,", "p,NA,NA,up", "p,?,?,?", "p,8h,8pts,"]
        ),
        ("a,b,y\n1,2\n3,4,up\n5,6,down\n", {}, "line 2 has 2 cells"),
        ("a,b,y\n\n1,oops,up\n\n3,4,up\n\n5,6,down\n", {}, "line 3, column 2"),
        ("0,1,0\n13,24,True\n26,25,False\n", {}, "line 1 may be a header"),
        ("a,y\n2,5,1\n3,5,0\n4,5,1\n", {"header": True}, "line 1 has 2 cells .* decimal comma"),
        ("a,b,y\n" + HEADERLESS + "Source: lab\n", {"ignore": "a"}, "line 6 has 1 cell"),
        ("y,x1,x2\n1,5,0\n0,6,1\n", {}, "could each be the label"),
        ("a;y\n1.200,5;1\n2;0\n", {}, "thousands separator"),
        ("1,1\n2,1\n", {}, "all 2 labels are '1'"),
        (TEXT_LABELS, {}, "'yes', 'no'. Name the positive class with positive="),
        (TEXT_LABELS, {"positive": "maybe"}, "not among the labels in column 3: 'yes', 'no'"),
        ("0,1,0\n2.5,1.0,1\n0.5,2.0,0\n", {}, "line 1 may be a header .*header=True.*header=False"),
        ("2019,2020,outcome\n" + TEXT_LABELS, {"positive": "yes"}, "line 1 may be a header"),
        ("0,1,2\n5,5,0\n6,6,1\n7,7,2\n", {"positive": "1"}, "line 1 may be a header"),
        (WITH_HEADER + WITH_HEADER, {}, "line 6, column 1 .*'a' is not a number"),
        (COUNTING, {}, r"column 1 looks like an identifier: its 8 cells count up .*ignore=\[1\]"),
        (
            "date,ticker,a,y\n2024-03-01,AAA,1,1\n2024-03-04,AAA,2,0\n",
            {},
            r"ignore=\['date', 'ticker'\]",
        ),
        ("kind,a,b\nM,1,2\nB,3,4\nM,5,6\nB,7,8\n", {}, "label='kind'"),
        ("day,a,y\n20240301,1,1\n20240304,2,0\n", {}, "its 2 cells are dates"),
        ("label,class,a\n1,0,5\n0,1,6\n", {}, "could each be the label"),
        (WITH_HEADER, {"label": "kind"}, "'kind' matches 0 columns"),
        (WITH_HEADER, {"ignore": [4]}, "from 1 to 3"),
    ],
)
def test_message_names_the_cause(read_text, content, options, message):
    with pytest.raises(ValueError, match=f"data.csv: .*{message}") as error:
        read_text(content, **options)
    assert " --" not in str(error.value)


def test_chunks_with_different_scales_are_joined(read_text, monkeypatch):
    monkeypatch.setattr(features, "CHUNK_VALUES", 1)
    assert read_text(HEADERLESS).X == X
    assert read_text(HEADERLESS.replace("0,", "1e-400,")).X[:2] == [X[0], [F(1, 10**400), -1]]


def test_size_limit(read_text, monkeypatch):
    monkeypatch.setattr(records, "MAX_BYTES", len(HEADERLESS))
    assert read_text(HEADERLESS).X == X
    with pytest.raises(ValueError, match="larger than the limit"):
        read_text(HEADERLESS + "\n")
