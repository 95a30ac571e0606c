//! The manual: the Markdown pages as a folder of HTML, in which every link leads somewhere.

use super::page::{Link, Page};
use crate::problem::{Problem, Problems, nearest};
use crate::stage::template;
use crate::{files, workspace};
use anyhow::Result;
use pulldown_cmark::Event;
use std::path::{Path, PathBuf};

const FRONT_PAGE: &str = "README.md";
const OTHER_PAGES: [&str; 3] = ["INSTALL.md", "docs/**/*.md", "release-notes/*.md"];
const FRAME: &str = include_str!("frame.html");

pub struct Manual<'a> {
    root: &'a Path,
    /// In the order of the table that ends the front page.
    pages: Vec<Page>,
}

impl<'a> Manual<'a> {
    /// Fails with every broken link.
    pub fn read(root: &'a Path) -> Result<Self> {
        let front = Page::read(root, FRONT_PAGE.into())?;
        let mut pages = Vec::new();
        for file in OTHER_PAGES.iter().flat_map(|pattern| files::matching(root, pattern)) {
            pages.push(Page::read(root, file.strip_prefix(root)?.into())?);
        }
        pages.sort_by_key(|page| {
            front.links.iter().rposition(|link| link.file == page.path).unwrap_or(usize::MAX)
        });
        pages.insert(0, front);
        let manual = Self { root, pages };
        let broken = manual.links().filter_map(|(page, link)| {
            Some(manual.check(link).err()?.at(format!("{}:{}", page.path.display(), link.line)))
        });
        Problems(broken.collect()).into_result()?;
        Ok(manual)
    }

    /// Returns the page to start from. Other files that the pages link to are copied.
    pub fn write(&self, out: &Path) -> Result<PathBuf> {
        files::fresh_dir(out)?;
        for page in &self.pages {
            files::write(&out.join(self.place(&page.path)), self.html(page))?;
        }
        for (_, link) in self.links().filter(|(_, link)| self.page(&link.file).is_none()) {
            files::write(&out.join(&link.file), files::read(&self.root.join(&link.file))?)?;
        }
        Ok(out.join(self.place(FRONT_PAGE.as_ref())))
    }

    fn links(&self) -> impl Iterator<Item = (&Page, &Link)> {
        self.pages.iter().flat_map(|page| page.links.iter().map(move |link| (page, link)))
    }

    fn page(&self, file: &Path) -> Option<&Page> {
        self.pages.iter().find(|page| page.path == file)
    }

    fn check(&self, link: &Link) -> Result<(), Problem> {
        let Link { typed, file, anchor, .. } = link;
        if file.has_root() || !self.root.join(file).is_file() {
            return Err(Problem::new(format!("the link `{typed}` names no file of the tree"))
                .fix("give the file's path from this page's folder"));
        }
        let anchors = self.page(file).map_or(&[][..], |page| &page.anchors);
        let Some(anchor) = anchor.as_ref().filter(|anchor| !anchors.contains(anchor)) else {
            return Ok(());
        };
        let fix = nearest(anchor, anchors)
            .map_or("leave the anchor out".into(), |guess| format!("the nearest is `#{guess}`"));
        Err(Problem::new(format!("the link `{typed}` names no heading")).fix(fix))
    }

    /// Where a file of the tree is in the manual.
    fn place(&self, file: &Path) -> PathBuf {
        match self.page(file) {
            Some(_) if file == Path::new(FRONT_PAGE) => "index.html".into(),
            Some(_) => file.with_extension("html"),
            None => file.into(),
        }
    }

    fn html(&self, page: &Page) -> String {
        let folder = page.path.parent().unwrap_or(&page.path);
        let way_to = |file: &Path| files::relative(folder, &self.place(file)).display().to_string();
        let entry = |other: &Page| {
            let mark = if other.path == page.path { r#" aria-current="page""# } else { "" };
            format!("<a href=\"{}\"{mark}>{}</a>\n", way_to(&other.path), escape(&other.title))
        };
        let address = |link: &Link| match &link.anchor {
            Some(anchor) => format!("{}#{anchor}", way_to(&link.file)),
            None => way_to(&link.file),
        };
        template::substitute(FRAME, |name| match name {
            "title" => Some(escape(&page.title)),
            "version" => Some(workspace::VERSION.into()),
            "pages" => Some(self.pages.iter().map(entry).collect()),
            "text" => Some(page.html(address)),
            _ => None,
        })
    }
}

fn escape(text: &str) -> String {
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, [Event::Text(text.into())].into_iter());
    html
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tree(pages: &[(&str, &str)]) -> tempfile::TempDir {
        let root = tempfile::tempdir().unwrap();
        pages.iter().for_each(|(path, text)| files::write(&root.path().join(path), text).unwrap());
        root
    }

    #[test]
    fn no_link_of_the_manual_is_broken_and_the_readme_lists_every_topic() {
        let manual = Manual::read(workspace::root()).unwrap_or_else(|error| panic!("{error}"));
        for page in manual.pages.iter().filter(|page| page.path.starts_with("docs")) {
            let is_listed = manual.pages[0].links.iter().any(|link| link.file == page.path);
            assert!(is_listed, "add {} to the README's table", page.path.display());
        }
    }

    #[test]
    fn links_anchors_and_images_follow_the_pages_into_html() {
        let root = tree(&[
            (
                "README.md",
                "# Top\n[z](docs/z.md#use-1) [a](docs/a.md) [w](https://example.org/a.md)",
            ),
            ("docs/a.md", "\u{feff}# A & `B`\r\n[up](../README.md) ![chart](chart.svg)\r\n"),
            ("docs/z.md", "# Z\n## Use\n## Use\n| x |\n|---|\n| [here](#use) |"),
            ("docs/chart.svg", "<svg/>"),
        ]);
        let out = root.path().join("out");
        assert_eq!(Manual::read(root.path()).unwrap().write(&out).unwrap(), out.join("index.html"));
        for (file, part) in [
            ("index.html", r#"<a href="docs/z.html#use-1">z</a>"#),
            ("index.html", r#"<a href="https://example.org/a.md">"#),
            ("index.html", "<a href=\"docs/z.html\">Z</a>\n<a href=\"docs/a.html\">A &amp; B</a>"),
            ("docs/a.html", r#"<h1 id="a--b">"#),
            ("docs/a.html", r#"<a href="../index.html">up</a> <img src="chart.svg""#),
            ("docs/z.html", r#"<a href="z.html" aria-current="page">"#),
            ("docs/z.html", r#"<h2 id="use-1">"#),
            ("docs/z.html", r#"<td><a href="z.html#use">"#),
            ("docs/chart.svg", "<svg/>"),
        ] {
            let text = files::read_text(&out.join(file)).unwrap();
            assert!(text.contains(part), "{file} lacks {part}:\n{text}");
        }
    }

    #[test]
    fn every_broken_link_is_named_with_its_line() {
        let root = tree(&[
            ("README.md", "# Top\n\n[a](docs/gone.md)\n[b](docs/a.md#limts)\n[c](docs)"),
            ("docs/a.md", "# Limits\n`[not a link](gone.md)` [d](#top)"),
        ]);
        let Problems(problems) = Manual::read(root.path()).err().unwrap().downcast().unwrap();
        let places = Vec::from_iter(problems.iter().flat_map(|one| one.location.as_deref()));
        assert_eq!(places, ["README.md:3", "README.md:4", "README.md:5", "docs/a.md:2"]);
        assert_eq!(problems[1].fix.as_deref(), Some("the nearest is `#limits`"));
    }
}
