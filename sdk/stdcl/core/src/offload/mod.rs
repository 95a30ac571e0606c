//! What `offload!` expands to: a tracer that writes a kernel as its methods are called.
//!
//! Every access is checked, against the slice and, if the loop writes that slice, against the
//! iteration's own part of it. So a kernel cannot leave its buffers or race with itself. The tracer
//! knows the loop's sizes, and leaves a check out of the kernel where it can make it beforehand.

mod bits;
mod bounds;
mod compound;
mod control;
mod faults;
mod launch;
mod operations;
mod reduction;
mod resident;
mod sequences;
mod types;

pub use compound::Types;
pub use resident::Resident;
pub use sequences::Capture;
pub use types::{DeviceType, Fold};

use bounds::{Bounds, Knowledge, Known};
use faults::Site;
use launch::Parameter;
use reduction::Reduction;
use std::any::Any;
use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt::{self, Write};
use std::marker::PhantomData;
use types::{Integer, Scalar};

#[derive(Default)]
pub struct Tracer<'a>(RefCell<Trace<'a>>);

#[derive(Default)]
struct Trace<'a> {
    parameters: Vec<(String, Parameter<'a>)>,
    reductions: Vec<Reduction<'a>>,
    types: Types,
    body: String,
    variables: usize,
    knowledge: Knowledge,
    /// Constants and arguments.
    fixed: HashMap<usize, Box<dyn Any>>,
    /// The checks that the kernel makes.
    sites: Vec<Site>,
    /// Device functions that are being traced, each inside the one before.
    open_calls: usize,
    /// Why the loop cannot run at all.
    refusal: Option<String>,
    iterations: Option<u64>,
    /// The value of the loop's counter in its first iteration.
    first: usize,
    /// The address of the first slice that it writes, and the bytes for each iteration.
    lead: Option<(usize, usize)>,
}

/// A variable of the kernel, or a name for a place in one or in a slice. Only what
/// [`Tracer::variable`] and [`Tracer::declare`] make, and places, are ever assigned to.
#[derive(Clone, Copy)]
pub struct Value<T>(usize, PhantomData<T>);

impl<T> fmt::Display for Value<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "v{}", self.0)
    }
}

impl<'a> Tracer<'a> {
    pub fn new() -> Self {
        Self::default()
    }

    /// A value from the host, which becomes an argument of the kernel.
    pub fn scalar<T: DeviceType>(&self, value: T) -> Value<T> {
        self.fix(self.parameter("", "", Parameter::value(value)), value)
    }

    /// The iteration's number, from 0. All that the loop goes over is known by now.
    pub fn position(&self) -> Value<usize> {
        let last = self.0.borrow().iterations.unwrap_or(0).saturating_sub(1);
        self.knowing(self.define(format_args!("position")), Some(Known::position(last)))
    }

    pub fn over_range<T: Integer>(
        &self,
        [start, end]: [T; 2],
        is_inclusive: bool,
        is_counter: bool,
    ) {
        let count = end.bits() - start.bits() + i128::from(is_inclusive);
        self.limit(count.clamp(0, u64::MAX.into()) as u64);
        if is_counter {
            self.0.borrow_mut().first = start.bits() as usize;
        }
    }

    pub fn counter<T: Integer>(&self, start: T) -> Value<T> {
        self.arithmetic("+", self.scalar(start), self.cast(self.position()))
    }

    pub fn declare<T: DeviceType>(&self) -> Value<T> {
        self.define(format_args!("{{0}}"))
    }

    /// A copy, of which nothing is known.
    pub fn variable<T: DeviceType>(&self, value: Value<T>) -> Value<T> {
        self.define(format_args!("{value}"))
    }

    /// A copy that is never assigned to.
    pub fn hold<T: DeviceType>(&self, value: Value<T>) -> Value<T> {
        if self.0.borrow().knowledge.has(value.0) { value } else { self.variable(value) }
    }

    pub fn assign<T: DeviceType>(&self, place: Value<T>, value: Value<T>) {
        self.line(format_args!("{place} = {value};"));
    }

    fn limit(&self, iterations: u64) {
        let limit = &mut self.0.borrow_mut().iterations;
        *limit = Some(limit.map_or(iterations, |known| known.min(iterations)));
    }

    fn fix<T: DeviceType>(&self, name: Value<T>, value: T) -> Value<T> {
        self.0.borrow_mut().fixed.insert(name.0, Box::new(value));
        self.knowing(name, value.as_integer().map(|number| Bounds::at(number).into()))
    }

    fn fixed<T: DeviceType>(&self, name: Value<T>) -> Option<T> {
        self.0.borrow().fixed.get(&name.0)?.downcast_ref().copied()
    }

    fn known<T: Scalar>(&self, value: Value<T>) -> Known {
        self.0.borrow().knowledge.of(value.0, T::BOUNDS)
    }

    fn bounds<T: Scalar>(&self, value: Value<T>) -> Bounds {
        self.known(value).bounds
    }

    fn knowing<T>(&self, value: Value<T>, known: Option<Known>) -> Value<T> {
        known.into_iter().for_each(|known| self.0.borrow_mut().knowledge.set(value.0, known));
        value
    }

    fn parameter<T: DeviceType>(
        &self,
        before: &str,
        after: &str,
        parameter: Parameter<'a>,
    ) -> Value<T> {
        let (name, kind) = (self.fresh(), self.type_name::<T>());
        self.0.borrow_mut().parameters.push((format!("{before}{kind}{after} {name}"), parameter));
        name
    }

    fn define<T: DeviceType>(&self, value: fmt::Arguments<'_>) -> Value<T> {
        let (name, kind) = (self.fresh(), self.type_name::<T>());
        self.line(format_args!("{kind} {name} = {value};"));
        name
    }

    fn place<T>(&self, text: fmt::Arguments<'_>) -> Value<T> {
        let name = self.fresh();
        self.line(format_args!("#define {name} {text}"));
        name
    }

    fn type_name<T: DeviceType>(&self) -> String {
        T::declare(&mut self.0.borrow_mut().types)
    }

    fn fresh<T>(&self) -> Value<T> {
        let mut trace = self.0.borrow_mut();
        trace.variables += 1;
        Value(trace.variables, PhantomData)
    }

    fn line(&self, text: fmt::Arguments<'_>) {
        let Trace { body, knowledge, .. } = &mut *self.0.borrow_mut();
        let _ = writeln!(body, "{:indent$}{text}", "", indent = 4 * (knowledge.depth() + 2));
    }
}
