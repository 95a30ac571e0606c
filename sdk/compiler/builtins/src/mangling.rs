/// The name that the source gave to a function whose symbol may be mangled.
pub fn source_name(symbol: &str) -> &str {
    let demangled = symbol.strip_prefix("_Z").and_then(|rest| {
        // This marks a static function.
        let rest = rest.strip_prefix('L').unwrap_or(rest);
        let (length, rest) = rest.split_at(rest.find(|letter: char| !letter.is_ascii_digit())?);
        rest.get(..length.parse().ok()?)
    });
    demangled.or(symbol.split('.').next()).unwrap_or(symbol)
}
