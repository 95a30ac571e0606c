//! Writes the manual as HTML, and fails on a broken link. It is a program apart from xtask, which
//! every user builds, because mdBook takes long to compile.

#[cfg(test)]
mod tests;

use anyhow::{Context, Result, ensure};
use mdbook_driver::{MDBook, config::Config};
use pulldown_cmark::{Event, Options, Parser, Tag};
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

const FRONT_PAGE: &str = "README.md";
const PAGES: [&str; 3] = ["*.md", "docs/**/*.md", "release-notes/*.md"];

/// Each page's text, by its path from the top of the tree.
type Pages = BTreeMap<PathBuf, String>;

/// A link or image that stays within the tree.
struct Link {
    typed: String,
    /// `page:line`
    place: String,
    file: PathBuf,
    anchor: String,
}

fn main() -> Result<()> {
    let out = std::env::args_os().nth(1).context("name the folder to write")?;
    build(Path::new("."), &std::path::absolute(out)?)
}

fn build(root: &Path, out: &Path) -> Result<()> {
    let pages = read_pages(root)?;
    let links: Vec<Link> = pages.iter().flat_map(|(page, text)| links(page, text)).collect();
    let is_in_tree = |file: &Path| !file.has_root() && !file.starts_with("..");
    // mdBook publishes all that is in its folder, so it gets only the pages and what they link to.
    let book = tempfile::tempdir()?;
    for file in pages.keys().chain(links.iter().map(|link| &link.file)) {
        let (from, to) = (root.join(file), book.path().join("src").join(file));
        if is_in_tree(file) && from.is_file() {
            fs::create_dir_all(to.with_file_name(""))?;
            fs::copy(from, to)?;
        }
    }
    fs::write(book.path().join("src/SUMMARY.md"), contents(&pages))?;
    let mut config: Config = include_str!("../book.toml").parse()?;
    config.book.title = Some(format!("coprthr {}", env!("CARGO_PKG_VERSION")));
    config.build.build_dir = out.into();
    MDBook::load_with_config(book.path(), config)?.build()?;

    let mut broken = String::new();
    for Link { typed, place, file, anchor } in &links {
        let is_page = pages.contains_key(file);
        let written = out.join(if is_page { file.with_extension("html") } else { file.clone() });
        if !is_in_tree(file) || !written.is_file() {
            broken += &format!("\n{place}: `{typed}` names no file, from this page's folder");
        } else if !anchor.is_empty()
            && !fs::read_to_string(written)?.contains(&format!(" id=\"{anchor}\""))
        {
            broken += &format!("\n{place}: `{typed}` names no heading of {}", file.display());
        }
    }
    ensure!(broken.is_empty(), "the manual has broken links:{broken}");
    Ok(())
}

fn read_pages(root: &Path) -> Result<Pages> {
    let (root, mut pages) = (std::path::absolute(root)?, Pages::new());
    let top = glob::Pattern::escape(&root.to_string_lossy());
    for pattern in PAGES {
        for file in glob::glob(&format!("{top}/{pattern}"))? {
            let file = file?;
            let text = fs::read_to_string(&file).with_context(|| file.display().to_string())?;
            pages.insert(file.strip_prefix(&root)?.into(), text.replace('\u{feff}', ""));
        }
    }
    Ok(pages)
}

/// mdBook's `SUMMARY.md`: the front page's tables that have a group's title, then the other pages.
fn contents(pages: &Pages) -> String {
    let mut contents = format!("[Introduction]({FRONT_PAGE})\n");
    let mut unlisted = pages.clone();
    let front = unlisted.remove(Path::new(FRONT_PAGE)).unwrap_or_default();
    let (mut group, mut written_group) = (None, None);
    for line in front.lines() {
        let first_cell = line.trim_start_matches('|').split('|').next().unwrap_or_default().trim();
        let is_bold = first_cell.starts_with("**") && first_cell.ends_with("**");
        if is_bold || line.starts_with("### ") {
            group = Some(first_cell.trim_matches(['#', '*', ' ']));
        } else if line.starts_with("## ") {
            group = None;
        } else if let Some(heading) = group.filter(|_| line.starts_with("| [")) {
            let titles = first_cell.split('[').filter_map(|part| Some(part.split_once(']')?.0));
            for (title, Link { file, .. }) in titles.zip(links(FRONT_PAGE.as_ref(), first_cell)) {
                if unlisted.remove(&file).is_some() {
                    if written_group.replace(heading) != Some(heading) {
                        contents += &format!("\n# {heading}\n");
                    }
                    contents += &format!("- [{title}](<{}>)\n", file.display());
                }
            }
        }
    }
    contents += "\n---\n";
    for (file, text) in unlisted {
        let title = text.lines().next().unwrap_or_default().trim_start_matches(['#', ' ']);
        contents += &format!("- [{title}](<{}>)\n", file.display());
    }
    contents
}

fn links(page: &Path, text: &str) -> Vec<Link> {
    let mut links = Vec::new();
    for (event, span) in Parser::new_ext(text, Options::ENABLE_TABLES).into_offset_iter() {
        if let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event
            && !dest_url.contains(':')
        {
            let (file, anchor) = dest_url.split_once('#').unwrap_or((&dest_url, ""));
            let file = if file.is_empty() { page.into() } else { page.with_file_name(file) };
            let line = text[..span.start].matches('\n').count() + 1;
            let (typed, place) = (dest_url.to_string(), format!("{}:{line}", page.display()));
            links.push(Link { typed, place, file: path_clean::clean(file), anchor: anchor.into() });
        }
    }
    links
}
