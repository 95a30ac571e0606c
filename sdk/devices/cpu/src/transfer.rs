//! Copies and fills, shared between threads when they are large.

use crate::parallel::{ChunkSize, Threads};
use coprthr_runtime::{
    BoxCopy, BoxFill, BoxLayout, ErrorKind, Helpers, HostMemory, Place, Result, runs, watch,
};

const BRIEF_BYTES: usize = 128 << 10;
/// Large chunks let the C library bypass the cache when that is faster.
const CHUNKS: ChunkSize = ChunkSize { least: 256 << 10, divisor: 2 };
/// A fill is copied from this much of its pattern.
const TILE_BYTES: usize = 8 << 10;

pub fn is_brief(size: [usize; 3]) -> bool {
    size.into_iter().fold(1, usize::saturating_mul) <= BRIEF_BYTES
}

pub fn copy(copy: &BoxCopy, threads: Threads) -> Result<()> {
    let (from, to, size) = copy.parts();
    let (from, to) = (Rows::new(from)?, Rows::to_write(to)?);
    let size = if from.is_dense(size) && to.is_dense(size) { as_one_row(size) } else { size };
    if from.identity() != to.identity() {
        for_each_run(size, threads, |position, bytes| {
            // SAFETY: the operation's bounds were checked, and it holds its memory.
            unsafe { to.at(position).copy_from(from.at(position), bytes) };
        });
    }
    Ok(())
}

pub fn fill(fill: &BoxFill, threads: Threads) -> Result<()> {
    let (to, size, pattern) = fill.parts();
    let to = Rows::to_write(to)?;
    let size = if to.is_dense(size) { as_one_row(size) } else { size };
    if pattern.iter().all(|&byte| byte == pattern[0]) {
        // SAFETY: as in `copy`.
        for_each_run(size, threads, |position, bytes| unsafe {
            to.at(position).write_bytes(pattern[0], bytes)
        });
        return Ok(());
    }
    let step = size[0].clamp(1, TILE_BYTES).next_multiple_of(pattern.len());
    // One more pattern, since a run may start in the middle of one.
    let tile = pattern.repeat(step / pattern.len() + 1);
    for_each_run(size, threads, |position, bytes| {
        let source = tile[position[0] % pattern.len()..].as_ptr();
        for done in (0..bytes).step_by(step) {
            // SAFETY: as in `copy`; the tile has `step` bytes after `source`.
            unsafe {
                to.at(position).add(done).copy_from_nonoverlapping(source, step.min(bytes - done))
            };
        }
    });
    Ok(())
}

struct Rows<'a> {
    memory: &'a HostMemory,
    layout: BoxLayout,
}

impl<'a> Rows<'a> {
    fn new(place: &'a Place) -> Result<Self> {
        let foreign = || ErrorKind::InvalidValue.because("the buffer is another device's");
        Ok(Self { memory: place.host_memory().ok_or_else(foreign)?, layout: place.layout })
    }

    fn to_write(place: &'a Place) -> Result<Self> {
        Self::new(place).inspect(|rows| watch::note_write(rows.at([0; 3]).addr()))
    }

    fn identity(&self) -> (*mut u8, usize, usize) {
        (self.at([0; 3]), self.layout.row_pitch, self.layout.slice_pitch)
    }

    fn is_dense(&self, [bytes, rows, slices]: [usize; 3]) -> bool {
        let BoxLayout { row_pitch, slice_pitch, .. } = self.layout;
        (rows == 1 || row_pitch == bytes) && (slices == 1 || slice_pitch == bytes * rows)
    }

    fn at(&self, [byte, row, slice]: [usize; 3]) -> *mut u8 {
        let BoxLayout { offset, row_pitch, slice_pitch } = self.layout;
        self.memory.address(offset + byte + row * row_pitch + slice * slice_pitch)
    }
}

fn as_one_row(size: [usize; 3]) -> [usize; 3] {
    [size.iter().product(), 1, 1]
}

fn for_each_run(size: [usize; 3], threads: Threads, visit: impl Fn([usize; 3], usize) + Sync) {
    let all = 0..size.iter().product();
    let visit_chunk =
        |chunk| runs(size, chunk).for_each(|(position, bytes)| visit(position, bytes));
    if is_brief(size) {
        visit_chunk(all);
    } else {
        threads.for_chunks(all, CHUNKS, Helpers::Optional, |chunks| chunks.for_each(visit_chunk));
    }
}
