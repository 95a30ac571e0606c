//! Correctly rounded square roots of doubles, mostly without the divider, which is slow.

use super::Widener;
use coprthr_ir::passes::roots::{estimate, minus_product};
use coprthr_ir::{Arith, Block, CrossLane, Scalar, Value};

/// Below this, the residual of a double's root could underflow.
const LEAST_REFINED: f64 = 1e-270;
/// Far more than the relative error of the last correction, and far less than would change it.
const MARGIN: f64 = 1.0 / (1u64 << 36) as f64;

impl Widener<'_> {
    /// `None` if the plain instruction is the best way.
    pub(super) fn refined_root(&mut self, x: Value, block: Block) -> Option<Value> {
        let pays = self.machine.floats.scale_and_estimate && self.lanes >= self.machine.lanes();
        (pays && self.out.ty(x).scalar == Scalar::F64).then(|| self.rounded_root(x, block))
    }

    /// The last correction is made a little too small and a little too large;
    /// if the two round differently in any lane, or an operand is special, the divider decides.
    fn rounded_root(&mut self, x: Value, block: Block) -> Value {
        let (estimate, rough, excess) = estimate(self.out, x, 2);
        let [reciprocal, root] =
            [estimate, rough].map(|value| self.out.pure(Arith::Fma, &[value, excess, value]));
        let residual = minus_product(self.out, x, root, root);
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
}
