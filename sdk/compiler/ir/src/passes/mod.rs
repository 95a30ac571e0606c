//! Transformations that keep what a function computes.

mod canonical;
mod clean;
pub mod copy;
mod promote;
pub mod roots;
mod specialise;

pub use canonical::canonicalise;
pub use clean::clean;
pub use promote::promote_variables;
pub use specialise::{FloatSupport, specialise};
