//! The syntax of `ocl.conf`: libconfig's, with trailing commas, and lists written in braces.

use crate::search::{MAX_BYTES, locate};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::str::Chars;

const INCLUDE: &str = "@include";
const MAX_DEPTH: usize = 32;
/// As in libconfig.
const MAX_INCLUDE_DEPTH: usize = 10;
const MAX_INCLUDES: usize = 256;

/// Gives the text of an included file.
pub type Reader<'a> = &'a dyn Fn(&Path) -> std::io::Result<String>;

#[derive(Debug, PartialEq)]
pub struct Node {
    pub file: Rc<Path>,
    pub line: usize,
    pub value: Value,
}

#[derive(Debug, PartialEq)]
pub enum Value {
    Text(String),
    /// A number or a boolean.
    Word(String),
    List(Vec<Node>),
    Group(Vec<(String, Node)>),
}

#[derive(Debug, PartialEq)]
pub struct Error {
    pub file: PathBuf,
    pub line: usize,
    pub message: String,
}

impl std::fmt::Display for Error {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        // A string of the file must not steer the terminal.
        let text = format!("{}:{}: {}", self.file.display(), self.line, self.message);
        out.write_str(&text.replace(char::is_control, "?"))
    }
}

/// The file's settings, as one group.
pub fn parse(file: &Path, text: &str, read: Reader) -> Result<Node, Error> {
    let source = Source::new(file, text);
    let mut parser = Parser { source, includers: Vec::new(), read, includes: 0, bytes: text.len() };
    Ok(Node { file: file.into(), line: 1, value: Value::Group(parser.settings(None, 0)?) })
}

struct Parser<'a> {
    source: Source,
    /// The files that wait for the end of an included one.
    includers: Vec<Source>,
    read: Reader<'a>,
    includes: usize,
    /// Of all files so far.
    bytes: usize,
}

struct Source {
    file: Rc<Path>,
    text: String,
    at: usize,
    line: usize,
}

impl Source {
    fn new(file: &Path, text: &str) -> Self {
        // A lone carriage return ends a line too, or one comment would swallow the file.
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        Self { file: file.into(), text, at: 0, line: 1 }
    }
}

