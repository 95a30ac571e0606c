//! The options of every GNU `configure` that the SDK has no use for. rpm's `%configure` and
//! Debian's `dh_auto_configure` pass them to all that they build.

use crate::problem::Problem;

/// The SDK installs nothing in these.
const FOLDERS: [&str; 12] = [
    "sbindir",
    "libexecdir",
    "localstatedir",
    "sharedstatedir",
    "runstatedir",
    "oldincludedir",
    "infodir",
    "localedir",
    "htmldir",
    "dvidir",
    "pdfdir",
    "psdir",
];
const SWITCHES: [&str; 4] =
    ["enable-dependency-tracking", "enable-maintainer-mode", "enable-silent-rules", SHARED];
const SHARED: &str = "enable-shared";
const RENAMERS: [&str; 2] = ["program-prefix", "program-suffix"];

pub fn is_switch(name: &str) -> bool {
    SWITCHES.contains(&name)
}

pub fn takes_value(name: &str) -> bool {
    FOLDERS.contains(&name) || RENAMERS.contains(&name) || name == "target"
}

/// Refuses the values that it would be wrong to ignore.
pub fn check(name: &str, value: &str) -> Result<(), Problem> {
    if name == SHARED && value == "no" {
        let fix = "leave it out; --enable-static adds static libraries";
        return Err(Problem::new("the shared libraries cannot be left out").fix(fix));
    }
    if RENAMERS.contains(&name) && !value.is_empty() {
        let what = format!("--{name} must be empty, since the SDK runs its programs by name");
        return Err(Problem::new(what).fix("keep installs apart with --prefix"));
    }
    Ok(())
}
