//! Masks, and operations between lanes.

use super::{Emitter, Parts};
use crate::llvm::{IntPredicate, Opcode, Ty, Val};
use coprthr_ir::{CrossLane, Inst, Type};

impl Emitter<'_> {
    /// A part of type `ty` as LLVM's own operations take it: a mask as one bit a lane.
    pub(super) fn unpack(&self, ty: Type, part: Val) -> Val {
        if !self.is_integer_mask(ty) {
            part
        } else if part.is_instruction(Opcode::LLVMSExt) && part.block() == self.out.block() {
            part.operand(0)
        } else {
            self.out.compare(IntPredicate::LLVMIntSLT, part, part.ty().zero())
        }
    }

    pub(super) fn pack(&self, ty: Type, value: Val) -> Val {
        if self.is_integer_mask(ty) {
            self.out.cast(Opcode::LLVMSExt, value, Ty::int(32))
        } else {
            value
        }
    }

    pub(super) fn cross_lane(&self, cross_lane: CrossLane, inst: &Inst) -> Parts {
        let out = &self.out;
        let operand = inst.args.first().map(|&arg| (self.func[arg].ty, self.parts(arg)));
        let (ty, parts) = operand.unwrap_or((inst.ty, vec![]));
        let lanes = self.part_lanes(if cross_lane == CrossLane::Splat { inst.ty } else { ty });
        let reduced = |opcode, name| {
            let all = parts[1..].iter().fold(parts[0], |all, &part| out.binary(opcode, all, part));
            let mask = self.unpack(ty, all);
            vec![out.intrinsic(name, &[mask.ty()], &[mask])]
        };
        match cross_lane {
            CrossLane::Splat => {
                vec![out.splat(self.pack(inst.ty, parts[0]), lanes); self.part_count(inst.ty)]
            }
            CrossLane::LaneNumbers => self.each_part(ty, &[], |_, part| {
                let first = part as u64 * u64::from(lanes);
                let element = self.part_type(ty).scalar();
                Val::vector((first..first + u64::from(lanes)).map(|lane| element.constant(lane)))
            }),
            CrossLane::FirstLane => vec![out.extract_lane(self.unpack(ty, parts[0]), 0)],
            CrossLane::Extract => vec![out.extract(self.join(parts), self.parts(inst.args[1])[0])],
            CrossLane::Permute => {
                self.parts(inst.args[1]).into_iter().map(|it| self.permute(&parts, it)).collect()
            }
            CrossLane::Reverse => {
                parts.iter().rev().map(|&part| out.shuffle(part, part, (0..lanes).rev())).collect()
            }
            CrossLane::Any => reduced(Opcode::LLVMOr, "vector.reduce.or"),
            CrossLane::All => reduced(Opcode::LLVMAnd, "vector.reduce.and"),
            CrossLane::Bits => {
                let whole = self.part_type(inst.ty);
                let bits = parts.iter().zip((0..).step_by(lanes as usize)).map(|(&part, shift)| {
                    let bits = out.reinterpret(self.unpack(ty, part), Ty::int(lanes));
                    out.by(Opcode::LLVMShl, out.cast(Opcode::LLVMZExt, bits, whole), shift)
                });
                Vec::from_iter(bits.reduce(|left, right| out.binary(Opcode::LLVMOr, left, right)))
            }
        }
    }

    fn join(&self, mut parts: Parts) -> Val {
        while parts.len() > 1 {
            let joined =
                |pair: &[Val]| self.out.shuffle(pair[0], pair[1], 0..2 * pair[0].ty().width());
            parts = parts.chunks(2).map(joined).collect();
        }
        parts[0]
    }

    /// One part of the result, whose lanes come from any of the `parts`.
    fn permute(&self, parts: &[Val], sources: Val) -> Val {
        let (out, ty, machine) = (&self.out, parts[0].ty(), self.unit.machine);
        let (lanes, whole) = (0..ty.width(), self.join(parts.into()));
        let known =
            |lane| Some(sources.is_constant().then(|| sources.member(lane))??.as_int()? as u32);
        if let Some(known) = lanes.clone().map(known).collect::<Option<Vec<_>>>() {
            return out.shuffle(whole, whole.ty().poison(), known.into_iter());
        }
        let instruction = match (ty.scalar().int_bits(), ty.width()) {
            (32, 8) if machine.gathers(4) => "x86.avx2.permd",
            (32, 16) if machine.simd.has_masks() => "x86.avx512.permvar.si.512",
            _ => {
                let fetch = |lane| out.extract(whole, out.extract_lane(sources, lane));
                return lanes
                    .fold(ty.poison(), |all, lane| out.insert_lane(all, lane, fetch(lane)));
            }
        };
        let within = |part: Val| out.intrinsic(instruction, &[], &[part, sources]);
        (1..).zip(&parts[1..]).fold(within(parts[0]), |earlier, (number, &part)| {
            let last_earlier = sources.ty().constant(number * u64::from(ty.width()) - 1);
            let is_later = out.compare(IntPredicate::LLVMIntSGT, sources, last_earlier);
            out.select(is_later, within(part), earlier)
        })
    }
}
