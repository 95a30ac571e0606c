//! Compiles the built-in library to bitcode, and says which LLVM library to link.

mod builtins;
mod coefficients;
#[path = "../src/mangling.rs"]
mod mangling;

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

const LLVM_LIBRARY: &str = "libLLVM.so.19.1";

fn main() {
    let clang = setting("COPRTHR_BUILD_CLANG").unwrap_or_else(|| "clang-19".into());
    link_llvm(&clang);
    builtins::build(&clang, Path::new(&env::var_os("OUT_DIR").expect("cargo sets OUT_DIR")));
}

fn setting(name: &str) -> Option<PathBuf> {
    println!("cargo:rerun-if-env-changed={name}");
    env::var_os(name).map(PathBuf::from)
}

fn link_llvm(clang: &Path) {
    let library = setting("COPRTHR_LLVM_LIBRARY").unwrap_or_else(|| {
        // LLVM's own builds keep it beside clang's resources, and Debian in the system's folder.
        let ask = |question: &str| PathBuf::from(output(Command::new(clang).arg(question)).trim());
        let beside = ask("-print-resource-dir").join("../..").join(LLVM_LIBRARY);
        if beside.exists() { beside } else { ask(&format!("-print-file-name={LLVM_LIBRARY}")) }
    });
    println!("cargo:rustc-link-arg={}", library.display());
    // The old kind of search path also serves the libraries that libLLVM itself needs.
    if let Some(folder) = setting("COPRTHR_LLVM_RPATH") {
        ["-Wl,--disable-new-dtags", "-Xlinker", "-rpath", "-Xlinker"]
            .iter()
            .for_each(|flag| println!("cargo:rustc-link-arg={flag}"));
        println!("cargo:rustc-link-arg={}", folder.display());
    }
}

fn output(command: &mut Command) -> String {
    let result = command.output().unwrap_or_else(|error| {
        panic!("cannot run {command:?}: {error}; run `cargo xtask fetch` to get clang")
    });
    assert!(
        result.status.success(),
        "{command:?} failed:\n{}",
        String::from_utf8_lossy(&result.stderr)
    );
    String::from_utf8_lossy(&result.stdout).into_owned()
}
