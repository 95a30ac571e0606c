//! libocl. Its functions are the loader's own, which Rust programs can also have built in.

extern crate coprthr_opencl_loader as _;
