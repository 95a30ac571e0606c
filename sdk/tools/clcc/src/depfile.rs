//! `-MD`: a make rule that says which files an object came from.

use super::flatten::Flat;
use coprthr_tools_common::command::Line;
use std::path::Path;

pub fn rule(line: &Line, output: &Path, sources: &[Flat]) -> String {
    let target =
        line.path("-MT").map_or_else(|| escape(output), |target| target.display().to_string());
    let files = sources.iter().flat_map(|source| &source.files);
    let mut rule = files.fold(target + ":", |rule, file| rule + " " + &escape(file)) + "\n";
    if line.has("-MP") {
        rule.extend(
            sources.iter().flat_map(|source| &source.files[1..]).map(|file| escape(file) + ":\n"),
        );
    }
    rule
}

fn escape(path: &Path) -> String {
    path.to_string_lossy().replace(' ', "\\ ").replace('#', "\\#").replace('$', "$$")
}
