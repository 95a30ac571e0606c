//! Profiles: TOML files of option values, each of which may extend another.

use crate::dist::{self, Format};
use crate::options::words::{assign, positive_name, subject};
use crate::options::{self, TABLE};
use crate::problem::{Problem, nearest};
use crate::settings::{Layer, Origin};
use crate::{files, workspace};
use clap::ValueEnum;
use std::ops::Range;
use std::path::{Path, PathBuf};
use toml::Spanned;
use toml::de::{DeString, DeTable, DeValue};

pub const FORMAT_VERSION: u32 = 1;
const MAX_DEPTH: usize = 16;
const MAX_BYTES: u64 = 1 << 20;
const KEYS: [&str; 6] = ["version", "description", "extends", "formats", "options", "download"];

/// A profile with all that it extends folded in.
#[derive(Debug, Default)]
pub struct Profile {
    pub description: String,
    pub layer: Layer,
    /// What `dist` makes unless it is told; empty for the target's usual formats.
    pub formats: Vec<Format>,
    pub downloads: Vec<Download>,
}

/// An archive that provides a prerequisite.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Download {
    pub provides: String,
    pub url: String,
    pub sha256: String,
}

pub fn folder() -> PathBuf {
    workspace::root().join("profiles")
}

/// The names of the profiles in [`folder`].
pub fn names() -> Vec<String> {
    let stem = |file: &PathBuf| Some(file.file_stem()?.to_str()?.to_owned());
    files::matching(&folder(), "*.toml").iter().filter_map(stem).collect()
}

/// Whether `--profile` was given a file's path rather than a name.
pub fn is_path(name: &str) -> bool {
    name.ends_with(".toml") || name.contains(std::path::is_separator)
}

/// Loads by name or path. Whatever is wrong is among the layer's problems.
pub fn load(name: &str, working_dir: &Path) -> Profile {
    let mut profile = Profile::default();
    let origin = Origin::CommandLine(format!("--profile {name}"));
    if let Err(problem) = profile.include(name, working_dir, &origin, &[]) {
        profile.layer.problems.push(problem);
    }
    profile
}

struct Source<'a> {
    path: &'a Path,
    text: &'a str,
}

type Key<'a> = Spanned<DeString<'a>>;
type Item<'a> = Spanned<DeValue<'a>>;

impl Profile {
    fn include(
        &mut self,
        name: &str,
        base: &Path,
        origin: &Origin,
        outer: &[PathBuf],
    ) -> Result<(), Problem> {
        let path = locate(name, base, outer).map_err(|problem| problem.at(origin))?;
        let text = files::read_text(&path).map_err(|error| {
            Problem::new(format!("{error:#}")).at(origin).fix("a profile is a UTF-8 text file")
        })?;
        let source = Source { path: &path, text: text.trim_start_matches('\u{feff}') };
        let table = DeTable::parse(source.text).map_err(|error| {
            let what = format!("not valid TOML: {}", error.message());
            source.problem(error.span().unwrap_or(0..0), what)
        })?;
        let table = table.get_ref();
        if let Some(version) = table.get("version") {
            source.check_version(version)?;
        }
        if let Some(parent) = table.get("extends") {
            let outer = [outer, std::slice::from_ref(&path)].concat();
            let origin = source.origin(parent.span());
            let included = self.include(source.text(parent)?, source.folder(), &origin, &outer);
            self.layer.problems.extend(included.err());
        }
        for (key, item) in table {
            let read = self.read_key(&source, key, item);
            self.layer.problems.extend(read.err());
        }
        Ok(())
    }

    fn read_key(&mut self, source: &Source, key: &Key, item: &Item) -> Result<(), Problem> {
        match key.get_ref().as_ref() {
            "version" | "extends" => {}
            "description" => self.description = source.text(item)?.into(),
            "formats" => {
                let formats = source.list(item)?.iter().map(|item| source.format(item));
                self.formats = formats.collect::<Result<_, _>>()?;
            }
            "options" => {
                for (key, item) in source.table(item)? {
                    self.read_option(source, key, item);
                }
            }
            "download" => {
                for item in source.list(item)? {
                    let download = source.download(item)?;
                    self.downloads.retain(|older| older.provides != download.provides);
                    self.downloads.push(download);
                }
            }
            name if options::find(name).is_some() => {
                let problem = source.problem(key.span(), format!("`{name}` is an option"));
                return Err(problem.fix("put it below a line that says [options]"));
            }
            _ => return Err(source.unknown_key(key, KEYS)),
        }
        Ok(())
    }

    fn read_option(&mut self, source: &Source, key: &Key, item: &Item) {
        let (name, is_negated) = positive_name(key.get_ref());
        let Some(option) = options::find(&name).filter(|_| !is_negated) else {
            let names = TABLE.iter().map(|option| option.name);
            let problem = match names.clone().find(|known| subject(known) == subject(&name)) {
                Some(known) => source.unknown_key(key, [known]),
                None => source.unknown_key(key, names),
            };
            return self.layer.unknown.push(problem);
        };
        let text = match item.get_ref() {
            DeValue::Boolean(on) => Ok(if *on { "yes" } else { "no" }.into()),
            DeValue::Integer(number) => Ok(number.to_string()),
            DeValue::Array(list) if name == "with-opencl-platform" => {
                let names: Result<Vec<_>, _> = list.iter().map(|item| source.text(item)).collect();
                names.map(|names| names.join(","))
            }
            _ => source.text(item).map(String::from),
        };
        match text {
            Ok(text) => {
                assign(&mut self.layer, option, &text, source.folder(), source.origin(key.span()))
            }
            Err(problem) => self.layer.problems.push(problem),
        }
    }
}

