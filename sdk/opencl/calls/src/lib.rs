//! OpenCL's calls as one table, and what follows from it. It exports no symbol, so all can link it.

mod calls;
pub mod driver;
pub mod hook;
pub mod info;
pub mod signature;
pub mod status;
