//! Reading and writing the tools' files, with their exit statuses.

use crate::command::Failure;
use crate::output;
use coprthr_clelf::Bundle;
use coprthr_clelf::container::{self, Contents, Error, Machine};
use std::io;
use std::path::Path;

const DAMAGED: u8 = 254;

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

pub fn write(path: &Path, machine: Machine, bundle: &Bundle) -> Result<(), Failure> {
    write_file(path, &container::write(machine, bundle).map_err(|error| error.to_string())?)
}

pub fn write_file(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    output::write(path, bytes)
        .map_err(|error| format!("cannot write '{}': {error}", path.display()).into())
}
