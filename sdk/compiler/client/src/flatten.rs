//! Makes one self-contained text of a source and the files that it includes, for a compiler that
//! runs later or elsewhere.
//!
//! Conditions are not evaluated, since they differ by platform: every include that can be found
//! is put in its place, between `#line` directives that keep diagnostics true.

use crate::statement::{Statement, statements};
use coprthr_abi::request::line_directive;
use coprthr_support::headers;
use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Component, Path, PathBuf};

const MAX_BYTES: usize = 64 << 20;
const MAX_DEPTH: usize = 200;

#[derive(Debug, Default)]
pub struct Flat {
    pub text: Vec<u8>,
    /// Each file that went into it.
    pub files: Vec<PathBuf>,
    /// The search path, if some include could not be put in place.
    pub folders_still_needed: Vec<PathBuf>,
    pub warnings: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("'{}': {}", .0.display(), .1)]
    File(PathBuf, io::Error),
    #[error("{0}")]
    Refused(String),
}

#[derive(Default)]
pub struct Flattener {
    flat: Flat,
    folders: Vec<PathBuf>,
    /// Names that the compiler is given headers for.
    supplied: Vec<String>,
    /// The files being inserted, outermost first, by their real paths.
    open: Vec<PathBuf>,
    /// The guards made for files with `#pragma once`.
    once: BTreeMap<PathBuf, String>,
    /// Guards that are defined on every platform by now, so that their files can be skipped.
    settled: BTreeSet<String>,
    /// For `#include MACRO`: the file names that each macro has been defined as.
    names: BTreeMap<String, BTreeSet<String>>,
}

impl Flattener {
    /// Includes are looked for in `folders`, except those named in `supplied`.
    pub fn new(folders: Vec<PathBuf>, supplied: Vec<String>) -> Self {
        Self { folders, supplied, ..Self::default() }
    }

    /// Takes note of `NAME BODY`, which an include may name.
    pub fn note_macro(&mut self, definition: &str) {
        if let Some((name, value)) = definition.split_once(char::is_whitespace) {
            self.names.entry(name.into()).or_default().insert(value.trim().into());
        }
    }

    pub fn emit(&mut self, text: impl AsRef<[u8]>) {
        self.flat.text.extend(text.as_ref());
    }

    /// `first` are read before `file`, which leads [`Flat::files`] all the same.
    pub fn finish_with_files(mut self, first: &[&Path], file: &Path) -> Result<Flat, Error> {
        self.flat.files.push(file.into());
        first.iter().chain([&file]).try_for_each(|file| self.insert(file, true))?;
        Ok(self.flat)
    }

    /// For a source that is not a file. Diagnostics call it `name`.
    /// With the folders and macros of a compiler's `-I` and `-D`, each joined to its value.
    pub fn with_flags(flags: &[String], supplied: Vec<String>) -> Self {
        let values = |option| flags.iter().filter_map(move |flag| flag.strip_prefix(option));
        let mut flattener = Self::new(values("-I").map(Into::into).collect(), supplied);
        values("-D").for_each(|definition| flattener.note_macro(&definition.replacen('=', " ", 1)));
        flattener
    }

    /// The text with its included files; as it is, if it has none.
    pub fn text_of(self, name: &str, text: &[u8]) -> Result<Vec<u8>, Error> {
        let flat = self.finish_with_text(name, text)?;
        Ok(if flat.files.is_empty() { text.into() } else { flat.text })
    }

    pub fn finish_with_text(mut self, name: &str, text: &[u8]) -> Result<Flat, Error> {
        let text = normalise(text);
        self.copy(Path::new(name), &statements(&text).collect::<Vec<_>>(), Some(0))?;
        Ok(self.flat)
    }

