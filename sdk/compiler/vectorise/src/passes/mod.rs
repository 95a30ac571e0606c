//! Transformations of scalar code.

mod addresses;
mod chains;
mod private;
mod quotients;
mod regions;
mod stops;

pub use addresses::split_addresses;
pub use chains::batch_chains;
pub use private::{PrivateLayout, place_arrays};
pub use quotients::reveal_quotients;
pub use regions::{Region, barrier_blocks, end_blocks_at_barriers, split_at_barriers, states};
pub use stops::record_stops;
