//! The names that a program uses, and those that it declares.
//!
//! Plain C reserves only C's names. So whatever OpenCL or the C library calls by some name is there
//! for a program that uses the name, and gives way to a program that declares it.

use crate::frontend::preprocessed::{Code, closing, nesting};
use crate::frontend::sdk::type_names;
use std::collections::BTreeSet;

/// OpenCL C's keywords that are ordinary words in C.
const KEYWORDS: [&str; 5] = ["kernel", "local", "global", "private", "constant"];

#[derive(Clone, Default)]
pub struct Names {
    used: BTreeSet<String>,
    /// The program's types, variables and constants at file scope, and the keywords that it has as names.
    own: BTreeSet<String>,
    own_functions: BTreeSet<String>,
    /// By a system header, or as an overload, which stands beside the built-ins.
    declared_beside: BTreeSet<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Function,
    Overload,
    Other,
}

/// Keeps the macros that a program may have as names from being expanded. No `#if` reads them.
pub fn unexpanded_macros() -> String {
    let types = type_names(&["", "2", "3", "4", "8", "16"]);
    let of_types = types.iter().flat_map(|name| [format!("as_{name}"), format!("vector_{name}")]);
    let keep = |name| format!("#ifdef {name}\n#undef {name}\n#define {name} {name}\n#endif\n");
    KEYWORDS.map(String::from).into_iter().chain(of_types).map(keep).collect()
}

impl Names {
    /// Of a text that was preprocessed after [`unexpanded_macros`].
    pub fn of(text: &[u8]) -> Self {
        let [own, system] = split_by_origin(text).map(|part| Code::of(&part));
        let (own, system) = (own.tokens(), system.tokens());
        let words = own.iter().chain(&system).filter(|token| is_word(token));
        let mut names = Self { used: words.map(|&word| word.into()).collect(), ..Self::default() };
        // A pragma may make any function an overload.
        let may_all_overload = text.split(|&byte| byte == b'\n').any(|line| {
            line.starts_with(b"#pragma") && String::from_utf8_lossy(line).contains("overloadable")
        });
        for (name, kind) in declarations(&own) {
            let set = match kind {
                Kind::Function if !may_all_overload => &mut names.own_functions,
                Kind::Function | Kind::Overload => &mut names.declared_beside,
                Kind::Other => &mut names.own,
            };
            set.insert(name.into());
        }
        names.declared_beside.extend(declarations(&system).iter().map(|&(name, _)| name.into()));
        names.own.extend(keywords_as_names(&own).into_iter().map(String::from));
        names
    }

    pub fn own(&self) -> impl Iterator<Item = &String> {
        self.own.union(&self.own_functions)
    }

    /// Whether the program uses it, and has nothing of its own by that name.
    pub fn wants(&self, name: &str) -> bool {
        self.used.contains(name) && !self.own.contains(name) && !self.own_functions.contains(name)
    }

    pub fn is_declared_beside(&self, name: &str) -> bool {
        self.declared_beside.contains(name)
    }

    /// The same program, read as C++ would: its functions stand beside the built-ins.
    pub fn with_functions_as_overloads(&self) -> Self {
        let mut names = self.clone();
        names.declared_beside.append(&mut names.own_functions);
        names
    }
}

/// The program's lines, and those of system headers, whose line markers have the flag 3.
fn split_by_origin(text: &[u8]) -> [Vec<u8>; 2] {
    let (mut parts, mut is_system) = ([vec![], vec![]], false);
    let mut file = &text[..0];
    for line in text.split_inclusive(|&byte| byte == b'\n') {
        match line.iter().rposition(|&byte| byte == b'"').filter(|_| line.starts_with(b"# ")) {
            Some(end) => {
                let name = &line[line.iter().position(|&byte| byte == b'"').unwrap_or(end)..end];
                if name != file {
                    (file, is_system) = (name, line[end..].contains(&b'3'));
                }
            }
            None => parts[usize::from(is_system)].extend(line),
        }
    }
    parts
}

fn is_word(token: &str) -> bool {
    token.starts_with(|first: char| first.is_alphabetic() || first == '_')
}

/// Without attributes and assembler names. Of an attribute, only the word `overloadable` stays.
fn without_annotations<'a>(tokens: &[&'a str]) -> Vec<&'a str> {
    let (mut kept, mut at) = (vec![], 0);
    while let Some(&token) = tokens.get(at) {
        let is_annotation = matches!(token.trim_matches('_'), "attribute" | "asm");
        match closing(tokens, at + 1).filter(|_| is_annotation && token != "attribute") {
            Some(end) => {
                let is_overload = |word: &&str| word.trim_matches('_') == "overloadable";
                kept.extend(tokens[at..end].iter().any(is_overload).then_some("@"));
                at = end;
            }
            None => kept.push(token),
        }
        at += 1;
    }
    kept
}

