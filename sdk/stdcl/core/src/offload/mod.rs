//! What `offload!` expands to: a tracer that writes a kernel as its methods are called.
//!
//! Every access is checked, against the slice and, if the loop writes that slice, against the
//! iteration's own part of it. So a kernel cannot leave its buffers or race with itself.

mod launch;
mod operations;
mod types;

use bytemuck::Pod;
use launch::Parameter;
use std::cell::RefCell;
use std::fmt::{self, Write};
use std::marker::PhantomData;
use types::{Class, Integer, Scalar};

#[derive(Default)]
pub struct Tracer<'a>(RefCell<Trace<'a>>);

#[derive(Default)]
struct Trace<'a> {
    parameters: Vec<(String, Parameter<'a>)>,
    body: String,
    depth: usize,
    variables: usize,
    uses_double: bool,
    iterations: Option<u64>,
    /// The value of the loop's counter in its first iteration.
    first: usize,
}

/// A variable of the kernel.
#[derive(Clone, Copy)]
pub struct Value<T>(usize, PhantomData<T>);

#[derive(Clone, Copy)]
pub struct Slice<T> {
    data: Value<T>,
    len: usize,
    traced_len: Value<usize>,
    /// If it is written: the elements that belong to each iteration, and how many such rows there are.
    rows: Option<[Value<usize>; 2]>,
}

#[derive(Clone, Copy)]
enum Fault {
    Index = 1,
    Overlap,
    Division,
    Clamp,
}

impl<T> fmt::Display for Value<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "v{}", self.0)
    }
}

impl<'a> Tracer<'a> {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn scalar<T: Scalar>(&self, value: T) -> Value<T> {
        self.parameter("", "", Parameter::Value(value.bytes()))
    }

    pub fn input<T: Scalar + Pod>(&self, slice: &'a [T]) -> Slice<T> {
        let data =
            self.parameter("__global const ", "*", Parameter::Input(bytemuck::cast_slice(slice)));
        Slice { data, len: slice.len(), traced_len: self.scalar(slice.len()), rows: None }
    }

    pub fn output<T: Scalar + Pod>(&self, slice: &'a mut [T], row: usize) -> Slice<T> {
        let len = slice.len();
        let data =
            self.parameter("__global ", "*", Parameter::Output(bytemuck::cast_slice_mut(slice)));
        let rows =
            [row, if row == 0 { 0 } else { len.div_ceil(row) }].map(|count| self.scalar(count));
        Slice { data, len, traced_len: self.scalar(len), rows: Some(rows) }
    }

    /// The iteration's number, from 0.
    pub fn position(&self) -> Value<usize> {
        self.define(format_args!("position"))
    }

    pub fn over_range<T: Integer>(
        &self,
        [start, end]: [T; 2],
        is_inclusive: bool,
        is_counter: bool,
    ) -> Value<T> {
        self.limit(
            (end.bits() - start.bits() + i128::from(is_inclusive)).clamp(0, u64::MAX.into()) as u64,
        );
        if is_counter {
            self.0.borrow_mut().first = start.bits() as usize;
        }
        self.arithmetic("+", self.scalar(start), self.cast(self.position()))
    }

    pub fn over_slice<T>(&self, slice: Slice<T>) {
        self.limit(slice.len as u64);
    }

    pub fn load<T: Scalar>(&self, slice: Slice<T>, index: Value<usize>) -> Value<T> {
        self.check(slice, index);
        self.define(format_args!("{}[{index}]", slice.data))
    }

    pub fn store<T: Scalar>(&self, slice: Slice<T>, index: Value<usize>, value: Value<T>) {
        assert!(slice.rows.is_some(), "only an output is written");
        self.check(slice, index);
        self.line(format_args!("{}[{index}] = {value};", slice.data));
    }

    pub fn declare<T: Scalar>(&self) -> Value<T> {
        self.define(format_args!("0"))
    }

    pub fn variable<T: Scalar>(&self, value: Value<T>) -> Value<T> {
        self.define(format_args!("{value}"))
    }

    pub fn assign<T: Scalar>(&self, variable: Value<T>, value: Value<T>) {
        self.line(format_args!("{variable} = {value};"));
    }

    pub fn begin_if(&self, condition: Value<bool>) {
        self.begin(format_args!("if ({condition})"));
    }

    pub fn begin_else(&self) {
        self.end();
        self.begin(format_args!("else"));
    }

    pub fn begin_loop(&self) {
        self.begin(format_args!("for (;;)"));
    }

    /// Returns the loop's variable.
    pub fn begin_for<T: Integer>(
        &self,
        start: Value<T>,
        end: Value<T>,
        is_inclusive: bool,
    ) -> Value<T> {
        let (at, end) = (self.variable(start), self.variable(end));
        if is_inclusive {
            // Counting past the end could wrap.
            let more = self.compare("<=", at, end);
            self.begin(format_args!("for (; {more}; {more} = {at} < {end}, {at} += {more})"));
        } else {
            self.begin(format_args!("for (; {at} < {end}; {at}++)"));
        }
        self.variable(at)
    }

    pub fn break_unless(&self, condition: Value<bool>) {
        self.line(format_args!("if (!{condition}) break;"));
    }

    /// `break`, `continue` or `return`.
    pub fn jump(&self, word: &str) {
        self.line(format_args!("{word};"));
    }

    pub fn end(&self) {
        self.0.borrow_mut().depth -= 1;
        self.line(format_args!("}}"));
    }

    fn check<T>(&self, slice: Slice<T>, index: Value<usize>) {
        self.fail_if(format_args!("{index} >= {}", slice.traced_len), Fault::Index);
        if let Some([width, count]) = slice.rows {
            self.fail_if(
                format_args!("row >= {count} || {index} - row * {width} >= {width}"),
                Fault::Overlap,
            );
        }
    }

    fn fail_if(&self, condition: fmt::Arguments<'_>, fault: Fault) {
        self.line(format_args!("if ({condition}) {{ *fault = {}; return; }}", fault as u32));
    }

    fn limit(&self, iterations: u64) {
        let limit = &mut self.0.borrow_mut().iterations;
        *limit = Some(limit.map_or(iterations, |known| known.min(iterations)));
    }

    fn parameter<T: Scalar>(
        &self,
        before: &str,
        after: &str,
        parameter: Parameter<'a>,
    ) -> Value<T> {
        let name = self.fresh();
        self.0
            .borrow_mut()
            .parameters
            .push((format!("{before}{}{after} {name}", T::name()), parameter));
        name
    }

    fn define<T: Scalar>(&self, value: fmt::Arguments<'_>) -> Value<T> {
        let name = self.fresh();
        self.line(format_args!("{} {name} = {value};", T::name()));
        name
    }

    fn fresh<T: Scalar>(&self) -> Value<T> {
        let mut trace = self.0.borrow_mut();
        trace.uses_double |= T::CLASS == Class::Float && T::BITS == 64;
        trace.variables += 1;
        Value(trace.variables, PhantomData)
    }

    fn begin(&self, head: fmt::Arguments<'_>) {
        self.line(format_args!("{head} {{"));
        self.0.borrow_mut().depth += 1;
    }

    fn line(&self, text: fmt::Arguments<'_>) {
        let Trace { body, depth, .. } = &mut *self.0.borrow_mut();
        let _ = writeln!(body, "{:indent$}{text}", "", indent = 4 * (*depth + 1));
    }
}
