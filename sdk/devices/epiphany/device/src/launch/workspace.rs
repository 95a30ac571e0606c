//! Where a thread has its stack, its scratch block and its arguments: in the core as far as there
//! is room, in that order, and otherwise in an overflow block of shared memory.

use crate::layout::LOCAL_BYTES;
use coprthr_abi::call::BLOCK_ALIGN;

/// A callee may use a few bytes above the stack pointer that it is given.
const ABOVE_STACK: u32 = 16;

pub struct Workspace {
    stack_end: Slot,
    scratch: Slot,
    args: Slot,
    /// For each thread.
    pub overflow_bytes: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Slot {
    Core(u32),
    Overflow(usize),
}

impl Workspace {
    pub fn new(code_end: u32, stack_bytes: usize, scratch_bytes: usize, args_bytes: usize) -> Self {
        let mut free = (code_end as usize).next_multiple_of(BLOCK_ALIGN)..LOCAL_BYTES as usize;
        let mut overflow_bytes = 0;
        let stack_bytes = stack_bytes.next_multiple_of(BLOCK_ALIGN);
        let stack_end = if stack_bytes <= free.len() {
            free.end -= stack_bytes;
            Slot::Core(LOCAL_BYTES)
        } else {
            overflow_bytes = stack_bytes;
            Slot::Overflow(stack_bytes)
        };
        let [scratch, args] = [scratch_bytes, args_bytes].map(|bytes| {
            let bytes = bytes.next_multiple_of(BLOCK_ALIGN);
            if bytes <= free.len() {
                free.start += bytes;
                Slot::Core((free.start - bytes) as u32)
            } else {
                overflow_bytes += bytes;
                Slot::Overflow(overflow_bytes - bytes)
            }
        });
        Self { stack_end, scratch, args, overflow_bytes }
    }

    /// The stack pointer, the scratch block and the arguments of the thread with this overflow.
    pub fn addresses(&self, overflow: u32) -> [u32; 3] {
        let address = |spot| match spot {
            Slot::Core(address) => address,
            Slot::Overflow(offset) => overflow + offset as u32,
        };
        [address(self.stack_end) - ABOVE_STACK, address(self.scratch), address(self.args)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_does_not_fit_overflows() {
        let place = |stack, scratch| {
            let workspace = Workspace::new(0x1001, stack, scratch, 8);
            (workspace.addresses(0x8e00_0000), workspace.overflow_bytes)
        };
        assert_eq!(place(0x800, 0x100), ([0x7ff0, 0x1080, 0x1180], 0));
        assert_eq!(place(0x800, 0x6780), ([0x7ff0, 0x1080, 0x8e00_0000], 0x80));
        assert_eq!(place(0x800, 0x6781), ([0x7ff0, 0x8e00_0000, 0x1080], 0x6800));
        assert_eq!(place(0x7000, 0x100), ([0x8e00_6ff0, 0x1080, 0x1180], 0x7000));
    }
}
