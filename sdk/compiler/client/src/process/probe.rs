//! Finds out whether the compiler starts, by giving it an empty source.

use crate::settings;
use coprthr_abi::request::{Action, BuildOptions, Dialect, Request, Source};
use coprthr_abi::target::Target;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

const LONGEST: Duration = Duration::from_secs(60);

/// Each includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tools {
    None,
    Linker,
    Compiler,
}

/// Linking needs `clcc1` and LLVM, and compiling needs clang too. Only a full answer is remembered:
/// what is missing now may be there later.
pub fn tools() -> Tools {
    static HAS_ALL: AtomicBool = AtomicBool::new(false);
    if HAS_ALL.load(Relaxed) {
        return Tools::Compiler;
    }
    let source = Source { name: "<nothing>".into(), text: vec![] };
    let request = Request {
        action: Action::Compile { source, headers: vec![] },
        options: BuildOptions { dialect: Dialect::OpenCl(120), ..Default::default() },
        tuning: Default::default(),
        targets: vec![Target::host()],
    };
    let limit = settings::time_limit().unwrap_or(LONGEST).min(LONGEST);
    match super::run(&settings::compiler_path(), &request, limit, None) {
        Ok(response) if response.binary.is_some() => {
            HAS_ALL.store(true, Relaxed);
            Tools::Compiler
        }
        Ok(_) => Tools::Linker,
        Err(_) => Tools::None,
    }
}
