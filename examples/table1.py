"""Table 1 and figure 7 of Evans, Model selection and local geometry: python examples/table1.py [figure.png]

The two graphs differ in the last edge of a discriminating path of length k. Each step in s weakens the path's edges,
and raises n at the rate that should keep the accuracy level. The paper left the six largest sample sizes out.
"""

import sys

import matplotlib.pyplot as plt
import pandas as pd

from algstat import distinguish, gaussian

FIRST_SIZES = {2: 32, 3: 250, 4: 800, 5: 5000}


def rows(k):
    path, arrows = [f"{i} <-> {i + 1}" for i in range(1, k + 1)], [f"{i} -> {k + 1}" for i in range(2, k)]
    a, b = (gaussian("; ".join([*path[:-1], *arrows, last])) for last in (path[-1], f"{k} -> {k + 1}"))
    print(f"k = {k}: KL is about {distinguish(a, b).leading_term}")
    for step in range(11):
        rho, n = 0.4 * 2 ** (-step / 2), FIRST_SIZES[k] * 2 ** (k * step)
        contest = distinguish(a, b, truth=a.point(dict.fromkeys(path, rho) | dict.fromkeys(arrows, 0.5)))
        row = {"k": k, "s": step / 2, "rho": rho, "n": float(n), "predicted": contest.accuracy(n)}
        row["simulated"] = contest.simulate(n, replicates=2500, seed=step).accuracy
        row["predicted at 4n"] = contest.accuracy(4 * n)
        row["simulated at 4n"] = contest.simulate(4 * n, replicates=2500, seed=step).accuracy
        yield row


table = pd.DataFrame([row for k in FIRST_SIZES for row in rows(k)])
print(table.to_string(index=False, float_format="{:.3f}".format, formatters={"n": "{:.4g}".format}))

axes = plt.subplots(layout="constrained")[1]
for k, cells in table.groupby("k"):
    colour = f"C{k - 2}"
    axes.plot(cells["s"], cells["predicted"], color=colour, label=f"k = {k}")
    axes.plot(cells["s"], cells["predicted at 4n"], "--", color=colour)
    axes.plot(cells["s"], cells["simulated"], "o", color=colour, markersize=4)
    axes.plot(cells["s"], cells["simulated at 4n"], "o", color=colour, markersize=4, markerfacecolor="white")
axes.set(xlabel="s", ylabel="accuracy", title="Predictions (lines) and simulations (dots); dashed at 4n", ylim=(0.5, 1))
axes.legend(ncols=4, loc="lower center")
target = sys.argv[1] if sys.argv[1:] else "figure7.png"
plt.savefig(target, dpi=150)
print(f"Figure 7 is in {target}")
