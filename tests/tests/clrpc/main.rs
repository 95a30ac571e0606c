//! CLRPC: unchanged programs through `clrpcd`. Every server is the test's own, on loopback or in
//! the test's own network namespace.

#![cfg(target_os = "linux")]

mod devices;
mod faults;
mod network;
mod programs;
mod server;
mod timeouts;
mod wire;

use coprthr_tests::Work;

/// Builds these programs of `programs/clrpc`.
fn build(programs: &str) -> Work {
    let work = Work::with(&["clrpc"]);
    let cc =
        "cc -O1 -Wall -Wextra -Werror $name.c $INC $LIB -o $name -Wl,--as-needed -lstdcl -locl";
    work.run(&format!("for name in {programs}; do {cc}; done")).prints("");
    work
}
