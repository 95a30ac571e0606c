//! Rewrites two kinds of vector literal that clang gets wrong, in preprocessed text.

use super::preprocessed::{Code, Insertion, closing, outermost};
use coprthr_ir::Set;

/// `(type)(values)`, as indices of tokens.
struct Literal<'a> {
    /// `None` for a `typeof`, which may be no vector at all.
    name: Option<&'a str>,
    open: usize,
    commas: Vec<usize>,
    close: usize,
}

/// Makes `(float4)(x)` put `x` in every component, as in OpenCL C. In C, clang fills only the first.
pub fn splats(text: &[u8]) -> Vec<Insertion> {
    let code = Code::of(text);
    let (tokens, mut insertions) = (code.tokens(), vec![]);
    for Literal { name, open, commas, close } in literals(&tokens) {
        // The parentheses of `true` are ours, so that is a cast in the source.
        let is_truth = tokens[open..].starts_with(&["(", "(", "_Bool", ")", "+"]);
        let [start, end] = [open, close].map(|at| code.offset(tokens[at]));
        match name.filter(|_| !is_truth) {
            _ if !commas.is_empty() => {}
            // An ordinary cast does it. The braces make what follows apply to the whole vector.
            Some(name) => {
                insertions.extend([(start, format!("{{({name})+")), (end + 1, "}".into())])
            }
            None => insertions.push((start, "__extension__".into())),
        }
    }
    insertions
}

/// Puts parentheses around the swizzle in `(float4)((float2)(1), (a + b).yx)`. After a constant
/// vector, clang's shortcut for a bare swizzle of a computed value crashes or hangs.
pub fn guard_swizzles(text: &[u8]) -> Vec<Insertion> {
    let code = Code::of(text);
    let (tokens, mut insertions) = (code.tokens(), vec![]);
    for Literal { commas, close, .. } in literals(&tokens) {
        for (&comma, &end) in commas.iter().zip(commas.iter().skip(1).chain([&close])) {
            if let [.., ")", ".", _] | [.., ")", ".", _, ".", _] = tokens[comma..end] {
                let [start, end] = [comma + 1, end].map(|at| code.offset(tokens[at]));
                insertions.extend([(start, "(".into()), (end, ")".into())]);
            }
        }
    }
    insertions
}

fn literals<'a>(tokens: &[&'a str]) -> Vec<Literal<'a>> {
    let (mut vector_types, mut found) = (Set::default(), vec![]);
    for at in 0..tokens.len() {
        match tokens[at..] {
            ["typedef", ref rest @ ..] => note_typedef(rest, &mut vector_types),
            ["(", first, ..]
                if vector_types.contains(first) || is_typeof(first) || first == "const" =>
            {
                found.extend(literal_at(tokens, at, &vector_types))
            }
            _ => {}
        }
    }
    found
}

fn literal_at<'a>(tokens: &[&'a str], at: usize, vector_types: &Set<&str>) -> Option<Literal<'a>> {
    let open = closing(tokens, at)? + 1;
    let close = closing(tokens, open)?;
    let mut words = tokens[at + 1..open - 1].iter().filter(|word| **word != "const");
    let name = match (words.next()?, words.next()) {
        (name, None) if vector_types.contains(name) => Some(*name),
        (word, _) if is_typeof(word) => None,
        _ => return None,
    };
    let commas = outermost(tokens, open + 1..close).filter(|&at| tokens[at] == ",").collect();
    Some(Literal { name, open, commas, close })
}

fn is_typeof(word: &str) -> bool {
    word.trim_matches('_') == "typeof"
}

/// `rest` follows the word `typedef`.
fn note_typedef<'a>(rest: &[&'a str], vector_types: &mut Set<&'a str>) {
    let end = rest.iter().position(|token| matches!(*token, ";" | "{")).unwrap_or(0);
    let words = outermost(rest, 0..end).map(|at| rest[at]);
    let words = Vec::from_iter(words.filter(|word| !word.starts_with("__attribute")));
    let is_vector = words.iter().any(|word| vector_types.contains(word))
        || rest[..end].iter().any(|word| word.trim_matches('_') == "ext_vector_type");
    let declarators = words.split(|word| *word == ",").filter(|words| !words.contains(&"*"));
    vector_types
        .extend(declarators.filter(|_| is_vector).filter_map(|words| words.last().copied()));
}
