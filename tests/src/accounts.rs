//! Two unprivileged accounts that share a folder, as all users share `/tmp`.
//!
//! ```text
//! let Accounts { owner, stranger, .. } = Accounts::with(&["stdcl"]);
//! stranger.run("mkfifo kernel.cl").succeeds();
//! owner.run("cc launch.c $INC $LIB -lstdcl; ./a.out").passes();
//! ```

use crate::{Work, prefix};
use std::process::Command;
use tempfile::TempDir;

/// Above the ids that systems hand out to people and services. They need no entry in `/etc/passwd`.
pub const OWNER: u32 = 65_501;
pub const STRANGER: u32 = 65_502;

/// Each has a home folder and a kernel cache of its own, and owns what its `write` makes.
pub struct Accounts {
    pub owner: Work,
    pub stranger: Work,
    /// For what only root can arrange.
    pub root: Work,
}

impl Accounts {
    /// As [`Work::with`]. The test also needs `root`.
    pub fn with(programs: &[&str]) -> Self {
        let installed = prefix();
        let can_switch = as_user(STRANGER, "true").status().is_ok_and(|status| status.success());
        assert!(can_switch, "acting as two other users takes root and `setpriv`");
        // The checkout and TMPDIR may be closed to others, so they get a copy of the SDK.
        let folder = TempDir::new_in("/tmp").unwrap();
        let copy = folder.path().join(".installed");
        let root = Work::in_folder(folder, copy, programs).env("INSTALLED", installed);
        let root = root.env("COPRTHR_CACHE_DIR", root.path("home/cache"));
        root.run("cp -RP \"$INSTALLED/.\" \"$PREFIX\"; chmod -R a+rX,go-w .; chmod 1777 .")
            .succeeds();
        let [owner, stranger] = [OWNER, STRANGER].map(|user| {
            let home = root.path(format!("home-{user}"));
            let work = Work { user: Some(user), ..root.clone() };
            let work = work.env("COPRTHR_CACHE_DIR", home.join("cache")).env("HOME", home);
            work.run("mkdir \"$HOME\"").succeeds();
            work
        });
        Self { owner, stranger, root }
    }
}

/// Starts `program` in place, so a test that ends the command ends the program.
pub(crate) fn as_user(user: u32, program: &str) -> Command {
    let mut command = Command::new("setpriv");
    command.args([format!("--reuid={user}"), format!("--regid={user}")]).arg("--clear-groups");
    command.args(["sh", "-c", "umask 022; exec \"$@\"", "sh", program]);
    command
}
