//! Under `cldebug --check`: where the process's buffers are, and which of them nothing has written.

use crate::{Arg, Buffer, KernelLaunch};
use coprthr_abi::check::Block;
use coprthr_support::sync::lock;
use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, LazyLock, Mutex};

static IS_ON: LazyLock<bool> = LazyLock::new(coprthr_support::check::is_on);
/// By address.
static BLOCKS: Mutex<BTreeMap<usize, Arc<Block>>> = Mutex::new(BTreeMap::new());

/// Keeps a block on the list.
pub(crate) struct Watch(usize);

impl Watch {
    pub fn new(buffer: &Buffer, is_blank: bool) -> Option<Self> {
        let start = start_of(buffer).filter(|_| *IS_ON)?;
        let block = Block { addresses: start..start + buffer.bytes(), is_blank: is_blank.into() };
        lock(&BLOCKS).insert(start, block.into());
        Some(Self(start))
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        lock(&BLOCKS).remove(&self.0);
    }
}

pub fn start_of(buffer: &Buffer) -> Option<usize> {
    buffer.host_memory().map(|memory| memory.address(0).addr())
}

/// In the order of their addresses.
pub fn blocks() -> Vec<Arc<Block>> {
    lock(&BLOCKS).values().cloned().collect()
}

pub fn note_write(address: usize) {
    if *IS_ON
        && let Some((_, block)) = lock(&BLOCKS).range(..=address).next_back()
        && block.addresses.contains(&address)
    {
        block.is_blank.store(false, Relaxed);
    }
}

/// A checked kernel notes its own writes, but not those of images or of the functions that it
/// cannot inline. Any other kernel may have written anywhere.
pub fn note_end_of(launch: &KernelLaunch) {
    if !*IS_ON {
        return;
    }
    if !launch.info().is_checked {
        return lock(&BLOCKS).values().for_each(|block| block.is_blank.store(false, Relaxed));
    }
    for (arg, _) in launch.args().iter().zip(&launch.info().args).filter(|(_, info)| !info.is_const)
    {
        let address = match arg {
            Arg::Buffer(buffer) | Arg::Image(buffer, _) => start_of(buffer),
            Arg::Address(address, _) => Some(*address),
            _ => None,
        };
        address.into_iter().for_each(note_write);
    }
}
