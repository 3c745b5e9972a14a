"""Prints coefficients.h. It needs mpmath; pass its output through clang-format.

Each series interpolates a function at Chebyshev points, with the fewest terms that meet a
tolerance. The tolerances keep the truncation below a tenth of the result's last place.
"""

from collections.abc import Callable
from functools import cache, partial

import mpmath as mp

mp.mp.dps = 70
Function = Callable[[mp.mpf], mp.mpf]


def define(name: str, meaning: str, values: list[str]) -> None:
    print(f"\n/* {meaning} */\n#define {name} {', '.join(values)}")


def constant(name: str, meaning: str, value: mp.mpf, parts: int = 2) -> None:
    print(f"\n/* {meaning} */")
    for part in ("HIGH", "LOW", "LOWER")[:parts]:
        print(f"#define {name}_{part} ({float(value)!r})")
        value -= float(value)


def series(name: str, meaning: str, f: Function, ends: tuple[float, float], error: float) -> None:
    samples = [(at, f(at)) for at in mp.linspace(ends[0] + 1e-6, ends[1], 30)]
    for terms in range(6, 40):
        # An even count has no point in the middle, where some quotients are 0 / 0.
        if terms % 2 and ends[0] == -ends[1]:
            continue
        fit = mp.chebyfit(cache(f), ends, terms)
        if max(abs(mp.polyval(fit, at) - value) for at, value in samples) < error:
            define(f"{name}_SERIES", meaning, [repr(float(term)) for term in reversed(fit)])
            return
    raise ArithmeticError(name)


def even(f: Function) -> Function:
    return lambda square: f(mp.sqrt(square))


def scaled_erfc(t: mp.mpf) -> mp.mpf:
    x = 4 * (1 + t) / (1 - t)
    return (1 + 2 * x) * mp.exp(x * x) * mp.erfc(x) - 1.25


def bessel_about(order: int, centre: float, offset: mp.mpf) -> mp.mpf:
    return mp.besselj(order, centre + offset)


def hankel(order: int, part: str, inverse_square: mp.mpf) -> mp.mpf:
    x = 1 / mp.sqrt(inverse_square)
    phase = x - (2 * order + 1) * mp.pi / 4
    p_and_q = mp.sqrt(mp.pi * x / 2) * mp.hankel1(order, x) * mp.expj(-phase)
    return p_and_q.real - 1 if part == "P" else p_and_q.imag * x


def elementary() -> None:
    series(
        "EXP",
        "(exp(r) - 1 - r - r^2 / 2) / r^3 in r, for |r| < ln(2) / 2.",
        lambda r: (mp.expm1(r) - r - r * r / 2) / r**3,
        (-0.3466, 0.3466),
        5e-17,
    )
    series(
        "LOG",
        "(2 atanh(s) - 2 s - 2 s^3 / 3) / s^5 in s^2, for |s| < 3 - sqrt(8).",
        even(lambda s: 2 * (mp.atanh(s) - s - s**3 / 3) / s**5),
        (0, 0.02944),
        3e-17,
    )
    series(
        "SIN",
        "(sin(r) - r) / r^3 in r^2, for |r| < pi / 4.",
        even(lambda r: (mp.sin(r) - r) / r**3),
        (0, 0.617),
        1e-17,
    )
    series(
        "COS",
        "(cos(r) - 1 + r^2 / 2) / r^4 in r^2, for |r| < pi / 4.",
        even(lambda r: (mp.cos(r) - 1 + r * r / 2) / r**4),
        (0, 0.617),
        1e-17,
    )
    series(
        "ATAN",
        "(atan(t) - t) / t^3 in t^2, for |t| < tan(pi / 8).",
        even(lambda t: (mp.atan(t) - t) / t**3),
        (0, 0.1716),
        2e-17,
    )


def special() -> None:
    series(
        "ERF",
        "erf(x) / x - 1 in x^2, for |x| < 1.",
        even(lambda x: mp.erf(x) / x - 1),
        (0, 1),
        5e-18,
    )
    series(
        "ERFC",
        "(1 + 2 x) exp(x^2) erfc(x) - 5 / 4 in (x - 4) / (x + 4), for 1 / 2 < x < 28.",
        scaled_erfc,
        (-7 / 9, 0.75),
        1e-17,
    )
    series(
        "J0_NEAR",
        "(J0(x) - 1 + x^2 / 4) / x^4 in x^2, for x < 2.",
        even(lambda x: (mp.j0(x) - 1 + x * x / 4) / x**4),
        (0, 4),
        2e-19,
    )
    series(
        "J1_NEAR",
        "(J1(x) - x / 2) / x^3 in x^2, for x < 2.",
        even(lambda x: (mp.j1(x) - x / 2) / x**3),
        (0, 4),
        1e-18,
    )
    for n in (0, 1):
        for centre in (3, 5, 7):
            series(
                f"J{n}_ABOUT_{centre}",
                f"J{n}({centre} + h) in h, for |h| < 1.",
                partial(bessel_about, n, centre),
                (-1, 1),
                4e-18,
            )
        for part, meaning in (("P", "P - 1"), ("Q", "x Q")):
            series(
                f"J{n}_{part}",
                f"{meaning} of Hankel's form of J{n}, in 1 / x^2, for x > 8.",
                partial(hankel, n, part),
                (0, 1 / 64),
                1e-17,
            )


def main() -> None:
    print("/* Written by make_coefficients.py. A series starts with its constant term. */")
    print("#ifndef KERNELS_ELEMENTARY_COEFFICIENTS_H\n#define KERNELS_ELEMENTARY_COEFFICIENTS_H")
    constant("HALF_PI", "pi / 2, as a sum.", mp.pi / 2, 3)
    constant("LN2", "ln(2).", mp.log(2))
    constant("LOG2_E", "1 / ln(2).", 1 / mp.log(2))
    constant("LOG10_E", "1 / ln(10).", 1 / mp.log(10))
    constant("THIRD", "1 / 3.", mp.mpf(1) / 3)
    with mp.workprec(1400):
        words = [int(mp.ldexp(2 / mp.pi, 64 * word)) % 2**64 for word in range(20)]
    define(
        "TWO_OVER_PI_WORDS",
        "2 / pi in base 2^64, from its whole part on.",
        [f"{word:#018x}U" for word in words],
    )
    elementary()
    special()
    print("\n#endif")


if __name__ == "__main__":
    main()
