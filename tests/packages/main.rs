//! The slow tier: xtask makes each kind of package, which is then installed and used as far as
//! this machine and its emulators allow. `cargo xtask test --all` runs these.

#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

mod clone;
mod debian;
mod elsewhere;
mod emulated;
mod freebsd;
mod images;
mod moved;
mod parallella;
mod prefix;
mod repositories;
mod root;
mod routes;
mod rpm;
mod server;
mod services;
mod source;
mod support;
mod switches;
mod windows;
mod wine;
