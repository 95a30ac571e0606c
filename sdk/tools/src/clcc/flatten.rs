//! Makes one self-contained text of a source, its `-D` options and the files that it includes.
//!
//! That text is both compiled and stored, so a build at run time sees just what `clcc` saw.
//! Conditions are not evaluated, since they differ by platform: every include that can be found
//! is put in its place, between `#line` directives that keep diagnostics true.

use super::scan::{Statement, statements};
use crate::command::{Failure, Line};
use crate::objects::file_failure;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use stdcl::program::line_directive;

const MAX_BYTES: usize = 64 << 20;
const MAX_DEPTH: usize = 200;

#[derive(Debug, Default)]
pub struct Flat {
    pub text: Vec<u8>,
    /// The source, then each file that went into it.
    pub files: Vec<PathBuf>,
    /// The search path, if some include could not be put in place.
    pub folders_still_needed: Vec<PathBuf>,
}

pub fn flatten(file: &Path, line: &Line) -> Result<Flat, Failure> {
    let mut flattener = Flattener {
        folders: line.values("-I").map(PathBuf::from).collect(),
        ..Flattener::default()
    };
    for (option, value) in line.options.iter().filter(|(option, _)| matches!(*option, "-D" | "-U"))
    {
        let value = value.to_string_lossy();
        let (name, body) = value.split_once('=').unwrap_or((&value, "1"));
        if !name.starts_with(|c: char| c.is_alphabetic() || c == '_')
            || value.contains('\n')
            || value.ends_with('\\')
        {
            return Err(
                format!("{option} takes NAME or NAME=VALUE on one line, not {value:?}").into()
            );
        }
        flattener.emit(format!("#undef {}\n", name.split('(').next().unwrap_or_default()));
        if *option == "-D" {
            flattener.note_macro(&format!("{name} {body}"));
            flattener.emit(format!("#define {name} {body}\n"));
        }
    }
    flattener.insert(file, true)?;
    Ok(flattener.flat)
}

#[derive(Default)]
struct Flattener {
    flat: Flat,
    folders: Vec<PathBuf>,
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
    /// `is_certain` says that no condition stands between the top of the source and here.
    fn insert(&mut self, file: &Path, is_certain: bool) -> Result<(), Failure> {
        let real = file.canonicalize().unwrap_or_else(|_| file.into());
        // Files that include each other have guards, which make the inner include empty.
        if self.open.contains(&real) {
            return Ok(());
        }
        if self.open.len() > MAX_DEPTH || self.flat.text.len() > MAX_BYTES {
            return Err(format!(
                "at '{}', includes nest over {MAX_DEPTH} deep or add up to over 64 MiB",
                file.display()
            )
            .into());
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
            self.settled.extend(is_certain.then(|| guard.into()));
        }
        self.open.push(real);
        made_guard
            .iter()
            .for_each(|guard| self.emit(format!("#ifndef {guard}\n#define {guard}\n")));
        self.copy(file, &lines, is_certain.then_some(own_guard.is_some().into()))?;
        made_guard.iter().for_each(|_| self.emit("#endif\n"));
        self.open.pop();
        Ok(())
    }

    /// `certain_depth` is the depth of conditions at which this file's text is certain.
    fn copy(
        &mut self,
        file: &Path,
        lines: &[Statement<'_>],
        certain_depth: Option<i32>,
    ) -> Result<(), Failure> {
        let name = file.to_string_lossy();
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
            super::TOOL.complain(format_args!(
                "{}:{line}:1: warning: the file that {operand} names is not stored with the source",
                includer.display()
            ));
            self.flat
                .folders_still_needed
                .extend([Path::new(".").join(beside)].into_iter().chain(self.folders.clone()));
            return None;
        };
        let folders = is_quoted
            .then_some(beside)
            .into_iter()
            .chain(self.folders.iter().map(PathBuf::as_path))
            .chain([Path::new("")]);
        let found = folders.map(|folder| folder.join(name)).find(|path| path.is_file())?;
        let real = found.canonicalize().ok()?;
        let standard = [coprthr_base::layout::include_dir(), "/usr/include".into()];
        let is_standard = standard
            .iter()
            .any(|folder| folder.join(name).canonicalize().is_ok_and(|own| own == real));
        (!is_standard).then_some(found)
    }

