//! Conversion specifications: `%[flags][width][.precision][vN][length]conversion`.

use super::{Strings, float};

/// The largest width or precision. A mistyped one must not exhaust memory.
const MAX_FIELD: usize = 1 << 15;

#[derive(Default)]
pub struct Spec {
    left: bool,
    plus: bool,
    space: bool,
    zeros: bool,
    pub alternate: bool,
    width: usize,
    pub precision: Option<usize>,
    components: usize,
    integer_bits: u32,
    pub conversion: u8,
}

type Cells<'a> = std::slice::Iter<'a, u64>;

/// `None` if the format is malformed or asks for more arguments than there are.
pub fn format(mut text: &[u8], cells: &[u64], string_at: Strings) -> Option<Vec<u8>> {
    let mut cells = cells.iter();
    let mut output = Vec::new();
    while let Some(&byte) = text.split_off_first() {
        if byte != b'%' || eat(&mut text, b"%") {
            output.push(byte);
            continue;
        }
        let spec = Spec::parse(&mut text, &mut cells)?;
        for component in 0..spec.components {
            if component > 0 {
                output.push(b',');
            }
            let cell = *cells.next()?;
            match spec.conversion {
                b'd' | b'i' | b'u' | b'o' | b'x' | b'X' => spec.integer(cell, &mut output),
                b'a' | b'e' | b'f' | b'g' | b'A' | b'E' | b'F' | b'G' => {
                    spec.float(f64::from_bits(cell), &mut output);
                }
                b'c' => spec.pad("", &[cell as u8], false, &mut output),
                b'p' => spec.pad("0x", format!("{cell:x}").as_bytes(), spec.zeros, &mut output),
                b's' if cell == 0 => spec.string(b"(null)", &mut output),
                b's' => spec.string(&string_at(cell)?, &mut output),
                _ => return None,
            }
        }
    }
    Some(output)
}

impl Spec {
    fn parse(text: &mut &[u8], cells: &mut Cells) -> Option<Self> {
        let mut spec = Self::default();
        loop {
            match text.first()? {
                b'-' => spec.left = true,
                b'+' => spec.plus = true,
                b' ' => spec.space = true,
                b'0' => spec.zeros = true,
                b'#' => spec.alternate = true,
                _ => break,
            }
            text.split_off_first();
        }
        let width = field(text, cells)?;
        spec.left |= width < 0;
        spec.width = width.unsigned_abs();
        if eat(text, b".") {
            spec.precision = field(text, cells)?.try_into().ok();
        }
        spec.components = if eat(text, b"v") { number(text)? } else { 1 };
        let lengths = [
            ("hh", 8),
            ("hl", 32),
            ("h", 16),
            ("ll", 64),
            ("l", 64),
            ("j", 64),
            ("z", usize::BITS),
            ("t", usize::BITS),
        ];
        let length = lengths.into_iter().find(|(name, _)| eat(text, name.as_bytes()));
        spec.integer_bits = length.map_or(32, |(_, bits)| bits);
        spec.conversion = *text.split_off_first()?;
        matches!(spec.components, 1..=4 | 8 | 16).then_some(spec)
    }

    fn integer(&self, cell: u64, output: &mut Vec<u8>) {
        let unused = 64 - self.integer_bits;
        let (unsigned, signed) = (cell << unused >> unused, (cell << unused) as i64 >> unused);
        let base_prefix = |prefix| if self.alternate && unsigned != 0 { prefix } else { "" };
        let (prefix, digits) = match self.conversion {
            b'u' => ("", unsigned.to_string()),
            b'o' => ("", format!("{unsigned:o}")),
            b'x' => (base_prefix("0x"), format!("{unsigned:x}")),
            b'X' => (base_prefix("0X"), format!("{unsigned:X}")),
            _ => (self.sign(signed < 0), signed.unsigned_abs().to_string()),
        };
        let digits = digits.trim_start_matches('0');
        let octal_zero = usize::from(self.alternate && self.conversion == b'o');
        let least = self.precision.unwrap_or(1).max(digits.len() + octal_zero);
        let zeros = self.zeros && self.precision.is_none();
        self.pad(prefix, format!("{digits:0>least$}").as_bytes(), zeros, output);
    }

    fn float(&self, value: f64, output: &mut Vec<u8>) {
        let mut prefix = self.sign(value.is_sign_negative() && !value.is_nan()).to_owned();
        if value.is_finite() && self.conversion.eq_ignore_ascii_case(&b'a') {
            prefix += "0x";
        }
        let mut digits = float::magnitude(value.abs(), self);
        if self.conversion.is_ascii_uppercase() {
            prefix.make_ascii_uppercase();
            digits.make_ascii_uppercase();
        }
        self.pad(&prefix, digits.as_bytes(), self.zeros && value.is_finite(), output);
    }

    fn string(&self, text: &[u8], output: &mut Vec<u8>) {
        let shown = text.len().min(self.precision.unwrap_or(usize::MAX));
        self.pad("", &text[..shown], false, output);
    }

