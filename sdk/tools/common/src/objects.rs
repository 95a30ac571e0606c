//! Reading and writing the tools' files, with their exit statuses.

use crate::command::{Failure, Flag, Line, flag};
use crate::output;
use coprthr_clelf::Bundle;
use coprthr_clelf::container::{self, Contents, Error, Machine};
use std::io;
use std::path::Path;

const DAMAGED: u8 = 254;

pub const SYMBOL: Flag =
    flag(&["--symbol"], "NAME", "add a symbol, by which -u takes the object from a static library");

pub fn file_failure(path: &Path, error: &io::Error) -> Failure {
    match error.kind() {
        io::ErrorKind::NotFound => format!("'{}' no such file", path.display()).into(),
        _ => format!("'{}': {error}", path.display()).into(),
    }
}

pub fn read(path: &Path) -> Result<Option<Contents>, Failure> {
    let bytes = std::fs::read(path).map_err(|error| file_failure(path, &error))?;
    container::read(&bytes).map_err(|error| {
        let text = format!("'{}': {error}", path.display());
        match error {
            Error::Foreign => text.into(),
            _ => Failure::Message { status: DAMAGED, text },
        }
    })
}

/// `line` may have [`SYMBOL`].
pub fn write(path: &Path, machine: Machine, bundle: &Bundle, line: &Line) -> Result<(), Failure> {
    let symbol = line.values("--symbol").last().map(|name| name.to_string_lossy());
    let is_in_name = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    if let Some(name) =
        symbol.as_ref().filter(|name| name.is_empty() || !name.chars().all(is_in_name))
    {
        return Err(format!("--symbol takes letters, digits and '_', not '{name}'").into());
    }
    let object = container::write_with_symbol(machine, bundle, symbol.as_deref());
    write_file(path, &object.map_err(|error| error.to_string())?)
}

pub fn write_file(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    output::write(path, bytes)
        .map_err(|error| format!("cannot write '{}': {error}", path.display()).into())
}
