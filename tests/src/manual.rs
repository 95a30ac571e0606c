//! The manual's fenced blocks, and its tutorials as steps to follow.

use crate::repository;
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};
use std::path::{Path, PathBuf};

pub struct Block {
    /// `page:line`
    pub place: String,
    /// The first word after the fence.
    pub language: String,
    /// What follows that word. Readers do not see it.
    pub remark: String,
    /// The last words in backquotes since the block before, which name a file to save.
    pub last_quoted: String,
    pub text: String,
}

/// What a tutorial tells its reader to do.
pub enum Step {
    Save { name: String, text: String },
    Type(Commands),
}

pub struct Commands {
    pub script: String,
    pub kind: Kind,
    /// Lines that the page shows of their output.
    pub shown: String,
}

/// From the remark of an `sh` block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Ordinary,
    /// `as-root`: it installs the packages.
    AsRoot,
    /// `fails`: its last command exits with an error.
    Fails,
}

/// The blocks of every page.
pub fn blocks() -> Vec<Block> {
    let all = ["*.md", "docs/**/*.md", "release-notes/*.md"].into_iter().flat_map(pages);
    all.flat_map(|page| blocks_of(&page)).collect()
}

fn pages(pattern: &str) -> Vec<PathBuf> {
    let top = glob::Pattern::escape(&repository().to_string_lossy());
    glob::glob(&format!("{top}/{pattern}")).unwrap().map(Result::unwrap).collect()
}

pub fn primer() -> Vec<Step> {
    steps_of("docs/getting-started/primer.md")
}

pub fn steps_of(page: &str) -> Vec<Step> {
    let mut steps = Vec::new();
    for block in blocks_of(&repository().join(page)) {
        let Block { place, language, remark, last_quoted, text } = block;
        match (language.as_str(), steps.last_mut()) {
            ("text", Some(Step::Type(commands))) => commands.shown = text,
            ("sh", _) => {
                let kind = match remark.as_str() {
                    "" => Kind::Ordinary,
                    "as-root" => Kind::AsRoot,
                    "fails" => Kind::Fails,
                    other => panic!("{place}: `{other}` is neither `as-root` nor `fails`"),
                };
                steps.push(Step::Type(Commands { script: text, kind, shown: String::new() }));
            }
            _ => steps.push(Step::Save { name: last_quoted, text }),
        }
    }
    steps
}

impl Commands {
    /// Checks a run of the script by `sh -e`, given both of its streams.
    #[track_caller]
    pub fn check(&self, has_succeeded: bool, said: &str) {
        let Self { script, kind, shown } = self;
        assert!(has_succeeded != (*kind == Kind::Fails), "wrong exit status of\n{script}\n{said}");
        for line in shown.lines() {
            let is_said = said.lines().any(|said| said == line);
            assert!(is_said, "the page shows `{line}` for\n{script}but it printed\n{said}");
        }
    }
}

fn blocks_of(page: &Path) -> Vec<Block> {
    let text = std::fs::read_to_string(page).unwrap();
    let (mut blocks, mut open, mut quoted) = (Vec::new(), None::<Block>, String::new());
    for (event, span) in Parser::new(&text).into_offset_iter() {
        match event {
            Event::Code(words) => quoted = words.into_string(),
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(label))) => {
                let (language, remark) = label.split_once(' ').unwrap_or((&label, ""));
                let line = text[..span.start].matches('\n').count() + 1;
                open = Some(Block {
                    place: format!("{}:{line}", page.strip_prefix(repository()).unwrap().display()),
                    language: language.into(),
                    remark: remark.into(),
                    last_quoted: std::mem::take(&mut quoted),
                    text: String::new(),
                });
            }
            Event::Text(lines) => open.iter_mut().for_each(|block| block.text += &lines),
            Event::End(TagEnd::CodeBlock) => blocks.extend(open.take()),
            _ => {}
        }
    }
    blocks
}
