//! The option string of `clBuildProgram`, `clCompileProgram` and `clLinkProgram`.
//!
//! Words end at white space. Double quotes keep a word together, and so do single quotes around a
//! whole word or a folder; elsewhere they are a character literal's. A backslash escapes only a
//! double quote or a space, so Windows paths can be written as they are.

use coprthr_abi::request::{
    BuildOptions, DEBUG_FLAG, Dialect, FLUSH_DENORMALS_FLAG, LINE_TABLES_FLAG, UNOPTIMISED_FLAG,
};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options {
    pub build: BuildOptions,
    /// `-create-library`
    pub create_library: bool,
    /// `-enable-link-options`
    pub enable_link_options: bool,
    /// `-coprthr-portable`: compile for every SIMD level of the architecture.
    pub portable: bool,
    /// `-coprthr-report`: add the vectoriser's remarks to the log.
    pub report: bool,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum OptionError {
    #[error(
        "unknown build option `{0}`; the options are -D, -U, -I, -w, -W..., -x, OpenCL's -cl-... options, -coprthr-check, -coprthr-portable and -coprthr-report"
    )]
    Unknown(String),
    #[error("build option `{0}` needs a value after it")]
    MissingValue(String),
    #[error("build option `{option}` names no language of this compiler; choose {choices}")]
    Language { option: String, choices: &'static str },
    #[error("the build options have no closing {0}")]
    OpenQuote(char),
}

/// Options that go to the compiler as they are.
const PASSED_ON: &[&str] = &[
    "-w",
    DEBUG_FLAG,
    "-cl-single-precision-constant",
    "-cl-fp32-correctly-rounded-divide-sqrt",
    UNOPTIMISED_FLAG,
    FLUSH_DENORMALS_FLAG,
    "-cl-mad-enable",
    "-cl-no-signed-zeros",
    "-cl-unsafe-math-optimizations",
    "-cl-finite-math-only",
    "-cl-fast-relaxed-math",
    "-cl-uniform-work-group-size",
];

/// Permissions that this compiler has no use for, and requests that it always meets.
const WITHOUT_EFFECT: &[&str] =
    &["-cl-kernel-arg-info", "-cl-no-subgroup-ifp", "-cl-strict-aliasing"];

/// Kernels are optimised anyway, so all that these do is to cancel `-g`.
const OPTIMISATION_LEVELS: [&str; 4] = ["-O", "-O1", "-O2", "-O3"];

pub fn parse(text: &str) -> Result<Options, OptionError> {
    parse_words(split(text)?)
}

pub fn parse_words(words: Vec<String>) -> Result<Options, OptionError> {
    let mut options = Options::default();
    let (mut words, mut must_be_fast) = (words.into_iter(), false);
    while let Some(mut word) = words.next() {
        if matches!(word.as_str(), "-D" | "-U" | "-I" | "-x") {
            let value = words.next().filter(|value| !value.is_empty());
            word += &value.ok_or_else(|| OptionError::MissingValue(word.clone()))?;
        }
        let flags = &mut options.build.clang_flags;
        match word.as_str() {
            "-create-library" => options.create_library = true,
            "-enable-link-options" => options.enable_link_options = true,
            "-coprthr-check" => options.build.check = true,
            "-coprthr-portable" => options.portable = true,
            "-coprthr-report" => {
                options.report = true;
                flags.push(LINE_TABLES_FLAG.into());
            }
            // OpenCL 1.2 spells it this way among the linker's options.
            "-cl-no-signed-zeroes" => flags.push("-cl-no-signed-zeros".into()),
            "-O0" => flags.push(UNOPTIMISED_FLAG.into()),
            known if OPTIMISATION_LEVELS.contains(&known) => must_be_fast = true,
            known if WITHOUT_EFFECT.contains(&known) => {}
            known if is_for_clang(known) => flags.push(word),
            _ => options.build.dialect = dialect(word)?,
        }
    }
    options.build.clang_flags.retain(|flag| !(must_be_fast && flag == DEBUG_FLAG));
    Ok(options)
}

fn is_for_clang(word: &str) -> bool {
    // A comma would make `-W` a way to reach the preprocessor or the linker: `-Wp,` and `-Wl,`.
    PASSED_ON.contains(&word)
        || ["-D", "-U", "-I"].iter().any(|prefix| word.starts_with(prefix))
        || (word.starts_with("-W") && !word.contains(','))
}

