//! Says which LLVM library to link.

use std::path::PathBuf;
use std::process::Command;

const LLVM_LIBRARY: &str = "libLLVM.so.19.1";

fn main() {
    let library = setting("COPRTHR_LLVM_LIBRARY").unwrap_or_else(|| {
        // LLVM's own builds keep it beside clang's resources, and Debian in the system's folder.
        let beside = ask_clang("-print-resource-dir").join("../..").join(LLVM_LIBRARY);
        if beside.exists() {
            beside
        } else {
            ask_clang(&format!("-print-file-name={LLVM_LIBRARY}"))
        }
    });
    println!("cargo:rustc-link-arg={}", library.display());
    // The old kind of search path also serves the libraries that libLLVM itself needs.
    if let Some(folder) = setting("COPRTHR_LLVM_RPATH") {
        for flag in ["-Wl,--disable-new-dtags", "-Xlinker", "-rpath", "-Xlinker"] {
            println!("cargo:rustc-link-arg={flag}");
        }
        println!("cargo:rustc-link-arg={}", folder.display());
    }
}

fn setting(name: &str) -> Option<PathBuf> {
    println!("cargo:rerun-if-env-changed={name}");
    std::env::var_os(name).map(PathBuf::from)
}

fn ask_clang(question: &str) -> PathBuf {
    let clang = setting("COPRTHR_BUILD_CLANG").unwrap_or_else(|| "clang-19".into());
    let answer = Command::new(clang).arg(question).output();
    let answer = answer.expect("cannot run clang; run `cargo xtask fetch` to get it");
    String::from_utf8_lossy(&answer.stdout).trim().into()
}
