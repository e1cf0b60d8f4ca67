import io

import numpy as np
import pytest
from matplotlib.figure import Figure

from algstat import ModelError, atlas, audit, lasso_path, learn_network, plot_atlas, plot_audit, plot_lasso_path, report

COUNTS = np.array([[[320, 80], [200, 200]], [[200, 200], [80, 320]]])


def axes():
    return Figure().subplots()


def test_the_path_has_a_line_for_each_interaction_and_names_stay_text():
    path = lasso_path(counts=COUNTS, variables=["_a", r"$\b$", "c"], penalties=8)
    ax = plot_lasso_path(path, axes())
    ax.figure.savefig(io.BytesIO(), format="png")
    assert [list(line.get_ydata()) for line in ax.lines] == [list(sizes) for sizes in path.sizes.values()]
    assert len(ax.get_legend().get_texts()) == len(path.sizes)


def test_a_learned_network_marks_its_penalty():
    learned = learn_network(counts=COUNTS)
    assert plot_lasso_path(learned, axes()).lines[-1].get_xdata()[0] == learned.lasso.penalty


def test_the_legend_of_an_audit_has_the_statuses_that_occur():
    found = audit("1 -> 2 <- 3", covariance=[[1, 0.5, 0.5], [0.5, 1, 0.5], [0.5, 0.5, 1]], n=500)
    assert [text.get_text() for text in plot_audit(found, axes()).get_legend().get_texts()] == ["undecided", "missing"]


def test_each_picture_has_its_place_in_a_report():
    for result in lasso_path(counts=COUNTS, penalties=5), atlas(3), audit("1 -> 2 <- 3", counts=COUNTS):
        assert "tikzpicture" in report(result).latex()


def test_another_result_is_refused():
    with pytest.raises(ModelError, match="atlas"):
        plot_atlas("1 -> 2")
