//! The digits of `%f`, `%e`, `%g` and `%a`. The C library's would follow the program's locale.

use super::format::Spec;

/// `value` is not negative. The result is in lower case, without sign or `0x`.
pub fn magnitude(value: f64, spec: &Spec) -> String {
    if !value.is_finite() {
        return if value.is_nan() { "nan" } else { "inf" }.into();
    }
    let precision = spec.precision.unwrap_or(6);
    let (mut digits, suffix) = match spec.conversion.to_ascii_lowercase() {
        b'f' => (format!("{value:.precision$}"), String::new()),
        b'e' => with_exponent(scientific(value, precision)),
        b'g' => general(value, precision.max(1), spec.alternate),
        _ => hexadecimal(value, spec.precision),
    };
    if spec.alternate && !digits.contains('.') {
        digits.push('.');
    }
    digits + &suffix
}

fn scientific(value: f64, precision: usize) -> (String, i32) {
    let text = format!("{value:.precision$e}");
    let (digits, exponent) = text.split_once('e').expect("`e` formats with an exponent");
    (digits.into(), exponent.parse().expect("an exponent is a number"))
}

fn with_exponent((digits, exponent): (String, i32)) -> (String, String) {
    (digits, format!("e{exponent:+03}"))
}

fn general(value: f64, significant: usize, keeps_zeros: bool) -> (String, String) {
    let (digits, exponent) = scientific(value, significant - 1);
    let (digits, suffix) = match usize::try_from(significant as i32 - 1 - exponent) {
        Ok(decimals) if exponent >= -4 => (format!("{value:.decimals$}"), String::new()),
        _ => with_exponent((digits, exponent)),
    };
    if keeps_zeros || !digits.contains('.') {
        return (digits, suffix);
    }
    (digits.trim_end_matches('0').trim_end_matches('.').into(), suffix)
}

fn hexadecimal(value: f64, precision: Option<usize>) -> (String, String) {
    const DIGITS: usize = 13;
    let (biased, fraction) = ((value.to_bits() >> 52) as i32, value.to_bits() & ((1 << 52) - 1));
    let (mut mantissa, exponent) = match (biased, fraction) {
        (0, 0) => (0, 0),
        (0, _) => (fraction, -1022),
        _ => (1 << 52 | fraction, biased - 1023),
    };
    let needed = DIGITS.saturating_sub(fraction.trailing_zeros() as usize / 4);
    let shown = precision.unwrap_or(needed);
    if shown < DIGITS {
        // To nearest, and to even at a tie.
        let dropped = 4 * (DIGITS - shown);
        mantissa += (1 << (dropped - 1)) - 1 + (mantissa >> dropped & 1);
    }
    let all = format!("{mantissa:014x}");
    let point = if shown > 0 { "." } else { "" };
    (format!("{}{point}{:0<shown$.shown$}", &all[..1], &all[1..]), format!("p{exponent:+}"))
}