/// A name is looked for beside the profile that extends it, then among the SDK's own.
fn locate(name: &str, base: &Path, outer: &[PathBuf]) -> Result<PathBuf, Problem> {
    let file = format!("{name}.toml");
    let beside = Some(base.join(&file))
        .filter(|path| path.is_file() && outer.last().is_some_and(|last| last != path));
    let path = if is_path(name) { base.join(name) } else { beside.unwrap_or(folder().join(file)) };
    let Some(path) = path.canonicalize().ok().filter(|path| path.is_file()) else {
        let stem = Path::new(name).file_stem().unwrap_or_default().to_string_lossy();
        let guess = nearest(&stem, names()).unwrap_or_default();
        return Err(Problem::new(format!("there is no profile `{name}`"))
            .fix(format!("the nearest is `{guess}`; `cargo xtask profiles` lists them all")));
    };
    if outer.contains(&path) {
        Err(Problem::new(format!("profile `{name}` extends itself")).fix("remove this line"))
    } else if outer.len() >= MAX_DEPTH {
        Err(Problem::new(format!("profiles extend each other more than {MAX_DEPTH} deep")))
    } else if path.metadata().is_ok_and(|file| file.len() > MAX_BYTES) {
        Err(Problem::new(format!("profile `{name}` is larger than the limit of 1 MiB")))
    } else {
        Ok(path)
    }
}

impl Source<'_> {
    fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(self.path)
    }

    fn origin(&self, span: Range<usize>) -> Origin {
        let before = &self.text[..self.text.floor_char_boundary(span.start)];
        let line = before.matches('\n').count() + 1;
        let column = before.chars().rev().take_while(|&c| c != '\n').count() + 1;
        Origin::Profile(format!("{}:{line}:{column}", workspace::shown(self.path)))
    }

    fn problem(&self, span: Range<usize>, what: String) -> Problem {
        Problem::new(what).at(self.origin(span))
    }

    fn unknown_key<'n>(&self, key: &Key, known: impl IntoIterator<Item = &'n str>) -> Problem {
        let name = key.get_ref();
        self.problem(key.span(), format!("unknown key `{name}`"))
            .fix(format!("the nearest is `{}`", nearest(name, known).unwrap_or_default()))
    }

    fn expected(&self, item: &Item, what: &str) -> Problem {
        let found = item.get_ref().type_str();
        self.problem(item.span(), format!("expected {what}, not this {found}"))
    }

    fn text<'i>(&self, item: &'i Item) -> Result<&'i str, Problem> {
        item.get_ref().as_str().ok_or_else(|| self.expected(item, "a string in quotes"))
    }

    fn list<'i, 'a>(&self, item: &'i Item<'a>) -> Result<&'i [Item<'a>], Problem> {
        let list = item.get_ref().as_array().ok_or_else(|| self.expected(item, "a list"))?;
        Ok(list)
    }

    fn table<'i, 'a>(&self, item: &'i Item<'a>) -> Result<&'i DeTable<'a>, Problem> {
        item.get_ref().as_table().ok_or_else(|| self.expected(item, "a table"))
    }

    fn check_version(&self, item: &Item) -> Result<(), Problem> {
        let number = item.get_ref().as_integer().ok_or_else(|| self.expected(item, "a number"))?;
        if number.to_string().parse().is_ok_and(|version| (1..=FORMAT_VERSION).contains(&version)) {
            return Ok(());
        }
        let what = format!("this release reads profiles of version {FORMAT_VERSION}, not {number}");
        Err(self.problem(item.span(), what))
    }

    fn format(&self, item: &Item) -> Result<Format, Problem> {
        let name = self.text(item)?;
        Format::from_str(name, false).map_err(|_| {
            let guess = nearest(name, dist::names(Format::value_variants()));
            self.problem(item.span(), format!("unknown package format `{name}`"))
                .fix(format!("the nearest is `{}`", guess.unwrap_or_default()))
        })
    }

    fn download(&self, item: &Item) -> Result<Download, Problem> {
        const FIELDS: [&str; 3] = ["provides", "url", "sha256"];
        let table = self.table(item)?;
        if let Some(key) = table.keys().find(|key| !FIELDS.contains(&key.get_ref().as_ref())) {
            return Err(self.unknown_key(key, FIELDS));
        }
        let [provides, url, sha256] = FIELDS.map(|name| match table.get(name) {
            Some(value) => self.text(value).map(String::from),
            None => Err(self.problem(item.span(), format!("this download has no `{name}`"))),
        });
        let download = Download { provides: provides?, url: url?, sha256: sha256?.to_lowercase() };
        let fetchable = crate::prerequisite::DOWNLOADABLE.map(|prerequisite| prerequisite.id);
        if !fetchable.contains(&&*download.provides) {
            let what = format!("a download cannot provide `{}`", download.provides);
            let fix = format!("use {}", fetchable.join(", "));
            return Err(self.problem(item.span(), what).fix(fix));
        }
        if !hex::decode(&download.sha256).is_ok_and(|bytes| bytes.len() == 32) {
            return Err(self.problem(item.span(), "sha256 must be 64 hexadecimal digits".into()));
        }
        Ok(download)
    }
}