fn dialect(option: String) -> Result<Dialect, OptionError> {
    if let Some(version) = option.strip_prefix("-cl-std=") {
        return match version.to_ascii_uppercase().as_str() {
            "CL1.0" => Ok(Dialect::OpenCl(100)),
            "CL1.1" => Ok(Dialect::OpenCl(110)),
            "CL1.2" => Ok(Dialect::OpenCl(120)),
            "CL2.0" => Ok(Dialect::OpenCl(200)),
            "CL3.0" => Ok(Dialect::OpenCl(300)),
            "CL3.1" => Ok(Dialect::OpenCl(310)),
            "CLC++" | "CLC++1.0" => Ok(Dialect::Cxx(100)),
            "CLC++2021" => Ok(Dialect::Cxx(202100)),
            _ => Err(OptionError::Language {
                option,
                choices: "CL1.0, CL1.1, CL1.2, CL2.0, CL3.0, CL3.1, CLC++ or CLC++2021",
            }),
        };
    }
    match option.strip_prefix("-x") {
        Some("c") => Ok(Dialect::PlainC),
        Some("threads") => Ok(Dialect::Threads),
        Some("cl") => Ok(Dialect::OpenCl(120)),
        Some(_) => Err(OptionError::Language { option, choices: "`-x c` or `-x cl`" }),
        None => Err(OptionError::Unknown(option)),
    }
}

/// The words of an option string, whichever compiler it is for.
pub fn split(text: &str) -> Result<Vec<String>, OptionError> {
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut quote = None;
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        let before_value = matches!(word.as_deref(), None | Some("-I" | "-D"));
        match (character, quote) {
            ('\\', None | Some('"')) => {
                let escaped = characters.next_if(|&next| next == '"' || next == ' ');
                word.get_or_insert_default().push(escaped.unwrap_or('\\'));
            }
            (_, Some(open)) if character == open => quote = None,
            ('"' | '\'', None) if character == '"' || before_value => {
                quote = Some(character);
                word.get_or_insert_default();
            }
            (_, None) if character.is_ascii_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(character),
        }
    }
    words.extend(word);
    quote.map_or(Ok(words), |open| Err(OptionError::OpenQuote(open)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_reach_clang_as_their_authors_meant() {
        let cases: [(&str, &[&str]); 9] = [
            ("-D A=1\r\n\t-DB -U C", &["-DA=1", "-DB", "-UC"]),
            (
                r#"-I "my café" -I"a b"/c -I'd e' -I f\ g"#,
                &["-Imy café", "-Ia b/c", "-Id e", "-If g"],
            ),
            (r#"-I C:\sdk\include -I "\\host\a b""#, &[r"-IC:\sdk\include", r"-I\\host\a b"]),
            (r#"-DT="unsigned int" -DS=\"text\""#, &["-DT=unsigned int", r#"-DS="text""#]),
            (r"-DC='\n' -I /home/o'neil", &[r"-DC='\n'", "-I/home/o'neil"]),
            (
                "-cl-kernel-arg-info -Werror -cl-no-signed-zeroes",
                &["-Werror", "-cl-no-signed-zeros"],
            ),
            ("-g -O0", &[DEBUG_FLAG, UNOPTIMISED_FLAG]),
            ("-O2 -g", &[]),
            ("", &[]),
        ];
        for (text, flags) in cases {
            assert_eq!(parse(text).unwrap().build.clang_flags, flags, "{text}");
        }
    }

    #[test]
    fn our_own_options_and_the_dialect_are_taken_out() {
        let options = parse("-cl-std=CL3.0 -coprthr-portable -coprthr-report").unwrap();
        let clang_flags = vec![LINE_TABLES_FLAG.into()];
        let build = BuildOptions { dialect: Dialect::OpenCl(300), clang_flags, check: false };
        assert_eq!(options, Options { build, portable: true, report: true, ..Default::default() });
        assert_eq!(parse("-x c").unwrap().build.dialect, Dialect::PlainC);
    }

    #[test]
    fn a_refusal_names_the_option() {
        for option in ["-cl-nv-verbose", "-cl-std=CL9.9", "-Wl,-z", "-fplugin=x", "stray", "-I"] {
            let error = parse(&format!("-w {option}")).unwrap_err().to_string();
            assert!(error.contains(&format!("`{option}`")), "{error}");
        }
        assert_eq!(parse("-I \"open"), Err(OptionError::OpenQuote('"')));
    }
}
