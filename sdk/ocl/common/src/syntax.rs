//! The syntax of `ocl.conf`: libconfig's, with trailing commas, and lists written in braces.

const MAX_DEPTH: usize = 32;

#[derive(Debug, PartialEq)]
pub struct Node {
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
    pub line: usize,
    pub message: String,
}

/// The file's settings, as one group.
pub fn parse(text: &str) -> Result<Node, Error> {
    // A lone carriage return ends a line too, or one comment would swallow the file.
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let mut parser = Parser { rest: text.trim_start_matches('\u{feff}'), line: 1 };
    Ok(Node { line: 1, value: Value::Group(parser.settings(None, 0)?) })
}

struct Parser<'a> {
    rest: &'a str,
    line: usize,
}

impl<'a> Parser<'a> {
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
            settings.push((name.into(), self.node(depth)?));
            self.eat(&[';', ','])?;
        }
        self.eat(closer.as_slice())?;
        Ok(settings)
    }

    fn node(&mut self, depth: usize) -> Result<Node, Error> {
        let (opener, line) = (self.peek()?, self.line);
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
        Ok(Node { line, value })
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
            let mut chars = self.rest.chars();
            loop {
                match chars.next() {
                    Some('"') => break,
                    Some('\n') | None => return self.fail("the string has no closing '\"'".into()),
                    Some('\\') => text.push(escape(&mut chars)),
                    Some(other) => text.push(other),
                }
            }
            self.rest = chars.as_str();
        }
        Ok(text)
    }

    fn word(&mut self) -> &'a str {
        let end = self.rest.find(|c: char| !c.is_ascii_alphanumeric() && !"_-+.*".contains(c));
        self.advance(end.unwrap_or(self.rest.len()))
    }

    fn eat(&mut self, any_of: &[char]) -> Result<bool, Error> {
        let found = self.peek()?.is_some_and(|next| any_of.contains(&next));
        self.advance(found.into());
        Ok(found)
    }

    /// The next character, after white space and comments.
    fn peek(&mut self) -> Result<Option<char>, Error> {
        loop {
            self.advance(self.rest.len() - self.rest.trim_start().len());
            if self.rest.starts_with('#') || self.rest.starts_with("//") {
                self.advance(self.rest.find('\n').unwrap_or(self.rest.len()));
            } else if let Some(comment) = self.rest.strip_prefix("/*") {
                let Some(end) = comment.find("*/") else {
                    return self.fail("the comment has no closing */".into());
                };
                self.advance(end + 4);
            } else {
                return Ok(self.rest.chars().next());
            }
        }
    }

    fn advance(&mut self, bytes: usize) -> &'a str {
        let (passed, rest) = self.rest.split_at(bytes);
        (self.rest, self.line) = (rest, self.line + passed.matches('\n').count());
        passed
    }

    fn expected<T>(&self, what: &str) -> Result<T, Error> {
        let found = match self.rest.chars().next() {
            None => "the end of the file".into(),
            Some(char::REPLACEMENT_CHARACTER | '\0') => {
                "a byte that is not text; save it as UTF-8".into()
            }
            Some(next) => format!("{next:?}"),
        };
        self.fail(format!("expected {what}, found {found}"))
    }

    fn fail<T>(&self, message: String) -> Result<T, Error> {
        Err(Error { line: self.line, message })
    }
}

/// What follows a backslash. As in libconfig, one that starts no escape stands for itself.
fn escape(chars: &mut std::str::Chars<'_>) -> char {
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
