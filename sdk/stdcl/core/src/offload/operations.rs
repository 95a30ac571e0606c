//! Rust's operators and methods in OpenCL C. Where C is undefined or differs, Rust's rule is kept.

use super::types::{Class, Float, Integer, Scalar};
use super::{Fault, Tracer, Value};

impl Tracer<'_> {
    pub fn constant<T: Scalar>(&self, value: T) -> Value<T> {
        self.define(format_args!("{}", value.literal()))
    }

    /// `+`, `-` or `*`.
    pub fn arithmetic<T: Scalar>(&self, symbol: &str, a: Value<T>, b: Value<T>) -> Value<T> {
        let kind = if T::CLASS == Class::Float { T::name() } else { T::wrapping_name() };
        self.define(format_args!("({kind}){a} {symbol} ({kind}){b}"))
    }

    /// `/` or `%`.
    pub fn divide<T: Scalar>(&self, symbol: &str, a: Value<T>, b: Value<T>) -> Value<T> {
        let (name, top_bit) = (T::name(), T::BITS - 1);
        match T::CLASS {
            Class::Float if symbol == "%" => return self.define(format_args!("fmod({a}, {b})")),
            Class::Float => {}
            Class::Signed => self.fail_if(
                format_args!("{b} == 0 || ({b} == -1 && {a} == ({name})(1UL << {top_bit}))"),
                Fault::Division,
            ),
            Class::Bool | Class::Unsigned => {
                self.fail_if(format_args!("{b} == 0"), Fault::Division)
            }
        }
        self.define(format_args!("{a} {symbol} {b}"))
    }

    pub fn bitwise<T: Scalar>(&self, symbol: &str, a: Value<T>, b: Value<T>) -> Value<T> {
        self.define(format_args!("{a} {symbol} {b}"))
    }

    pub fn shift<T: Integer, U: Integer>(
        &self,
        symbol: &str,
        a: Value<T>,
        b: Value<U>,
    ) -> Value<T> {
        let kind = if symbol == "<<" { T::wrapping_name() } else { T::name() };
        self.define(format_args!("({kind}){a} {symbol} ({b} & {})", T::BITS - 1))
    }

    pub fn compare<T: Scalar>(&self, symbol: &str, a: Value<T>, b: Value<T>) -> Value<bool> {
        self.define(format_args!("{a} {symbol} {b}"))
    }

    pub fn negate<T: Scalar>(&self, a: Value<T>) -> Value<T> {
        let kind = if T::CLASS == Class::Float { T::name() } else { T::wrapping_name() };
        self.define(format_args!("-({kind}){a}"))
    }

    pub fn not<T: Scalar>(&self, a: Value<T>) -> Value<T> {
        self.define(format_args!("{}{a}", if T::CLASS == Class::Bool { "!" } else { "~" }))
    }

    pub fn cast<T: Scalar, U: Scalar>(&self, a: Value<T>) -> Value<U> {
        if T::CLASS == Class::Float && U::CLASS != Class::Float {
            // Some drivers do not give 0 for a NaN, though OpenCL asks for it.
            self.define(format_args!("isnan({a}) ? 0 : convert_{}_sat({a})", U::name()))
        } else {
            self.define(format_args!("{a}"))
        }
    }

    pub fn maths<T: Float, const N: usize>(
        &self,
        function: &str,
        operands: [Value<T>; N],
    ) -> Value<T> {
        self.define(format_args!(
            "{function}({})",
            operands.map(|operand| operand.to_string()).join(", ")
        ))
    }

    pub fn abs<T: Scalar>(&self, a: Value<T>) -> Value<T> {
        self.define(format_args!("{}abs({a})", Self::prefix::<T>()))
    }

    pub fn min<T: Scalar>(&self, a: Value<T>, b: Value<T>) -> Value<T> {
        self.define(format_args!("{}min({a}, {b})", Self::prefix::<T>()))
    }

    pub fn max<T: Scalar>(&self, a: Value<T>, b: Value<T>) -> Value<T> {
        self.define(format_args!("{}max({a}, {b})", Self::prefix::<T>()))
    }

    pub fn clamp<T: Scalar>(&self, a: Value<T>, low: Value<T>, high: Value<T>) -> Value<T> {
        self.fail_if(format_args!("!({low} <= {high})"), Fault::Clamp);
        self.define(format_args!("{a} < {low} ? {low} : {a} > {high} ? {high} : {a}"))
    }

    pub fn recip<T: Float>(&self, a: Value<T>) -> Value<T> {
        self.define(format_args!("1 / {a}"))
    }

    pub fn powi<T: Float>(&self, a: Value<T>, power: Value<i32>) -> Value<T> {
        self.define(format_args!("pown({a}, {power})"))
    }

    pub fn is_nan<T: Float>(&self, a: Value<T>) -> Value<bool> {
        self.define(format_args!("isnan({a})"))
    }

    fn prefix<T: Scalar>() -> &'static str {
        if T::CLASS == Class::Float { "f" } else { "" }
    }
}