/// Those at file scope. A declared name is a word that no other word or `*` follows.
fn declarations<'a>(tokens: &[&'a str]) -> Vec<(&'a str, Kind)> {
    let tokens = without_annotations(tokens);
    let (mut found, mut at) = (Vec::<(&str, Kind)>::new(), 0);
    let (mut first, mut is_overload, mut is_in_value) = (0, false, false);
    let past_brackets = |start: usize| {
        let mut depth = 0;
        let end = tokens[start..].iter().position(|token| {
            depth += nesting(token);
            depth == 0
        });
        end.map_or(tokens.len(), |end| start + end + 1)
    };
    while at < tokens.len() {
        let (mut next, mut ends) = (at + 1, false);
        let before = |steps: usize| at.checked_sub(steps).map_or("", |at| tokens[at]);
        match tokens[at..] {
            ["@", ..] => is_overload = true,
            [";", ..] => ends = true,
            ["=", ..] => is_in_value = true,
            [",", ..] => is_in_value = false,
            ["{", ..] => {
                next = past_brackets(at);
                ends = !is_in_value && matches!(before(1), ")" | "@");
                if before(1) == "enum" || before(2) == "enum" {
                    found.extend(enumerators(&tokens[at..next]).map(|name| (name, Kind::Other)));
                }
            }
            ["(", "*", ..] if !is_in_value => {}
            ["(" | "[", ..] => next = past_brackets(at),
            _ if is_in_value || !is_word(tokens[at]) => {}
            _ if matches!(before(1), "struct" | "union" | "enum") => {}
            [_, "(", "*", ..] => {}
            [name, "(", ..] => found.push((name, Kind::Function)),
            [name, "[" | "=" | "," | ";" | ")", ..] => found.push((name, Kind::Other)),
            _ => {}
        }
        if ends {
            found[first..].iter_mut().filter(|_| is_overload).for_each(|it| it.1 = Kind::Overload);
            (first, is_overload, is_in_value) = (found.len(), false, false);
        }
        at = next;
    }
    // Such as `typeof` and `_Alignas`; and `int` in `int (f)(void)`.
    let is_cs = |name: &str| {
        name.starts_with('_')
            || "typeof void char short int long float double signed unsigned const volatile"
                .split(' ')
                .any(|word| word == name)
    };
    found.retain(|(name, _)| !is_cs(name));
    found
}

/// `body` has its braces.
fn enumerators<'a>(body: &[&'a str]) -> impl Iterator<Item = &'a str> {
    let mut depth = 0;
    let starts = body.windows(2).filter(move |pair| {
        depth += nesting(pair[0]);
        depth == 1 && matches!(pair[0], "{" | ",") && is_word(pair[1])
    });
    starts.map(|pair| pair[1])
}

/// A qualifier has more of its declaration after it.
fn keywords_as_names<'a>(tokens: &[&'a str]) -> Vec<&'a str> {
    let tokens = without_annotations(tokens);
    let is_name = |three: &&[&str]| match **three {
        [word, ..] if !KEYWORDS.contains(&word) => false,
        [_, "*" | "@", _] | [_, "(", "*"] => false,
        [_, next, _] => !is_word(next),
        _ => false,
    };
    tokens.windows(3).filter(is_name).map(|three| three[0]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_the_program_declares_at_file_scope_is_its_own() {
        let names = Names::of(
            b"# 1 \"<prelude>\" 3\ntypedef int uint; int abs(int);\n# 1 \"k.cl\"\n\
              typedef struct tag { float dot; } Vec, *Vecs; enum { step = f(1, min), sign };\n\
              uint __attribute__((annotate(\"x\"))) *table[2] = {cross, max}, half = length(1), (*mix)(float4);\n\
              float4 (*pick)(void); __attribute__((overloadable)) int clamp(int x) { int any; }\n\
              kernel void rotate(float global *p, int local) { normalize(local); }",
        );
        let own =
            ["Vec", "Vecs", "half", "local", "mix", "pick", "rotate", "sign", "step", "table"];
        assert_eq!(Vec::from_iter(names.own()), own);
        assert!(["clamp", "abs"].iter().all(|name| names.is_declared_beside(name)));
        assert!(names.wants("clamp") && names.wants("normalize") && !names.wants("sqrt"));
    }
}
