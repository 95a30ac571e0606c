//! Generates `coefficients.h`: the polynomials and split constants of the maths built-ins.
//!
//! Each polynomial is a Taylor series, shortened by Chebyshev economisation on the interval where
//! it is used; that of `erfc`, which has no handy series, is interpolated.
//! Only the four basic operations take part, so every machine gets the same digits.

use std::f64::consts::{FRAC_2_SQRT_PI, FRAC_PI_2, FRAC_PI_4, LN_2, SQRT_2};

const SERIES_TERMS: usize = 40;
/// Fraction bits of the fixed-point constants.
const POINT: u32 = 125;

struct Polynomial {
    name: &'static str,
    /// The series' coefficient of each power.
    term: fn(f64) -> f64,
    interval: (f64, f64),
    /// For float and for double.
    lengths: [usize; 2],
}

fn factorial(n: f64) -> f64 {
    (1..=n as u32).map(f64::from).product()
}

fn alternating(n: f64) -> f64 {
    if n % 2.0 == 0.0 { 1.0 } else { -1.0 }
}

const POLYNOMIALS: [Polynomial; 11] = [
    // exp(r) = 1 + r + r^2 P(r)
    Polynomial {
        name: "exp",
        term: |n| 1.0 / factorial(n + 2.0),
        interval: (-LN_2 / 2.0, LN_2 / 2.0),
        lengths: [5, 11],
    },
    // log(1 + f) = f - f^2/2 + f^3 P(f).
    Polynomial {
        name: "log",
        term: |n| alternating(n) / (n + 3.0),
        interval: (SQRT_2 / 2.0 - 1.0, SQRT_2 - 1.0),
        lengths: [8, 1],
    },
    // log(1 + f) = f - f^2/2 + f^3/3 + f^4 P(f)
    Polynomial {
        name: "log_from_fourth",
        term: |n| -alternating(n) / (n + 4.0),
        interval: (SQRT_2 / 2.0 - 1.0, SQRT_2 - 1.0),
        lengths: [9, 1],
    },
    // 2 atanh(s) = 2s + 2/3 s^3 + s^5 P(s^2)
    Polynomial {
        name: "atanh_from_fifth",
        term: |n| 2.0 / (2.0 * n + 5.0),
        interval: (0.0, 0.0295),
        lengths: [1, 7],
    },
    // erf(x) = x P(x^2)
    Polynomial {
        name: "erf",
        term: |n| FRAC_2_SQRT_PI * alternating(n) / (factorial(n) * (2.0 * n + 1.0)),
        interval: (0.0, 1.0),
        lengths: [7, 1],
    },
    // 2 atanh(s) = 2s + s^3 P(s^2)
    Polynomial {
        name: "atanh",
        term: |n| 2.0 / (2.0 * n + 3.0),
        interval: (0.0, 0.0295),
        lengths: [1, 7],
    },
    // sin(r) = r + r^3 P(r^2)
    Polynomial {
        name: "sin",
        term: |n| -alternating(n) / factorial(2.0 * n + 3.0),
        interval: (0.0, FRAC_PI_2 * FRAC_PI_2 * 1.01),
        lengths: [5, 9],
    },
    Polynomial {
        name: "near_sin",
        term: |n| -alternating(n) / factorial(2.0 * n + 3.0),
        interval: (0.0, FRAC_PI_4 * FRAC_PI_4 * 1.02),
        lengths: [3, 6],
    },
    // cos(r) = 1 + r^2 P(r^2)
    Polynomial {
        name: "cos",
        term: |n| -alternating(n) / factorial(2.0 * n + 2.0),
        interval: (0.0, FRAC_PI_4 * FRAC_PI_4 * 1.02),
        lengths: [4, 7],
    },
    // atan(t) = t + t^3 P(t^2)
    Polynomial {
        name: "atan",
        term: |n| -alternating(n) / (2.0 * n + 3.0),
        interval: (0.0, 0.1716),
        lengths: [5, 11],
    },
    // asin(t) = t + t^3 P(t^2)
    Polynomial {
        name: "asin",
        term: |n| {
            (0..=n as u32).map(|k| (f64::from(k) + 0.5) / (f64::from(k) + 1.0)).product::<f64>()
                / (2.0 * n + 3.0)
        },
        interval: (0.0, 0.25),
        lengths: [6, 13],
    },
];

pub fn header() -> String {
    let mut text = String::new();
    for polynomial in &POLYNOMIALS {
        for (ty, length) in ["float", "double"]
            .into_iter()
            .zip(polynomial.lengths)
            .filter(|&(_, length)| length > 1)
        {
            text += &horner(ty, polynomial.name, &economise(polynomial, length));
        }
    }
    text += &horner("float", "erfc", &interpolate(stretched_erfc, (-1.0, 0.68), 11));
    let half_pi = 8 * inverse_arctangent(5) - 2 * inverse_arctangent(239);
    let ln_2: i128 = (1..POINT).map(|k| (1 << (POINT - k)) / i128::from(k)).sum();
    for (name, value, ty, bits, count) in [
        ("half_pi", half_pi, "float", 9, 5),
        ("half_pi", half_pi, "double", 32, 3),
        ("fused_half_pi", half_pi, "float", 24, 3),
        ("fused_half_pi", half_pi, "double", 53, 3),
        ("ln_2", ln_2, "float", 15, 2),
        ("ln_2", ln_2, "double", 41, 2),
    ] {
        let steps = split(value, bits, count).into_iter().fold("x".to_string(), |rest, part| {
            format!("multiply_add(k, ({ty}){:e}, {rest})", -part)
        });
        text += &format!(
            "HELPER {ty} minus_multiple_of_{name}({ty} x, {ty} k) {{ return {steps}; }}\n"
        );
    }
    text
}

