import base64
import html
import re
from itertools import pairwise
from xml.etree import ElementTree

import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st

from algstat import Graph, compare, gaussian, report
from algstat.notation import markdown
from algstat.notation.fragments import Curve, Equation, Paragraph, Plot, Table
from algstat.notation.symbols import rho

MARKUP = ["<b>a</b>", "$x$", "a|b", "*c*", "[d](e)", "`f`", r"\(g\)", "www.example.org", "&amp;", "1. h", "# i", "- j"]


def rendered(source):
    """What a notebook's Markdown engine makes of it, before any mathematics is set."""
    parser = pytest.importorskip("markdown_it").MarkdownIt("commonmark").enable(["table", "strikethrough"])
    return parser.render(source)


def images(source):
    found = re.findall(r"data:image/svg\+xml;base64,([^\"]+)", source)
    return [ElementTree.fromstring(base64.b64decode(data)) for data in found]


@given(
    st.lists(st.sampled_from(MARKUP) | st.text("ab1 -=+_*#>.)~!\n\t\\$|"), min_size=1).map("".join).filter(str.strip)
)
def test_text_stays_text(words):
    page = rendered(markdown.render([Paragraph(words)]))
    assert set(re.findall(r"</?(\w+)", page)) <= {"p", "span"}
    shown = html.unescape(re.sub(r"<[^>]+>", "", page))
    assert shown.split() == words.split() or re.search(r"\s(->|--)\s", words)
    assert not re.search(r"[$\\]", re.sub(r"<span>.</span>", "", page))


def test_names_reach_neither_the_page_nor_the_cells_beside_them():
    model = gaussian(Graph.from_edges((u, "->", v) for u, v in pairwise(MARKUP[:5])))
    for thing, columns in (model, 2), (model.constraints(), 2), (report(pandas.DataFrame({"|": MARKUP, "<i>": 1})), 2):
        source = thing._repr_markdown_()
        assert "<b>" not in source and "<i>" not in source
        assert {line.count("|") for line in source.splitlines() if line.startswith("|")} == {columns + 1}
    assert "<b>a</b>" in "".join(images(model._repr_markdown_())[0].itertext())


def test_a_comparison_shows_both_graphs_and_its_discrepancy():
    source = compare(gaussian("1 -> 3 <- 2"), gaussian("1 -> 3 -> 2"))._repr_markdown_()
    assert len(images(source)) == 2 and r"\rho_{12} = -\rho_{13} \rho_{23}$" in source


def test_no_dollar_touches_a_word_or_another_formula():
    source = markdown.render([Paragraph("a", rho(1, 2), rho(1, 3), "th")])
    assert source == r"&#97;$\rho_{12} \rho_{13}$&#116;h"


def test_a_long_formula_is_cut_so_that_the_page_can_wrap_it():
    source = markdown.render([Paragraph(sum(rho(1, k) * rho(2, k) for k in range(3, 40)))])
    chunks = re.findall(r"\$([^$]+)\$", source)
    assert max(chunk.count("rho") for chunk in chunks) <= 10 and sum(chunk.count("rho") for chunk in chunks) == 74


def test_many_short_equations_share_a_line():
    source = markdown.render([Equation(rho(1, k), relation=">=") for k in range(2, 6)])
    assert source == "&emsp; " + ", ".join(rf"$\rho_{{1{k}}} \geq 0$" for k in range(2, 6))


def test_a_large_object_is_brief():
    model = gaussian("; ".join(f"{k} -> {k + 1}" for k in range(125)))
    assert len(model._repr_markdown_()) < 2_000 and len(model.constraints()._repr_markdown_()) < 5_000


def test_plots_are_well_formed_and_numbers_align_right():
    source = markdown.render([Plot([Curve([1, 2], [3, 4], "<a>")], x_label="&"), Table([["a", 1.5]], ["name", "p"])])
    assert {"<a>", "&"} <= set(images(source)[0].itertext()) and "| :-- | --: |" in source


def test_ipython_finds_the_display():
    formatter = pytest.importorskip("IPython.core.formatters").DisplayFormatter()
    assert set(formatter.format(gaussian("a -> b"))[0]) == {"text/plain", "text/markdown"}
