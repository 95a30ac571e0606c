//! Finds and runs the C compiler for Epiphany.

use crate::esdk::{Esdk, variable};
use coprthr_support::{config, layout};
use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

const VARIABLE: &str = "COPRTHR_EPIPHANY_CC";
/// Where `cargo xtask fetch` puts it, below its cache; and a cross kit, below `lib/coprthr`.
const FETCHED: &str = "epiphany-elf/bin/epiphany-elf-gcc";

pub struct Toolchain(PathBuf);

impl Toolchain {
    /// The error says where it looked, and how to get one.
    pub fn find() -> Result<Self, String> {
        if let Some(named) = variable(VARIABLE) {
            let found = on_path(&named).or_else(|| std::path::absolute(&named).ok());
            return found.filter(|path| path.is_file()).map(Self).ok_or_else(|| {
                format!(
                    "{VARIABLE} is {named:?}, and there is no such program; correct or unset it"
                )
            });
        }
        let configured = Some(PathBuf::from(config::EPIPHANY_CC));
        let own = Some(layout::prefix().join("lib/coprthr").join(FETCHED));
        let in_esdk = Esdk::find().ok().and_then(|esdk| esdk.compiler());
        let installed = ["e-gcc", "epiphany-elf-gcc"].map(|name| on_path(name.as_ref()));
        let fetched = fetch_cache().map(|cache| cache.join(FETCHED));
        let mut places =
            [configured, own, in_esdk].into_iter().chain(installed).chain([fetched]).flatten();
        places.find(|path| path.is_file()).map(Self).ok_or_else(|| {
            format!(
                "there is no C compiler for Epiphany: no e-gcc in an eSDK, and no e-gcc or \
                 epiphany-elf-gcc on PATH; set EPIPHANY_HOME or {VARIABLE}, or build one with \
                 `cargo xtask fetch --profile epiphany-sim` in the SDK's sources"
            )
        })
    }

    /// The error is what the compiler said.
    pub(super) fn run<S: AsRef<std::ffi::OsStr>>(
        &self,
        folder: &Path,
        arguments: impl IntoIterator<Item = S>,
    ) -> Result<(), String> {
        let mut command = Command::new(&self.0);
        command.args(arguments).current_dir(folder).env("LC_ALL", "C").stdin(Stdio::null());
        // What the program preloads, such as a tracer or a sanitiser, is not for the compiler.
        command.env_remove("LD_PRELOAD");
        let name = self.0.display();
        let output = command.output().map_err(|error| format!("cannot run {name}: {error}"))?;
        if output.status.success() {
            return Ok(());
        }
        let said = String::from_utf8_lossy(&output.stderr);
        Err(format!("{name} failed ({}):\n{}", output.status, said.trim_end()))
    }
}

fn on_path(name: &Path) -> Option<PathBuf> {
    let name = format!("{}{EXE_SUFFIX}", name.to_str()?);
    let folders = std::env::var_os("PATH")?;
    let found = std::env::split_paths(&folders).map(|dir| dir.join(&name)).find(|p| p.is_file());
    std::path::absolute(found?).ok()
}

fn fetch_cache() -> Option<PathBuf> {
    let caches = variable("XDG_CACHE_HOME").or_else(|| Some(std::env::home_dir()?.join(".cache")));
    variable("COPRTHR_FETCH_DIR").or(caches.map(|caches| caches.join("coprthr-xtask")))
}
