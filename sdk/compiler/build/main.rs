//! Compiles the built-in library to bitcode, and says which LLVM library to link.

mod coefficients;
#[path = "../src/mangling.rs"]
mod mangling;

use mangling::source_name;
use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, thread};

const TRIPLES: [&str; 2] = ["spir", "spir64"];
/// What the `BUILTIN` macro leaves in front of each definition.
const BUILTIN_MARK: &str = "__attribute__((overloadable, used))";

fn main() {
    let clang = setting("COPRTHR_BUILD_CLANG").unwrap_or_else(|| "clang-19".into());
    link_llvm(&clang);
    build_builtins(&clang, Path::new(&env::var_os("OUT_DIR").expect("cargo sets OUT_DIR")));
}

fn setting(name: &str) -> Option<PathBuf> {
    println!("cargo:rerun-if-env-changed={name}");
    env::var_os(name).map(PathBuf::from)
}

fn link_llvm(clang: &Path) {
    let library = setting("COPRTHR_LLVM_LIBRARY").unwrap_or_else(|| {
        let resources = output(Command::new(clang).arg("-print-resource-dir"));
        Path::new(resources.trim()).join("../../libLLVM.so.19.1")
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

/// Writes `builtins.rs`, a table with one row for each source file, and `prototypes.txt`.
fn build_builtins(clang: &Path, out: &Path) {
    println!("cargo:rerun-if-changed=builtins");
    fs::write(out.join("coefficients.h"), coefficients::header()).expect("OUT_DIR is writable");
    let files = fs::read_dir("builtins")
        .expect("the folder is checked in")
        .map(|entry| entry.expect("it is readable").path());
    let sources: BTreeSet<PathBuf> =
        files.filter(|path| path.extension().is_some_and(|extension| extension == "cl")).collect();
    let [_, names] = thread::scope(|scope| {
        let compile_all = |triple| {
            sources.iter().map(|source| compile(clang, source, triple, out)).collect::<Vec<_>>()
        };
        TRIPLES
            .map(|triple| scope.spawn(move || compile_all(triple)))
            .map(|job| job.join().expect("clang succeeded"))
    });
    let mut table = String::from("&[\n");
    let mut prototypes = BTreeSet::new();
    for (source, names) in sources.iter().zip(names) {
        let [narrow, wide] = TRIPLES.map(|triple| bitcode_path(source, triple, out));
        let names: Vec<String> = names.into_iter().collect();
        writeln!(table, "Family {{ names: &{names:?}, bitcode: [include_bytes!({narrow:?}), include_bytes!({wide:?})] }},").expect("a string grows");
        let expanded = output(opencl_clang(clang, "spir64", out).args(["-E", "-P"]).arg(source));
        prototypes.extend(expanded.split(BUILTIN_MARK).skip(1).filter_map(|rest| {
            Some(rest.split_once('{')?.0.split_whitespace().collect::<Vec<_>>().join(" ") + "\n")
        }));
    }
    fs::write(out.join("builtins.rs"), table + "]").expect("OUT_DIR is writable");
    fs::write(out.join("prototypes.txt"), prototypes.into_iter().collect::<String>())
        .expect("OUT_DIR is writable");
}

fn bitcode_path(source: &Path, triple: &str, out: &Path) -> PathBuf {
    out.join(source.file_name().expect("it is a file")).with_extension(format!("{triple}.bc"))
}

fn opencl_clang(clang: &Path, triple: &str, out: &Path) -> Command {
    let mut command = Command::new(clang);
    command
        .args([
            "-target",
            triple,
            "-x",
            "cl",
            "-cl-std=CL3.0",
            "-Wall",
            "-Werror",
            "-fno-strict-aliasing",
            "-Wno-atomic-alignment",
            "-I",
        ])
        .arg(out);
    command
}

/// Returns the names of the functions that `source` defines.
fn compile(clang: &Path, source: &Path, triple: &str, out: &Path) -> BTreeSet<String> {
    let unoptimised = [
        "-O1",
        "-Xclang",
        "-disable-llvm-passes",
        "-Xclang",
        "-disable-lifetime-markers",
        "-emit-llvm",
    ];
    let text = output(
        opencl_clang(clang, triple, out).args(unoptimised).args(["-S", "-o", "-"]).arg(source),
    );
    let names =
        text.lines().filter(|line| line.starts_with("define dso_local")).filter_map(|line| {
            let symbol = line.split_once('@')?.1.split_once('(')?.0;
            Some(source_name(symbol).to_owned())
        });
    // The linker copies a link-once function only if it is called, unless it is marked as used.
    let kept = text.lines().filter(|line| !line.starts_with("@llvm.compiler.used"));
    let lazy: String = kept
        .map(|line| line.replacen("define dso_local", "define linkonce_odr dso_local", 1) + "\n")
        .collect();
    let bitcode = bitcode_path(source, triple, out);
    let assembly = bitcode.with_extension("ll");
    fs::write(&assembly, lazy).expect("OUT_DIR is writable");
    output(
        Command::new(clang)
            .args(["-target", triple, "-c"])
            .args(unoptimised)
            .arg(&assembly)
            .arg("-o")
            .arg(&bitcode),
    );
    names.collect()
}
