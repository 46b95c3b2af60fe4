"""Plots of data with one or two features, as SVG text. A result describes its own as a `Scene`."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Context, Decimal
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple
lazy from html import escape

from perceptron_ref import spec
from perceptron_ref._internal.text import escape_text
from perceptron_ref._internal.validation import Dataset
from perceptron_ref.spec import Vector

type Point = Sequence[float]  # fractions of the plot's width and height

MAX_FEATURES = 2
MAX_DISPLAYED_ROWS = 2000  # a result keeps its data alive only up to this size
PLAIN_EXPONENTS = range(-4, 7)  # other numbers are written with an exponent
WIDTH = 520
LEFT = 76
PLOT_WIDTH = 424
PANEL_COUNT = 5
PANEL_WIDTH = 92
MAX_MARKS = 600  # for each kind of mark; closer rows are drawn as one
BLUE = "#0b62c4"
ORANGE = "#c75400"
BLACK = "#222"
# Shapes tell the marks apart without colour. Each path is relative to its centre.
MARKS = frozendict(
    positive=("m-4 0a4 4 0 1 0 8 0a4 4 0 1 0 -8 0", f'fill="{BLUE}"'),
    negative=("m-4 -4h8v8h-8z", f'fill="none" stroke="{ORANGE}" stroke-width="1.6"'),
    misclassified=("m-7 -7l14 14m0 -14l-14 14", f'stroke="{BLACK}"'),
    support=("m-9 0a9 9 0 1 0 18 0a9 9 0 1 0 -18 0", f'fill="none" stroke="{BLACK}"'),
    intersection=("m0 -7l7 7l-7 7l-7 -7z", f'fill="{BLACK}"'),
)


class Scene(NamedTuple):
    """What is drawn on the data. `history` has θ after some counts of updates."""

    title: str
    theta: Vector | None = None
    history: Mapping[int, Vector] = frozendict()
    support: Collection[int] = ()
    intersection: Vector | None = None


@dataclass(frozen=True)
class Drawable:
    """A result that a notebook draws on its `dataset`, by IPython's `_repr_svg_` convention."""

    dataset: Dataset | None = field(default=None, kw_only=True, compare=False, repr=False)

    def build_scene(self, dataset: Dataset) -> Scene:
        """Describe the plot."""
        raise NotImplementedError

    def _repr_svg_(self) -> str | None:
        return draw_scene(self.dataset, self.build_scene(self.dataset)) if self.dataset else None

    def __getstate__(self) -> dict[str, object]:
        """A pickled result does not contain the data."""
        return vars(self) | {"dataset": None}


def keep_drawable(dataset: Dataset) -> Dataset | None:
    """Return the data if a notebook can draw it."""
    is_small = dataset.feature_count <= MAX_FEATURES and len(dataset.rows) <= MAX_DISPLAYED_ROWS
    return dataset if is_small else None


