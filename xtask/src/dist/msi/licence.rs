//! The text of the licence dialog.

use crate::dist::licences;
use crate::layout::Layout;
use crate::stage::Entry;
use crate::{files, workspace};
use anyhow::Result;
use coprthr_support::llvm::BUNDLE;

pub fn rich_text(layout: &Layout, entries: &[Entry]) -> Result<String> {
    let mut text = format!(
        "You may use the coprthr SDK under either the MIT licence or the Apache License 2.0. Both \
         follow.\n\nThe licences of the libraries inside it are installed as share\\doc\\coprthr\\{}.",
        licences::FILE
    );
    if entries.iter().any(|entry| entry.path.starts_with(layout.prefix.join(BUNDLE))) {
        text += &format!(" Those of clang and LLVM are below {}.", BUNDLE.replace('/', "\\"));
    }
    for file in ["LICENSE-MIT", "LICENSE-APACHE"] {
        text += &format!("\n\n{}", files::read_text(&workspace::root().join(file))?);
    }
    Ok(to_rtf(&text))
}

/// One line of RTF. The dialog is narrow, so each paragraph's lines are joined.
fn to_rtf(text: &str) -> String {
    let lines = Vec::from_iter(text.lines().map(str::trim)).join("\n");
    let mut rtf = String::from(r"{\rtf1\ansi{\fonttbl{\f0\fswiss Tahoma;}}\f0\fs16\sa100 ");
    for paragraph in lines.split("\n\n").map(str::trim).filter(|it| !it.is_empty()) {
        for unit in paragraph.encode_utf16() {
            match u8::try_from(unit).map(char::from) {
                Ok(special @ ('\\' | '{' | '}')) => rtf.extend(['\\', special]),
                Ok(plain @ ' '..='~') => rtf.push(plain),
                Ok('\n' | '\t') => rtf.push(' '),
                _ => rtf += &format!(r"\u{}?", unit.cast_signed()),
            }
        }
        rtf += r"\par ";
    }
    rtf + "}"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text() {
        let rtf = to_rtf("  a\\b {c}\r\n  caf\u{e9}\r\n \r\n\r\nnext\n");
        assert!(rtf.ends_with(r" a\\b \{c\} caf\u233?\par next\par }"), "{rtf}");
    }
}
