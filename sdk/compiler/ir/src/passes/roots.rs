//! Square roots from the machine's estimate. They leave the divider, which is slow, to divisions.

use crate::{Arith, Builder, Scalar, Value};

pub fn reciprocal_root(out: &mut Builder, x: Value) -> Value {
    let terms = if out.ty(x).scalar == Scalar::F32 { 1 } else { 4 };
    let (estimate, _, excess) = estimate(out, x, terms);
    let refined = out.pure(Arith::Fma, &[estimate, excess, estimate]);
    // At 0 and infinity that is NaN, and the estimate is already right.
    let is_number = out.pure(Arith::FOrdered, &[excess, excess]);
    out.pure(Arith::Select, &[is_number, refined, estimate])
}

/// Estimates of `1 / sqrt(x)` and `sqrt(x)`, and by what fraction both are too small. Each of up to
/// four `terms` adds about 13 bits to that fraction.
pub fn estimate(out: &mut Builder, x: Value, terms: usize) -> (Value, Value, Value) {
    /// The expansion of `((1 - e)^-0.5 - 1) / e`.
    const SERIES: [f64; 4] = [0.5, 0.375, 0.3125, 0.2734375];
    let ty = out.ty(x);
    let estimate = out.pure(Arith::RsqrtEstimate, &[x]);
    let root = out.pure(Arith::FMul, &[x, estimate]);
    let one = out.float(ty, 1.0);
    let error = minus_product(out, one, root, estimate);
    let terms: Vec<Value> = SERIES[..terms].iter().rev().map(|&term| out.float(ty, term)).collect();
    let sum =
        terms[1..].iter().fold(terms[0], |sum, &term| out.pure(Arith::Fma, &[sum, error, term]));
    (estimate, root, out.pure(Arith::FMul, &[sum, error]))
}

pub fn minus_product(out: &mut Builder, from: Value, left: Value, right: Value) -> Value {
    let negated = out.pure(Arith::FNeg, &[left]);
    out.pure(Arith::Fma, &[negated, right, from])
}
