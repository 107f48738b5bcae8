"""Means with 95% confidence intervals."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist, fmean, stdev

_Z = NormalDist().inv_cdf(0.975)
_T_OF_FEW = {1: 12.706, 2: 4.303, 3: 3.182, 4: 2.776}  # by degrees of freedom


@dataclass(frozen=True)
class Interval:
    value: float
    low: float | None  # None if one observation says nothing of the spread
    high: float | None


def of_share(shares: Sequence[float]) -> Interval:
    """Wilson's. For values between 0 and 1 that are not all 0 or 1, it is on the wide side."""
    n, share = len(shares), fmean(shares)
    middle = (share + _Z**2 / (2 * n)) / (1 + _Z**2 / n)
    half = _Z * math.sqrt(share * (1 - share) / n + _Z**2 / (4 * n**2)) / (1 + _Z**2 / n)
    return Interval(share, min(max(middle - half, 0), share), max(min(middle + half, 1), share))


def of_amount(amounts: Sequence[float]) -> Interval:
    """Student's, for what can't be negative."""
    mean = fmean(amounts)
    if len(amounts) == 1:
        return Interval(mean, None, None)
    half = _t(len(amounts) - 1) * stdev(amounts) / math.sqrt(len(amounts))
    return Interval(mean, max(mean - half, 0), mean + half)


def of_gain(differences: Sequence[float]) -> Interval:
    """For shares that are paired by case, after Bonett and Price (2012).

    It counts one more case won and one more lost, so few cases never give a sure gain.
    """
    padded = [*differences, 1, -1]
    middle = fmean(padded)
    half = _Z * math.sqrt((fmean(d * d for d in padded) - middle**2) / len(padded))
    gain = fmean(differences)
    return Interval(gain, min(max(middle - half, -1), gain), max(min(middle + half, 1), gain))


def _t(freedom: int) -> float:
    """By the Cornish-Fisher expansion, which is within 0.1% from five degrees of freedom on."""
    z = _Z
    terms = (
        z,
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
    )
    return _T_OF_FEW.get(freedom) or math.fsum(term / freedom**n for n, term in enumerate(terms))