    /// `is_certain` says that no condition stands between the top of the source and here.
    fn insert(&mut self, file: &Path, is_certain: bool) -> Result<(), Error> {
        let real = file.canonicalize().unwrap_or_else(|_| file.into());
        // Files that include each other have guards, which make the inner include empty.
        if self.open.contains(&real) {
            return Ok(());
        }
        if self.open.len() > MAX_DEPTH || self.flat.text.len() > MAX_BYTES {
            return Err(Error::Refused(format!(
                "at '{}', includes nest over {MAX_DEPTH} deep or add up to over 64 MiB",
                file.display()
            )));
        }
        let text = read(file)?;
        let lines: Vec<_> = statements(&text).collect();
        if !self.flat.files.iter().any(|known| known == file) {
            self.flat.files.push(file.into());
        }
        let made_guard = lines.iter().any(is_pragma_once).then(|| {
            let fresh = format!("__CLCC_ONCE_{}", self.once.len());
            self.once.entry(real.clone()).or_insert(fresh).clone()
        });
        let own_guard = guard(&lines);
        if let Some(guard) = made_guard.as_deref().or(own_guard) {
            if self.settled.contains(guard) {
                return Ok(());
            }
            if is_certain {
                self.settled.insert(guard.into());
            }
        }
        self.open.push(real);
        if let Some(guard) = &made_guard {
            self.emit(format!("#ifndef {guard}\n#define {guard}\n"));
        }
        self.copy(file, &lines, is_certain.then_some(own_guard.is_some().into()))?;
        if made_guard.is_some() {
            self.emit("#endif\n");
        }
        self.open.pop();
        Ok(())
    }

