//! The run-time tests behind strides that could not be proved.

use super::Widener;
use super::values::Widened;
use crate::analysis::shape::{Sign, Test};
use coprthr_ir::{Arith, Block, CrossLane, Scalar, Value};

impl Widener<'_> {
    pub(super) fn apply_test(
        &mut self,
        test: Test,
        value: Value,
        operands: &[Widened],
        result: &mut Widened,
        block: Block,
    ) {
        let moving = operands.iter().copied().find(|operand| operand.stride != 0);
        let moving = || moving.expect("the rule had a strided operand");
        let passed = match test {
            Test::Promised(sign) => {
                let kept = self.in_range(moving(), sign);
                result.holds_if_masked = self.both(result.holds_if_masked, Some(kept));
                return;
            }
            Test::OperandInRange(sign) => self.in_range(moving(), sign),
            Test::ResultInRange => self.in_range(*result, Sign::Signed),
            Test::Ends(sign) => {
                let lasts: Vec<Value> =
                    operands.iter().map(|&operand| self.last_lane(operand)).collect();
                let actual = self.out.emit(self.func[value].op, self.func[value].ty, &lasts);
                let expected = self.last_lane(*result);
                let (agree, in_range) =
                    (self.out.pure(Arith::Eq, &[actual, expected]), self.in_range(moving(), sign));
                self.out.pure(Arith::And, &[agree, in_range])
            }
            Test::EveryLane => {
                let (actual, expected) =
                    (self.vector(*result), self.ramp(result.first_lane(), result.stride));
                let (agree, inactive) =
                    (self.out.pure(Arith::Eq, &[actual, expected]), self.out.not(self.mask(block)));
                let fine = self.out.pure(Arith::Or, &[agree, inactive]);
                self.cross_lane(CrossLane::All, fine)
            }
        };
        if self.shapes.side_exits_at(value) {
            self.side_exit_unless(passed);
        } else {
            result.holds = self.both(result.holds, Some(passed));
        }
    }

    fn last_lane(&mut self, value: Widened) -> Value {
        let (first, span) =
            (value.first_lane(), value.stride.wrapping_mul(i64::from(self.lanes) - 1));
        if self.out.ty(first).scalar == Scalar::Ptr {
            self.out.offset(first, span)
        } else {
            self.out.with_constant(Arith::Add, first, span)
        }
    }

    fn in_range(&mut self, value: Widened, sign: Sign) -> Value {
        let first = value.first_lane();
        let unused = 64 - self.out.func.bits(self.out.ty(first));
        let span = value.stride.wrapping_mul(i64::from(self.lanes) - 1);
        let (at_most, least, greatest) = match sign {
            Sign::Signed => (Arith::SLe, i64::MIN >> unused, i64::MAX >> unused),
            Sign::Unsigned => (Arith::ULe, 0, -1),
        };
        if span < 0 {
            let limit = self.out.constant(self.out.ty(first), least.wrapping_sub(span));
            self.out.pure(at_most, &[limit, first])
        } else {
            self.out.with_constant(at_most, first, greatest.wrapping_sub(span))
        }
    }
}