@dataclass(frozen=True)
class _Plot:
    """A rectangle of pixels that shows the data's ranges. One feature lies on the line y = 0."""

    ranges: list[tuple[Fraction, Fraction]]
    left: int
    top: int
    width: int
    height: int

    def normalize_point(self, x: Vector) -> Point:
        pairs = zip([*x, Fraction(0)], self.ranges, strict=False)
        return [float((value - low) / (high - low)) for value, (low, high) in pairs]

    def get_pixel(self, point: Point) -> tuple[float, float]:
        return self.left + point[0] * self.width, self.top + (1 - point[1]) * self.height

    def draw_polygon(self, name: str, corners: Sequence[Vector], style: str) -> str:
        points = ("{:.2f},{:.2f}".format(*self.get_pixel(self.normalize_point(x))) for x in corners)
        return f'<polygon class="{name}" points="{" ".join(points)}" {style}/>'

    def draw_marks(self, kind: str, points: list[Point]) -> str:
        pixels = list(map(self.get_pixel, points))
        for cell_size in 0.01, 2, 4, 8, 16, 32:
            cells = {(x // cell_size, y // cell_size): (x, y) for x, y in pixels}
            if len(cells) <= MAX_MARKS * self.width // PLOT_WIDTH:
                break
        shape = MARKS[kind][0] if self.width == PLOT_WIDTH else "m-1.5 -1.5h3v3h-3z"
        path = "".join(f"M{x:.1f} {y:.1f}{shape}" for x, y in cells.values())
        return f'<path class="{kind}" d="{path}" {MARKS[kind][1]}/>' if path else ""

    def draw_frame(self, theta: Vector | None) -> Iterator[str]:
        """Draw the rectangle, and in it the positive side and the boundary of θ."""
        if theta:
            w = [*theta[:-1], Fraction(0)][:2]
            (x0, x1), (y0, y1) = self.ranges
            corners = [(x0, y0), (x1, y0), (x1, y1), (x0, y1), (x0, y0)]
            region: list[Vector] = []
            ends: list[float] = []
            for (p, s), (q, t) in pairwise((p, spec.score(w, theta[-1], p)) for p in corners):
                if s >= 0:
                    region.append(p)
                if (s < 0) != (t < 0):
                    region.append([(a * t - b * s) / (t - s) for a, b in zip(p, q, strict=True)])
                    ends += self.get_pixel(self.normalize_point(region[-1]))
            yield self.draw_polygon("side", region, 'fill="#dbe9f9"')
            if ends:
                line = 'x1="{:.2f}" y1="{:.2f}" x2="{:.2f}" y2="{:.2f}"'.format(*ends)
                yield f'<line class="boundary" {line} stroke="{BLACK}" stroke-width="1.6"/>'
        box = f'x="{self.left}" y="{self.top}" width="{self.width}" height="{self.height}"'
        yield f'<rect class="frame" {box} fill="none" stroke="#777"/>'


def draw_scene(dataset: Dataset, scene: Scene) -> str:
    """Return the SVG document."""
    title, theta, history, support, intersection = scene
    signs = dataset.signs
    features = list(map(dataset.get_features, range(len(signs))))
    ranges = [_get_range(column) for column in [*zip(*features, strict=True), [Fraction(0)]][:2]]
    plot = _Plot(ranges, LEFT, 34, PLOT_WIDTH, 320 if dataset.feature_count > 1 else 70)
    points = list(map(plot.normalize_point, features))
    predictions = [spec.predict(theta[:-1], theta[-1], x) for x in features] if theta else signs
    marks = {
        "positive": [point for i, point in enumerate(points) if signs[i] > 0],
        "negative": [point for i, point in enumerate(points) if signs[i] < 0],
        "misclassified": [point for i, point in enumerate(points) if signs[i] != predictions[i]],
        "support": [points[i] for i in support],
    }
    parts = [_draw_text(WIDTH / 2, 20, title), *plot.draw_frame(theta), *_draw_axes(plot, dataset)]
    if intersection:
        for sign, color in (1, BLUE), (-1, ORANGE):
            hull = [features[i] for i in support if signs[i] == sign]
            style = f'fill="none" stroke="{color}" stroke-dasharray="5 4"'
            parts.append(plot.draw_polygon("hull", hull, style))
        marks["intersection"] = [plot.normalize_point(intersection)]
    parts += [plot.draw_marks(kind, points) for kind, points in marks.items()]
    top = plot.top + plot.height + 58
    parts += _draw_legend(marks, top)
    if theta:
        top += 20
        has_boundary = any(theta[:-1])
        note = "Shaded: predicted positive." if has_boundary else "w is zero: there is no boundary."
        parts.append(_draw_text(20, top, note, 'text-anchor="start"'))
    for index, (update, snapshot) in enumerate(history.items()):
        left = 14 + index * (PANEL_WIDTH + 8)
        panel = _Plot(ranges, left, top + 34, PANEL_WIDTH, plot.height // 4)
        parts.append(_draw_text(left + PANEL_WIDTH / 2, top + 28, f"update {update:.7g}"))
        parts += panel.draw_frame(snapshot)
        parts += (panel.draw_marks(kind, marks[kind]) for kind in ("positive", "negative"))
    height = top + 14 + (34 + plot.height // 4 if history else 0)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}" '
        f'height="{height}" role="img" font-family="sans-serif" font-size="12" fill="{BLACK}">\n'
        f'<title>{title}</title>\n<rect width="{WIDTH}" height="{height}" rx="6" fill="#fff"/>\n'
        f"{'\n'.join(filter(None, parts))}\n</svg>\n"
    )


def _draw_legend(marks: dict[str, list[Point]], top: int) -> Iterator[str]:
    left = 24
    captions = {"support": "supporting row", "intersection": "common average"}
    for kind in filter(marks.get, marks):
        shape, style = MARKS[kind]
        caption = captions.get(kind, f"{len(marks[kind]):,} {kind}")
        yield f'<path class="legend" d="M{left} {top - 4}{shape}" {style}/>'
        yield _draw_text(left + 13, top, caption, 'text-anchor="start"')
        left += 34 + 7 * len(caption)


def _get_range(values: Vector) -> tuple[Fraction, Fraction]:
    low, high = min(values), max(values)
    padding = (high - low) / 8 or abs(high) / 8 or Fraction(1)
    return low - padding, high + padding


def _draw_axes(plot: _Plot, dataset: Dataset) -> Iterator[str]:
    names = dataset.feature_names or ("x1", "x2")
    bottom = plot.top + plot.height
    yield _draw_text(LEFT + PLOT_WIDTH / 2, bottom + 35, names[0])
    for tick in _generate_ticks(*plot.ranges[0]):
        x, _ = plot.get_pixel(plot.normalize_point([tick, plot.ranges[1][0]]))
        yield f'<path d="M{x:.1f} {bottom}v4" stroke="#777"/>'
        yield _draw_text(x, bottom + 17, _format_number(tick))
    if dataset.feature_count > 1:
        rotation = 'text-anchor="middle" transform="rotate(-90)"'
        yield _draw_text(-plot.top - plot.height / 2, 16, names[1], rotation)
        for tick in _generate_ticks(*plot.ranges[1]):
            _, y = plot.get_pixel(plot.normalize_point([plot.ranges[0][0], tick]))
            yield f'<path d="M{LEFT} {y:.1f}h-4" stroke="#777"/>'
            yield _draw_text(LEFT - 7, y + 4, _format_number(tick), 'text-anchor="end"')


def _generate_ticks(low: Fraction, high: Fraction) -> Iterator[Fraction]:
    """Yield at most seven multiples of 1, 2 or 5 times a power of ten."""
    power = Fraction(10) ** Decimal(_format_number((high - low) / 6)).adjusted()
    step = next(power * factor for factor in (1, 2, 5, 10) if 6 * power * factor >= high - low)
    return (step * index for index in range(-(-low // step), high // step + 1))


def _format_number(value: Fraction) -> str:
    number = Context(prec=7).divide(value.numerator, value.denominator).normalize()
    return f"{number:f}" if number.adjusted() in PLAIN_EXPONENTS else f"{number:e}"


def format_point(x: Vector) -> str:
    """Return the coordinates, rounded for a title."""
    return f"({', '.join(map(_format_number, x))})"


def _draw_text(x: float, y: float, text: str, attributes: str = 'text-anchor="middle"') -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {attributes}>{escape(escape_text(text[:70]))}</text>'
