"""Tables as pandas, NumPy and R write them: the clean result, or advice that leads to it."""

import re
import shlex
from itertools import product
from random import Random

import numpy as np
import pandas as pd
import pytest

from perceptron_ref import read_csv, train
from perceptron_ref.cli import main

POINTS = "a,b,out\n2.5,1,1\n0.5,2,0\n3,0.5,1\n1,3.5,0\n4,1.5,1\n0,1.5,0\n"
OPTION = r"--(?:no-)?header|--(?:ignore|label|keep|positive) (?:'[^']*'|[^\s.]+)"


@pytest.fixture
def run_command(tmp_path, capsys, monkeypatch):
    """Return a function that runs a command on `content`, as the file data.csv."""
    monkeypatch.chdir(tmp_path)

    def run_main(command, content):
        (tmp_path / "data.csv").write_text(content)
        command, _, output_name = command.partition(" > ")
        status = main(shlex.split(command))
        output, errors = capsys.readouterr()
        if output_name:
            assert status == 0, errors
            (tmp_path / output_name).write_text(output)
        return status, output, errors

    return run_main


def follow_advice(run_command, command, content):
    """Run the command, and after a refusal once more, with the first options that it names."""
    status, output, errors = run_command(command, content)
    if status and (advice := re.search(rf"(?:(?:{OPTION}) ?)+", errors)):
        status, output, errors = run_command(f"{command} {advice[0].strip(', ')}", content)
        assert status == 0, f"{content}\n{advice[0]}\n{errors}"
    return None if status else output


def write_as_r(frame, separator, has_row_names, has_corner):
    """Return the output of write.table or, with `has_corner`, of write.csv."""
    lines = [['""'] * (has_row_names and has_corner) + [f'"{name}"' for name in frame.columns]]
    for name, *values in frame.itertuples():
        lines.append([f'"{name}"'] * has_row_names + [f"{value:g}" for value in values])
    return "".join(f"{separator.join(cells)}\n" for cells in lines)


def generate_texts(frame, tmp_path):
    """Yield each form that omits the index, marks it, or reveals it by the header."""
    for separator, index, header in product(",;\t ", [False, True], [False, True]):
        if header or not index:
            yield frame.to_csv(sep=separator, index=index, header=header)
            yield frame.to_string(index=index, header=header)
        yield write_as_r(frame, separator, index, header)
        if index:
            yield frame.to_csv(sep=separator, index_label="id" if header else False)
        else:
            names = separator.join(map(str, frame.columns)) * header
            np.savetxt(tmp_path / "array.txt", frame, "%g", separator, header=names)
            yield (tmp_path / "array.txt").read_text()


@pytest.mark.parametrize("seed", range(4))
def test_written_table_gives_the_clean_result_or_a_refusal(seed, run_command, tmp_path):
    rng = Random(seed)
    X = [[rng.randint(-30, 30) / (4 if seed < 3 else 1) for _ in range(2)] for _ in range(7)]
    y = [1, 0, *rng.choices([0, 1], k=5)]
    index = [range(7), rng.sample(range(200), 7), list("pqrstuv"), range(1, 8)][seed]
    frame = pd.DataFrame(X, index, ["a", "b"], dtype=float if seed < 3 else int).assign(out=y)
    clean = frame.to_csv(index=False)
    weights = run_command("train data.csv", clean)[1].partition("w = ")[2]
    run_command("train data.csv --json > model.json", clean)
    labels = "".join(f"{label}\n" for label in train(X, y).model.predict_rows(X))
    results = []
    for text in generate_texts(frame, tmp_path):
        output = follow_advice(run_command, "train data.csv", text)
        results.append(
            output and output.partition("w = ")[2].split("\n")[:2] == weights.split("\n")[:2]
        )
        assert results[-1] is not False, text
    for text in generate_texts(frame[["a", "b"]], tmp_path):
        results.append(follow_advice(run_command, "predict model.json data.csv", text))
        assert results[-1] in {labels, None}, text
    assert results.count(None) < len(results) / 10


