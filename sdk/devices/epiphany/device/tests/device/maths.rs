//! Arithmetic that the cores lack comes from libgcc, newlib and our own library.

use crate::support::Bench;
use coprthr_runtime::Arg;

const COUNT: usize = 2048;

/// Runs `expression` of `x`, `y` and `z` on each triple.
fn evaluate<T: bytemuck::Pod>(
    bench: &Bench,
    kind: &str,
    expression: &str,
    inputs: &[[T; 3]],
) -> Vec<T> {
    let source = format!(
        "kernel void each(global {kind} *in, global {kind} *out) {{
            size_t n = get_global_id(0);
            {kind} x = in[3 * n], y = in[3 * n + 1], z = in[3 * n + 2];
            out[n] = {expression};
        }}"
    );
    let out = bench.buffer(&vec![T::zeroed(); inputs.len()]);
    let args = [bench.buffer(inputs.as_flattened()), out.clone()].map(Arg::Buffer);
    bench.run(bench.launch(&bench.program(&source, ""), "each", &args, [inputs.len(), 0])).unwrap();
    bench.read(&out)
}

#[test]
#[ignore = "needs slow-tier"]
fn floats_are_within_opencl_s_bounds() {
    type Reference = fn([f64; 3]) -> f64;
    let bench = Bench::new();
    let mut random = fastrand::Rng::with_seed(5);
    let mut number = || match random.u8(..16) {
        0 => random.choice([0.0, -0.0, 1.0, f32::INFINITY, f32::NEG_INFINITY, f32::NAN]).unwrap(),
        1..4 => f32::from_bits(random.u32(..) | 1 << 25),
        _ => (random.f32() - 0.3) * 40.0,
    };
    let inputs: Vec<[f32; 3]> = (0..COUNT).map(|_| [number(), number(), number()]).collect();
    let cases: [(&str, f64, Reference); 15] = [
        ("x / y", 2.5, |[x, y, _]| x / y),
        ("fma(x, y, z)", 0.5, |[x, y, z]| x.mul_add(y, z)),
        ("sqrt(x)", 0.5, |[x, ..]| x.sqrt()),
        ("rsqrt(x)", 2.0, |[x, ..]| x.sqrt().recip()),
        ("floor(x)", 0.0, |[x, ..]| x.floor()),
        ("rint(x)", 0.0, |[x, ..]| x.round_ties_even()),
        ("fmod(x, y)", 0.0, |[x, y, _]| x % y),
        ("fmax(x, y)", 0.0, |[x, y, _]| x.max(y)),
        ("(x < y) + 2 * (x <= y) + 4 * (x == y)", 0.0, |[x, y, _]| {
            (u8::from(x < y) + 2 * u8::from(x <= y) + 4 * u8::from(x == y)).into()
        }),
        ("exp(x)", 3.0, |[x, ..]| x.exp()),
        ("log(x)", 3.0, |[x, ..]| x.ln()),
        ("sin(x)", 4.0, |[x, ..]| x.sin()),
        ("tanh(x)", 5.0, |[x, ..]| x.tanh()),
        ("atan2(x, y)", 6.0, |[x, y, _]| x.atan2(y)),
        ("pow(x, y)", 16.0, |[x, y, _]| x.powf(y)),
    ];
    let mut wrong = Vec::new();
    for (expression, ulps, reference) in cases {
        let is_right = |&(input, found): &(&[f32; 3], f32)| {
            let exact = reference(input.map(f64::from));
            let nearest = exact as f32;
            let ulp = f64::from(nearest.abs().next_up() - nearest.abs());
            let is_flushed = found == 0.0 && nearest.is_subnormal();
            found == nearest
                || (found.is_nan() && exact.is_nan())
                || is_flushed
                || (f64::from(found) - exact).abs() <= ulps * ulp
        };
        let found = inputs.iter().zip(evaluate(&bench, "float", expression, &inputs));
        wrong.extend(found.filter(|pair| !is_right(pair)).take(3).map(|pair| (expression, pair)));
    }
    assert!(wrong.is_empty(), "{wrong:?}");
}

#[test]
#[ignore = "needs slow-tier"]
fn doubles_are_rounded_correctly() {
    type Reference = fn([f64; 3]) -> f64;
    let bench = Bench::new();
    let mut random = fastrand::Rng::with_seed(6);
    let mut triple = |n: usize| {
        let [x, y, z] = [(); 3].map(|()| match random.u8(..8) {
            0 => random.choice([0.0, -0.0, f64::MAX, 5e-324, f64::INFINITY, f64::NAN]).unwrap(),
            1 => f64::from_bits(random.u64(..) & !(0x7fc << 52)),
            2 | 3 => f64::from_bits(random.u64(..)),
            _ => (random.f64() - 0.5) * 2f64.powi(random.i32(-60..60)),
        });
        // Cancellation is where a second rounding shows.
        [x, y, if n.is_multiple_of(3) { -(x * y) } else { z }]
    };
    let inputs: Vec<[f64; 3]> = (0..4 * COUNT).map(&mut triple).collect();
    let cases: [(&str, Reference); 3] = [
        ("fma(x, y, z)", |[x, y, z]| x.mul_add(y, z)),
        ("(x + y) / z", |[x, y, z]| (x + y) / z),
        ("sqrt(x * y)", |[x, y, _]| (x * y).sqrt()),
    ];
    for (expression, reference) in cases {
        for (input, found) in inputs.iter().zip(evaluate(&bench, "double", expression, &inputs)) {
            let exact = reference(*input);
            let is_right = found.to_bits() == exact.to_bits() || (found.is_nan() && exact.is_nan());
            assert!(is_right, "{expression} of {input:?} is {exact:e}, not {found:e}");
        }
    }
}
