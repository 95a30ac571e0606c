//! The versions of OpenCL and OpenCL C that a remote device reports.

use coprthr_clrpc_protocol::v1;
use opencl_sys::*;

type Version = (u32, u32);

const DEVICE: &str = "OpenCL ";
const LANGUAGE: &str = "OpenCL C ";

/// The answers to the queries about versions.
pub fn answers(device: &v1::Device) -> Vec<(u32, Vec<u8>)> {
    let mut answers = Vec::new();
    for (prefix, in_words, in_numbers) in [
        (DEVICE, CL_DEVICE_VERSION, CL_DEVICE_NUMERIC_VERSION),
        (LANGUAGE, CL_DEVICE_OPENCL_C_VERSION, CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR),
    ] {
        let text = device.text(in_words);
        let (own, rest) = split(&text, prefix).unwrap_or(((1, 0), ""));
        let (major, minor) = carried(own);
        answers.push((in_words, format!("{prefix}{major}.{minor}{rest}\0").into()));
        answers.push((in_numbers, make_version(major, minor, 0).to_ne_bytes().into()));
    }
    if let Some(all) = device.answers.get(&CL_DEVICE_OPENCL_C_ALL_VERSIONS) {
        let all = all.chunks_exact(size_of::<cl_name_version>()).filter(|entry| {
            let number = u32::from_le_bytes([entry[0], entry[1], entry[2], entry[3]]);
            let version = (version_major(number), version_minor(number));
            carried(version) == version
        });
        answers.push((CL_DEVICE_OPENCL_C_ALL_VERSIONS, all.flatten().copied().collect()));
    }
    answers
}

/// The newest version, up to `own`, of which CLRPC carries all that is required.
fn carried(own: Version) -> Version {
    // 2.x requires shared virtual memory, pipes and queues on the device. 3.0 makes them optional.
    if own.0 == 2 { (1, 2) } else { own.min((3, 0)) }
}

/// "OpenCL 1.2 CUDA" gives 1.2 and " CUDA".
fn split<'a>(text: &'a str, prefix: &str) -> Option<(Version, &'a str)> {
    let (major, rest) = text.strip_prefix(prefix)?.split_once('.')?;
    let (minor, rest) =
        rest.split_at(rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len()));
    Some(((major.parse().ok()?, minor.parse().ok()?), rest))
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::HashMap;

    fn answers_of(own: &[(u32, &[u8])]) -> HashMap<u32, Vec<u8>> {
        let own = own.iter().map(|&(query, bytes)| (query, bytes.to_vec())).collect();
        answers(&v1::Device { answers: own, ..Default::default() }).into_iter().collect()
    }

    #[test]
    fn a_device_keeps_its_version_unless_that_requires_what_cannot_be_carried() {
        for (own, shown, (major, minor)) in [
            ("OpenCL 1.1 Mesa 22.3\0", "OpenCL 1.1 Mesa 22.3\0", (1, 1)),
            ("OpenCL 1.2 CUDA\0", "OpenCL 1.2 CUDA\0", (1, 2)),
            ("OpenCL 2.0 \0", "OpenCL 1.2 \0", (1, 2)),
            ("OpenCL 3.0 NEO \0", "OpenCL 3.0 NEO \0", (3, 0)),
            ("OpenCL 3.1\0", "OpenCL 3.0\0", (3, 0)),
        ] {
            let answers = answers_of(&[(CL_DEVICE_VERSION, own.as_bytes())]);
            assert_eq!(answers[&CL_DEVICE_VERSION], shown.as_bytes());
            assert_eq!(
                answers[&CL_DEVICE_NUMERIC_VERSION],
                make_version(major, minor, 0).to_ne_bytes()
            );
        }
    }

    #[test]
    fn opencl_c_2_is_not_listed() {
        let entry = |major, minor| {
            [&make_version(major, minor, 0).to_le_bytes()[..], b"OpenCL C", &[0; 56]].concat()
        };
        let answers = answers_of(&[
            (CL_DEVICE_OPENCL_C_VERSION, b"OpenCL C 2.0 \0"),
            (CL_DEVICE_OPENCL_C_ALL_VERSIONS, &[entry(1, 2), entry(2, 0), entry(3, 0)].concat()),
        ]);
        assert_eq!(answers[&CL_DEVICE_OPENCL_C_VERSION], b"OpenCL C 1.2 \0");
        assert_eq!(answers[&CL_DEVICE_OPENCL_C_ALL_VERSIONS], [entry(1, 2), entry(3, 0)].concat());
    }
}
