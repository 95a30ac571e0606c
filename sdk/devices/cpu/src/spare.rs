//! Large blocks that were just released. A program that makes a temporary buffer for each step would
//! otherwise spend most of its time on the system clearing new pages.

use memmap2::MmapMut;
use std::collections::VecDeque;
use std::sync::Mutex;

const MOST_BYTES: usize = if usize::BITS == 64 { 256 << 20 } else { 32 << 20 };

/// Only ever tried, never waited for: a child of `fork` may find it locked for good.
pub struct Spares(Mutex<VecDeque<MmapMut>>);

impl Spares {
    pub const fn new() -> Self {
        Self(Mutex::new(VecDeque::new()))
    }

    /// The newest mapping that has this many bytes, and at most a quarter more.
    pub fn take(&self, bytes: usize) -> Option<MmapMut> {
        let mut spares = self.0.try_lock().ok()?;
        let fits =
            |spare: &MmapMut| spare.len().checked_sub(bytes).is_some_and(|over| over <= bytes / 4);
        let at = spares.iter().position(fits)?;
        spares.remove(at)
    }

    pub fn keep(&self, mapping: MmapMut) {
        if mapping.len() <= MOST_BYTES
            && let Ok(mut spares) = self.0.try_lock()
        {
            spares.push_front(mapping);
            while spares.iter().map(|spare| spare.len()).sum::<usize>() > MOST_BYTES {
                spares.pop_back();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_close_fit_is_reused_and_the_oldest_goes_first() {
        let (spares, third) = (Spares::new(), MOST_BYTES / 3);
        for bytes in [third / 2, third, third, third, 2 * MOST_BYTES] {
            spares.keep(MmapMut::map_anon(bytes).unwrap());
        }
        let taken = [third / 2, third + 1, third - 1]
            .map(|bytes| spares.take(bytes).map(|spare| spare.len()));
        assert_eq!(taken, [None, None, Some(third)]);
    }
}
