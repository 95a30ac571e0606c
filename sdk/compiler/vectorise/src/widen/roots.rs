//! Square roots from the machine's estimate. They leave the divider, which is slow, to divisions.

use super::Widener;
use coprthr_ir::{Arith, Block, CrossLane, Scalar, Value};

/// Below this, the residual of a double's root could underflow.
const LEAST_REFINED: f64 = 1e-270;
/// Far more than the relative error of the last correction, and far less than would change it.
const MARGIN: f64 = 1.0 / (1u64 << 36) as f64;

impl Widener<'_> {
    /// `None` if the plain instruction is the best way.
    pub(super) fn refined_root(&mut self, arith: Arith, x: Value, block: Block) -> Option<Value> {
        if !self.machine.floats.scale_and_estimate || self.lanes < self.machine.lanes() {
            return None;
        }
        match (arith, self.out.ty(x).scalar) {
            (Arith::Rsqrt, Scalar::F32) => Some(self.reciprocal_root(x, &[0.5])),
            (Arith::Rsqrt, _) => Some(self.reciprocal_root(x, &[0.5, 0.375, 0.3125, 0.2734375])),
            (Arith::Sqrt, Scalar::F64) => Some(self.rounded_root(x, block)),
            _ => None,
        }
    }

    fn reciprocal_root(&mut self, x: Value, series: &[f64]) -> Value {
        let (estimate, _, excess) = self.estimate(x, series);
        let refined = self.out.pure(Arith::Fma, &[estimate, excess, estimate]);
        // At 0 and infinity that is NaN, and the estimate is already right.
        let is_number = self.out.pure(Arith::FOrdered, &[excess, excess]);
        self.out.pure(Arith::Select, &[is_number, refined, estimate])
    }

    /// Correctly rounded. The last correction is made a little too small and a little too large;
    /// if the two round differently in any lane, or an operand is special, the divider decides.
    fn rounded_root(&mut self, x: Value, block: Block) -> Value {
        let (estimate, rough, excess) = self.estimate(x, &[0.5, 0.375]);
        let [reciprocal, root] =
            [estimate, rough].map(|value| self.out.pure(Arith::Fma, &[value, excess, value]));
        let residual = self.minus_product(x, root, root);
        let [low, high] = [0.5 - MARGIN, 0.5 + MARGIN].map(|factor| {
            let factor = self.out.float(self.out.ty(x), factor);
            let slope = self.out.pure(Arith::FMul, &[reciprocal, factor]);
            self.out.pure(Arith::Fma, &[residual, slope, root])
        });
        let least = self.out.float(self.out.ty(x), LEAST_REFINED);
        let agree = self.out.pure(Arith::FEq, &[low, high]);
        let is_large = self.out.pure(Arith::FLe, &[least, x]);
        let is_right = self.out.pure(Arith::And, &[agree, is_large]);
        let inactive = self.out.not(self.mask(block));
        let is_fine = self.out.pure(Arith::Or, &[is_right, inactive]);
        let all_fine = self.cross_lane(CrossLane::All, is_fine);
        let all_fine = self.out.pure(Arith::Likely, &[all_fine]);
        let result = self.out.variable(low);
        self.either(all_fine, |this, is_fine| {
            if !is_fine {
                let divided = this.out.pure(Arith::Sqrt, &[x]);
                this.out.set(result, divided);
            }
        });
        self.out.get(result)
    }

    /// Estimates of `1 / sqrt(x)` and `sqrt(x)`, and by what fraction both are too small.
    /// `series` starts the expansion of `((1 - e)^-0.5 - 1) / e`; each term adds about 13 bits.
    fn estimate(&mut self, x: Value, series: &[f64]) -> (Value, Value, Value) {
        let ty = self.out.ty(x);
        let estimate = self.out.pure(Arith::RsqrtEstimate, &[x]);
        let root = self.out.pure(Arith::FMul, &[x, estimate]);
        let one = self.out.float(ty, 1.0);
        let error = self.minus_product(one, root, estimate);
        let terms: Vec<Value> = series.iter().rev().map(|&term| self.out.float(ty, term)).collect();
        let sum = terms[1..]
            .iter()
            .fold(terms[0], |sum, &term| self.out.pure(Arith::Fma, &[sum, error, term]));
        (estimate, root, self.out.pure(Arith::FMul, &[sum, error]))
    }

    fn minus_product(&mut self, from: Value, left: Value, right: Value) -> Value {
        let negated = self.out.pure(Arith::FNeg, &[left]);
        self.out.pure(Arith::Fma, &[negated, right, from])
    }
}
