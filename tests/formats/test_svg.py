"""A plot shows the model that it was given."""

import pickle
from random import Random
from xml.etree import ElementTree

import pytest

from perceptron_ref import Model, certify, render_svg, train
from tests.support import AND, FOUR_POINTS, XOR, run_cli


def find_elements(svg, class_name):
    return ElementTree.fromstring(svg).findall(f".//*[@class='{class_name}']")


def list_marks(svg, class_name):
    path = find_elements(svg, class_name)[0].get("d")
    return [tuple(map(float, mark.split("m")[0].split())) for mark in path.split("M")[1:]]


@pytest.mark.parametrize(
    "result", [train(*FOUR_POINTS), certify(*FOUR_POINTS), Model([1, 0], -0.5)]
)
def test_boundary_has_score_zero(result):
    svg = render_svg(*FOUR_POINTS, result)
    (u0, v0), (u1, v1) = list_marks(svg, "positive")  # the rows (2, 1) and (-1, 2)
    line, model = find_elements(svg, "boundary")[0], getattr(result, "model", result)
    for end in "12":
        u, v = float(line.get(f"x{end}")), float(line.get(f"y{end}"))
        x = [2 - 3 * (u - u0) / (u1 - u0), 1 + (v - v0) / (v1 - v0)]
        assert model.score(x) == pytest.approx(0, abs=0.01)


def test_marks():
    svg = render_svg(*FOUR_POINTS, Model([1, 0], -0.5))
    assert list_marks(svg, "misclassified") == [
        list_marks(svg, "negative")[1],
        list_marks(svg, "positive")[1],
    ]
    assert len(list_marks(render_svg(*FOUR_POINTS, certify(*FOUR_POINTS)), "support")) == 2
    svg = render_svg(*XOR, certify(*XOR))
    (u0, v0), (u1, v1) = list_marks(svg, "positive")
    assert list_marks(svg, "intersection") == [pytest.approx(((u0 + u1) / 2, (v0 + v1) / 2))]


def test_run_has_panels_only_on_its_own_data():
    assert len(find_elements(render_svg(*AND, train(*AND)), "frame")) == 6
    assert len(find_elements(render_svg(*XOR, train(*AND)), "frame")) == 1


@pytest.mark.parametrize(
    ("X", "y"),
    [
        ([[3, 4]], [1]),
        ([[0], [0]], [1, -1]),
        ([[1e300, 1e-300], [-1e300, 0]], [1, -1]),
        ([["1e4000"], [1]], [1, -1]),
    ],
)
def test_extreme_data_is_drawn(X, y):
    for result in None, train(X, y), certify(X, y), Model([0] * len(X[0]), 0):
        assert all(
            0 < u < 520 and 0 < v < 400 for u, v in list_marks(render_svg(X, y, result), "positive")
        )


def test_large_data_gives_a_small_file_and_is_not_kept():
    rng = Random(0)
    X, y = [[rng.gauss(), rng.gauss()] for _ in range(10_000)], rng.choices([-1, 1], k=10_000)
    run = train(X, y, max_epochs=2)
    assert len(render_svg(X, y, run)) < 200_000
    assert run._repr_svg_() is None


def test_notebook_display():
    for result in train(*AND), certify(*AND):
        assert result._repr_svg_() == render_svg(*AND, result)
        assert pickle.loads(pickle.dumps(result)) == result
    assert train([[1, 2, 3]], [1])._repr_svg_() is None


def test_bad_arguments():
    with pytest.raises(ValueError, match="one or two features, but the data has 3"):
        render_svg([[1, 2, 3]], [1])
    with pytest.raises(ValueError, match="not a valid certificate"):
        render_svg(*AND, certify(*XOR))


def test_column_name_stays_text(tmp_path):
    (tmp_path / "a.csv").write_text("<script>,b\x01&,y\n1,2,1\n3,1,0\n")
    assert run_cli("train", "a.csv", "--svg", "a.svg", cwd=tmp_path).returncode == 0
    texts = [element.text for element in ElementTree.parse(tmp_path / "a.svg").iter()]
    assert {"<script>", "b\\x01&"} <= set(texts)
