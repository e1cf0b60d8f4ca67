import math
import pickle

import numpy as np
import pytest

from algstat import Graph, Undecided, arma, distinguish, gaussian, plot_accuracy
from algstat.inference import pilots

FACTOR = gaussian(Graph("h -> 1; h -> 2; h -> 3; h -> 4", latent="h"))
CHAIN = gaussian("1 -> 2 -> 3 -> 4")
LEFT, RIGHT = gaussian("1 -> 2; 3"), gaussian("1; 2 -> 3")
WEAK_LEFT = [[1, 0.1, 0], [0.1, 1, 0], [0, 0, 1]]


def test_weak_loadings_get_the_simulated_accuracy():
    contest = distinguish(FACTOR, CHAIN, FACTOR.point([0.3, 0, 0.3, 0]))
    simulated = contest.simulate(170, 600).accuracy
    assert contest._limit.accuracy(170) < simulated - 0.07
    assert contest.accuracy(170) == pytest.approx(simulated, abs=0.04)


def test_strong_loadings_keep_the_limit_law():
    contest = distinguish(FACTOR, gaussian("1 -> 2 -> 3 -> 4; 1 -> 3; 2 -> 4"), FACTOR.point([0.7] * 4))
    assert not contest.is_smooth and contest.accuracy(300) == contest._limit.accuracy(300)
    n = contest.sample_size(power=0.8)
    assert contest.simulate(n, 1000, rule="auto").power == pytest.approx(0.8, abs=0.05)


def test_a_truth_near_where_the_parts_of_a_union_meet():
    a = gaussian("1 -> 2 -> 3")
    contest = distinguish(a, LEFT | RIGHT, a.point([0.05, 0.06]))
    assert contest.power(560) == pytest.approx(contest.simulate(560, rule="auto").power, abs=0.04)
    assert contest.simulate(contest.sample_size(power=0.6), rule="auto").power == pytest.approx(0.6, abs=0.05)


def test_a_union_is_told_from_the_part_that_lacks_the_truth():
    contest = distinguish(LEFT | RIGHT, RIGHT, WEAK_LEFT)
    assert contest.simulate(contest.sample_size(accuracy=0.9)).accuracy == pytest.approx(0.9, abs=0.05)
    assert contest.sample_size(power=0.8) == pytest.approx(
        distinguish(LEFT, RIGHT, WEAK_LEFT).sample_size(power=0.8), 0.5
    )


def test_nearly_cancelling_roots():
    a = arma(1, 1, lags=3)
    # The larger model always fits better, though the limit law alone gives 0.87.
    assert distinguish(a, arma(1, 0, lags=3), a.point([0.5, -0.42])).accuracy(900) > 0.97


def test_no_size_is_enough_where_the_parts_of_a_union_meet():
    contest = distinguish(LEFT | RIGHT, RIGHT, np.eye(3))
    # By symmetry each part wins half the time, and a win for the shared part is a tie.
    assert contest.accuracy(1000) == pytest.approx(0.75, abs=0.04)
    assert contest.sample_size(accuracy=0.9) == contest.sample_size(power=0.5) == math.inf


def test_checked_figures_are_seeded_and_survive_pickling():
    first, second = (distinguish(LEFT | RIGHT, RIGHT, WEAK_LEFT) for _ in range(2))
    assert first.accuracy(100) == second.accuracy(100)
    assert pickle.loads(pickle.dumps(first)).accuracy(140) == second.accuracy(140)


def test_a_size_that_cannot_be_simulated_is_undecided():
    answer = distinguish(LEFT | RIGHT, RIGHT, WEAK_LEFT).accuracy(1e25)
    assert isinstance(answer, Undecided) and answer.estimate == 1 and "simulate" in answer.reason


def test_displays_tables_and_plots_take_undecided_figures(monkeypatch):
    figures = pytest.importorskip("matplotlib.figure", reason="matplotlib is not installed")
    monkeypatch.setattr(pilots, "MOST_DOUBTFUL", -1)
    contest = distinguish(LEFT | RIGHT, RIGHT, WEAK_LEFT)
    assert "did not converge" in contest.latex() and contest.to_frame()["n for power"].isna().all()
    assert np.isnan(plot_accuracy(contest, ax=figures.Figure().subplots()).lines[0].get_ydata()).all()


def test_a_display_simulates_nothing_and_says_so(monkeypatch):
    monkeypatch.delattr(pilots.Pilot, "_simulated")
    assert "limit law alone" in " ".join(repr(distinguish(FACTOR, CHAIN, FACTOR.point([0.3] * 4))).split())


def test_smooth_pairs_are_never_simulated(monkeypatch):
    monkeypatch.delattr(pilots.Pilot, "_simulated")
    contest = distinguish(LEFT, RIGHT, WEAK_LEFT)
    assert contest.is_smooth and 0.5 < contest.accuracy(100) < 1 and np.isfinite(contest.to_frame()).all(axis=None)
