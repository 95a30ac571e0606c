//! One Markdown page: its title, anchors and links, and its text as HTML.

use crate::files;
use anyhow::Result;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use std::path::{Path, PathBuf};

pub struct Page {
    /// From the top of the source tree, as every path here is.
    pub path: PathBuf,
    /// The first heading.
    pub title: String,
    /// One for each heading.
    pub anchors: Vec<String>,
    /// Links and images that stay within the tree.
    pub links: Vec<Link>,
    text: String,
}

pub struct Link {
    pub typed: String,
    pub line: usize,
    pub file: PathBuf,
    pub anchor: Option<String>,
}

impl Page {
    pub fn read(root: &Path, path: PathBuf) -> Result<Self> {
        let text = files::read_text(&root.join(&path))?.trim_start_matches('\u{feff}').to_owned();
        let (mut headings, mut heading, mut links) = (Vec::new(), None, Vec::new());
        for (event, span) in parser(&text).into_offset_iter() {
            match event {
                Event::Start(Tag::Heading { .. }) => heading = Some(String::new()),
                Event::Text(words) | Event::Code(words) => {
                    heading.iter_mut().for_each(|heading| heading.push_str(&words));
                }
                Event::End(TagEnd::Heading(_)) => headings.extend(heading.take()),
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    let line = text[..span.start].matches('\n').count() + 1;
                    links.extend(Link::new(&dest_url, &path, line));
                }
                _ => {}
            }
        }
        let title = headings.first().cloned().unwrap_or_else(|| path.display().to_string());
        Ok(Self { path, title, anchors: anchors(&headings), links, text })
    }

    /// `address` gives what each of [`Self::links`] becomes.
    pub fn html(&self, address: impl Fn(&Link) -> String) -> String {
        let mut anchors = self.anchors.iter();
        let events = parser(&self.text).map(|mut event| {
            match &mut event {
                Event::Start(Tag::Heading { id, .. }) => {
                    *id = anchors.next().map(|anchor| anchor.as_str().into());
                }
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    if let Some(link) = self.links.iter().find(|link| *link.typed == **dest_url) {
                        *dest_url = address(link).into();
                    }
                }
                _ => {}
            }
            event
        });
        let mut html = String::new();
        pulldown_cmark::html::push_html(&mut html, events);
        html
    }
}

impl Link {
    /// `None` for an address with a scheme.
    fn new(typed: &str, page: &Path, line: usize) -> Option<Self> {
        let (file, anchor) = typed.split_once('#').map_or((typed, None), |(a, b)| (a, Some(b)));
        let file = match file {
            "" => page.into(),
            _ if file.contains(':') => return None,
            _ => files::normalise(&page.with_file_name(file)),
        };
        Some(Self { typed: typed.into(), line, file, anchor: anchor.map(Into::into) })
    }
}

fn parser(text: &str) -> Parser<'_> {
    Parser::new_ext(text, Options::ENABLE_TABLES)
}

/// The names that GitHub gives, so that one link serves there and here.
fn anchors(headings: &[String]) -> Vec<String> {
    let plain = |heading: &String| {
        let kept = heading.chars().filter(|&c| c.is_alphanumeric() || " -_".contains(c));
        kept.collect::<String>().to_lowercase().replace(' ', "-")
    };
    let names: Vec<String> = headings.iter().map(plain).collect();
    let numbered = |(index, name): (usize, &String)| match names[..index]
        .iter()
        .filter(|earlier| *earlier == name)
        .count()
    {
        0 => name.clone(),
        repeats => format!("{name}-{repeats}"),
    };
    names.iter().enumerate().map(numbered).collect()
}
