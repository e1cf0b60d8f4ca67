import os
import pickle
import re
import shutil
import subprocess

import matplotlib
import numpy as np
import pandas
import pytest
import sympy
from matplotlib.figure import Figure
from typeset import compiled, in_paper, needs_poppler, needs_tex, text_of

from algstat import (
    AlgstatError,
    Graph,
    Heading,
    Independences,
    LimitError,
    Undecided,
    compare,
    discrete,
    gaussian,
    report,
    semialgebraic,
)
from algstat.notation import typesetting
from algstat.notation.fragments import Curve, Plot, Table
from algstat.report import engine

matplotlib.use("agg")

AWKWARD = ["x_1", "50%", "R&D", "#3", "a\\b", "{c", "d}", "$e$", "M. Work", "âge", "βeta", "[f]", "*g", "~^", "日本"]
LONG = [f"{word}_of_the_household_in_the_year_before_the_survey_WWW" for word in ("income", "size", "debt", "age", "x")]
DISCRIMINATED = "1 -> 2 <- 3; 2 -> 4 <- 3", "1 -> 2 <-> 3 <-> 4; 2 -> 4"


def chain(names, reach=2):
    return Graph.from_edges((u, "->", v) for i, u in enumerate(names) for v in names[i + 1 : i + 1 + reach])


def long_polynomial(terms):
    x, y = sympy.symbols("x y")
    return semialgebraic([sympy.Add(*((k + 1) * x**k * y for k in range(terms)))], [x, y]).constraints()


def small_figure():
    ax = Figure().add_subplot()
    ax.plot([0, 1], [1, 0])
    return ax


@needs_tex
@pytest.mark.parametrize("options", ["12pt", "twocolumn"])
def test_fragments_fit_the_line_of_any_paper(options):
    awkward, long = gaussian(chain(AWKWARD[:7])), gaussian(chain(LONG))
    things = [
        compare(*map(gaussian, DISCRIMINATED)),
        awkward,
        gaussian(chain(AWKWARD[7:], 1)),
        long,
        compare(long, gaussian(chain(LONG, 3))),
        gaussian(chain(["W" * 150, "m" * 90, "c"], 1)),
        gaussian(chain([f"gene{i}" for i in range(11)], 9)),
        gaussian(chain([f"gene{i}" for i in range(7)], 5)),
        discrete(chain(AWKWARD[:3], 1)),
        long_polynomial(40),
    ]
    rows = [(f"row {k}", k / 7, "a remark " * 9) for k in range(50)]
    tables = typesetting.standalone([Table(rows, ["name", "value", "note"]), Table([row[:2] for row in rows], "ab")])
    compiled(in_paper("\n\n".join([*(thing.latex() for thing in things), tables]), options))


@needs_tex
@needs_poppler
def test_users_text_comes_out_as_it_went_in():
    words = r"\input{notes} 100% a_b & #1 $x$ {y} \\ \end{document} naïve"
    frame = pandas.DataFrame({words: ["[1]", "*", words]})
    printed = text_of(compiled(report(words, Heading(words), frame, title=words).latex()))
    assert "".join(printed.split()).count("".join(words.replace("ï", "").split())[:-4]) == 5


@needs_tex
@needs_poppler
def test_a_long_polynomial_and_a_long_table_break_across_pages():
    frame = pandas.DataFrame({"heading": [f"row{k}" for k in range(150)], "value": np.arange(150) / 7})
    pages = text_of(compiled(report(long_polynomial(900), frame).latex())).split("\f")
    assert "900x" not in pages[0].replace(" ", "") and "900x" in "".join(pages).replace(" ", "")
    with_rows = [page for page in pages if "row" in page]
    assert len(with_rows) >= 3 and all("heading" in page for page in with_rows)
    assert re.findall(r"row\d+", "".join(pages)) == list(frame["heading"])


@needs_tex
@needs_poppler
def test_wide_and_wordy_tables_keep_every_cell_within_the_page():
    numbers = np.arange(1001, 1001 + 30 * 25).reshape(30, 25)
    wide = pandas.DataFrame(numbers, columns=[f"column {k}" for k in range(25)]).rename(index="case {}".format)
    wordy = pandas.DataFrame({"name": LONG * 6, "note": ["a remark " * 12] * 30, "p": 1e-9, "gap": [None, 1] * 15})
    endless = pandas.DataFrame({"name": ["a", "b"], "note": ["word " * 3000, "short"], "n": [1, 2]})
    printed = text_of(compiled(report(wide, wide.head(3), wordy, wordy.head(2), endless).latex()))
    assert set(map(str, numbers.flat)) <= set(printed.split()) and printed.count("word") == 3000


