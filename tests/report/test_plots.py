import matplotlib
import numpy as np
import pytest
import sympy
from matplotlib import pyplot

import algstat as st
from algstat import AlgstatError, lam, rho
from algstat.report.shapes import Window, shapes

matplotlib.use("agg")

x, y, z = XYZ = sympy.symbols("x y z")
COLLIDER, CHAIN = st.gaussian("1 -> 3 <- 2"), st.gaussian("1 -> 3 -> 2")


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")


def drawn(model, coordinates=None, radius=1.0, at=None):
    """The simplices of a picture, by their number of vertices."""
    found = shapes(model, Window(model.space.point(at, exact=False), coordinates or model.coordinates, radius))
    return {size: np.concatenate(same) for size in (1, 2, 3) if (same := [s for s in found if s.shape[1] == size])}


def area(triangles):
    sides = triangles[:, 1:] - triangles[:, :1]
    return np.sqrt(abs(np.linalg.det(sides @ sides.transpose(0, 2, 1)))).sum() / 2


def test_a_sphere_a_circle_and_a_half_disc_have_their_measures():
    assert area(drawn(st.semialgebraic([x**2 + y**2 + z**2 - 1], XYZ), radius=1.2)[3]) == pytest.approx(4 * np.pi, 0.01)
    circle = drawn(st.semialgebraic([x**2 + y**2 - 1], [x, y]), radius=1.2)
    assert list(circle) == [2] and np.linalg.norm(np.diff(circle[2], axis=1), axis=2).sum() == pytest.approx(
        2 * np.pi, 0.01
    )
    half = drawn(st.semialgebraic([x**2 + y**2 <= 1, x >= 0], [x, y]), radius=1.2)
    assert area(half[3]) == pytest.approx(np.pi / 2, 0.01)


def test_a_gaussian_model_stops_at_the_positive_definite_matrices():
    assert area(drawn(COLLIDER, radius=1.1)[3]) == pytest.approx(np.pi, 0.01)


def test_whitneys_umbrella_keeps_its_handle():
    handle = drawn(st.semialgebraic([x**2 - y**2 * z], XYZ))[1][:, 0]
    below = handle[handle[:, 2] < -0.1]
    assert len(below) > 50 and abs(below[:, :2]).max() < 0.01


def test_redundant_equations_and_isolated_points_are_drawn_as_they_are():
    cubic = drawn(st.semialgebraic([y - x**2, z - x * y, x * z - y**2], XYZ))
    t = cubic[1][:, 0, 0]
    assert list(cubic) == [1] and np.allclose(cubic[1][:, 0], np.c_[t, t**2, t**3], atol=0.01) and np.ptp(t) > 1.9
    assert abs(drawn(st.semialgebraic([x**2 + y**2], [x, y]))[1]).max() < 0.01


def test_a_moving_average_ends_at_one_half():
    segments = drawn(st.arma(0, 1, lags=2))[2]
    assert abs(segments[..., 0]).max() == pytest.approx(0.5, 1e-4) and not segments[..., 1].any()


def test_a_slice_keeps_the_other_coordinates_at_the_point():
    model = st.gaussian("1 -> 2 -> 3")
    points = drawn(model, [rho(1, 2), rho(1, 3)], 0.5, {rho(2, 3): 0.6})[2].reshape(-1, 2)
    assert np.allclose(points[:, 1], 0.6 * points[:, 0])


def test_a_discrete_collider_lies_on_its_marginal_independence():
    coordinates = [lam(1, 3), lam(2, 3), lam(1, 2)]
    a, b, c = drawn(st.discrete("1 -> 3 <- 2"), coordinates)[3].reshape(-1, 3).T
    assert np.allclose(np.tanh(c), -np.tanh(a) * np.tanh(b), atol=0.002)


def test_plots_draw_on_the_given_axes_and_leave_the_settings_alone():
    settings, ax = dict(matplotlib.rcParams), pyplot.figure().add_subplot()
    odd = sympy.Symbol(r"cost_in_$ & \frac{")
    model = st.semialgebraic([y - odd**2], [odd, y])
    assert st.plot_models(model, labels=[r"_$\broken{$"], ax=ax) is ax
    ax.figure.canvas.draw()
    assert len(ax.get_legend().get_texts()) == 1 and dict(matplotlib.rcParams) == settings


