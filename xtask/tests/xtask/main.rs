//! xtask as its users meet it, on machines that are laid out in folders.

#![cfg(target_os = "linux")]

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod bundle;
mod epiphany;
mod fetch;
mod install;
mod layers;
mod mock;
mod options;
mod probes;
mod profiles;
mod skips;
mod stored;
mod switches;
mod tree;