impl Parser<'_> {
    fn settings(
        &mut self,
        closer: Option<char>,
        depth: usize,
    ) -> Result<Vec<(String, Node)>, Error> {
        let mut settings = Vec::new();
        while self.peek()? != closer {
            let name = self.word();
            if name.is_empty() {
                return self.expected(if closer.is_some() { "a name or '}'" } else { "a name" });
            }
            if !self.eat(&['=', ':'])? {
                return self.expected(&format!("'=' after {name}"));
            }
            settings.push((name, self.node(depth)?));
            self.eat(&[';', ','])?;
        }
        self.eat(closer.as_slice())?;
        Ok(settings)
    }

    fn node(&mut self, depth: usize) -> Result<Node, Error> {
        let (opener, file, line) = (self.peek()?, self.source.file.clone(), self.source.line);
        if depth > MAX_DEPTH {
            return self.fail(format!("lists and groups nest at most {MAX_DEPTH} deep"));
        }
        self.eat(&['(', '[', '{'])?;
        let value = match opener {
            Some('(') => self.list(')', depth)?,
            Some('[') => self.list(']', depth)?,
            Some('{') if matches!(self.peek()?, Some('{' | '"')) => self.list('}', depth)?,
            Some('{') => Value::Group(self.settings(Some('}'), depth + 1)?),
            Some('"') => Value::Text(self.text()?),
            _ => self.scalar()?,
        };
        Ok(Node { file, line, value })
    }

    fn list(&mut self, closer: char, depth: usize) -> Result<Value, Error> {
        let mut items = Vec::new();
        while !self.eat(&[closer])? {
            items.push(self.node(depth + 1)?);
            if !self.eat(&[','])? && self.peek()? != Some(closer) {
                return self.expected(&format!("',' or '{closer}'"));
            }
        }
        Ok(Value::List(items))
    }

    fn scalar(&mut self) -> Result<Value, Error> {
        let word = self.word();
        let is_number =
            word.trim_start_matches(['+', '-', '.']).starts_with(|c: char| c.is_ascii_digit());
        match word.to_ascii_lowercase().as_str() {
            "" => self.expected("a value"),
            lower if is_number || matches!(lower, "true" | "false") => {
                Ok(Value::Word(lower.into()))
            }
            _ => self.fail(format!("put {word} in double quotes")),
        }
    }

    /// Adjacent strings are one.
    fn text(&mut self) -> Result<String, Error> {
        let mut text = String::new();
        while self.eat(&['"'])? {
            text += &self.rest_of_string(escape)?;
        }
        Ok(text)
    }

    /// It may run over several lines.
    fn rest_of_string(&mut self, escape: fn(&mut Chars) -> char) -> Result<String, Error> {
        let (mut text, mut chars) = (String::new(), self.rest().chars());
        loop {
            match chars.next() {
                Some('"') => break,
                None => return self.fail("the string has no closing '\"'".into()),
                Some('\\') => text.push(escape(&mut chars)),
                Some(other) => text.push(other),
            }
        }
        self.advance(self.rest().len() - chars.as_str().len());
        Ok(text)
    }

    fn word(&mut self) -> String {
        let end = self.rest().find(|c: char| !c.is_ascii_alphanumeric() && !"_-+.*".contains(c));
        self.advance(end.unwrap_or(self.rest().len())).into()
    }

    fn eat(&mut self, any_of: &[char]) -> Result<bool, Error> {
        let found = self.peek()?.is_some_and(|next| any_of.contains(&next));
        self.advance(found.into());
        Ok(found)
    }

    /// The next character, after white space and comments, and with included files in place.
    fn peek(&mut self) -> Result<Option<char>, Error> {
        loop {
            self.skip_space();
            let rest = self.rest();
            if rest.starts_with('#') || rest.starts_with("//") {
                self.advance(rest.find('\n').unwrap_or(rest.len()));
            } else if let Some(comment) = rest.strip_prefix("/*") {
                let Some(end) = comment.find("*/") else {
                    return self.fail("the comment has no closing */".into());
                };
                self.advance(end + 4);
            } else if rest.starts_with(INCLUDE) {
                self.include()?;
            } else if let Some(next) = rest.chars().next() {
                return Ok(Some(next));
            } else if let Some(includer) = self.includers.pop() {
                self.source = includer;
            } else {
                return Ok(None);
            }
        }
    }

    fn include(&mut self) -> Result<(), Error> {
        self.advance(INCLUDE.len());
        self.skip_space();
        if !self.rest().starts_with('"') {
            return self.expected("a file's name in double quotes after @include");
        }
        self.advance(1);
        let file = locate(self.rest_of_string(escape_in_name)?.as_ref(), &self.source.file);
        self.includes += 1;
        if self.includers.len() == MAX_INCLUDE_DEPTH {
            return self.fail(format!(
                "includes nest at most {MAX_INCLUDE_DEPTH} deep; does a file include itself?"
            ));
        } else if self.includes > MAX_INCLUDES {
            return self.fail(format!("at most {MAX_INCLUDES} files may be included"));
        }
        let text = (self.read)(&file)
            .or_else(|error| self.fail(format!("cannot include {}: {error}", file.display())))?;
        self.bytes += text.len();
        if self.bytes > MAX_BYTES {
            return self.fail(format!("with {} the files are larger than 1 MiB", file.display()));
        }
        self.includers.push(std::mem::replace(&mut self.source, Source::new(&file, &text)));
        Ok(())
    }

    fn rest(&self) -> &str {
        &self.source.text[self.source.at..]
    }

    fn skip_space(&mut self) {
        self.advance(self.rest().len() - self.rest().trim_start().len());
    }

    fn advance(&mut self, bytes: usize) -> &str {
        let Source { text, at, line, .. } = &mut self.source;
        let passed = &text[*at..*at + bytes];
        (*at, *line) = (*at + bytes, *line + passed.matches('\n').count());
        passed
    }

    fn expected<T>(&self, what: &str) -> Result<T, Error> {
        let found = match self.rest().chars().next() {
            None => "the end of the file".into(),
            Some(char::REPLACEMENT_CHARACTER | '\0') => {
                "a byte that is not text; save it as UTF-8".into()
            }
            Some(next) => format!("{next:?}"),
        };
        self.fail(format!("expected {what}, found {found}"))
    }

    fn fail<T>(&self, message: String) -> Result<T, Error> {
        Err(Error { file: self.source.file.to_path_buf(), line: self.source.line, message })
    }
}

/// What follows a backslash. As in libconfig, one that starts no escape stands for itself.
fn escape(chars: &mut Chars) -> char {
    let rest = chars.as_str();
    let hex = || u8::from_str_radix(rest.strip_prefix('x')?.get(..2)?, 16).ok();
    let (character, used) = match rest.chars().next() {
        Some(quoted @ ('\\' | '"')) => (quoted, 1),
        Some('n') => ('\n', 1),
        Some('r') => ('\r', 1),
        Some('t') => ('\t', 1),
        Some('f') => ('\x0c', 1),
        _ => hex().map_or(('\\', 0), |byte| (byte.into(), 3)),
    };
    *chars = rest[used..].chars();
    character
}

/// The name of an included file has only these two escapes.
fn escape_in_name(chars: &mut Chars) -> char {
    if chars.as_str().starts_with(['\\', '"']) { escape(chars) } else { '\\' }
}
