//! The methods of integers, and a float's bits.

use super::bounds::Bounds;
use super::faults::Fault;
use super::types::{Class, Float, Integer};
use super::{Tracer, Value};
use std::fmt;

impl Tracer<'_> {
    pub fn count_ones<T: Integer>(&self, a: Value<T>) -> Value<u32> {
        self.bit_count::<T>(format_args!("popcount({a})"))
    }

    pub fn count_zeros<T: Integer>(&self, a: Value<T>) -> Value<u32> {
        self.count_ones(self.not(a))
    }

    pub fn leading_zeros<T: Integer>(&self, a: Value<T>) -> Value<u32> {
        self.bit_count::<T>(format_args!("clz({a})"))
    }

    pub fn leading_ones<T: Integer>(&self, a: Value<T>) -> Value<u32> {
        self.leading_zeros(self.not(a))
    }

    pub fn trailing_zeros<T: Integer>(&self, a: Value<T>) -> Value<u32> {
        let (own, wide) = (T::unsigned_name(), T::wrapping_name());
        self.bit_count::<T>(format_args!("popcount(({own})(~({wide}){a} & (({wide}){a} - 1)))"))
    }

    pub fn trailing_ones<T: Integer>(&self, a: Value<T>) -> Value<u32> {
        self.trailing_zeros(self.not(a))
    }

    pub fn rotate_left<T: Integer>(&self, a: Value<T>, by: Value<u32>) -> Value<T> {
        let own = T::unsigned_name();
        self.define(format_args!("rotate(({own}){a}, ({own})({by} % {}))", T::BITS))
    }

    pub fn rotate_right<T: Integer>(&self, a: Value<T>, by: Value<u32>) -> Value<T> {
        self.rotate_left(a, self.negate(by))
    }

    pub fn swap_bytes<T: Integer>(&self, a: Value<T>) -> Value<T> {
        self.reverse_fields(a, 8)
    }

    pub fn reverse_bits<T: Integer>(&self, a: Value<T>) -> Value<T> {
        self.reverse_fields(a, 1)
    }

    pub fn is_power_of_two<T: Integer>(&self, a: Value<T>) -> Value<bool> {
        self.define(format_args!("popcount({a}) == 1"))
    }

    #[track_caller]
    pub fn ilog2<T: Integer>(&self, a: Value<T>) -> Value<u32> {
        if self.bounds(a).0 <= 0 {
            self.fail_if(
                format_args!("{a} <= 0"),
                Fault::Other("called ilog2 on a number below 1"),
                None,
            );
        }
        self.bit_count::<T>(format_args!("{} - clz({a})", T::BITS - 1))
    }

    pub fn pow<T: Integer>(&self, a: Value<T>, power: Value<u32>) -> Value<T> {
        let (result, wide) = (self.define(format_args!("1")), T::wrapping_name());
        self.line(format_args!(
            "for ({wide} base = {a}, left = {power}; left; left /= 2, base *= base) if (left & 1) {result} *= base;"
        ));
        result
    }

    pub fn abs_diff<T: Integer>(&self, a: Value<T>, b: Value<T>) -> Value<T::Unsigned> {
        self.define(format_args!("({0})max({a}, {b}) - ({0})min({a}, {b})", T::wrapping_name()))
    }

    pub fn saturating_add<T: Integer>(&self, a: Value<T>, b: Value<T>) -> Value<T> {
        let exact = self.bounds(a).combine(self.bounds(b), i128::checked_add);
        self.bounded(format_args!("add_sat({a}, {b})"), exact.map(saturated::<T>))
    }

    pub fn saturating_sub<T: Integer>(&self, a: Value<T>, b: Value<T>) -> Value<T> {
        let exact = self.bounds(a).combine(self.bounds(b), i128::checked_sub);
        self.bounded(format_args!("sub_sat({a}, {b})"), exact.map(saturated::<T>))
    }

    #[track_caller]
    pub fn rem_euclid<T: Integer>(&self, a: Value<T>, b: Value<T>) -> Value<T> {
        let rest = self.divide("%", a, b);
        if T::CLASS != Class::Signed {
            return rest;
        }
        let (wide, Bounds(least, most)) = (T::wrapping_name(), self.bounds(b));
        let bounds = Bounds(0, (most.max(-least) - 1).max(0));
        self.bounded(format_args!("({wide}){rest} + ({rest} < 0 ? abs({b}) : 0)"), Some(bounds))
    }

    pub fn bits_of<T: Float>(&self, a: Value<T>) -> Value<T::Bits> {
        self.define(format_args!("as_{}({a})", T::unsigned_name()))
    }

    pub fn float_of<T: Float>(&self, bits: Value<T::Bits>) -> Value<T> {
        self.define(format_args!("as_{}({bits})", T::name()))
    }

    fn bit_count<T: Integer>(&self, text: fmt::Arguments<'_>) -> Value<u32> {
        self.bounded(text, Some(Bounds(0, T::BITS as i128)))
    }

    /// Swaps neighbouring fields of so many bits, then neighbouring pairs, and so on.
    fn reverse_fields<T: Integer>(&self, a: Value<T>, bits: usize) -> Value<T> {
        let widths = (bits.ilog2()..T::BITS.ilog2()).map(|power| 1 << power);
        widths.fold(a, |a, width| {
            let (own, low) = (T::unsigned_name(), u64::MAX / ((1u64 << width) + 1));
            self.define(format_args!(
                "(({own}){a} >> {width} & {low:#x}UL) | (({own}){a} & {low:#x}UL) << {width}"
            ))
        })
    }
}

fn saturated<T: Integer>(Bounds(least, most): Bounds) -> Bounds {
    let [least, most] = [least, most].map(|end| end.clamp(T::BOUNDS.0, T::BOUNDS.1));
    Bounds(least, most)
}
