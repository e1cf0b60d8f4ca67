"""Numbers in writing: exact ones in full, and floats to a few figures."""

import math
import re
import sys
from decimal import Decimal
from fractions import Fraction
from numbers import Integral
from typing import Any


def digits(whole: int) -> str:
    """An integer of any length. `str` refuses those of more than 4,300 digits."""
    return str(Decimal(whole))


def figures(value: Any, count: int) -> str:
    """A float, or a number of mpmath or SymPy, which may be beyond the range of floats."""
    if hasattr(value, "_mpf_") and value and not sys.float_info.min <= abs(float(value)) < math.inf:
        return re.sub(r"\.?0*e", "e", f"{Decimal(str(value)):.{count - 1}e}")
    return f"{float(value) + 0.0:.{count}g}"


def plain_number(value: Any) -> str:
    """Exact numbers in full, and floats to four figures or, if that is more, to the nearest unit."""
    if isinstance(value, Integral):
        return digits(int(value))
    if isinstance(value, Fraction):
        return digits(value.numerator) + f"/{digits(value.denominator)}" * (value.denominator > 1)
    return f"{float(value):.0f}" if 9_999.5 <= abs(value) < 1e7 else figures(value, 4)


def latex_number(value: Any) -> str:
    r"""The digits of `plain_number`.

    >>> print(latex_number(1_024_000), latex_number(5.6e18), latex_number(math.inf))
    1{,}024{,}000 5.6 \times 10^{18} \infty
    """
    written = plain_number(value)
    if word := re.fullmatch(r"(-?)(?:(inf)(?:inity)?|nan)", written.lower()):
        return word[1] + r"\infty" if word[2] else r"\text{undefined}"
    return latex_digits(f"{int(written):,}" if re.fullmatch(r"-?[0-9]{5,30}", written) else written)


def latex_digits(written: str) -> str:
    """A number as Python writes it."""
    mantissa, _, exponent = written.partition("e")
    if exponent:
        return ("" if mantissa in ("1", "1.0") else mantissa + r" \times ") + f"10^{{{int(exponent)}}}"
    return mantissa.replace(",", "{,}")