    /// `certain_depth` is the depth of conditions at which this file's text is certain.
    fn copy(
        &mut self,
        file: &Path,
        lines: &[Statement<'_>],
        certain_depth: Option<i32>,
    ) -> Result<(), Error> {
        let mut name = file.to_string_lossy().into_owned();
        let (mut next_line, mut depth, mut has_inserted) = (1, 0, false);
        self.emit(line_directive(1, &name));
        for line in lines {
            let number = next_line;
            next_line += line.bytes.iter().filter(|&&byte| byte == b'\n').count();
            let (directive, rest) = line.directive().unwrap_or_default();
            match directive {
                "if" | "ifdef" | "ifndef" => depth += 1,
                "endif" => depth -= 1,
                "define" => self.note_macro(rest),
                "undef" => drop(self.settled.remove(rest)),
                "line" => {
                    let (number, named) = rest.split_once(' ').unwrap_or((rest, ""));
                    next_line = number.parse().unwrap_or(next_line);
                    if let Some((named, true)) = header_name(named.trim()) {
                        name = named.replace(r"\\", r"\");
                    }
                }
                _ => {}
            }
            let included =
                (directive == "include").then(|| self.resolve(rest, file, number)).flatten();
            if let Some(included) = &included {
                self.insert(included, certain_depth == Some(depth))?;
                has_inserted = true;
            } else if !is_pragma_once(line) {
                self.emit(line.bytes);
            }
            // A branch that is skipped also skips the `#line` after its includes.
            if included.is_some()
                || is_pragma_once(line)
                || (has_inserted && matches!(directive, "else" | "elif" | "endif"))
            {
                self.emit(line_directive(next_line, &name));
            }
        }
        Ok(())
    }

    /// The file that an include names. The SDK's and the system's headers are left to the compiler.
    fn resolve(&mut self, operand: &str, includer: &Path, line: usize) -> Option<PathBuf> {
        let beside = includer.parent().unwrap_or(Path::new(""));
        let only_value =
            self.names.get(operand).filter(|values| values.len() == 1).and_then(BTreeSet::first);
        let Some((name, is_quoted)) = header_name(only_value.map_or(operand, String::as_str))
        else {
            self.flat.warnings.push(format!(
                "{}:{line}:1: warning: the file that {operand} names is not stored with the source",
                includer.display()
            ));
            self.flat
                .folders_still_needed
                .extend([Path::new(".").join(beside)].into_iter().chain(self.folders.clone()));
            return None;
        };
        if self.supplied.iter().any(|supplied| supplied == name) {
            return None;
        }
        let mut standard = headers::system_folders();
        standard.extend(headers::sdk_folders().into_iter().chain(headers::compiler_folder()));
        let standard = Vec::from_iter(standard.iter().map(|folder| folder.join(name)));
        let is_standard_name =
            headers::is_reserved(Path::new(name)) || standard.iter().any(|file| file.is_file());
        // As in the compiler, the working directory is searched last, and is not trusted.
        let may_serve = |folder: &&Path| {
            let is_here = folder.components().all(|part| part == Component::CurDir);
            !(is_here && is_standard_name)
                || headers::may_hide_standard(&folder.join(name), Path::new(name))
        };
        let folders = is_quoted
            .then_some(beside)
            .into_iter()
            .chain(self.folders.iter().map(PathBuf::as_path))
            .chain((!is_standard_name).then_some(Path::new("")))
            .filter(may_serve);
        let found = folders.map(|folder| folder.join(name)).find(|path| path.is_file())?;
        let real = found.canonicalize().ok()?;
        let is_standard =
            standard.iter().any(|file| file.canonicalize().is_ok_and(|own| own == real));
        (!is_standard).then_some(found)
    }
}

fn read(file: &Path) -> Result<Vec<u8>, Error> {
    let fail = |error| Error::File(file.into(), error);
    if file.metadata().map_err(fail)?.len() > MAX_BYTES as u64 {
        return Err(Error::Refused(format!("'{}' is larger than 64 MiB", file.display())));
    }
    let bytes = std::fs::read(file).map_err(fail)?;
    if bytes.contains(&0) {
        return Err(Error::Refused(format!(
            "'{}' is not source text; save UTF-16 as UTF-8, and give objects to clld",
            file.display()
        )));
    }
    Ok(normalise(&bytes))
}

/// With Unix line ends, no byte-order mark, and a last line that nothing can join.
fn normalise(bytes: &[u8]) -> Vec<u8> {
    let lines = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes).split(|&byte| byte == b'\n');
    lines
        .flat_map(|line| [line.strip_suffix(b"\r").unwrap_or(line), b"\n"])
        .flatten()
        .copied()
        .collect()
}

/// The name in `"name"` or `<name>`, and whether it was the first.
fn header_name(operand: &str) -> Option<(&str, bool)> {
    let between = |open, close| Some(operand.strip_prefix(open)?.split_once(close)?.0);
    between('"', '"')
        .map(|name| (name, true))
        .or_else(|| between('<', '>').map(|name| (name, false)))
}

fn is_pragma_once(line: &Statement<'_>) -> bool {
    line.directive() == Some(("pragma", "once"))
}

/// The macro of an `#ifndef`, `#define`, `#endif` that surround the whole file.
fn guard<'a>(lines: &'a [Statement<'_>]) -> Option<&'a str> {
    let code: Vec<_> = lines
        .iter()
        .filter(|line| !line.code.is_empty())
        .map(|line| line.directive().unwrap_or_default())
        .collect();
    let [("ifndef", name), ("define", defined), inside @ .., ("endif", _)] = &code[..] else {
        return None;
    };
    let depth = inside.iter().try_fold(0u32, |depth, (directive, _)| match *directive {
        "if" | "ifdef" | "ifndef" => Some(depth + 1),
        "endif" => depth.checked_sub(1),
        "else" | "elif" if depth == 0 => None,
        _ => Some(depth),
    });
    (depth == Some(0) && defined.split_whitespace().next() == Some(name)).then_some(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_keeps_its_own_line_directive_and_supplied_headers() {
        let folder = tempfile::tempdir().unwrap();
        for name in ["h", "given"] {
            std::fs::write(folder.path().join(name), "int h;").unwrap();
        }
        let flattener = Flattener::new(vec![folder.path().into()], vec!["given".into()]);
        let text = b"#line 7 \"k.cl\"\n#include <h>\n#include <given>";
        let flat = flattener.finish_with_text("source", text).unwrap().text;
        assert!(flat.ends_with(b"int h;\n#line 8 \"k.cl\"\n#include <given>\n"), "{flat:?}");
    }
}