def test_the_slopes_of_the_distances_are_the_orders():
    ax = st.plot_distances(st.estimate_order(st.semialgebraic([y], [x, y]), st.semialgebraic([y - x**3], [x, y])))
    assert [np.polyfit(*line.get_data(), 1)[0] for line in ax.lines] == pytest.approx([3, 3], abs=0.05)


@pytest.fixture(scope="module")
def distinction():
    return st.distinguish(COLLIDER, CHAIN, [[1, 0, 0.2], [0, 1, 0.2], [0.2, 0.2, 1]])


def test_the_accuracy_rises_from_a_guess_to_near_certainty(distinction):
    sizes, accuracies = st.plot_accuracy(distinction).lines[0].get_data()
    assert accuracies[0] < 0.6 and accuracies[-1] > 0.99 and accuracies[7] == distinction.accuracy(sizes[7])


def test_size_and_power_are_those_of_the_simulation(distinction):
    power, size, _ = st.plot_size_and_power(distinction, [3000], rules="uniform", replicates=100, seed=4).lines
    simulated = distinction.simulate(3000, 100, 4, rule="uniform")
    assert (*power.get_ydata(), *size.get_ydata()) == (simulated.power, simulated.size)


def test_the_envelopes_end_in_the_quantiles_of_the_slides():
    critical = st.plot_envelope_quantiles(0.05).lines[0].get_ydata()
    assert (critical[0], critical[-1]) == pytest.approx((1.6449**2, 3.19), abs=1e-3)
    assert np.interp(-3.19, *st.plot_envelopes(1).lines[0].get_data()) == pytest.approx(0.05, abs=1e-3)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: st.plot_models(), "one or more models"),
        (lambda: st.plot_models("a -> b"), "one or more models"),
        (lambda: st.plot_models(st.gaussian("a -> b -> c -> d")), "coordinates="),
        (lambda: st.plot_models(CHAIN, coordinates=[rho(1, 2)] * 2), "different coordinates"),
        (lambda: st.plot_models(CHAIN, radius=-1), "radius"),
        (lambda: st.plot_models(CHAIN, labels=["a", "b"]), "labels"),
        (lambda: st.plot_models(CHAIN, ax=pyplot.gca()), "projection"),
        (lambda: st.plot_models(st.arma(1, 1, lags=4), coordinates=[st.acf(1), st.acf(2)]), "parametrisation"),
        (lambda: st.plot_accuracy(CHAIN), "distinguish"),
        (lambda: st.plot_envelopes("wide"), "rhos"),
        (lambda: st.plot_envelope_quantiles(0.7), "alpha"),
        (lambda: st.plot_distances(CHAIN), "estimate_order"),
    ],
)
def test_bad_arguments_are_named(call, cause):
    with pytest.raises(AlgstatError, match=cause):
        call()


def test_a_study_has_a_column_of_panels_for_each_other_setting():
    study = st.weak_strong_study(rho=[0.6, 0.2], gamma=[1, 3], rules=["uniform", "naive"], replicates=50)
    axes = st.plot_study(study, under=1)
    expected = study.to_frame().query("under == 1 and gamma == 3 and rule == 'naive'").sort_values("rho")
    assert axes.shape == (2, 2) and list(axes[1, 1].lines[1].get_ydata()) == list(expected["power"])
    assert st.report(axes).latex().count("includegraphics") == 1
    with pytest.raises(AlgstatError, match="2 rows of 2"):
        st.plot_study(study, axes=pyplot.gca())


def test_coefficients_beyond_the_range_of_floats_give_the_same_picture():
    x, y = sympy.symbols("x y")
    plain, scaled = (st.plot_models(st.semialgebraic([size * (y - x**2)], [x, y])) for size in (1, 10**400))
    assert np.allclose(plain.collections[0].get_segments(), scaled.collections[0].get_segments())
