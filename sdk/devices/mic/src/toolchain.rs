//! The user's C compiler for the card: Intel's, or the GCC of MPSS.

use crate::setting;
use coprthr_abi::portable::C_FLAGS;
use coprthr_runtime::{ErrorKind, Result};
use coprthr_support::{clmesg, config};
use std::path::{Path, PathBuf};
use std::process::Command;

const ELF_MACHINE_K1OM: u16 = 181;
/// Each operation is rounded as it is written, and the card needs none of Intel's libraries.
const ICC_FLAGS: &str = "-mmic -std=c99 -fp-model precise -fp-model source -no-fma -no-ftz -static-intel -diag-disable 10237";
const MPSS_GCC: &str = "sysroots/x86_64-mpsssdk-linux/usr/bin/k1om-mpss-linux/k1om-mpss-linux-gcc";
const OLD_MPSS_GCC: &str = "/usr/linux-k1om-4.7/bin/x86_64-k1om-linux-gcc";

/// What the compiler said, and what it made if it succeeded.
pub struct Compiled {
    pub file: Option<Vec<u8>>,
    pub log: String,
}

pub fn is_present() -> bool {
    command().is_ok()
}

/// A library that needs nothing but the C library, so that a missing function is a build error.
pub fn kernels(source: &str) -> Result<Compiled> {
    let source = [source, include_str!("../card/library.c")].concat();
    compile(&source, "-w -fPIC -shared -Wl,-Bsymbolic,--no-undefined -lm -lpthread")
}

pub fn agent() -> Result<Vec<u8>> {
    let Compiled { file, log } = compile(include_str!("../card/agent.c"), "-ldl -lpthread")?;
    let agent = file.ok_or_else(|| {
        ErrorKind::OutOfResources.because(format!("cannot compile the card's agent:\n{log}"))
    })?;
    if !log.is_empty() {
        clmesg!(Warning, "compiling the card's agent: {}", log.trim_end());
    }
    Ok(agent)
}

fn compile(source: &str, flags: &str) -> Result<Compiled> {
    let words = command()?;
    let failed = |error| {
        ErrorKind::OutOfResources
            .because(format!("cannot run the card's compiler {}: {error}", words[0]))
    };
    let unwritable = |error| {
        ErrorKind::OutOfResources.because(format!(
            "cannot write the source for the card's compiler: {error}; set TMPDIR"
        ))
    };
    let temporary;
    let folder = match coprthr_compiler_client::kept::folder() {
        Some(kept) => kept,
        None => {
            temporary = tempfile::tempdir().map_err(unwritable)?;
            temporary.path().to_owned()
        }
    };
    let [input, output] = ["card.c", "card.out"].map(|name| folder.join(name));
    coprthr_support::files::write(&input, source).map_err(unwritable)?;
    let mut compiler = Command::new(&words[0]);
    compiler.args(&words[1..]).env_remove("LD_PRELOAD");
    match Path::new(&words[0]).file_stem().is_some_and(|name| name == "icc") {
        true => compiler.args(ICC_FLAGS.split(' ')),
        false => compiler.args(C_FLAGS),
    };
    compiler.args((!config::MIC_LIB_DIR.is_empty()).then(|| format!("-L{}", config::MIC_LIB_DIR)));
    compiler.args(["-O2", "-s", "-o"]).args([&output, &input]).args(flags.split(' '));
    let run = compiler.output().map_err(failed)?;
    let mut log = String::from_utf8_lossy(&[run.stdout, run.stderr].concat()).into_owned();
    let file = std::fs::read(output).ok().filter(|_| run.status.success());
    match file.as_ref().map(|elf| elf.get(18..20)) {
        None => {
            log += &format!("error: the card's compiler {} failed ({})\n", words[0], run.status)
        }
        Some(machine) if machine != Some(&ELF_MACHINE_K1OM.to_le_bytes()) => {
            log += &format!(
                "warning: {} made code for another machine than Knights Corner\n",
                words[0]
            );
        }
        Some(_) => {}
    }
    Ok(Compiled { file, log })
}

fn command() -> Result<Vec<String>> {
    if let Some(words) = setting("COPRTHR_MIC_CC")? {
        return Ok(words);
    }
    let folders =
        Vec::from_iter(std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()));
    let on_path = |name| folders.iter().map(move |folder| folder.join(name));
    let mut releases: Vec<PathBuf> = Path::new("/opt/mpss")
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|release| release.path().join(MPSS_GCC))
        .collect();
    releases.sort();
    let mut candidates = on_path("icc")
        .chain(on_path("k1om-mpss-linux-gcc"))
        .chain(releases.into_iter().rev())
        .chain([OLD_MPSS_GCC.into()]);
    let found = candidates.find(|program| program.is_file()).ok_or_else(|| {
        ErrorKind::BuildFailed.because(
            "Knights Corner needs its own C compiler: put icc (2017 or earlier) on the PATH, install MPSS 3, or name one in COPRTHR_MIC_CC",
        )
    })?;
    Ok(vec![found.display().to_string()])
}
