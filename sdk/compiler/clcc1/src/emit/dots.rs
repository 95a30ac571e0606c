//! The dot product of the four bytes in each lane of two vectors.

use super::Emitter;
use crate::llvm::{Opcode, Ty, Val};
use coprthr_abi::target::Arch;

const SIGN_BITS: u64 = 0x8080_8080;

impl Emitter<'_> {
    /// `signs` say whether each operand's bytes are signed. If only one's are, that is the second.
    pub(super) fn dot_bytes(&self, words: &[Val], signs: [bool; 2]) -> Val {
        if self.unit.machine.has_byte_dots && words[0].ty().width() >= 4 {
            self.dot_by_instruction([words[0], words[1]], signs)
        } else {
            self.dot_in_halves(words, signs)
        }
    }

    fn dot_by_instruction(&self, words: [Val; 2], signs: [bool; 2]) -> Val {
        let (out, ty) = (&self.out, words[0].ty());
        let (name, overloads, taken) = if self.unit.target.arch == Arch::Aarch64 {
            let name = format!("aarch64.neon.{}dot", if signs[1] { 's' } else { 'u' });
            (name, vec![ty, Ty::int(8).times(4 * ty.width())], [signs[1]; 2])
        } else {
            (format!("x86.avx512.vpdpbusd.{}", 32 * ty.width()), vec![], [false, true])
        };
        // LLVM's versions differ in whether x86's takes words or bytes.
        let callee = out.declare_intrinsic(&name, &overloads);
        let dot = |words: [Val; 2]| {
            let [left, right] = words.map(|it| out.reinterpret(it, callee.parameters()[1].ty()));
            out.call(callee.global_type(), callee, &[ty.zero(), left, right], 0)
        };
        let Some(side) = (0..2).find(|&side| signs[side] != taken[side]) else { return dot(words) };
        // With its sign bit flipped and read the other way, a byte grows by what that bit alone is.
        let (mut flipped, mut excess) = (words, words);
        excess[side] = ty.constant(SIGN_BITS);
        flipped[side] = out.binary(Opcode::LLVMXor, words[side], excess[side]);
        out.binary(Opcode::LLVMSub, dot(flipped), dot(excess))
    }

    /// Even and odd bytes apart, each as sums of two 16-bit products: on x86 that is `pmaddwd`.
    fn dot_in_halves(&self, words: &[Val], signs: [bool; 2]) -> Val {
        use Opcode::*;
        let (out, ty) = (&self.out, words[0].ty());
        let half_sum = |is_even: bool| {
            let [left, right] = [0, 1].map(|side| {
                let pairs = out.reinterpret(words[side], Ty::int(16).times(2 * ty.width()));
                let high = if is_even { out.by(LLVMShl, pairs, 8) } else { pairs };
                let bytes = out.by(if signs[side] { LLVMAShr } else { LLVMLShr }, high, 8);
                out.cast(LLVMSExt, bytes, Ty::int(32))
            });
            let products = out.binary(LLVMMul, left, right);
            let [first, second] =
                [0, 1].map(|at| out.shuffle(products, products, (at..2 * ty.width()).step_by(2)));
            out.binary(LLVMAdd, first, second)
        };
        out.reinterpret(out.binary(LLVMAdd, half_sum(true), half_sum(false)), ty)
    }
}
