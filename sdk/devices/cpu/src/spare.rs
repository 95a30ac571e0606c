//! Large blocks that were just released. A program that makes a temporary buffer for each step would
//! otherwise spend most of its time on the system clearing new pages.
//!
//! A block is kept for long only if the program has shown that it asks again for what it has
//! released. The others share a small allowance.

use memmap2::MmapMut;
use std::collections::VecDeque;
use std::sync::Mutex;

const UNPROVEN_BYTES: usize = 16 << 20;
const REMEMBERED_SIZES: usize = 128;

pub struct Mapping {
    pub pages: MmapMut,
    /// Whether a block that was released before would have done in its place.
    is_proven: bool,
}

/// Only ever tried, never waited for: a child of `fork` may find it locked for good.
pub struct Spares(Mutex<Lists>);

/// Both lists have the newest first.
struct Lists {
    kept: VecDeque<Mapping>,
    /// The sizes of the blocks that went back to the system.
    returned: VecDeque<usize>,
}

impl Spares {
    pub const fn new() -> Self {
        Self(Mutex::new(Lists { kept: VecDeque::new(), returned: VecDeque::new() }))
    }

    /// The newest spare that has this many bytes, and at most a quarter more, or else new pages.
    pub fn take_or_map(&self, bytes: usize) -> Option<Mapping> {
        let fits = |size: usize| size.checked_sub(bytes).is_some_and(|over| over <= bytes / 4);
        let mut is_proven = false;
        if let Ok(mut lists) = self.0.try_lock() {
            if let Some(at) = lists.kept.iter().position(|spare| fits(spare.pages.len())) {
                return lists.kept.remove(at).map(|spare| Mapping { is_proven: true, ..spare });
            }
            is_proven = lists.returned.iter().copied().any(fits);
        }
        let pages = MmapMut::map_anon(bytes).ok().or_else(|| {
            // The spares may be what has used up the process's limit.
            self.0.try_lock().ok()?.kept.clear();
            MmapMut::map_anon(bytes).ok()
        });
        pages.map(|pages| Mapping { pages, is_proven })
    }

    /// The oldest go back to the system if there are then more than `most_bytes`.
    pub fn keep(&self, mapping: Mapping, most_bytes: usize) {
        let Ok(mut lists) = self.0.try_lock() else { return };
        let Lists { kept, returned } = &mut *lists;
        kept.push_front(mapping);
        let (mut all, mut unproven) = (0, 0);
        kept.retain(|spare| {
            let bytes = spare.pages.len();
            let on_trial = if spare.is_proven { 0 } else { bytes };
            let stays = bytes <= most_bytes - all && on_trial <= UNPROVEN_BYTES - unproven;
            if stays {
                (all, unproven) = (all + bytes, unproven + on_trial);
            } else {
                returned.push_front(bytes);
            }
            stays
        });
        returned.truncate(REMEMBERED_SIZES);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: usize = 1 << 20;

    /// Takes and releases a block of each size, and says which were reused.
    fn cycle(spares: &Spares, sizes: impl IntoIterator<Item = usize>) -> Vec<bool> {
        let was_reused = |bytes| {
            let mut mapping = spares.take_or_map(bytes).unwrap();
            let mark = std::mem::replace(&mut mapping.pages[0], 1);
            spares.keep(mapping, 100 * MIB);
            mark == 1
        };
        sizes.into_iter().map(was_reused).collect()
    }

    fn kept(spares: &Spares) -> Vec<usize> {
        spares.0.lock().unwrap().kept.iter().map(|spare| spare.pages.len()).collect()
    }

    #[test]
    fn sizes_that_come_again_are_reused_if_they_fit_closely() {
        let spares = Spares::new();
        assert_eq!(cycle(&spares, [4 * MIB; 2]), [false, true]);
        let large = cycle(&spares, [20 * MIB, 40 * MIB].repeat(3));
        assert_eq!(large, [false, false, false, false, true, true]);
        assert_eq!(cycle(&spares, [39 * MIB, 41 * MIB, 30 * MIB]), [true, false, false]);
    }

    #[test]
    fn the_oldest_goes_first() {
        let spares = Spares::new();
        cycle(&spares, [20, 20, 30, 30, 60, 60, 200, 200].map(|size| size * MIB));
        assert_eq!(kept(&spares), [60 * MIB, 30 * MIB]);
    }

    #[test]
    fn sizes_that_never_come_again_keep_little() {
        let spares = Spares::new();
        cycle(&spares, (0..300).map(|step| 4 * MIB + step * 4096));
        assert!(kept(&spares).iter().sum::<usize>() <= UNPROVEN_BYTES);
    }
}
