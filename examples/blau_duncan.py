"""Blau and Duncan's study of occupations: do the data orient the edge between first job and later job?

V and X are the father's education and occupation, U the son's education, W his first job and Y his job in 1962. The
correlations are from The American Occupational Structure (1967).
"""

import pandas as pd

from algstat import gaussian, select

NAMES = list("VXUWY")
CORRELATIONS = pd.DataFrame(
    [
        [1.000, 0.516, 0.453, 0.332, 0.322],
        [0.516, 1.000, 0.438, 0.417, 0.405],
        [0.453, 0.438, 1.000, 0.538, 0.596],
        [0.332, 0.417, 0.538, 1.000, 0.541],
        [0.322, 0.405, 0.596, 0.541, 1.000],
    ],
    index=NAMES,
    columns=NAMES,
)
SHARED = "V -> X; V -> U <- X; V -> W <- X; U -> W; X -> Y <- U"

a, b = gaussian(f"{SHARED}; Y -> W"), gaussian(f"{SHARED}; W -> Y")
for alpha in 0.05, 0.01:
    result = select(a, b, covariance=CORRELATIONS, n=20_700, alpha=alpha)
    print(result, end="\n\n")
print(f"a has Y -> W, and b has W -> Y: λ = {result.statistic:.2f}, p = {result.p_value:.3f}")
