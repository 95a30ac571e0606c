//! Splits C into words and single marks, without its comments and quoted text.

/// A word is a name or a number.
pub fn tokens(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        loop {
            text = text.trim_start();
            let first = text.chars().next()?;
            let past = |end: &str| text[2..].find(end).map_or(text.len(), |at| 2 + at + end.len());
            let (length, is_token) = match first {
                '/' if text.starts_with("//") => (past("\n"), false),
                '/' if text.starts_with("/*") => (past("*/"), false),
                '"' | '\'' => (quoted_length(text, first), false),
                _ if is_in_word(first) => {
                    (text.find(|next| !is_in_word(next)).unwrap_or(text.len()), true)
                }
                _ => (first.len_utf8(), true),
            };
            let token;
            (token, text) = text.split_at(length);
            if is_token {
                return Some(token);
            }
        }
    })
}

fn is_in_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// A quote that is never closed, as in the text of an `#error`, ends with its line.
fn quoted_length(text: &str, quote: char) -> usize {
    let mut is_escaped = true;
    let mut is_end = |letter: char| {
        let was_escaped = is_escaped;
        is_escaped = !was_escaped && letter == '\\';
        !was_escaped && (letter == quote || letter == '\n')
    };
    text.char_indices().find(|&(_, letter)| is_end(letter)).map_or(text.len(), |(at, _)| at + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_and_quoted_text_are_passed_over() {
        let text = "a/*/ b */<<1ULL // c\n\"d\\\"e\\\\\" 'f' é_2 don't g\nh /* open";
        assert_eq!(Vec::from_iter(tokens(text)), ["a", "<", "<", "1ULL", "é_2", "don", "h"]);
    }
}
