//! Variables from outside that all iterations add to, or fold into in another way.
//!
//! Each work-item folds several iterations into a total of its own, and the host folds those.

use super::types::{Fold, Scalar};
use super::{Tracer, Value};

pub struct Reduction<'a> {
    pub kind: &'static str,
    pub total: String,
    pub start: String,
    pub bytes: usize,
    pub finish: Finish<'a>,
}

/// Takes the work-items' totals.
type Finish<'a> = Box<dyn FnOnce(&[u8]) + 'a>;

impl<'a> Tracer<'a> {
    /// Returns the work-item's total.
    pub fn reduction<T: Scalar>(&self, variable: &'a mut T, fold: Fold) -> Value<T> {
        let (total, _) = (self.fresh(), self.type_name::<T>());
        let finish =
            Box::new(move |totals: &[u8]| *variable = variable.fold(fold, folded(totals, fold)));
        self.0.borrow_mut().reductions.push(Reduction {
            kind: T::name(),
            total: total.to_string(),
            start: T::neutral(fold).literal(),
            bytes: size_of::<T>(),
            finish,
        });
        total
    }
}

/// In halves, which keeps the rounding error of a long sum small.
fn folded<T: Scalar>(totals: &[u8], fold: Fold) -> T {
    const SHORT: usize = 32;
    let count = totals.len() / size_of::<T>();
    if count <= SHORT {
        let each = totals.chunks_exact(size_of::<T>()).map(T::from_bytes);
        return each.fold(T::neutral(fold), |all, one| all.fold(fold, one));
    }
    let (first, second) = totals.split_at(count / 2 * size_of::<T>());
    folded::<T>(first, fold).fold(fold, folded(second, fold))
}
