//! As much of C's lexical rules as it takes to find directives and kernels without a compiler.

/// A line, with those that backslashes or a comment join to it.
pub struct Statement<'a> {
    pub bytes: &'a [u8],
    /// The same without comments and joins.
    pub code: String,
}

impl Statement<'_> {
    /// A directive's name, and the rest of its line.
    pub fn directive(&self) -> Option<(&str, &str)> {
        let text = self.code.strip_prefix('#')?.trim_start();
        let (name, rest) = text.split_at(
            text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len()),
        );
        Some((name, rest.trim()))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Within {
    Code,
    Quotes(u8),
    LineComment,
    BlockComment,
}

pub fn statements(mut text: &[u8]) -> impl Iterator<Item = Statement<'_>> {
    std::iter::from_fn(move || {
        let (mut code, mut within, mut at) = (Vec::new(), Within::Code, 0);
        loop {
            let (step, is_code, next) = match (within, &text[at..]) {
                (_, []) => break,
                (_, [b'\\', b'\n', ..]) => (2, false, within),
                (Within::BlockComment, [b'*', b'/', ..]) => (2, false, Within::Code),
                (Within::BlockComment, _) => (1, false, within),
                (_, [b'\n', ..]) => {
                    at += 1;
                    break;
                }
                (Within::LineComment, _) => (1, false, within),
                (Within::Code, [b'/', b'/', ..]) => (2, false, Within::LineComment),
                (Within::Code, [b'/', b'*', ..]) => {
                    code.push(b' ');
                    (2, false, Within::BlockComment)
                }
                (Within::Code, [quote @ (b'"' | b'\''), ..]) => (1, true, Within::Quotes(*quote)),
                (Within::Quotes(_), [b'\\', _, ..]) => (2, true, within),
                (Within::Quotes(quote), [byte, ..]) if *byte == quote => (1, true, Within::Code),
                _ => (1, true, within),
            };
            if is_code {
                code.extend(&text[at..at + step]);
            }
            (at, within) = (at + step, next);
        }
        let bytes = text.split_off(..at).filter(|bytes| !bytes.is_empty())?;
        Some(Statement { bytes, code: String::from_utf8_lossy(&code).trim().into() })
    })
}
