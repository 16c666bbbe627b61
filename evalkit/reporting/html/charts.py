"""Where things go on a chart, as shares of its width and height. The templates draw them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from math import ceil, floor, log10

STEPS = (1, 2, 5, 10)
MAX_INTERVALS = 5
MIN_RATE_AXIS = 0.05


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    ticks: tuple[tuple[float, str], ...]
    """Each tick's share of the way along, and its label."""

    def at(self, value: float) -> float:
        return (value - self.low) / (self.high - self.low)


def axis(values: Iterable[float], label: Callable[[float], str] = "{:,g}".format, least: float = 0) -> Axis:
    """Choose round ticks that span 0 and the values, no closer together than `least`."""
    spanned = [0.0, *values]
    low, high = min(spanned), max(spanned)
    high += low == high
    rough = max((high - low) / MAX_INTERVALS, least)
    unit = 10.0 ** floor(log10(rough))
    step = next(size * unit for size in STEPS if size * unit >= rough * (1 - 1e-9))
    first, last = floor(low / step + 1e-9), ceil(high / step - 1e-9)
    ticks = tuple(((n - first) / (last - first), label(n * step)) for n in range(first, last + 1))
    return Axis(first * step, last * step, ticks)


def rate_axis(rates: Iterable[float | None]) -> Axis:
    return axis([MIN_RATE_AXIS, *(rate for rate in rates if rate)], lambda rate: f"{rate * 100:g}%")


@dataclass(frozen=True)
class Plane:
    x: Axis
    y: Axis

    def points(self, points: Sequence[tuple[float, float]]) -> list[str]:
        """Convert points to SVG coordinates in a box of 1,000 by 1,000."""
        return [f"{1000 * self.x.at(x):.1f},{1000 * (1 - self.y.at(y)):.1f}" for x, y in points]
