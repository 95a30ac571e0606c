//! Keeps the built-ins visible beside a program's own `overloadable` functions.
//!
//! clang declares a built-in only when it finds nothing else of that name. So for each name that
//! the program overloads, the declarations are copied out of clang's full header, all of which
//! would take longer to read than most programs take to build.

use super::tokens::tokens;
use crate::Result;
use crate::clang::{Attempt, Job};
use coprthr_ir::Set;

/// The file name under which the copies stand, one a line.
const FILE: &str = "<built-in functions>";

/// `None` if the program hides no built-in. `compile` compiles the job.
pub fn compile_with_built_ins(
    job: &mut Job,
    mut compile: impl FnMut(&mut Job) -> Result<Attempt>,
) -> Result<Option<Attempt>> {
    let own = preprocess(job, &job.text())?;
    let names = overloaded_names(&own);
    if names.is_empty() {
        return Ok(None);
    }
    let header = preprocess(job, job.include("opencl-c.h").as_bytes())?;
    let code = String::from_iter(
        header.lines().filter(|line| !line.starts_with('#')).map(|line| format!("{line} ")),
    );
    let is_hidden = |declaration: &&str| {
        called_names(&Vec::from_iter(tokens(declaration))).any(|name| names.contains(name))
    };
    let mut hidden: Vec<&str> = code.split(';').filter(is_hidden).collect();
    if hidden.is_empty() {
        return Ok(None);
    }
    let prelude = job.prelude.clone();
    loop {
        let lines: String = hidden.iter().map(|declaration| format!("{declaration};\n")).collect();
        job.prelude = format!(
            "{prelude}#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n#line 1 \"{FILE}\"\n{lines}\
             #pragma OPENCL EXTENSION cl_khr_fp16 : disable\n"
        );
        let attempt = compile(job)?;
        // A function with a built-in's parameters replaces it, also if it is static or has another result.
        let mut clashes = attempt.log.lines().filter_map(clashing_line).peekable();
        if attempt.output.is_some() || clashes.peek().is_none() {
            return Ok(Some(attempt));
        }
        clashes.for_each(|line| hidden[line - 1] = "");
    }
}

/// Empty if the text is faulty; compiling it has said why.
fn preprocess(job: &Job, text: &[u8]) -> Result<String> {
    let output = job.run(&["-E", "-P"], text)?.output.unwrap_or_default();
    Ok(String::from_utf8_lossy(&output).into_owned())
}

/// The names in each declaration with the attribute. A pragma may give it to any.
fn overloaded_names(text: &str) -> Set<&str> {
    let is_attribute = |token: &&str| token.trim_matches('_') == "overloadable";
    let has_pragma =
        text.lines().any(|line| line.starts_with('#') && line.contains("overloadable"));
    let (mut names, mut head, mut depth) = (Set::default(), vec![], 0);
    for token in tokens(text) {
        if !matches!(token, ";" | "{" | "}") {
            head.push(token);
            continue;
        }
        if (has_pragma && depth == 0) || head.iter().any(is_attribute) {
            names.extend(called_names(&head));
        }
        depth += i32::from(token == "{") - i32::from(token == "}");
        head.clear();
    }
    names
}

/// The words that a parenthesis follows.
fn called_names<'a>(tokens: &[&'a str]) -> impl Iterator<Item = &'a str> {
    let is_name = |word: &&str| word.starts_with(char::is_alphabetic);
    tokens.windows(2).filter(|pair| pair[1] == "(").map(|pair| pair[0]).filter(is_name)
}

fn clashing_line(message: &str) -> Option<usize> {
    let (line, rest) = message.strip_prefix(FILE)?.strip_prefix(':')?.split_once(':')?;
    line.parse().ok().filter(|_| rest.contains("note: previous"))
}
