//! Reads options as autoconf's users type them.

use super::{Kind, Opt, TABLE, Value, gnu};
use crate::problem::{Problem, nearest};
use crate::settings::{Layer, Origin};
use std::path::Path;

/// Reads `--enable-X[=yes|no]`, `--disable-X`, `--with-X=V`, `--prefix DIR` and `CC=cc`.
pub fn parse(words: &[String], working_dir: &Path) -> Layer {
    let mut layer = Layer::default();
    let mut words = words.iter().peekable();
    while let Some(word) = words.next() {
        let origin = Origin::CommandLine(word.clone());
        let (flag, value) = word.split_once('=').map_or((&**word, None), |(a, b)| (a, Some(b)));
        let (name, is_negated) = positive_name(flag);
        if flag.starts_with("--") && (gnu::is_switch(&name) || gnu::takes_value(&name)) {
            let mut next =
                || words.next_if(|next| gnu::takes_value(&name) && !next.starts_with('-'));
            let value = value.or_else(|| Some(next()?)).or(is_negated.then_some("no"));
            let refusal = gnu::check(&name, value.unwrap_or_default()).err();
            layer.problems.extend(refusal.map(|problem| problem.at(origin)));
            continue;
        }
        let known =
            super::find(&name).filter(|option| option.is_variable() != flag.starts_with('-'));
        let Some(option) = known else {
            let problem = unknown(flag).at(origin);
            if flag.starts_with("--") {
                layer.unknown.push(problem);
            } else {
                layer.problems.push(problem);
            }
            continue;
        };
        let is_value = |next: &&String| {
            let is_assignment =
                next.split_once('=').is_some_and(|(name, _)| super::find(name).is_some());
            !next.starts_with('-') && !is_assignment && !option.is_variable()
        };
        let text = match (is_negated, option.kind) {
            (true, _) if value.is_some() => Err(Problem::new(format!("{flag} takes no value"))),
            (true, _) => Ok("no"),
            (false, Kind::Switch) => Ok(value.unwrap_or("yes")),
            (false, _) => {
                value.or_else(|| words.next_if(is_value).map(String::as_str)).ok_or_else(|| {
                    Problem::new(format!("{flag} needs a value"))
                        .fix(format!("write {flag}={}", option.placeholder()))
                })
            }
        };
        match text {
            Ok(text) => assign(&mut layer, option, text, working_dir, origin),
            Err(problem) => layer.problems.push(problem.at(origin)),
        }
    }
    layer
}

/// Checks `text` and adds it to the layer. `--with-X=no` is `--without-X`, as in autoconf.
pub fn assign(layer: &mut Layer, option: &'static Opt, text: &str, base: &Path, origin: Origin) {
    let value = match (option.name, text) {
        ("with-fortran" | "with-bundled-llvm", "no") => Ok(Some(Value::Text(String::new()))),
        (name, "no") if name.starts_with("with-") => Ok(None),
        _ => option.parse(text, base).map(Some),
    };
    match value {
        Ok(value) => layer.values.push((option, value, origin)),
        Err(expected) => {
            let what = format!("{} takes {expected}, not `{}`", option.flag(), text.escape_debug());
            layer.problems.push(Problem::new(what).at(origin));
        }
    }
}

/// The table's name for a flag, and whether the flag was its `disable` or `without` form.
pub fn positive_name(flag: &str) -> (String, bool) {
    let name = flag.trim_start_matches('-').replace('_', "-");
    for (negative, positive) in [("disable-", "enable-"), ("without-", "with-")] {
        if let Some(rest) = name.strip_prefix(negative) {
            return (format!("{positive}{rest}"), true);
        }
    }
    (name, false)
}

fn unknown(flag: &str) -> Problem {
    let (name, is_negated) = positive_name(flag);
    let own = ["--profile", "--interactive", "--json", "--help"].map(String::from);
    let flags = TABLE.iter().map(|option| match option.kind {
        Kind::Switch => option.spelled(&Value::Switch(!is_negated)),
        _ => option.flag(),
    });
    let same_subject = TABLE.iter().position(|option| subject(option.name) == subject(&name));
    let guess = match same_subject {
        Some(index) => flags.clone().nth(index),
        None => nearest(flag, flags.chain(own)),
    };
    Problem::new(format!("unknown option `{flag}`")).fix(format!(
        "the nearest is `{}`; `cargo xtask configure --help` lists them all",
        guess.unwrap_or_default()
    ))
}

/// `threads`, of `with-threads`: people mix up `enable` and `with`.
pub fn subject(name: &str) -> &str {
    name.strip_prefix("enable-").or(name.strip_prefix("with-")).unwrap_or(name)
}
