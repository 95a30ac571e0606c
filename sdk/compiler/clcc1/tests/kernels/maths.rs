//! Each maths built-in against a reference, within the error that OpenCL allows it.

use crate::support::{Program, buffer, line, request};
use std::f64::consts::PI;

type Reference = fn(f64, f64) -> f64;

/// An expression of `x` and `y`, its allowed error in ulps, and its value.
const FUNCTIONS: &[(&str, f64, Reference)] = &[
    ("exp(x)", 3.0, |x, _| x.exp()),
    ("exp2(x)", 3.0, |x, _| x.exp2()),
    ("exp10(x)", 3.0, |x, _| 10f64.powf(x)),
    ("expm1(x)", 3.0, |x, _| x.exp_m1()),
    ("log(x)", 3.0, |x, _| x.ln()),
    ("log2(x)", 3.0, |x, _| x.log2()),
    ("log10(x)", 3.0, |x, _| x.log10()),
    ("log1p(x)", 2.0, |x, _| x.ln_1p()),
    ("sin(x)", 4.0, |x, _| x.sin()),
    ("cos(x)", 4.0, |x, _| x.cos()),
    ("tan(x)", 5.0, |x, _| x.tan()),
    ("sinpi(x)", 4.0, |x, _| sin_pi(x)),
    ("cospi(x)", 4.0, |x, _| cos_pi(x)),
    ("tanpi(x)", 6.0, |x, _| sin_pi(x) / cos_pi(x)),
    ("asin(x)", 4.0, |x, _| x.asin()),
    ("acos(x)", 4.0, |x, _| x.acos()),
    ("atan(x)", 5.0, |x, _| x.atan()),
    ("atan2(x, y)", 6.0, f64::atan2),
    ("asinpi(x)", 5.0, |x, _| x.asin() / PI),
    ("acospi(x)", 5.0, |x, _| x.acos() / PI),
    ("atan2pi(x, y)", 6.0, |x, y| x.atan2(y) / PI),
    ("sinh(x)", 4.0, |x, _| x.sinh()),
    ("cosh(x)", 4.0, |x, _| x.cosh()),
    ("tanh(x)", 5.0, |x, _| x.tanh()),
    ("asinh(x)", 4.0, |x, _| libm::asinh(x)),
    ("acosh(x)", 4.0, |x, _| if x < 1.0 { f64::NAN } else { libm::acosh(x) }),
    ("atanh(x)", 5.0, |x, _| libm::atanh(x)),
    ("pow(x, y)", 16.0, f64::powf),
    ("pown(x, -3)", 16.0, |x, _| x.powf(-3.0)),
    ("rootn(x, 3)", 16.0, |x, _| x.cbrt()),
    ("cbrt(x)", 2.0, |x, _| x.cbrt()),
    ("rsqrt(x)", 2.0, |x, _| 1.0 / x.sqrt()),
    ("hypot(x, y)", 4.0, f64::hypot),
    ("erf(x)", 16.0, |x, _| libm::erf(x)),
    ("erfc(x)", 16.0, |x, _| libm::erfc(x)),
    ("sqrt(x)", 0.5, |x, _| x.sqrt()),
    ("fmod(x, y)", 0.0, |x, y| x % y),
    ("round(x)", 0.0, |x, _| x.round()),
    ("rint(x)", 0.0, |x, _| x.round_ties_even()),
    ("ldexp(x, -140)", 0.5, |x, _| libm::ldexp(x, -140)),
    ("logb(x)", 0.0, |x, _| {
        if x.is_finite() && x != 0.0 { libm::ilogb(x).into() } else { x.abs().log2() }
    }),
];

fn sin_pi(x: f64) -> f64 {
    let turn = x.abs() % 2.0;
    let rest = if turn.round() == 1.0 { 1.0 - turn } else { turn - turn.round() };
    if rest == 0.0 { 0f64.copysign(x) } else { (rest * PI).sin() * x.signum() }
}

fn cos_pi(x: f64) -> f64 {
    let folded = (x.abs() % 2.0).min(2.0 - x.abs() % 2.0);
    if folded < 0.25 { (folded * PI).cos() } else { ((0.5 - folded) * PI).sin() }
}

struct Format {
    name: &'static str,
    digits: i32,
    least_exponent: i32,
    round: fn(f64) -> f64,
    /// How far the reference itself may be off.
    slack: f64,
}

const FLOAT: Format = Format {
    name: "float",
    digits: 24,
    least_exponent: -126,
    round: |x| (x as f32).into(),
    slack: 0.0,
};
const DOUBLE: Format =
    Format { name: "double", digits: 53, least_exponent: -1022, round: |x| x, slack: 0.5 };