@needs_tex
def test_a_report_takes_every_kind_of_plain_thing(tmp_path):
    x = sympy.Symbol("x")
    indexed = pandas.DataFrame(np.eye(2), index=pandas.MultiIndex.from_tuples([("a", 1), ("b", 2)], names=["k", None]))
    things = [
        Graph("u -> a; u -> b; a -> s <- b", latent="u", selection="s"),
        Graph("a o-> b o-o c"),
        Graph(),
        chain([str(k) for k in range(130)], 1),
        Independences("a _||_ b | c; a _||_ d"),
        Independences(),
        Graph("a -> b").separated("a", "b"),
        Undecided("too hard", lower=3),
        [sympy.Integer(7) ** 6000, x * sympy.Rational(3**90, 2**150), sympy.sqrt(sum(x**k for k in range(300)))],
        ["x" * 3000, sympy.ones(70, 1), sympy.eye(2)],
        [x**2 > 1, sympy.eye(12), {x: 1.5}, 3, np.eye(2), np.arange(3)],
        indexed,
        pandas.Series([1.5, None], name="value"),
        pandas.DataFrame(),
        np.zeros((2, 0)),
        "",
        "Two paragraphs.\n\nThe second.",
        Figure().subplots(2, 2),
    ]
    path = report(*things, title="All", author="Anon").save(tmp_path / "all.tex")
    figures = {file.name: file.read_bytes() for file in tmp_path.glob("*.pdf")}
    assert len(figures) == 1
    compiled(path.read_text(encoding="utf-8"), figures)


@needs_tex
def test_plots_and_tables_of_results_compile():
    curves = [Curve([1, 10, 1e12], [0.5, float("nan"), -1e30], name, dashed=True) for name in AWKWARD + LONG]
    fragments = [
        Plot(curves, x_label="n_$", log_x=True, caption="100%"),
        Plot(bars={"1": 1e6, "∞": 0, "&": 3}, log_y=True),
        Plot([Curve([], [])]),
        Table([[chain(LONG), Independences("a _||_ b; a _||_ c"), {"a"}]], ["graph", "statements", "set"]),
    ]
    compiled(in_paper(typesetting.standalone(fragments)))


@needs_tex
def test_a_pdf_holds_its_figures_and_leaves_no_other_file(tmp_path):
    path = report(gaussian(DISCRIMINATED[0]), small_figure()).save(tmp_path / "a report.pdf")
    assert path.read_bytes().startswith(b"%PDF") and list(tmp_path.iterdir()) == [path]
    assert report().save(tmp_path / "empty.pdf").stat().st_size


def test_the_same_report_is_the_same_file(tmp_path):
    documents = [report(compare(*map(gaussian, DISCRIMINATED)), small_figure()) for _ in range(2)]
    assert documents[0].latex() == documents[1].latex() == pickle.loads(pickle.dumps(documents[0])).latex()


def test_without_tex_the_old_pdf_stays_and_the_message_says_what_to_do(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    (path := tmp_path / "old.pdf").write_bytes(b"old")
    with pytest.raises(AlgstatError, match=r"needs a TeX engine.*save the report as \.tex"):
        report("text").save(path)
    assert path.read_bytes() == b"old"


@pytest.mark.skipif(os.name != "posix", reason="the stand-in engine is a shell script")
def test_a_failed_run_of_tex_leaves_the_old_pdf_and_quotes_the_cause(tmp_path, monkeypatch):
    stand_in = tmp_path / "pdflatex"
    stand_in.write_text('#!/bin/sh\necho "! File tikz.sty not found, with $*" > report.log\nexit 1\n')
    stand_in.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    (path := tmp_path / "old.pdf").write_bytes(b"old")
    with pytest.raises(AlgstatError, match=r"tikz\.sty not found, with -no-shell-escape.*Install that TeX package"):
        report("text").save(path)
    assert path.read_bytes() == b"old"


@needs_tex
def test_the_engine_has_shell_escape_off():
    source = r"\documentclass{article}\begin{document}\typeout{escape=\the\pdfshellescape}.\end{document}"
    assert "escape=0" in engine.compile_pdf("pdflatex", source, {})[1]


@pytest.mark.parametrize("name", ["report.docx", "report", "missing/report.tex"])
def test_a_bad_path_is_named(tmp_path, name):
    with pytest.raises(AlgstatError, match=re.escape(name.split("/")[0])):
        report("text").save(tmp_path / name)


@pytest.mark.parametrize("thing", [None, object(), b"bytes", np.zeros((2, 2, 2)), gaussian])
def test_what_a_report_cannot_hold_is_refused_at_once(thing):
    with pytest.raises(AlgstatError, match="A report cannot hold"):
        report(thing)


def test_limits():
    endless = []
    endless.append(endless)
    for thing in endless, np.zeros((1000, 1000)):
        with pytest.raises(LimitError):
            report(thing)


@needs_poppler
@pytest.mark.skipif(not shutil.which("xelatex") or not shutil.which("fc-list"), reason="needs xelatex")
def test_a_font_shows_other_scripts_and_code_points_for_what_it_lacks():
    if not subprocess.run(["fc-list", "DejaVu Serif"], capture_output=True).stdout:
        pytest.skip("needs the font DejaVu Serif")
    document = report(gaussian("доход -> 日 -> x"), font="DejaVu Serif")
    printed = text_of(compiled(document.latex(), engine="xelatex"))
    assert "доход" in printed and "(U+65E5)" in printed and "(U+0434)" not in printed


def test_a_font_is_only_a_name():
    with pytest.raises(AlgstatError, match="font must be"):
        report("text", font="x}\\input{notes")
