//! The flags that Makefiles hand to any C compiler, so that `clcc $(CFLAGS)` works.

use coprthr_tools_common::command::{ANY_ENDING, Failure, Flag, Line, flag};
use std::ffi::OsString;
use std::path::PathBuf;

pub const OPTIONS: &[Flag] = &[
    flag(&["-iquote"], "DIR", "as -I, and searched before it"),
    flag(&["-isystem"], "DIR", "as -I, and searched after it"),
    flag(&["-idirafter"], "DIR", "as -I, and searched last"),
    flag(&["-include"], "FILE", "read this file before each source"),
    flag(&["-W"], ANY_ENDING, "warnings of the coprthr platform's compiler, such as -Wall"),
    flag(&["-O", "-g", "-std=", "-pedantic"], ANY_ENDING, "no effect: these are for host code"),
    flag(&["-f"], ANY_ENDING, "no effect, as for -fPIC; refused if it would change a type"),
    flag(
        &["-march=", "-mtune=", "-mcpu=", "-mfpu=", "-mfloat-abi=", "-mfpmath="],
        ANY_ENDING,
        "no effect: a binary suits every CPU of its architecture",
    ),
    flag(
        &["-msse", "-mssse", "-mavx", "-mfma", "-mno-", "-mbranch-protection="],
        ANY_ENDING,
        "no effect, likewise",
    ),
    flag(&["-m64", "-marm", "-mthumb", "-pipe", "-pthread", "-ansi"], "", "no effect"),
    flag(&["-L"], "DIR", "no effect"),
    flag(&["-l"], "LIBRARY", "no effect"),
];

/// Ignoring one of these would make the host and the kernels disagree about their data.
const CHANGING_TYPES: [&str; 4] =
    ["-funsigned-char", "-fshort-enums", "-fshort-wchar", "-fpack-struct"];

pub fn check(line: &Line) -> Result<(), Failure> {
    let mut words = line.values("-f").map(|word| word.to_string_lossy());
    match words.find(|word| CHANGING_TYPES.iter().any(|name| word.starts_with(name))) {
        Some(word) => Err(format!(
            "{word} changes types that OpenCL fixes; leave it out, and give shared data exact types"
        )
        .into()),
        None => Ok(()),
    }
}

/// In the order of the search.
pub fn include_folders(line: &Line) -> Vec<PathBuf> {
    let options = ["-iquote", "-I", "-isystem", "-idirafter"];
    options.into_iter().flat_map(|option| line.values(option)).map(PathBuf::from).collect()
}

/// Those of `-include`, each from the working directory or else the first folder that has it.
pub fn first_files(line: &Line) -> Vec<PathBuf> {
    let folders = [vec![PathBuf::new()], include_folders(line)].concat();
    let find = |name: &OsString| {
        let found = folders.iter().map(|folder| folder.join(name)).find(|file| file.is_file());
        found.unwrap_or_else(|| name.into())
    };
    line.values("-include").map(find).collect()
}

/// As build options for our own compiler. Other vendors' refuse them, so they are not stored.
pub fn warnings(line: &Line) -> Vec<String> {
    // Those with a comma are for a linker, an assembler or the host's preprocessor.
    let is_in_name = |letter: char| letter.is_ascii_alphanumeric() || "-=+_".contains(letter);
    let words = line.values("-W").map(|word| word.to_string_lossy().into_owned());
    let mut words = Vec::from_iter(words.filter(|word| word.chars().all(is_in_name)));
    if !words.is_empty() {
        // GCC has some that clang lacks.
        words.push("-Wno-unknown-warning-option".into());
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(words: &str) -> Line {
        crate::TOOL.parse(words.split(' ').map(Into::into)).unwrap()
    }

    #[test]
    fn a_makefiles_flags_take_no_file_away() {
        let line = parse(
            "-O a.cl -g b.cl -O2 -ggdb3 -Wall -W -Wl,-z,now -Werror -fPIC -std=gnu99 -march=native \
             -pthread -lm -L lib -isystem s -Ii -iquoteq -Werror=format-security c.cl",
        );
        assert_eq!(line.files, ["a.cl", "b.cl", "c.cl"].map(PathBuf::from));
        assert_eq!(include_folders(&line), ["q", "i", "s"].map(PathBuf::from));
        assert_eq!(warnings(&line)[..3], ["-Wall", "-W", "-Werror=format-security"]);
        assert!(line.has("-Werror") && check(&line).is_ok());
        assert!(check(&parse("-fpack-struct=2")).is_err());
    }
}
