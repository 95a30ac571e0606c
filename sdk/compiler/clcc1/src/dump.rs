//! Keeps the text of each stage, for diagnosis.

use coprthr_abi::request::DUMP_VARIABLE;
use std::io::Write;

/// Appends to `$COPRTHR_DUMP.<stage>`, if that variable is set.
pub fn dump(stage: &str, text: impl FnOnce() -> String) {
    let Some(mut path) = coprthr_support::trust::variable(DUMP_VARIABLE) else {
        return;
    };
    path.push(format!(".{stage}"));
    let written = std::fs::File::options()
        .create(true)
        .append(true)
        .open(&path)
        .and_then(|mut file| writeln!(file, "{}", text()));
    if let Err(error) = written {
        eprintln!("clcc1: cannot write {}: {error}", path.display());
    }
}
