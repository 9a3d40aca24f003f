"""Writes formulas as MathML, which a browser shows with no script and no network."""

from docutils import nodes
from docutils.utils.math.latex2mathml import tex2mathml
from sphinx.application import Sphinx
from sphinx.writers.html5 import HTML5Translator


def _write(translator: HTML5Translator, formula: nodes.math | nodes.math_block) -> None:
    translator.body.append(tex2mathml(formula.astext(), isinstance(formula, nodes.math_block)))
    raise nodes.SkipNode


def setup(app: Sphinx) -> None:
    """Offer `mathml` as a value of `html_math_renderer`."""
    app.add_html_math_renderer("mathml", (_write, None), (_write, None))
