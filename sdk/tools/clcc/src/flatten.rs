//! Makes one self-contained text of a source, its `-D` options and the files that it includes.
//!
//! That text is both compiled and stored, so a build at run time sees just what `clcc` saw.

pub use coprthr_compiler_client::flatten::Flat;

use coprthr_abi::spirv::is_module;
use coprthr_compiler_client::flatten::{Error, Flattener};
use coprthr_tools_common::command::{Failure, Line};
use coprthr_tools_common::objects::file_failure;
use std::path::{Path, PathBuf};

pub fn flatten(file: &Path, line: &Line) -> Result<Flat, Failure> {
    // A pipe can be read only once, and any fault is reported below.
    let bytes = file.is_file().then(|| std::fs::read(file).ok()).flatten();
    if let Some(text) = bytes.filter(|bytes| is_module(bytes)) {
        return Ok(Flat { text, files: vec![file.into()], ..Flat::default() });
    }
    if file.extension().is_some_and(|extension| extension == "spv") && file.is_file() {
        return Err(format!(
            "'{}' is not a SPIR-V module; spirv-as makes one of its text",
            file.display()
        )
        .into());
    }
    let mut flattener = Flattener::new(super::c_flags::include_folders(line), Vec::new());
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
    let first = super::c_flags::first_files(line);
    let first = Vec::from_iter(first.iter().map(PathBuf::as_path));
    let flat = flattener.finish_with_files(&first, file).map_err(|error| match error {
        Error::File(path, error) => file_failure(&path, &error),
        Error::Refused(reason) => reason.into(),
    })?;
    flat.warnings.iter().for_each(|warning| super::TOOL.complain(warning));
    Ok(flat)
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
