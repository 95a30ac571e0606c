//! What can be indexed and iterated over: slices from the host, chunks of them, and arrays.

use super::bounds::Bounds;
use super::faults::Fault;
use super::launch::{Memory, Parameter};
use super::types::DeviceType;
use super::{Tracer, Value};

#[derive(Clone, Copy)]
pub struct Slice<T> {
    data: Value<T>,
    len: usize,
    traced_len: Value<usize>,
    /// If it is written: the elements that belong to each iteration.
    row: Option<usize>,
}

/// The part of a slice that `chunks` gives one iteration.
#[derive(Clone, Copy)]
pub struct Chunk<T> {
    slice: Slice<T>,
    start: Value<usize>,
    len: Value<usize>,
}

/// Lends host data to a loop.
pub trait Capture<T> {
    fn offload_input<'a>(&'a self, tracer: &Tracer<'a>) -> Slice<T>;
    fn offload_output<'a>(&'a mut self, tracer: &Tracer<'a>, row: usize) -> Slice<T>;
}

impl<T: DeviceType> Capture<T> for [T] {
    fn offload_input<'a>(&'a self, tracer: &Tracer<'a>) -> Slice<T> {
        tracer.slice(Memory::input(self), self.len(), None)
    }

    fn offload_output<'a>(&'a mut self, tracer: &Tracer<'a>, row: usize) -> Slice<T> {
        let len = self.len();
        tracer.slice(Memory::output(self), len, Some(row))
    }
}

#[diagnostic::on_unimplemented(message = "offload! indexes only slices and arrays")]
pub trait Sequence: Copy {
    type Element;

    fn length(self, tracer: &Tracer<'_>) -> Value<usize>;

    /// The index is below the length.
    fn element(self, tracer: &Tracer<'_>, index: Value<usize>) -> Value<Self::Element>;

    /// The elements that belong to each iteration, if it may use no others.
    fn row(self) -> Option<usize> {
        None
    }
}

impl<T: Copy> Sequence for Slice<T> {
    type Element = T;

    fn length(self, _: &Tracer<'_>) -> Value<usize> {
        self.traced_len
    }

    fn element(self, tracer: &Tracer<'_>, index: Value<usize>) -> Value<T> {
        tracer.place(format_args!("{}[{index}]", self.data))
    }

    fn row(self) -> Option<usize> {
        self.row
    }
}

impl<T: Copy> Sequence for Chunk<T> {
    type Element = T;

    fn length(self, _: &Tracer<'_>) -> Value<usize> {
        self.len
    }

    fn element(self, tracer: &Tracer<'_>, index: Value<usize>) -> Value<T> {
        tracer.place(format_args!("{}[{} + {index}]", self.slice.data, self.start))
    }
}

impl<T: Copy, const N: usize> Sequence for Value<[T; N]> {
    type Element = T;

    fn length(self, tracer: &Tracer<'_>) -> Value<usize> {
        tracer.constant(N)
    }

    fn element(self, tracer: &Tracer<'_>, index: Value<usize>) -> Value<T> {
        tracer.place(format_args!("{self}.at[{index}]"))
    }
}

impl<'a> Tracer<'a> {
    pub(super) fn slice<T: DeviceType>(
        &self,
        memory: Memory<'a>,
        len: usize,
        row: Option<usize>,
    ) -> Slice<T> {
        if let Some(row) = row.filter(|_| memory.resident.is_none()) {
            self.0
                .borrow_mut()
                .lead
                .get_or_insert((memory.start.addr(), row.saturating_mul(size_of::<T>())));
        }
        let space = if row.is_some() { "__global " } else { "__global const " };
        let data = self.parameter(space, "*", Parameter::Memory(memory));
        Slice { data, len, traced_len: self.scalar(len), row }
    }

    pub fn length(&self, sequence: impl Sequence) -> Value<usize> {
        sequence.length(self)
    }

    /// A place, for a position of a loop over the sequence.
    pub fn item<S: Sequence>(&self, sequence: S, position: Value<usize>) -> Value<S::Element> {
        sequence.element(self, position)
    }

    /// A place, for any index.
    #[track_caller]
    pub fn at<S: Sequence>(
        &self,
        sequence: S,
        index: Value<usize>,
        name: &'static str,
    ) -> Value<S::Element> {
        let len = sequence.length(self);
        if self.bounds(index).1 >= self.bounds(len).0 {
            let fault = Fault::Index(name, self.bounds(len).point());
            self.fail_if(format_args!("{index} >= {len}"), fault, Some(index));
        }
        if let Some(width) = sequence.row().filter(|&width| !self.is_own(index, width)) {
            let elements = self.bounds(len).0 as usize;
            let [width, rows] = [width, elements.div_ceil(width.max(1))].map(|it| self.scalar(it));
            let is_others = format_args!("row >= {rows} || {index} - row * {width} >= {width}");
            self.fail_if(is_others, Fault::Overlap(name), Some(index));
        }
        sequence.element(self, index)
    }

    fn is_own(&self, index: Value<usize>, width: usize) -> bool {
        let (known, first, width) =
            (self.known(index), self.0.borrow().first as i128, width as i128);
        let own =
            first.checked_mul(width).map(|start| Bounds(start, start.saturating_add(width - 1)));
        known.step == width && own.is_some_and(|own| own.covers(known.rest))
    }

    pub fn over_slice<T>(&self, slice: Slice<T>) {
        self.limit(slice.len as u64);
    }

    pub fn over_chunks<T>(&self, slice: Slice<T>, width: usize, is_exact: bool) {
        if width == 0 {
            self.0.borrow_mut().refusal = Some("the loop's chunks have a size of 0".into());
        }
        let width = width.max(1);
        self.limit(if is_exact { slice.len / width } else { slice.len.div_ceil(width) } as u64);
    }

    pub fn chunk<T>(&self, slice: Slice<T>, width: usize) -> Chunk<T> {
        let width = self.scalar(width);
        let start = self.arithmetic("*", self.position(), width);
        let len = self.min(width, self.arithmetic("-", slice.traced_len, start));
        Chunk { slice, start, len }
    }
}
