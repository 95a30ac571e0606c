//! What the operators compute. Anything that OpenCL C leaves undefined is a fault of the generator,
//! and panics.

use crate::syntax::{Atomic, Operator, Unary};
use crate::types::{Scalar, Type, Value};

pub fn binary(operator: Operator, left: &Value, right: &Value) -> Value {
    use Operator::*;
    let (ty, scalar) = (left.ty, left.ty.scalar);
    if let Less | LessEqual | Equal | NotEqual = operator {
        let truth = ty.truth().scalar.encode_integer(if ty.is_vector() { -1 } else { 1 });
        return Value::new(ty.truth(), |component| {
            let holds = match scalar.is_real() {
                true => compare(operator, left.real(component), right.real(component)),
                false => compare(operator, left.integer(component), right.integer(component)),
            };
            if holds { truth } else { 0 }
        });
    }
    Value::new(ty, |component| match scalar.is_real() {
        true => scalar.encode_real(on_reals(operator, left.real(component), right.real(component))),
        false => scalar.encode_integer(on_integers(
            operator,
            ty,
            left.integer(component),
            right.integer(component),
        )),
    })
}

fn compare<T: PartialOrd>(operator: Operator, left: T, right: T) -> bool {
    match operator {
        Operator::Less => left < right,
        Operator::LessEqual => left <= right,
        Operator::Equal => left == right,
        _ => left != right,
    }
}

/// A double has enough digits that rounding these once more gives the right float.
fn on_reals(operator: Operator, left: f64, right: f64) -> f64 {
    match operator {
        Operator::Add => left + right,
        Operator::Sub => left - right,
        Operator::Mul => left * right,
        Operator::Div => left / right,
        _ => unreachable!("{operator:?} of reals"),
    }
}

fn on_integers(operator: Operator, ty: Type, left: i128, right: i128) -> i128 {
    use Operator::*;
    let (least, greatest, bits) = (ty.scalar.least(), ty.scalar.greatest(), ty.scalar.bits());
    let fitting = |result| {
        assert!((least..=greatest).contains(&result), "{operator:?} overflows {ty}");
        result
    };
    // A narrow scalar is shifted as an int.
    let shift = right as u32 % if ty.is_vector() { bits } else { bits.max(32) };
    match operator {
        Add => left + right,
        Sub => left - right,
        Mul => left.wrapping_mul(right),
        SignedAdd => fitting(left + right),
        SignedSub => fitting(left - right),
        SignedMul => fitting(left * right),
        Div => fitting(left / right),
        Rem => left - fitting(left / right) * right,
        And => left & right,
        Or => left | right,
        Xor => left ^ right,
        Shl => left << shift,
        Shr => left >> shift,
        Min => left.min(right),
        Max => left.max(right),
        AddSat => (left + right).clamp(least, greatest),
        SubSat => (left - right).clamp(least, greatest),
        MulHi => left.wrapping_mul(right) >> bits,
        Rotate => {
            let pattern = i128::from(ty.scalar.encode_integer(left));
            pattern << (shift % bits) | pattern >> (bits - shift % bits)
        }
        _ => unreachable!("{operator:?} of integers"),
    }
}

pub fn unary(operation: Unary, value: &Value, ty: Type) -> Value {
    let (from, to) = (value.ty.scalar, ty.scalar);
    let mut signs = (0..value.ty.components).map(|component| value.integer(component) < 0);
    let reals = |map: fn(f64) -> f64| {
        Value::new(ty, |component| to.encode_real(map(value.real(component))))
    };
    match operation {
        Unary::Complement => {
            Value::new(ty, |component| to.encode_integer(!value.integer(component)))
        }
        Unary::Clz => Value::new(ty, |component| {
            (value.components[component].leading_zeros() + from.bits() - 64).into()
        }),
        Unary::Popcount => {
            Value::new(ty, |component| value.components[component].count_ones().into())
        }
        Unary::Negate => reals(|real| -real),
        Unary::Fabs => reals(f64::abs),
        Unary::Floor => reals(f64::floor),
        Unary::Sqrt => reals(f64::sqrt),
        Unary::Any => Value::number(ty, signs.any(|sign| sign).into()),
        Unary::All => Value::number(ty, signs.all(|sign| sign).into()),
        Unary::Convert => Value::new(ty, |component| convert(value, component, to)),
        Unary::Saturate => Value::new(ty, |component| {
            let whole = if from.is_real() {
                value.real(component) as i128
            } else {
                value.integer(component)
            };
            to.encode_integer(whole.clamp(to.least(), to.greatest()))
        }),
        Unary::Reinterpret => {
            assert_no_nan(value);
            let mut bytes = [0; 128];
            value.store(&mut bytes);
            Value::load(ty, &bytes)
        }
    }
}

fn convert(value: &Value, component: usize, to: Scalar) -> u64 {
    if !value.ty.scalar.is_real() {
        return to.encode_integer(value.integer(component));
    }
    let real = value.real(component);
    if to.is_real() {
        return to.encode_real(real);
    }
    let fits = !real.is_nan() && (to.least()..=to.greatest()).contains(&(real as i128));
    assert!(fits, "{real} is converted to {to:?}");
    to.encode_integer(real as i128)
}

/// Devices differ in the bits of a NaN, so those must never be seen.
pub fn assert_no_nan(value: &Value) {
    let has_nan =
        value.ty.scalar.is_real() && (0..value.ty.components).any(|at| value.real(at).is_nan());
    assert!(!has_nan, "the bits of a NaN are exposed");
}

/// What an atomic operation leaves in memory.
pub fn atomic(operation: Atomic, old: &Value, operands: &[Value]) -> Value {
    let with = |operator| binary(operator, old, &operands[0]);
    match operation {
        Atomic::Add => with(Operator::Add),
        Atomic::Sub => with(Operator::Sub),
        Atomic::And => with(Operator::And),
        Atomic::Or => with(Operator::Or),
        Atomic::Xor => with(Operator::Xor),
        Atomic::Min => with(Operator::Min),
        Atomic::Max => with(Operator::Max),
        Atomic::Inc => Value::number(old.ty, old.integer(0) + 1),
        Atomic::Dec => Value::number(old.ty, old.integer(0) - 1),
        Atomic::Xchg => operands[0],
        Atomic::Cmpxchg if old.components == operands[0].components => operands[1],
        Atomic::Cmpxchg => *old,
    }
}
