//! The SDK's kernel compiler, and its cache.

use crate::advice::GET_THE_COMPILER;
use crate::child::Runner;
use crate::probe::Job;
use crate::report::{Problem, Report, problem};
use coprthr_opencl_config::variable;
use coprthr_support::llvm::{self, Clang, HOW_TO_GET};
use std::io;
use std::path::Path;

/// Returns whether kernels can be built from source.
pub fn check(runner: Runner, report: &mut Report) -> bool {
    let compiler = coprthr_compiler_client::compiler_path();
    let subject = compiler.display();
    if !compiler.is_file() {
        if variable("COPRTHR_CLCC1").is_some() {
            let cause = "COPRTHR_CLCC1 names it, and there is no such file";
            report.fault(
                subject,
                problem("bad-variable", cause, "correct COPRTHR_CLCC1, or unset it"),
            );
        } else {
            let cause = "it is not installed, so the SDK's devices run only precompiled kernels";
            let fix = format!("{GET_THE_COMPILER}, or compile kernels elsewhere with clcc");
            report.warning(subject, problem("no-compiler", cause, fix));
        }
        return false;
    }
    let outcome = match runner.run::<Result<(), String>>(&Job::Compile) {
        Ok(answered) => answered.answer.map_err(|log| explain(&log)),
        Err(death) => Err(death.explain("install the SDK's compiler again")),
    };
    let works = outcome.is_ok();
    match outcome {
        Ok(()) => report.ok(subject, format!("it compiled a kernel, with {}", clang_used())),
        Err(problem) => report.fault(subject, problem),
    }
    cache(report);
    works
}

/// A compiler from another tree looks in its own prefix, so its choice is not known here.
fn clang_used() -> String {
    let found = Clang::find_and_ask().ok().filter(|_| variable("COPRTHR_CLCC1").is_none());
    let named = |clang: Clang| {
        Some(format!("clang {} ({}) and its LLVM", clang.version()?, clang.program.display()))
    };
    found.and_then(named).unwrap_or_else(|| "clang and LLVM".into())
}

fn explain(log: &str) -> Problem {
    let cause = log.trim().trim_start_matches("error: ");
    let versions = llvm::in_words(llvm::usable_versions());
    let clang = || match variable("COPRTHR_CLANG") {
        Some(_) => format!("make COPRTHR_CLANG name clang {versions}, or unset it"),
        None => format!("for clang {versions}, {HOW_TO_GET}, or name yours in COPRTHR_CLANG"),
    };
    if log.contains("without LLVM") {
        problem("no-llvm", cause, format!("for LLVM {versions}, {HOW_TO_GET}"))
    } else if log.contains("needs clang") {
        problem("no-clang", cause, clang())
    } else if cause.starts_with("COPRTHR_") {
        problem("bad-variable", cause, "correct the variable, or unset it")
    } else {
        let cause = format!("it cannot compile a simple kernel:\n{cause}");
        problem("compiler-failed", cause, format!("clang may be of another version: {}", clang()))
    }
}

fn cache(report: &mut Report) {
    let Some(folder) = coprthr_compiler_client::cache_folder() else {
        return report.ok("the kernel cache", "it is off, so every run compiles its kernels");
    };
    let inner = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let mut folders = std::iter::once(folder.clone()).chain(inner.filter(|path| path.is_dir()));
    match folders.find_map(|folder| Some((try_writing(&folder).err()?, folder))) {
        None => report.ok("the kernel cache", format!("{} can be written", folder.display())),
        Some((error, folder)) => {
            let (folder, error) = (folder.display(), error.kind());
            let cause =
                format!("{folder} cannot be written ({error}), so kernels are compiled every time");
            let fix = "make it yours, or set COPRTHR_CACHE_DIR to a folder that is";
            report.warning("the kernel cache", problem("cache-unwritable", cause, fix));
        }
    }
}

/// A folder that is not there yet will be made in the nearest one that is.
fn try_writing(folder: &Path) -> io::Result<()> {
    let nearest = folder.ancestors().find(|folder| folder.exists()).unwrap_or(Path::new("."));
    tempfile::tempfile_in(nearest).map(drop)
}
