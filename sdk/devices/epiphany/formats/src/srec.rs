//! Motorola S-records, which are all that eSDK 5 loads. It knows only S0, S3 and S7.

use crate::{MAX_PROGRAM_BYTES, Malformed, Segment};

const RECORD_BYTES: usize = 16;
const MAX_FILE_BYTES: usize = 4 * MAX_PROGRAM_BYTES;

pub fn write(segments: &[Segment]) -> String {
    let mut text = record('0', &[0, 0]);
    for segment in segments {
        for (index, data) in segment.bytes.chunks(RECORD_BYTES).enumerate() {
            let address = segment.address + (index * RECORD_BYTES) as u32;
            text += &record('3', &[&address.to_be_bytes(), data].concat());
        }
    }
    text + &record('7', &[0; 4])
}

pub fn read(file: &[u8]) -> Result<Vec<Segment>, Malformed> {
    if file.len() > MAX_FILE_BYTES {
        return Err(Malformed::new(format!("an SREC file has at most {MAX_FILE_BYTES} bytes")));
    }
    let mut segments: Vec<Segment> = Vec::new();
    let lines = file.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii).enumerate();
    for (index, line) in lines.filter(|(_, line)| !line.is_empty()) {
        let fail = |reason| Malformed::on_line(index, reason);
        let [b'S', kind @ (b'0' | b'3' | b'7'), digits @ ..] = line else {
            return Err(fail("this is not an S0, S3 or S7 record"));
        };
        let fields = fields(digits).map_err(fail)?;
        if *kind == b'7' {
            return Ok(segments);
        } else if *kind == b'3' {
            let (address, data) =
                fields.split_first_chunk().ok_or_else(|| fail("the record has no address"))?;
            let next = Segment { address: u32::from_be_bytes(*address), bytes: data.into() };
            match segments.last_mut() {
                _ if next.end() > 1 << 32 => return Err(fail("the data passes the last address")),
                Some(last) if last.end() == next.address.into() => last.bytes.extend(data),
                _ => segments.push(next),
            }
        }
    }
    Err(Malformed::new("the file is cut short: it has no S7 record"))
}

fn record(kind: char, fields: &[u8]) -> String {
    let counted = [&[fields.len() as u8 + 1], fields].concat();
    let digits: String = counted.iter().map(|byte| format!("{byte:02X}")).collect();
    format!("S{kind}{digits}{:02X}\n", checksum(&counted))
}

/// What lies between a record's count and its checksum.
fn fields(digits: &[u8]) -> Result<Vec<u8>, &'static str> {
    let digit = |digit: &u8| char::from(*digit).to_digit(16);
    let byte = |pair: &[u8]| Some((digit(pair.first()?)? << 4 | digit(pair.get(1)?)?) as u8);
    let bytes: Option<Vec<u8>> = digits.chunks(2).map(byte).collect();
    let bytes = bytes.ok_or("the record is not pairs of hexadecimal digits")?;
    match &bytes[..] {
        [count, fields @ .., _] if usize::from(*count) == fields.len() + 1 => {
            (checksum(&bytes) == 0).then(|| fields.into()).ok_or("the checksum is wrong")
        }
        _ => Err("the record is not as long as it says"),
    }
}

fn checksum(bytes: &[u8]) -> u8 {
    !bytes.iter().fold(0, |sum: u8, &byte| sum.wrapping_add(byte))
}