fn horner(ty: &str, name: &str, coefficients: &[f64]) -> String {
    let terms = coefficients.iter().rev().map(|value| format!("({ty}){value:e}"));
    let body =
        terms.reduce(|high, low| format!("multiply_add({high}, x, {low})")).expect("it has a term");
    format!("HELPER {ty} {name}_polynomial({ty} x) {{ return {body}; }}\n")
}

/// erfc(x) exp(x^2) (x + 2), where t = (x - 2) / (x + 2).
fn stretched_erfc(t: f64) -> f64 {
    let x = 2.0 * (1.0 + t) / (1.0 - t);
    let scaled = if x < 2.0 {
        // The Taylor series, whose even and odd terms each follow from the one before.
        let terms =
            std::iter::successors(Some((2.0, 1.0, -FRAC_2_SQRT_PI * x)), |(n, even, odd)| {
                Some((n + 2.0, even * 2.0 * x * x / n, odd * 2.0 * x * x / (n + 1.0)))
            });
        terms.take(SERIES_TERMS).map(|(_, even, odd)| even + odd).sum()
    } else {
        // Laplace's continued fraction.
        FRAC_2_SQRT_PI / 2.0 / (1..200).rev().fold(x, |rest, n| x + f64::from(n) / 2.0 / rest)
    };
    scaled * (x + 2.0)
}

/// The polynomial that meets `function` at the interval's Chebyshev nodes.
fn interpolate(function: fn(f64) -> f64, (low, high): (f64, f64), length: usize) -> Vec<f64> {
    let cosine = |x: f64| {
        (1..SERIES_TERMS)
            .rev()
            .fold(1.0, |rest, n| 1.0 - rest * x * x / (2 * n * (2 * n - 1)) as f64)
    };
    let nodes: Vec<f64> = (0..length)
        .map(|n| cosine(FRAC_PI_2 * (2 * n + 1) as f64 / length as f64))
        .map(|node| (high + low + node * (high - low)) / 2.0)
        .collect();
    // Newton's divided differences, and then his form multiplied out.
    let mut terms: Vec<f64> = nodes.iter().map(|&node| function(node)).collect();
    for order in 1..length {
        for n in (order..length).rev() {
            terms[n] = (terms[n] - terms[n - 1]) / (nodes[n] - nodes[n - order]);
        }
    }
    for (order, node) in nodes.iter().enumerate().rev() {
        for n in order..length - 1 {
            terms[n] -= node * terms[n + 1];
        }
    }
    terms
}

/// Removes the highest power again and again, each time by the least disturbing polynomial.
fn economise(polynomial: &Polynomial, length: usize) -> Vec<f64> {
    let (low, high) = polynomial.interval;
    let (centre, radius) = ((high + low) / 2.0, (high - low) / 2.0);
    // Monic Chebyshev polynomials of the interval, by their recurrence.
    let mut chebyshev = vec![vec![1.0], vec![-centre, 1.0]];
    for degree in 2..SERIES_TERMS {
        let weight = radius * radius / if degree == 2 { 2.0 } else { 4.0 };
        let at = |degree: usize, power: usize| chebyshev[degree].get(power).copied().unwrap_or(0.0);
        let next = (0..=degree).map(|power| {
            at(degree - 1, power.wrapping_sub(1))
                - centre * at(degree - 1, power)
                - weight * at(degree - 2, power)
        });
        chebyshev.push(next.collect());
    }
    let mut series: Vec<f64> =
        (0..SERIES_TERMS).map(|power| (polynomial.term)(power as f64)).collect();
    while series.len() > length {
        let top = series.pop().expect("it is longer than wanted");
        let shape = &chebyshev[series.len()];
        series.iter_mut().zip(shape).for_each(|(coefficient, part)| *coefficient -= top * part);
    }
    series
}

/// atan(1 / n)
fn inverse_arctangent(n: i128) -> i128 {
    let powers = std::iter::successors(Some((1 << POINT) / n), |power| {
        Some(-power / (n * n)).filter(|&next| next != 0)
    });
    powers.zip((1..).step_by(2)).map(|(power, odd)| power / odd).sum()
}

/// Parts that add up to `value`. All but the last have so few bits that multiples of them are exact.
fn split(mut value: i128, bits: u32, count: usize) -> Vec<f64> {
    let mut parts = vec![];
    for _ in 1..count {
        let unit = 1i128 << (value.abs().ilog2() + 1 - bits);
        let part = (value + unit / 2).div_euclid(unit) * unit;
        parts.push(part);
        value -= part;
    }
    parts.into_iter().chain([value]).map(|part| part as f64 / (1i128 << POINT) as f64).collect()
}
