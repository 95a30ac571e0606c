//! Lets an LLVM outside the system's folders find the libraries that it needs itself.

fn main() {
    println!("cargo:rerun-if-env-changed=COPRTHR_LLVM_RPATH");
    // Only the old kind of search path serves the needs of other libraries too.
    if let Ok(folder) = std::env::var("COPRTHR_LLVM_RPATH") {
        for flag in ["-Wl,--disable-new-dtags", "-Xlinker", "-rpath", "-Xlinker", &folder] {
            println!("cargo:rustc-link-arg={flag}");
        }
    }
}
