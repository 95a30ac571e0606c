//! Transformations of scalar code.

mod addresses;
mod canonical;
mod chains;
mod clean;
pub(crate) mod copy;
mod private;
mod promote;
mod regions;
mod specialise;
mod stops;

pub use addresses::split_addresses;
pub use canonical::canonicalise;
pub use chains::batch_chains;
pub use clean::clean;
pub use private::{PrivateLayout, place_arrays};
pub use promote::promote_variables;
pub use regions::{Region, split_at_barriers, states};
pub use specialise::specialise;
pub use stops::record_stops;
