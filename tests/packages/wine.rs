//! A Windows of the test's own.

use crate::support::{Succeed, user_command};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Rust's library imports this from every Windows since 10, and Wine 8 lacks it.
const PROCESS_PRNG: &str = "#include <windows.h>
BOOLEAN NTAPI SystemFunction036(PVOID, ULONG);
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE p, SIZE_T n) { return SystemFunction036(p, (ULONG)n); }
";

pub struct Wine {
    prefix: PathBuf,
}

impl Wine {
    pub fn start(scratch: &Path) -> Self {
        let wine = Self { prefix: scratch.join("wine") };
        wine.command("wineboot").arg("--init").text();
        let (source, dll) = (scratch.join("prng.c"), wine.system_dll("bcryptprimitives.dll"));
        if !dll.exists() {
            std::fs::write(&source, PROCESS_PRNG).unwrap();
            Command::new("x86_64-w64-mingw32-gcc")
                .arg("-shared")
                .arg(source)
                .args(["-ladvapi32", "-o"])
                .arg(dll)
                .text();
        }
        // A new Windows has none.
        let _ = std::fs::remove_file(wine.system_dll("opencl.dll"));
        wine
    }

    pub fn system_dll(&self, name: &str) -> PathBuf {
        self.drive().join("windows/system32").join(name)
    }

    /// Whether it succeeds, with no dialogs.
    pub fn msiexec(&self, verb: &str, msi: &Path) -> bool {
        self.command("msiexec").arg(verb).arg(msi).arg("/qn").status().unwrap().success()
    }

    /// All that is below the key, if there is one.
    pub fn registry(&self, key: &str) -> String {
        let output = self.command("reg").args(["query", key, "/s"]).output().unwrap();
        String::from_utf8_lossy(&output.stdout).into_owned()
    }

    /// The PATH of a new session.
    pub fn path(&self) -> String {
        self.log_off();
        self.command("cmd").args(["/c", "path"]).text()
    }

    pub fn drive(&self) -> PathBuf {
        self.prefix.join("drive_c")
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        // Debian's Wine has no preloader, and dies silently if the C heap covers a fixed address of
        // Windows. A heap that starts anywhere, or is tuned to be large, sometimes does.
        let mut wine = user_command("setarch");
        wine.args(["--addr-no-randomize", "wine"]).env_remove("GLIBC_TUNABLES");
        wine.env("WINEPREFIX", &self.prefix).env("WINEDEBUG", "-all").env_remove("DISPLAY");
        // The menu builder would copy the Start menu into the user's own desktop, and Wine would
        // use its own OpenCL.dll, which leads to the host's drivers, in place of any other.
        wine.env("WINEDLLOVERRIDES", "mscoree,mshtml,winemenubuilder.exe=;opencl=n").arg(program);
        wine
    }

    /// Ends this prefix's programs, so that the next one starts from the registry's environment.
    pub fn log_off(&self) {
        for flag in ["--kill", "--wait"] {
            let _ = Command::new("wineserver").env("WINEPREFIX", &self.prefix).arg(flag).status();
        }
    }
}

impl Drop for Wine {
    fn drop(&mut self) {
        self.log_off();
    }
}
