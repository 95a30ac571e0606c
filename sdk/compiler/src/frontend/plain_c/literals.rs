//! Makes `(float4)(x)` put `x` in every component, as in OpenCL C. In C, clang fills only the first.

use crate::frontend::tokens::tokens;
use coprthr_ssa::Set;

/// What to insert into preprocessed text, and where, for each vector literal of one value.
pub fn splats(text: &[u8]) -> Vec<(usize, String)> {
    let code = code_in_place(text);
    let tokens: Vec<&str> = tokens(&code).collect();
    let offset = |at: usize| tokens[at].as_ptr().addr() - code.as_ptr().addr();
    let (mut vector_types, mut insertions) = (Set::default(), vec![]);
    for at in 0..tokens.len() {
        match tokens[at..] {
            ["typedef", ref rest @ ..] => note_typedef(rest, &mut vector_types),
            ["(", first, ..]
                if vector_types.contains(first) || is_typeof(first) || first == "const" =>
            {
                let Some(open) = closing(&tokens, at).map(|end| end + 1) else { continue };
                let Some(close) = closing(&tokens, open) else { continue };
                if outermost(&tokens[open + 1..close]).any(|token| token == ",") {
                    continue;
                }
                // The parentheses of `true` are ours, so this is a cast in the source.
                let is_truth = tokens[open..].starts_with(&["(", "(", "_Bool", ")", "+"]);
                let mut words = tokens[at + 1..open - 1].iter().filter(|word| **word != "const");
                match (words.next(), words.next()) {
                    // An ordinary cast does it. The braces make what follows apply to the whole vector.
                    (Some(name), None) if vector_types.contains(name) && !is_truth => insertions
                        .extend([
                            (offset(open), format!("{{({name})+")),
                            (offset(close) + 1, "}".into()),
                        ]),
                    (Some(word), _) if is_typeof(word) || is_truth => {
                        insertions.push((offset(open), "__extension__".into()))
                    }
                    _ => {}
                }
            }
            _ => {}
        }
    }
    insertions
}

fn is_typeof(word: &str) -> bool {
    word.trim_matches('_') == "typeof"
}

/// ASCII without the directives, with everything at the same offset.
fn code_in_place(text: &[u8]) -> String {
    let lines = text.split_inclusive(|&byte| byte == b'\n');
    lines
        .flat_map(|line| {
            line.iter().map(move |&byte| match byte {
                _ if line[0] == b'#' => ' ',
                128.. => '_',
                ascii => ascii.into(),
            })
        })
        .collect()
}

/// `rest` follows the word `typedef`.
fn note_typedef<'a>(rest: &[&'a str], vector_types: &mut Set<&'a str>) {
    let end = rest.iter().position(|token| matches!(*token, ";" | "{")).unwrap_or(0);
    let words =
        Vec::from_iter(outermost(&rest[..end]).filter(|word| !word.starts_with("__attribute")));
    let is_vector = words.iter().any(|word| vector_types.contains(word))
        || rest[..end].iter().any(|word| word.trim_matches('_') == "ext_vector_type");
    let declarators = words.split(|word| *word == ",").filter(|words| !words.contains(&"*"));
    vector_types
        .extend(declarators.filter(|_| is_vector).filter_map(|words| words.last().copied()));
}

fn nesting(token: &str) -> i32 {
    i32::from(matches!(token, "(" | "[" | "{")) - i32::from(matches!(token, ")" | "]" | "}"))
}

/// The tokens outside all brackets.
fn outermost<'a>(tokens: &[&'a str]) -> impl Iterator<Item = &'a str> {
    let mut depth = 0;
    tokens.iter().copied().filter(move |token| {
        depth += nesting(token);
        depth == 0 && nesting(token) == 0
    })
}

/// `None` unless a parenthesis opens there.
fn closing(tokens: &[&str], open: usize) -> Option<usize> {
    tokens.get(open).filter(|token| **token == "(")?;
    let mut depth = 0;
    (open..tokens.len()).find(|&at| {
        depth += nesting(tokens[at]);
        depth == 0
    })
}
