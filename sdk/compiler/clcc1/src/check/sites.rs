//! The texts that a checked kernel carries for its reports.

use crate::llvm::{self, Module, Val};
use coprthr_abi::request::Source;
use coprthr_ir::Map;

/// Generated kernels can be one long line.
const MAX_QUOTED_CHARACTERS: usize = 160;

pub struct Sites<'a> {
    module: &'a Module,
    texts: Map<String, Val>,
    /// The lines of each file that has been asked for.
    files: Map<String, Vec<String>>,
}

impl<'a> Sites<'a> {
    pub fn new(module: &'a Module, source: Option<&Source>) -> Self {
        let known = source.map(|source| (source.name.clone(), lines(&source.text)));
        Self { module, texts: Map::default(), files: known.into_iter().collect() }
    }

    /// Where the instruction stands, what that line says, and the calls that led there.
    pub fn of(&mut self, instruction: Val) -> Val {
        let mut text = String::new();
        for site in instruction.sites() {
            let relation = if text.is_empty() { "at" } else { "called from" };
            text += &format!("  {relation} {site}\n");
            let read = |file: &String| lines(&std::fs::read(file).unwrap_or_default());
            let lines = self.files.entry(site.file).or_insert_with_key(read);
            if let Some(quoted) = lines.get((site.line as usize).wrapping_sub(1)) {
                text += &format!("      {quoted}\n");
            }
        }
        self.text(text)
    }

    /// A constant C string.
    pub fn text(&mut self, text: String) -> Val {
        *self.texts.entry(text).or_insert_with_key(|text| {
            let bytes = Val::bytes(format!("{text}\0").as_bytes());
            let global = llvm::add_global(self.module, "report", bytes);
            global.set_read_only(true);
            global
        })
    }
}

/// None if the text numbers its lines itself, since the wrong one would be quoted.
fn lines(text: &[u8]) -> Vec<String> {
    let shorten = |line: &str| {
        line.trim_start_matches('\u{feff}').trim().chars().take(MAX_QUOTED_CHARACTERS).collect()
    };
    let lines: Vec<String> = String::from_utf8_lossy(text).lines().map(shorten).collect();
    let renumbers = |line: &String| {
        let directive = line.strip_prefix('#').unwrap_or_default().trim_start();
        directive.starts_with("line") || directive.starts_with(|first: char| first.is_ascii_digit())
    };
    if lines.iter().any(renumbers) { vec![] } else { lines }
}
