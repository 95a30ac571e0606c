//! Operations of a sub-group, whose work-items are the lanes of the step.

use super::Widener;
use super::values::Widened;
use coprthr_ir::{Arith, Block, CrossLane, Op, SubGroup, Type, Value};

impl Widener<'_> {
    pub(super) fn sub_group(&mut self, operation: SubGroup, value: Value, block: Block) -> Widened {
        let (inst, operands, mask) =
            (&self.func[value], self.operands(value, block), self.mask(block));
        let is_one_value = |at: usize| self.shapes.seen_from(inst.args[at], block).is_one_value();
        match operation {
            SubGroup::Barrier => Widened::strided(self.out.constant(Type::VOID, 0), 0),
            SubGroup::Shuffle if is_one_value(0) => Widened::strided(operands[0].first_lane(), 0),
            SubGroup::Shuffle if is_one_value(1) => {
                let args = [self.vector(operands[0]), operands[1].first_lane()];
                Widened::strided(
                    self.out.emit(Op::CrossLane(CrossLane::Extract), inst.ty, &args),
                    0,
                )
            }
            SubGroup::Shuffle => {
                let args = [self.vector(operands[0]), self.vector(operands[1])];
                let ty = inst.ty.with_lanes(self.lanes);
                Widened::varying(self.out.emit(Op::CrossLane(CrossLane::Permute), ty, &args))
            }
            SubGroup::Fill => {
                let args = [mask, self.vector(operands[0]), self.vector(operands[1])];
                Widened::varying(self.out.pure(Arith::Select, &args))
            }
            SubGroup::Ballot => {
                let votes = self.vector(operands[0]);
                let votes = self.out.with_constant(Arith::Ne, votes, 0);
                let votes = self.out.pure(Arith::And, &[mask, votes]);
                let ty = Type::int(self.lanes.into());
                let bits = self.out.emit(Op::CrossLane(CrossLane::Bits), ty, &[votes]);
                Widened::strided(self.out.resize(Arith::ZExt, bits, inst.ty), 0)
            }
        }
    }
}
