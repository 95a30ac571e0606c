//! A core's second unit, which does single-precision or integer arithmetic as CONFIG says.
//! It has no denormals: they count as zero going in, and become zero coming out.

use crate::core::{Flags, sticky};

const SIGN: u32 = 1 << 31;
const EXPONENT: u32 = 0xff << 23;
const QUIET_NAN: u32 = 0x7fc0_0000;

const ADD: u32 = 0;
const SUBTRACT: u32 = 1;
const MULTIPLY: u32 = 2;
const MULTIPLY_ADD: u32 = 3;
const MULTIPLY_SUBTRACT: u32 = 4;
const FLOAT: u32 = 5;
const FIX: u32 = 6;

#[derive(Clone, Copy)]
pub struct Config(pub u32);

impl Config {
    /// Whether a sticky flag is set whose exception is enabled.
    #[inline(always)]
    pub fn traps(self, flags: &Flags) -> bool {
        !self.is_integer() && (self.0 << 12) & flags.sticky & 0xe000 != 0
    }

    /// The conversions and the absolute value have no integer form.
    #[inline(always)]
    pub fn allows(self, operation: u32) -> bool {
        !self.is_integer() || operation < FLOAT
    }

    fn truncates(self) -> bool {
        self.0 & 1 != 0
    }

    fn is_integer(self) -> bool {
        self.0 & 1 << 19 != 0
    }
}

/// The operands are the destination's old value and the two sources.
#[inline(always)]
pub fn operate(operation: u32, operands: [u32; 3], config: Config, flags: &mut Flags) -> u32 {
    let [old, left, right] = operands;
    if config.is_integer() {
        let result = match operation {
            ADD => left.wrapping_add(right),
            SUBTRACT => left.wrapping_sub(right),
            MULTIPLY => left.wrapping_mul(right),
            MULTIPLY_ADD => old.wrapping_add(left.wrapping_mul(right)),
            _ => old.wrapping_sub(left.wrapping_mul(right)),
        };
        return with_flags(result, flags);
    }
    quick(operation, operands, config, flags)
        .unwrap_or_else(|| careful(operation, operands, config, flags))
}

/// The usual case: rounding to nearest, and a result well inside the range. Rounding twice does no
/// harm then, unless the first rounding lands halfway between two floats.
#[inline(always)]
fn quick(operation: u32, operands: [u32; 3], config: Config, flags: &mut Flags) -> Option<u32> {
    let [old, a, b] = [widen(operands[0]), widen(operands[1]), widen(operands[2])];
    let wide = match operation {
        ADD => a + b,
        SUBTRACT => a - b,
        MULTIPLY => a * b,
        MULTIPLY_ADD => old + a * b,
        MULTIPLY_SUBTRACT => old - a * b,
        _ => return None,
    };
    let is_halfway = wide.to_bits() & ((1 << 29) - 1) == 1 << 28;
    let is_usual = (f32::MIN_POSITIVE.into()..f32::MAX.into()).contains(&wide.abs());
    (is_usual && !is_halfway && !config.truncates()).then(|| {
        flags.float_overflow = false;
        with_flags((wide as f32).to_bits(), flags)
    })
}

#[inline(never)]
fn careful(operation: u32, operands: [u32; 3], config: Config, flags: &mut Flags) -> u32 {
    let ([old, a, b], left) = (operands.map(widen), operands[1]);
    let exact = match operation {
        ADD => sum(a, b),
        SUBTRACT => sum(a, -b),
        MULTIPLY => a * b,
        MULTIPLY_ADD => sum(old, a * b),
        MULTIPLY_SUBTRACT => sum(old, -(a * b)),
        FLOAT => f64::from(left as i32),
        FIX => return with_flags(fix(left, config), flags),
        _ => return with_flags(flush(left) & !SIGN, flags),
    };
    let result = if exact.is_nan() {
        flags.sticky |= sticky::FLOAT_INVALID;
        nan_from(operation, operands)
    } else {
        narrow(exact, config, flags)
    };
    (flags.float_zero, flags.float_negative) = (result & !SIGN == 0, result & SIGN != 0);
    result
}

fn with_flags(result: u32, flags: &mut Flags) -> u32 {
    (flags.float_zero, flags.float_negative) = (result == 0, result & SIGN != 0);
    result
}

#[inline(always)]
fn widen(bits: u32) -> f64 {
    f32::from_bits(flush(bits)).into()
}

#[inline(always)]
fn flush(bits: u32) -> u32 {
    if bits & EXPONENT == 0 { bits & SIGN } else { bits }
}

/// Rounded to odd, so that rounding it again to single precision is as good as rounding once.
#[inline(always)]
fn sum(a: f64, b: f64) -> f64 {
    let rounded = a + b;
    let part = rounded - a;
    let error = (a - (rounded - part)) + (b - part);
    if error == 0.0 || !rounded.is_finite() {
        return rounded;
    }
    let went_outward = (error < 0.0) != (rounded < 0.0);
    f64::from_bits((rounded.to_bits() - u64::from(went_outward)) | 1)
}

#[inline(always)]
fn narrow(exact: f64, config: Config, flags: &mut Flags) -> u32 {
    let nearest = exact as f32;
    let went_outward = config.truncates() && f64::from(nearest).abs() > exact.abs();
    let bits = nearest.to_bits() - u32::from(went_outward);
    flags.float_overflow = nearest.is_infinite() && exact.is_finite();
    if flags.float_overflow {
        flags.sticky |= sticky::FLOAT_OVERFLOW;
    } else if exact.abs() < f32::MIN_POSITIVE.into() && f64::from(nearest) != exact {
        flags.sticky |= sticky::FLOAT_UNDERFLOW;
    }
    flush(bits)
}

/// The first NaN among the operands, made quiet. The host's own choice would vary by machine.
#[cold]
fn nan_from(operation: u32, [old, left, right]: [u32; 3]) -> u32 {
    let used = match operation {
        MULTIPLY_ADD | MULTIPLY_SUBTRACT => [left, right, old],
        _ => [left, right, 0],
    };
    used.into_iter().find(|&bits| f32::from_bits(bits).is_nan()).unwrap_or(0) | QUIET_NAN
}

/// Ties go away from zero. What is out of range, even a NaN, gives the limit with its sign.
fn fix(bits: u32, config: Config) -> u32 {
    let value = match f32::from_bits(bits) {
        value if value.is_nan() => f32::from_bits(bits & SIGN | EXPONENT),
        value if config.truncates() => value,
        value => value.round(),
    };
    value as i32 as u32
}
