//! Conversions between floats and integers of 65 to 128 bits, such as OpenCL C's `LL` values.
//! No target has an instruction for them, so they are built from 64-bit ones.

use coprthr_ir::{Arith, Builder, Type, Value};

const I128: Type = Type::int(128);

/// `None` unless it is such a conversion.
pub fn convert(out: &mut Builder, arith: Arith, value: Value, to: Type) -> Option<Value> {
    if out.func.bits(out.ty(value)).max(out.func.bits(to)) <= 64 {
        return None;
    }
    Some(match arith {
        Arith::UIntToFloat => {
            let whole = out.resize(Arith::ZExt, value, I128);
            to_float(out, whole, to)
        }
        Arith::SIntToFloat => {
            let whole = out.resize(Arith::SExt, value, I128);
            let is_negative = out.with_constant(Arith::SLt, whole, 0);
            let size = out.pure(Arith::Abs, &[whole]);
            let float = to_float(out, size, to);
            let negated = out.pure(Arith::FNeg, &[float]);
            out.pure(Arith::Select, &[is_negative, negated, float])
        }
        Arith::FloatToSInt | Arith::FloatToUInt => {
            let (size, zero) = (out.pure(Arith::FAbs, &[value]), out.float(out.ty(value), 0.0));
            let is_negative = out.pure(Arith::FLt, &[value, zero]);
            let (whole, none) = (to_integer(out, size), out.constant(I128, 0));
            let negated = out.pure(Arith::Sub, &[none, whole]);
            let signed = out.pure(Arith::Select, &[is_negative, negated, whole]);
            out.resize(Arith::SExt, signed, to)
        }
        _ => return None,
    })
}

/// Converts the top 64 bits, the last of which also says whether any below is set, so that the
/// result is rounded only once.
fn to_float(out: &mut Builder, whole: Value, to: Type) -> Value {
    let high = out.with_constant(Arith::LShr, whole, 64);
    let high = out.cast(Arith::Trunc, high, Type::I64);
    let (unused, all) = (out.pure(Arith::LeadingZeros, &[high]), out.constant(Type::I64, 64));
    let excess = out.pure(Arith::Sub, &[all, unused]);
    let count = out.cast(Arith::ZExt, excess, I128);
    let top = out.pure(Arith::LShr, &[whole, count]);
    let back = out.pure(Arith::Shl, &[top, count]);
    let is_inexact = out.pure(Arith::Ne, &[back, whole]);
    let parts = [(Arith::Trunc, top), (Arith::ZExt, is_inexact)];
    let parts = parts.map(|(cast, part)| out.cast(cast, part, Type::I64));
    let digits = out.pure(Arith::Or, &parts);
    let rounded = out.cast(Arith::UIntToFloat, digits, to);

    let (fraction_bits, bias) = if to == Type::F32 { (23, 127) } else { (52, 1023) };
    let exponent = out.with_constant(Arith::Add, excess, bias);
    let bits = out.with_constant(Arith::Shl, exponent, fraction_bits);
    let bits = out.resize(Arith::ZExt, bits, Type::int(out.func.bits(to)));
    let power = out.from_bits(bits, to);
    out.pure(Arith::FMul, &[rounded, power])
}

/// Every step is exact for a `size` that is not negative.
fn to_integer(out: &mut Builder, size: Value) -> Value {
    let ty = out.ty(size);
    let [word, inverse] = [64, -64].map(|exponent| out.float(ty, 2f64.powi(exponent)));
    let words = out.pure(Arith::FMul, &[size, inverse]);
    let high = out.cast(Arith::FloatToUInt, words, Type::I64);
    let whole_words = out.cast(Arith::UIntToFloat, high, ty);
    let taken = out.pure(Arith::FMul, &[whole_words, word]);
    let rest = out.pure(Arith::FSub, &[size, taken]);
    let low = out.cast(Arith::FloatToUInt, rest, Type::I64);
    let [high, low] = [high, low].map(|part| out.cast(Arith::ZExt, part, I128));
    let high = out.with_constant(Arith::Shl, high, 64);
    out.pure(Arith::Or, &[high, low])
}
