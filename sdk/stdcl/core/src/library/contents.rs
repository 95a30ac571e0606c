//! Whether what a program loads is a binary or a source, and the text of a source.

use crate::error::{Error, Result};
use std::path::Path;

/// Without the byte-order mark of an editor, and the NUL that `sizeof` counts.
pub fn source_text<'a>(name: &str, bytes: &'a [u8]) -> Result<&'a [u8]> {
    if bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff") {
        return Err(Error::invalid(format!("'{name}' is UTF-16 text; save it as UTF-8")));
    }
    let bytes = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes);
    match bytes.split(|&byte| byte == 0).next() {
        Some(text) if !text.is_empty() => Ok(text),
        _ => Err(Error::invalid(format!("'{name}' is empty"))),
    }
}

/// A NUL ends a string, but in a file it would hide the kernels after it.
pub fn file_text<'a>(name: &str, bytes: &'a [u8]) -> Result<&'a [u8]> {
    let text = source_text(name, bytes)?;
    if bytes.iter().skip_while(|&&byte| byte != 0).any(|&byte| byte != 0) {
        let line = text.split(|&byte| byte == b'\n').count();
        return Err(Error::invalid(format!("'{name}' has a NUL byte on line {line}; remove it")));
    }
    Ok(text)
}

/// Most binaries hold a NUL early on. NVIDIA's are text, and known by the name `clcc` gave them.
pub fn is_binary(path: &Path, bytes: &[u8]) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let dumped = (0..=4).any(|platform| name.contains(&format!("bin.{platform}.")));
    let has_nul = bytes.iter().take(64).any(|&byte| byte == 0);
    !bytes.is_empty()
        && path.extension().is_none_or(|extension| extension != "cl")
        && (dumped || has_nul || bytes.starts_with(b"\x7fELF"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_nul_may_only_end_a_file() {
        assert_eq!(file_text("k.cl", b"one\ntwo\0\0").unwrap(), b"one\ntwo");
        let error = file_text("k.cl", b"one\ntwo\0three").unwrap_err().to_string();
        assert!(error.contains("'k.cl' has a NUL byte on line 2"), "{error}");
    }
}
