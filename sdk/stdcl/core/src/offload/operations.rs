//! Rust's operators and methods in OpenCL C. Where C is undefined or differs, Rust's rule is kept.

use super::bounds::{Bounds, Known};
use super::faults::Fault;
use super::types::{Class, Float, Integer, Scalar};
use super::{Tracer, Value};
use std::fmt;

impl Tracer<'_> {
    pub fn constant<T: Scalar>(&self, value: T) -> Value<T> {
        self.fix(self.define(format_args!("{}", value.literal())), value)
    }

    /// `+`, `-` or `*`.
    pub fn arithmetic<T: Scalar>(&self, symbol: &str, a: Value<T>, b: Value<T>) -> Value<T> {
        let kind = if T::CLASS == Class::Float { T::name() } else { T::wrapping_name() };
        let exact = Known::arithmetic(symbol, [a, b].map(|it| (it.0, self.known(it))));
        self.exactly(format_args!("({kind}){a} {symbol} ({kind}){b}"), exact)
    }

    /// `/` or `%`.
    #[track_caller]
    pub fn divide<T: Scalar>(&self, symbol: &str, a: Value<T>, b: Value<T>) -> Value<T> {
        if T::CLASS == Class::Float {
            let text = if symbol == "%" { format!("fmod({a}, {b})") } else { format!("{a} / {b}") };
            return self.define(format_args!("{text}"));
        }
        let (left, right) = (self.bounds(a), self.bounds(b));
        if right.has(0) {
            self.fail_if(format_args!("{b} == 0"), Fault::Other("divided by zero"), None);
        }
        if right.has(-1) && left.has(T::BOUNDS.0) {
            let overflows =
                format_args!("{b} == -1 && {a} == ({})(1UL << {})", T::name(), T::BITS - 1);
            self.fail_if(overflows, Fault::Other("divided the least number by -1"), None);
        }
        let bounds = match symbol {
            _ if left.0 < 0 || right.0 <= 0 => None,
            "%" => Some(Bounds(0, left.1.min(right.1 - 1))),
            _ => left.combine(right, i128::checked_div),
        };
        self.bounded(format_args!("{a} {symbol} {b}"), bounds)
    }

    pub fn bitwise<T: Scalar>(&self, symbol: &str, a: Value<T>, b: Value<T>) -> Value<T> {
        let masks =
            [a, b].map(|it| self.bounds(it)).into_iter().filter(|it| it.0 >= 0 && symbol == "&");
        let bounds = masks.map(|mask| mask.1).min().map(|most| Bounds(0, most));
        self.bounded(format_args!("{a} {symbol} {b}"), bounds)
    }

    pub fn shift<T: Integer, U: Integer>(
        &self,
        symbol: &str,
        a: Value<T>,
        b: Value<U>,
    ) -> Value<T> {
        let (kind, shifted): (_, fn(i128, i128) -> Option<i128>) = match symbol {
            "<<" => (T::wrapping_name(), |value, by| value.checked_mul(1 << by)),
            _ => (T::name(), |value, by| Some(value >> by)),
        };
        let by = Some(self.bounds(b)).filter(|&by| Bounds(0, T::BITS as i128 - 1).covers(by));
        let bounds = by.and_then(|by| self.bounds(a).combine(by, shifted));
        self.bounded(format_args!("({kind}){a} {symbol} ({b} & {})", T::BITS - 1), bounds)
    }

    pub fn compare<T: Scalar>(&self, symbol: &str, a: Value<T>, b: Value<T>) -> Value<bool> {
        let result = self.define(format_args!("{a} {symbol} {b}"));
        if T::CLASS != Class::Float {
            let sides = [a, b].map(|side| (side.0, self.bounds(side)));
            self.0.borrow_mut().knowledge.compare(result.0, symbol, sides);
        }
        result
    }

    pub fn negate<T: Scalar>(&self, a: Value<T>) -> Value<T> {
        let kind = if T::CLASS == Class::Float { T::name() } else { T::wrapping_name() };
        self.define(format_args!("-({kind}){a}"))
    }

    pub fn not<T: Scalar>(&self, a: Value<T>) -> Value<T> {
        let result =
            self.define(format_args!("{}{a}", if T::CLASS == Class::Bool { "!" } else { "~" }));
        let [if_false, if_true] = self.implied_by(a);
        self.0.borrow_mut().knowledge.imply(result.0, [if_true, if_false]);
        result
    }

    pub fn cast<T: Scalar, U: Scalar>(&self, a: Value<T>) -> Value<U> {
        if T::CLASS == Class::Float && U::CLASS != Class::Float {
            // Some drivers do not give 0 for a NaN, though OpenCL asks for it.
            self.define(format_args!("isnan({a}) ? 0 : convert_{}_sat({a})", U::name()))
        } else {
            self.exactly(
                format_args!("{a}"),
                Some(Known { origin: Some((a.0, 0)), ..self.known(a) }),
            )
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
        let bounds = self.bounds(a).combine(self.bounds(b), |a, b| Some(a.min(b)));
        self.bounded(format_args!("{}min({a}, {b})", Self::prefix::<T>()), bounds)
    }

    pub fn max<T: Scalar>(&self, a: Value<T>, b: Value<T>) -> Value<T> {
        let bounds = self.bounds(a).combine(self.bounds(b), |a, b| Some(a.max(b)));
        self.bounded(format_args!("{}max({a}, {b})", Self::prefix::<T>()), bounds)
    }

    #[track_caller]
    pub fn clamp<T: Scalar>(&self, a: Value<T>, low: Value<T>, high: Value<T>) -> Value<T> {
        let (least, most) = (self.bounds(low), self.bounds(high));
        let is_ordered = match T::CLASS {
            Class::Float => {
                self.fixed(low).zip(self.fixed(high)).is_some_and(|(low, high)| low <= high)
            }
            _ => least.1 <= most.0,
        };
        if !is_ordered {
            let fault = Fault::Other("called clamp with its bounds in the wrong order");
            self.fail_if(format_args!("!({low} <= {high})"), fault, None);
        }
        let bounds = Some(Bounds(least.0, most.1.max(least.0)));
        self.bounded(format_args!("{a} < {low} ? {low} : {a} > {high} ? {high} : {a}"), bounds)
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

    pub fn is_finite<T: Float>(&self, a: Value<T>) -> Value<bool> {
        self.define(format_args!("isfinite({a})"))
    }

    pub(super) fn bounded<T: Scalar>(
        &self,
        text: fmt::Arguments<'_>,
        exact: Option<Bounds>,
    ) -> Value<T> {
        self.exactly(text, exact.map(Known::from))
    }

    /// `exact` is what is known of the result if it does not wrap.
    fn exactly<T: Scalar>(&self, text: fmt::Arguments<'_>, exact: Option<Known>) -> Value<T> {
        let holds = |known: &Known| T::CLASS != Class::Float && T::BOUNDS.covers(known.bounds);
        self.knowing(self.define(text), exact.filter(holds))
    }

    fn prefix<T: Scalar>() -> &'static str {
        if T::CLASS == Class::Float { "f" } else { "" }
    }
}
