//! Each thread keeps its scratch block from one launch to the next.

use crate::memory::Block;
use std::cell::Cell;

const LEAST_BYTES: usize = 16 << 10;
/// A larger block goes back to the system after its launch.
const MOST_KEPT_BYTES: usize = 16 << 20;

thread_local!(static SPARE: Cell<Option<Block>> = const { Cell::new(None) });

pub struct Scratch(Option<Block>);

impl Scratch {
    pub fn take(bytes: usize) -> Option<Self> {
        // Thread-local storage is already gone in exit handlers, which may still run kernels.
        let spare =
            SPARE.try_with(Cell::take).ok().flatten().filter(|block| block.bytes() >= bytes);
        spare.or_else(|| Block::new(bytes.max(LEAST_BYTES))).map(|block| Self(Some(block)))
    }

    pub fn as_ptr(&self) -> *mut u8 {
        self.0.as_ref().expect("only `drop` takes it").as_ptr()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let block = self.0.take().filter(|block| block.bytes() <= MOST_KEPT_BYTES);
        let _ = SPARE.try_with(|spare| spare.set(block));
    }
}