    fn sign(&self, negative: bool) -> &'static str {
        match (negative, self.plus, self.space) {
            (true, ..) => "-",
            (_, true, _) => "+",
            (.., true) => " ",
            _ => "",
        }
    }

    fn pad(&self, prefix: &str, body: &[u8], zeros: bool, output: &mut Vec<u8>) {
        let missing = self.width.saturating_sub(prefix.len() + body.len());
        let parts = match (self.left, zeros) {
            (true, _) => [prefix.as_bytes(), body, &vec![b' '; missing]].concat(),
            (_, true) => [prefix.as_bytes(), &vec![b'0'; missing], body].concat(),
            _ => [&vec![b' '; missing], prefix.as_bytes(), body].concat(),
        };
        output.extend(parts);
    }
}

fn eat(text: &mut &[u8], prefix: &[u8]) -> bool {
    text.strip_prefix(prefix).map(|rest| *text = rest).is_some()
}

/// A width or precision: digits, or `*` for the next argument.
fn field(text: &mut &[u8], cells: &mut Cells) -> Option<isize> {
    let value =
        if eat(text, b"*") { *cells.next()? as i32 as isize } else { number(text)? as isize };
    (value.unsigned_abs() <= MAX_FIELD).then_some(value)
}

fn number(text: &mut &[u8]) -> Option<usize> {
    let count = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
    text.split_off(..count)?.iter().try_fold(0, |value: usize, digit| {
        Some(value * 10 + usize::from(digit - b'0')).filter(|&value| value <= MAX_FIELD)
    })
}

#[cfg(test)]
mod tests {
    fn printed(format: &str, cells: &[u64]) -> Option<String> {
        // SAFETY: the tests pass only C strings for `%s`.
        let string_at = |at| Some(unsafe { std::ffi::CStr::from_ptr(at as _) }.to_bytes().into());
        let output = super::format(format.as_bytes(), cells, &string_at);
        output.map(|bytes| String::from_utf8(bytes).unwrap())
    }

    #[test]
    fn vectors_strings_and_lengths() {
        let floats = [1.0f64, 2.5].map(f64::to_bits);
        let text = c"kernel".as_ptr() as u64;
        let cases: [(&str, &[u64], &str); 7] = [
            ("%2.2v2hlf", &floats, "1.00,2.50"),
            ("%#v4hhx", &[0xfa, 0xfb, 0, 0xfd], "0xfa,0xfb,0,0xfd"),
            ("%v3hd", &[0xffff, 1, 0x8000], "-1,1,-32768"),
            ("%ld %lu", &[u64::MAX; 2], "-1 18446744073709551615"),
            ("[%-8s|%5.3s] 100%%", &[text; 2], "[kernel  |  ker] 100%"),
            ("%*d|%3c", &[-4i32 as u32 as u64, 7, 65], "7   |  A"),
            ("%p", &[0x1234], "0x1234"),
        ];
        for (format, cells, expected) in cases {
            assert_eq!(printed(format, cells).as_deref(), Some(expected), "{format}");
        }
    }

    #[test]
    fn malformed_formats_fail() {
        for format in ["%", "%y", "%v5hd", "%d %d", "%99999999999d", "%n"] {
            assert_eq!(printed(format, &[1]), None, "{format}");
        }
    }

    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[test]
    fn scalars_agree_with_the_c_library() {
        use std::ffi::{CStr, CString};
        macro_rules! compare {
            ($format:expr, $value:expr, $cell:expr) => {
                let (mut buffer, c_format) = ([0u8; 512], CString::new($format).unwrap());
                // SAFETY: the format takes one value of this type, and the size is the buffer's.
                unsafe {
                    libc::snprintf(buffer.as_mut_ptr().cast(), 512, c_format.as_ptr(), $value)
                };
                let expected = CStr::from_bytes_until_nul(&buffer).unwrap().to_str().ok();
                assert_eq!(printed($format, &[$cell]).as_deref(), expected, "{}", $format);
            };
        }
        let floats = [0.0, -0.0, 0.5, 1.0, -1.5, 0.1, 9.9996, 1e-5, 123456.0, 1e21, 5e-324, 1e300];
        for flags in ["", "-", "+", " ", "#", "0", "+#0"] {
            for field in ["", "12", ".0", ".3", "9.1", "30.17"] {
                for conversion in "diuoxX".chars() {
                    for value in [0, 8, -1, i32::MIN] {
                        let format = format!("%{flags}{field}{conversion}");
                        compare!(format.as_str(), value, u64::from(value as u32));
                    }
                }
                for conversion in "aefgAEFG".chars() {
                    for value in floats.into_iter().chain([f64::NEG_INFINITY, f64::NAN]) {
                        let format = format!("%{flags}{field}{conversion}");
                        compare!(format.as_str(), value, value.to_bits());
                    }
                }
            }
        }
    }
}
