"""Render mathematics as MathML at build time, so that reading needs no script or network."""

from docutils import nodes
from latex2mathml.converter import convert


def render_inline(writer, node):
    writer.body.append(convert(node.astext()))
    raise nodes.SkipNode


def render_block(writer, node):
    markup = convert(node.astext().strip(), display="block")
    writer.body.append(f'<div class="math">{markup}</div>')
    raise nodes.SkipNode


def setup(app):
    app.add_html_math_renderer("mathml", (render_inline, None), (render_block, None))
