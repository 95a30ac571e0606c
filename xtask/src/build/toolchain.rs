//! The target's C compiler and Rust library, in the forms that Cargo and rustc take.

use crate::plan::Plan;
use crate::process::{self, Run, quote};
use crate::target::System;
use crate::{files, workspace};
use anyhow::Result;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

const FREEBSD_NOTE: &str = include_str!("../../../packaging/cross/freebsd-note.s");
const ZIG_FILTER: &str = include_str!("../../../packaging/cross/zig-cc.sh");

/// The C compiler as one program. Its path depends only on what it runs, since Cargo relinks
/// when the path changes.
pub fn c_compiler(plan: &Plan) -> Result<PathBuf> {
    let tools = &plan.tools;
    if let [program] = &tools.cc[..] {
        return Ok(program.into());
    }
    let command = process::quote_all(&tools.cc);
    let preamble = if tools.cc_is_zig { ZIG_FILTER } else { "#!/bin/sh\n" };
    let mut script = preamble.to_owned();
    if tools.cc_is_zig && plan.target.system == System::FreeBsd {
        let note = folder().join("freebsd-note.s");
        files::update(&note, FREEBSD_NOTE.as_bytes(), 0o644)?;
        let add_note = format!("set -- {} \"$@\"", quote(note));
        script += &format!("case \" $* \" in *' -c '* | *' -E '*) ;; *) {add_note} ;; esac\n");
    }
    script += &format!("exec {command} \"$@\"\n");
    let name = format!("{}-{}-cc", plan.target.name(), &files::sha256(script.as_bytes())[..8]);
    let path = folder().join(name);
    files::update(&path, script.as_bytes(), 0o755)?;
    Ok(path)
}

pub fn archiver(plan: &Plan) -> Result<Command> {
    if plan.tools.cc_is_zig {
        return Ok(process::command(&[&plan.tools.cc[0], "ar"]));
    }
    Ok(Command::new(process::command(&plan.tools.cc).arg("-print-prog-name=ar").read()?.trim()))
}

/// Unlike `-Wl,`, this leaves commas in paths alone.
pub fn for_linker(flag: &str, path: impl Into<OsString>) -> [OsString; 4] {
    ["-Xlinker".into(), flag.into(), "-Xlinker".into(), path.into()]
}

/// Holds what the builds of all plans share.
pub fn folder() -> PathBuf {
    workspace::target_dir().join("toolchain")
}

/// Flags for every crate of the target. They leave no folder of this machine in the binaries.
pub fn rust_flags(plan: &Plan) -> Vec<String> {
    let mut flags = vec![remap(workspace::root(), "."), remap(&workspace::target_dir(), "target")];
    flags.extend(registry_remaps());
    flags.extend(page_size_flag(plan).map(|flag| format!("-Clink-arg={flag}")));
    flags
        .extend(plan.tools.rust_sysroot.iter().map(|root| format!("--sysroot={}", root.display())));
    flags
}

/// Android 15 has devices with pages of 16 KB, and NDKs before r28 align for 4 KB.
pub fn page_size_flag(plan: &Plan) -> Option<&'static str> {
    (plan.target.system == System::Android).then_some("-Wl,-z,max-page-size=16384")
}

pub fn registry_remaps() -> Vec<String> {
    let home = std::env::home_dir().unwrap_or_default();
    let cargo_home =
        std::env::var_os("CARGO_HOME").map_or_else(|| home.join(".cargo"), PathBuf::from);
    let registries = files::matching(&cargo_home, "registry/src/*");
    registries.iter().map(|registry| remap(registry, "crates")).collect()
}

/// The flag that makes binaries name the sources in `from` as if they were in `to`.
pub fn remap(from: &Path, to: &str) -> String {
    format!("--remap-path-prefix={}={to}", from.display())
}

/// rustc for the plan's target.
pub fn rustc(plan: &Plan) -> Command {
    let mut rustc = process::rustc();
    rustc.args(["--target", &plan.target.rust_triple()]).args(rust_flags(plan));
    rustc
}
