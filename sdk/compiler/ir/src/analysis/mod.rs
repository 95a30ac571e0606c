//! Facts about a function. Each is computed from a borrowed function and never updated.

pub mod cfg;
pub mod cold;
pub mod liveness;
pub mod loops;
pub mod structure;

use crate::Set;
use std::hash::Hash;

/// `starts`, and all that following `next` leads to from them.
pub fn reachable<T: Copy + Eq + Hash, Next: IntoIterator<Item = T>>(
    starts: impl IntoIterator<Item = T>,
    mut next: impl FnMut(T) -> Next,
) -> Set<T> {
    let (mut pending, mut found) = (Vec::from_iter(starts), Set::default());
    while let Some(node) = pending.pop() {
        if found.insert(node) {
            pending.extend(next(node));
        }
    }
    found
}
