import random
import shutil
import subprocess
from itertools import combinations
from xml.etree import ElementTree

import pytest
from graph_strategies import random_admg, random_mag

from algstat.errors import GraphError, LimitError
from algstat.graphs import Graph, Independence
from algstat.graphs.drawing import picture
from algstat.graphs.drawing.shapes import RADIUS
from algstat.notation import latex

AWKWARD = ["x_1", "50% & #1", r"\input{x}", "$a^2$", "~<|>", "M. Work", "é ß ł", "βΩά", "日本", "a--b", '"`[', "😀"]


def pictured_graphs():
    rng = random.Random(1)
    yield from (Graph(""), Graph("a"), Graph("a -> b -> c -> a; b -> a; a <-> b; a -- b"))
    yield Graph.from_edges((u, "--", v) for u, v in combinations(range(8), 2))
    yield random_admg(rng, 46, 0.07, 0.01)
    for size in range(3, 13):
        yield random_mag(rng, size, 0.25, 0.1, undirected=size % 4).pag()
        graph = random_admg(rng, size, 0.35, 0.3)
        yield graph.relabelled({node: node + "w" * rng.randrange(12) for node in graph.nodes})


@pytest.mark.parametrize("graph", list(pictured_graphs()))
def test_nodes_are_apart_and_no_edge_passes_behind_one(graph):
    layout = graph.layout()
    for a, b in combinations(layout.nodes.values(), 2):
        assert min(a.gap(b.centre + side * b.reach) for side in (-1, 0, 1)) > RADIUS
    assert len(layout.curves) == len(graph.edges)
    for (u, v, _), curve in layout.curves.items():
        points = curve.points(spacing=2).tolist()
        assert all(0 <= p.real <= layout.size.real and 0 <= p.imag <= layout.size.imag for p in points)
        assert all(capsule.gap(p) > 2 for node, capsule in layout.nodes.items() if node not in (u, v) for p in points)


def test_marks_are_at_the_right_ends():
    graph = Graph("b o-> a")
    ((edge,), nodes) = picture(graph).edges, graph.layout().nodes
    assert abs(nodes["a"].gap(edge.heads[0][0])) < 1 and abs(nodes["b"].gap(edge.circles[0])) < 4


def test_two_graphs_share_a_layout_and_their_differences_are_marked():
    first, second = Graph("1 -> 2 -> 3; 4"), Graph("4 -> 3 -> 2 <- 1")
    assert first.layout(second) == second.layout(first)
    marked = {edge.title for edge in picture(first, second).edges if edge.pen.colour != "000000"}
    assert marked == {"2 -> 3", "absent: 3, 4"}


def test_styles():
    graph = Graph("a -> b -> c")
    pens = {
        edge.title: edge.pen for edge in picture(graph, styles={("b", "a"): "#123456 dashed", ("a", "c"): "bold"}).edges
    }
    assert pens["a -> b"].colour == "123456" and pens["a -> b"].dashes and not pens["b -> c"].dashes
    assert pens["absent: a, c"].width > pens["b -> c"].width
    with pytest.raises(GraphError, match="no style"):
        graph.svg(styles={("a", "b"): 'red"/><script>'})


def test_names_stay_text_in_svg():
    names = [*AWKWARD, "</text><script>"]
    root = ElementTree.fromstring(Graph.from_edges([(names[-1], "->", name) for name in AWKWARD]).svg())
    assert {label.text for label in root.iter("{http://www.w3.org/2000/svg}text")} == set(names)


def test_a_matplotlib_picture_has_a_patch_for_each_part():
    from matplotlib.figure import Figure

    ax = Graph('a o-> "$b^$"', latent="a").plot(Figure().add_subplot())
    ax.figure.draw_without_rendering()
    assert len(ax.patches) == 3 + 2 * 2


def test_a_huge_picture_is_refused():
    with pytest.raises(LimitError, match="subgraph"):
        Graph.from_edges([], nodes=range(501)).svg()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_pictures_and_names_compile_and_fit_the_line(tmp_path):
    wide = Graph.from_edges([("hub", "o->", name) for name in AWKWARD], latent="x_1", selection="M. Work")
    long = Graph(" -> ".join(f"a_rather_long_name_{i}" for i in range(200)))
    characters = [chr(code) for code in (*range(0x20, 0x250), *range(0x370, 0x400), *range(0x2000, 0x2300, 3))]
    names = [*AWKWARD, *("".join(characters[i : i + 4]) for i in range(0, len(characters), 4))]
    body = [wide.tikz(other="hub -> x_1"), long.tikz(), Graph("").tikz(), f"${Independence(*AWKWARD[:3]).latex()}$"]
    words = [rf"{latex.text(name)} \par ${latex.math_name(name)}^2_{{{latex.subscript('ab')}}}$" for name in names]
    body.append(latex.with_stand_ins("\n\n".join(words)))
    preamble = r"\documentclass{article}\usepackage[T1]{fontenc}\usepackage{amsmath,amssymb,lmodern,tikz}"
    document = preamble + r"\setlength{\parindent}{0pt}\begin{document}" + "\n\n".join(body) + r"\end{document}"
    (tmp_path / "pictures.tex").write_text(document, encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "pictures.tex"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert run.returncode == 0 and "Overfull" not in run.stdout, run.stdout[-1500:]
