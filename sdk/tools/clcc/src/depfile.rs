//! `-MD`: a make rule that says which files an object came from.

use super::flatten::Flat;
use coprthr_tools_common::command::Line;
use std::path::Path;

pub fn rule(line: &Line, output: &Path, sources: &[Flat]) -> String {
    let target =
        line.path("-MT").map_or_else(|| escape(output), |target| target.display().to_string());
    let mut rule = target + ":";
    for file in sources.iter().flat_map(|source| &source.files) {
        rule += &format!(" {}", escape(file));
    }
    rule += "\n";
    if line.has("-MP") {
        let headers = sources.iter().flat_map(|source| &source.files[1..]);
        rule.extend(headers.map(|header| escape(header) + ":\n"));
    }
    rule
}

fn escape(path: &Path) -> String {
    path.to_string_lossy().replace(' ', "\\ ").replace('#', "\\#").replace('$', "$$")
}