    fn note_macro(&mut self, definition: &str) {
        if let Some((name, value)) = definition.split_once(char::is_whitespace) {
            self.names.entry(name.into()).or_default().insert(value.trim().into());
        }
    }

    fn emit(&mut self, text: impl AsRef<[u8]>) {
        self.flat.text.extend(text.as_ref());
    }
}

/// With Unix line ends, no byte-order mark, and a last line that nothing can join.
fn read(file: &Path) -> Result<Vec<u8>, Failure> {
    let fail = |error| file_failure(file, &error);
    if file.metadata().map_err(fail)?.len() > MAX_BYTES as u64 {
        return Err(format!("'{}' is larger than 64 MiB", file.display()).into());
    }
    let bytes = std::fs::read(file).map_err(fail)?;
    if bytes.contains(&0) {
        return Err(format!(
            "'{}' is not source text; save UTF-16 as UTF-8, and give objects to clld",
            file.display()
        )
        .into());
    }
    let lines = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&bytes).split(|&byte| byte == b'\n');
    Ok(lines
        .flat_map(|line| [line.strip_suffix(b"\r").unwrap_or(line), b"\n"])
        .flatten()
        .copied()
        .collect())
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

    /// Flattens the first file. Paths in the result are relative to the files' folder.
    fn flat(files: &[(impl AsRef<Path>, impl AsRef<[u8]>)], words: &[&str]) -> String {
        let folder = tempfile::tempdir().unwrap();
        files
            .iter()
            .for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
        let line = super::super::TOOL.parse(words.iter().map(Into::into)).unwrap();
        let text = flatten(&folder.path().join(&files[0].0), &line).unwrap().text;
        String::from_utf8(text).unwrap().replace(&format!("{}/", folder.path().display()), "")
    }

    #[test]
    fn includes_are_put_in_place_and_line_numbers_survive_a_skipped_branch() {
        let main = "\u{feff}#if A\r\n# include HEADER // why\r\n#endif\r\n/*\r\n#include \"h\"\r\n*/\r\n#include <absent.h>";
        assert_eq!(
            flat(&[("k.cl", main), ("h", "int h;")], &["-DHEADER=\"h\""]),
            "#undef HEADER\n#define HEADER \"h\"\n#line 1 \"k.cl\"\n#if A\n#line 1 \"h\"\nint h;\n#line 3 \"k.cl\"\n\
             #endif\n#line 4 \"k.cl\"\n/*\n#include \"h\"\n*/\n#include <absent.h>\n"
        );
    }

    #[test]
    fn a_guarded_file_is_repeated_only_after_a_conditional_include() {
        let main = "#if A\n#include \"h\"\n#endif\n#include \"h\"\n#include \"h\"\n";
        for header in ["#pragma once\nint h;\n", "#ifndef H\n#define H\nint h;\n#endif\n"] {
            assert_eq!(flat(&[("k.cl", main), ("h", header)], &[]).matches("int h;").count(), 2);
        }
        assert_eq!(flat(&[("k.cl", main), ("h", "int h;")], &[]).matches("int h;").count(), 3);
    }

    #[test]
    fn headers_that_all_include_each_other_appear_once() {
        let all: String = (0..20).map(|n| format!("#include \"h{n}\"\n")).collect();
        let files: Vec<_> = (0..20)
            .map(|n| {
                (format!("h{n}"), format!("#ifndef H{n}\n#define H{n}\n{all}int x;\n#endif\n"))
            })
            .collect();
        assert_eq!(flat(&files, &[]).matches("int x;").count(), 20);
    }
}
