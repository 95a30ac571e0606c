//! Turns each file of `cl/` into bitcode for both pointer sizes.

mod coefficients;
#[path = "../src/mangling.rs"]
mod mangling;

use coprthr_support::llvm::Clang;
use mangling::source_name;
use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io, thread};

const TRIPLES: [&str; 2] = ["spir", "spir64"];
/// What the `BUILTIN` macro leaves in front of each definition.
const BUILTIN_MARK: &str = "__attribute__((overloadable, used))";
const LANGUAGE: &str = "-x cl -cl-std=CL3.0 -Wall -Werror -Wno-atomic-alignment -Wno-bitwise-instead-of-logical -fno-strict-aliasing";
/// Plain C gets no declarations of these, whose names its programs may have taken.
const OPENCL_C_ONLY: [&str; 3] = ["bits.cl", "clock.cl", "integer_dot.cl"];
const UNOPTIMISED: &str =
    "-O1 -Xclang -disable-llvm-passes -Xclang -disable-lifetime-markers -emit-llvm";

struct Compiler<'a> {
    clang: &'a Path,
    version: String,
    out: &'a Path,
    cache: PathBuf,
}

struct Compiled {
    bitcode: PathBuf,
    /// Of the functions that it defines, as a Rust array.
    names: String,
    prototypes: Vec<String>,
}

/// Writes `builtins.rs`, a table with one row for each source file, and `prototypes.txt`.
fn main() -> io::Result<()> {
    println!("cargo:rerun-if-changed=cl");
    println!("cargo:rerun-if-env-changed=COPRTHR_BUILD_CLANG");
    let found = || Clang::find().unwrap_or_else(|reason| panic!("{reason}")).program.into();
    let clang = env::var_os("COPRTHR_BUILD_CLANG").unwrap_or_else(found);
    build(Path::new(&clang), Path::new(&env::var_os("OUT_DIR").expect("cargo sets OUT_DIR")))
}

fn build(clang: &Path, out: &Path) -> io::Result<()> {
    fs::write(out.join("coefficients.h"), coefficients::header())?;
    fs::write(out.join("srgb.h"), srgb_table())?;
    // The bitcode is the same for every profile and target, so all that share a target folder share it.
    let target_folder =
        out.ancestors().filter(|folder| folder.join("CACHEDIR.TAG").exists()).last().unwrap_or(out);
    let compiler = Compiler {
        clang,
        version: output(Command::new(clang).arg("--version")),
        out,
        cache: target_folder.join("builtins"),
    };
    fs::create_dir_all(&compiler.cache)?;
    let mut sources =
        fs::read_dir("cl")?.map(|entry| Ok(entry?.path())).collect::<io::Result<BTreeSet<_>>>()?;
    sources.retain(|path| path.extension().is_some_and(|extension| extension == "cl"));
    let compile_all = |triple| {
        sources
            .iter()
            .map(|source| compiler.compile(source, triple))
            .collect::<io::Result<Vec<_>>>()
    };
    let [narrow, wide] = thread::scope(|scope| {
        TRIPLES
            .map(|triple| scope.spawn(move || compile_all(triple)))
            .map(|job| job.join().expect("clang succeeded"))
    });
    let (narrow, wide) = (narrow?, wide?);
    let row = |(narrow, wide): (&Compiled, &Compiled)| {
        format!(
            "LibraryFile {{ names: &{}, bitcode: [include_bytes!({:?}), include_bytes!({:?})] }},\n",
            wide.names, narrow.bitcode, wide.bitcode
        )
    };
    fs::write(
        out.join("builtins.rs"),
        format!("&[\n{}]", narrow.iter().zip(&wide).map(row).collect::<String>()),
    )?;
    fs::write(
        out.join("prototypes.txt"),
        wide.into_iter().flat_map(|compiled| compiled.prototypes).collect::<String>(),
    )
}

impl Compiler<'_> {
    fn command(&self, triple: &str, flags: &[&str]) -> Command {
        let mut command = Command::new(self.clang);
        command.args(["-target", triple]).args(flags.iter().flat_map(|flags| flags.split(' ')));
        command
    }

    fn compile(&self, source: &Path, triple: &str) -> io::Result<Compiled> {
        let translate = |stage: &[&str]| {
            output(self.command(triple, stage).arg("-I").arg(self.out).arg(source))
        };
        let expanded = translate(&[LANGUAGE, "-E -P"]);
        let mut hasher = DefaultHasher::new();
        (&expanded, triple, &self.version, include_str!("main.rs")).hash(&mut hasher);
        let [cached, cached_names] =
            ["bc", "names"].map(|kind| self.cache.join(format!("{:016x}.{kind}", hasher.finish())));
        let bitcode = self
            .out
            .join(source.file_name().expect("it is a file"))
            .with_extension(format!("{triple}.bc"));
        if !cached_names.exists() {
            let (text, scratch) =
                (translate(&[LANGUAGE, UNOPTIMISED, "-S -o -"]), bitcode.with_extension("ll"));
            fs::write(&scratch, linked_on_demand(&text))?;
            output(self.command(triple, &[UNOPTIMISED, "-c"]).arg(&scratch).arg("-o").arg(&cached));
            fs::write(&scratch, format!("{:?}", defined_names(&text)))?;
            fs::rename(&scratch, &cached_names)?;
        }
        fs::copy(cached, &bitcode)?;
        let heads = expanded.split(BUILTIN_MARK).skip(1).filter_map(|rest| rest.split_once('{'));
        let prototypes = heads
            .filter(|_| !OPENCL_C_ONLY.iter().any(|name| source.ends_with(name)))
            .map(|(head, _)| head.split_whitespace().collect::<Vec<_>>().join(" ") + "\n")
            .collect();
        Ok(Compiled { bitcode, names: fs::read_to_string(cached_names)?, prototypes })
    }
}

/// The linear value of each sRGB byte, as the OpenCL C specification defines it.
fn srgb_table() -> String {
    let linear = |c: f64| if c <= 0.04045 { c / 12.92 } else { ((c + 0.055) / 1.055).powf(2.4) };
    let values = (0..=255).map(|byte| format!("{:e}f,", linear(f64::from(byte) / 255.0) as f32));
    format!("static __constant float FROM_SRGB[256] = {{{}}};\n", String::from_iter(values))
}

/// LLVM's linker copies a link-once function only if it is called, unless it is marked as used.
fn linked_on_demand(assembly: &str) -> String {
    let kept = assembly.lines().filter(|line| !line.starts_with("@llvm.compiler.used"));
    kept.map(|line| line.replacen("define dso_local", "define linkonce_odr dso_local", 1) + "\n")
        .collect()
}

fn defined_names(assembly: &str) -> Vec<&str> {
    let symbols = assembly.lines().filter_map(|line| {
        Some(line.strip_prefix("define dso_local")?.split_once('@')?.1.split_once('(')?.0)
    });
    symbols.map(source_name).collect::<BTreeSet<_>>().into_iter().collect()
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
