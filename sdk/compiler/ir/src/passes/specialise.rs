//! Settles the operations that the built-ins leave to the machine.

use super::roots::reciprocal_root;
use crate::{Arith, Builder, Function, Map, Op, Type, Value};

/// The optional floating-point instructions that a machine has.
#[derive(Clone, Copy, Debug, Default)]
pub struct FloatSupport {
    pub fused_multiply_add: bool,
    /// [`Arith::Scale`] and [`Arith::RsqrtEstimate`].
    pub scale_and_estimate: bool,
}

/// Afterwards no [`Arith::IfFused`] is left, and no [`Arith::Scale`] unless the machine has it.
/// Inexact operations get their form here, so that every width gives the same bits.
pub fn specialise(func: Function, support: FloatSupport) -> Function {
    let mut out = Builder::new(func);
    let mut replacements = Map::default();
    for block in out.func.block_ids() {
        out.rewrite(block, |out, value| match (out.func[value].op, &out.func[value].args[..]) {
            (Op::Pure(Arith::IfFused, _), &[fused, other]) => {
                replacements.insert(value, if support.fused_multiply_add { fused } else { other });
            }
            (Op::Pure(Arith::Scale, _), &[x, exponent]) if !support.scale_and_estimate => {
                replacements.insert(value, scale(out, x, exponent));
            }
            (Op::Pure(Arith::Rsqrt, _), &[x]) if support.scale_and_estimate => {
                replacements.insert(value, reciprocal_root(out, x));
            }
            _ => out.keep(value),
        });
    }
    out.func.replace(&replacements);
    super::clean(&mut out.func);
    out.func
}

/// Multiplies by two powers of two in turn, since one alone may be out of range.
fn scale(out: &mut Builder, x: Value, exponent: Value) -> Value {
    let ty = out.ty(x);
    let (fraction_bits, bias) = if ty == Type::F32 { (23, 127.0) } else { (52, 1023.0) };
    // Adding this leaves the sum of both exponent fields in the low bits.
    let shifter = out.float(ty, 1.5 * (1u64 << fraction_bits) as f64 + 2.0 * bias);
    let shifted = out.pure(Arith::FAdd, &[exponent, shifter]);
    let fields = out.to_bits(shifted);
    let half = out.with_constant(Arith::LShr, fields, 1);
    let [first, both] = [half, fields].map(|low| out.with_constant(Arith::Shl, low, fraction_bits));
    let second = out.pure(Arith::Sub, &[both, first]);
    [first, second].into_iter().fold(x, |product, bits| {
        let power = out.from_bits(bits, ty);
        out.pure(Arith::FMul, &[product, power])
    })
}