@pytest.mark.parametrize(
    ("options", "content", "clean_options", "clean"),
    [
        ("", ",0,1,0\n0,2.5,1,1\n1,0.5,2,0\n", "", "2.5,1,1\n0.5,2,0\n"),
        ("", ",7,9,0\n5,2.5,1,1\n3,0.5,2,0\n", "", "2.5,1,1\n0.5,2,0\n"),
        ("", "name,code,size,y\nab,17,1.5,1\ncd,X4,2.5,0\n", "", "1.5,1\n2.5,0\n"),
        ("", "note,a,y\np,1,up\nq,2,down\n", "--positive up", "1,up\n2,down\n"),
        ("--label y", "colour,a,y\nr,1,1\ng,2,0\nr,3,1\ng,5,0\n", "", "1,1\n2,0\n3,1\n5,0\n"),
        (
            "",
            "".join(f"{'MB'[i >= 250]},{i % 7}.5,{i}.25\n" for i in range(300)),
            "--positive M",
            "".join(f"{i % 7}.5,{i}.25,{'MB'[i >= 250]}\n" for i in range(300)),
        ),
        ("", "day,b,y\n1/15,5,1\n2/20,6.5,0\n", "", "5,1\n6.5,0\n"),
    ],
    ids=lambda value: value[:20],
)
def test_advice_reads_the_file_in_one_more_try(options, content, clean_options, clean, run_command):
    outputs = [
        follow_advice(run_command, f"train data.csv {options}", content),
        run_command(f"train data.csv {clean_options}", clean)[1],
    ]
    actual, expected = (re.search(r"w = .*\nb = .*", output)[0] for output in outputs)
    assert actual == expected


@pytest.mark.parametrize(
    ("options", "content", "message"),
    [
        ("--positive safe", "p,q,label\nND,ND,safe\n1.5,2,bad\n3,4,safe\n", "line 2, column 1"),
        ("--positive yes", "x y\nno\n1.5 no\n4 yes\n", "line 2 has 1 cell"),
        ("", "low,high,1\n1.5,2,0\n3,4,1\n", "line 1, column 1"),
        ("", "a,b\n2.5,1,1\n0.5,2,0\n", "If column 1 has row names, pass --ignore 1"),
        ("", "a,b,y\n1,2,1\n,,0\n3,4,0\n", r"line 3\. Fill or remove those rows$"),
        ("", "passed,hours,group\n0,1.5,3\n1,4.5,1\n1,5,2\n", "--label passed"),
        ("--ignore 1", f"t,a,y\n{'x' * 140_000},1,1\nq,2,0\n", "column 1: .* limit of 131,072"),
    ],
    ids=lambda value: value[:20],
)
def test_refusal_names_the_cause(options, content, message, run_command):
    status, _, errors = run_command(f"train data.csv {options}", content)
    assert (status, bool(re.search(message, errors))) == (2, True), errors


def test_stored_names_identify_a_header_of_numbers(run_command):
    run_command("train data.csv --json > model.json", POINTS.replace("a,b,out", "400,410,class"))
    result = run_command("predict model.json data.csv", "400,410\n3,1\n1,4\n")
    assert result == (0, "1\n0\n", "No example, so no label, for line 1.\n")


def test_every_line_without_a_label_is_reported(run_command):
    run_command("train data.csv --json > model.json", POINTS)
    result = run_command("predict model.json data.csv", 'a,b,c\n,,\n0.5,2,"\n"\n,,\n2.5,1,\n,,\n')
    assert result == (0, "0\n1\n", "No example, so no label, for lines 2, 5 and 7.\n")


@pytest.mark.parametrize(
    ("options", "content"),
    [
        ("--keep a", "a,b,label\n1,1,1\n2,-1,0\n3,-1,0\n4,2,1\n5,3,1\n"),
        ("--keep id", "id,b,label\n1,1,1\n2,-1,0\n"),
        ("--no-header", "0,1,0\n2.5,1.5,1\n0.5,2.5,0\n"),
        ("--header", "0,0,0\n2.5,1.5,1\n0.5,2.5,0\n"),
    ],
)
def test_verify_reads_the_file_as_certify_did(options, content, run_command):
    run_command(f"certify data.csv {options} --json > certificate.json", content)
    assert run_command("verify certificate.json data.csv", content)[0] == 0


def test_space_inside_a_quoted_cell_is_kept(tmp_path):
    (tmp_path / "data.csv").write_text('1,"a"" ,b" \n2,c\n')
    assert read_csv(tmp_path / "data.csv", positive="c").negative == 'a" ,b'