impl Format {
    /// Sizes are mixed, so that a huge argument sits beside ordinary ones in a vector.
    fn arguments(&self, count: usize) -> [Vec<f64>; 2] {
        let special = [
            0.0,
            0.5,
            1.0,
            1.5,
            2.0,
            3.0,
            f64::INFINITY,
            f64::NAN,
            1e-45,
            5e-324,
            88.72,
            89.4,
            709.7,
            710.4,
            3e38,
            1e308,
        ];
        let special: Vec<f64> = special.into_iter().flat_map(|x| [x, -x]).collect();
        let mut pairs: Vec<[f64; 2]> =
            special.iter().flat_map(|&x| special.iter().map(move |&y| [x, y])).collect();
        let mut rng = fastrand::Rng::with_seed(1);
        let mut random = || {
            let size = match rng.u32(..6) {
                0 => libm::ldexp(
                    rng.f64(),
                    rng.i32(self.least_exponent - self.digits..3 - self.least_exponent),
                ),
                1 => f64::from(rng.u32(..40_000)) * PI / 2.0,
                2 => 1.0 + libm::ldexp(rng.f64() - 0.5, -rng.i32(0..self.digits)),
                _ => libm::ldexp(rng.f64(), rng.i32(-3..11)),
            };
            if rng.bool() { size } else { -size }
        };
        pairs.resize_with(count * 3 / 4, || [random(), random()]);
        // Powers near the ends of the range magnify a logarithm's error most.
        pairs.resize_with(count * 7 / 8, || {
            let x = 0.5 + 1.5 * rng.f64();
            [x, f64::from(self.least_exponent) * (2.0 * rng.f64() - 1.0) / x.log2()]
        });
        // The roots of these lie very near halfway between two doubles.
        pairs.resize_with(count, || {
            let near_one = 1.0 + f64::from(2 * rng.i32(-2000..2000) + 1) * f64::EPSILON;
            [libm::ldexp(near_one, 2 * rng.i32(-20..20)), rng.f64()]
        });
        [0, 1].map(|side| pairs.iter().map(|pair| (self.round)(pair[side])).collect())
    }

    fn error(&self, actual: f64, exact: f64) -> f64 {
        let rounded = (self.round)(exact);
        if actual.to_bits() == rounded.to_bits() || (actual.is_nan() && exact.is_nan()) {
            return 0.0;
        }
        if exact == 0.0 || !actual.is_finite() || !exact.is_finite() {
            return f64::INFINITY;
        }
        (actual - exact).abs()
            / libm::ldexp(1.0, libm::ilogb(exact).max(self.least_exponent) + 1 - self.digits)
    }

    fn check(&self) {
        let count = if std::env::var_os("COPRTHR_TEST_ALL").is_some() { 1 << 19 } else { 1 << 14 };
        let kernel = |(number, (expression, ..)): (usize, &(&str, f64, Reference))| {
            let (ty, buffers) =
                (self.name, "global double *out, global double *xs, global double *ys");
            format!(
                "kernel void k{number}({buffers}) {{ size_t i = get_global_id(0); {ty} x = xs[i], y = ys[i]; out[i] = {expression}; }}\n"
            )
        };
        let source: String = FUNCTIONS.iter().enumerate().map(kernel).collect();
        let [mut xs, mut ys] = self.arguments(count);
        let mut faults = vec![];
        for program in Program::build_every_way(&request(&source)) {
            for (number, (expression, allowed, reference)) in FUNCTIONS.iter().enumerate() {
                let mut out = vec![0f64; count];
                program.run(
                    &format!("k{number}"),
                    line(count, 64),
                    &mut [buffer(&mut out), buffer(&mut xs), buffer(&mut ys)],
                );
                let errors =
                    (0..count).map(|at| (self.error(out[at], reference(xs[at], ys[at])), at));
                let (worst, at) = errors.max_by(|left, right| left.0.total_cmp(&right.0)).unwrap();
                if worst > allowed + if *allowed > 0.5 { self.slack } else { 0.0 } {
                    let simd = program.level;
                    faults.push(format!(
                        "{expression} with {simd:?} is {:e} at x = {:e}, y = {:e}: {worst:.2} ulp",
                        out[at], xs[at], ys[at]
                    ));
                }
            }
        }
        assert!(faults.is_empty(), "{}", faults.join("\n"));
    }
}

#[test]
fn float_functions_are_within_their_bounds() {
    FLOAT.check();
}

#[test]
fn double_functions_are_within_their_bounds() {
    DOUBLE.check();
}
