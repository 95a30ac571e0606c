//! Chooses a source's dialect, and has clang compile it as that.

use crate::clang::{Device, attempt};
use crate::{Result, plain_c};
use coprthr_abi::request::{BuildOptions, Dialect, EXTENSIONS, FEATURES, Response, Source};
use std::path::Path;

/// Defined for sources that were written for this SDK, in either dialect.
const SDK_PRELUDE: &str = include_str!("../dialect/sdk.h");

/// The diagnostics and included files go into `response`. An empty error means that they say it all.
pub fn compile(
    source: &Source,
    headers: &[Source],
    options: &BuildOptions,
    device: Device,
    response: &mut Response,
) -> Result<Vec<u8>> {
    let headers = &[headers, device.headers].concat()[..];
    let for_sdk = matches!(options.dialect, Dialect::PlainC | Dialect::Threads)
        || plain_c::is_written_for_sdk(source, options);
    let sdk_prelude = if for_sdk { SDK_PRELUDE } else { "" };
    let as_opencl =
        |version| attempt(source, headers, options, device, opencl_flags(version), sdk_prelude);
    let as_plain_c = || {
        let headers = [headers, &plain_c::headers()].concat();
        attempt(
            source,
            &headers,
            options,
            device,
            plain_c::flags(device),
            &(plain_c::prelude() + SDK_PRELUDE),
        )
    };
    let outcome = match options.dialect {
        Dialect::OpenCl(version) => as_opencl(version)?,
        Dialect::PlainC => as_plain_c()?,
        Dialect::Threads => match as_plain_c()? {
            first if first.bitcode.is_some() => first,
            first => Some(as_opencl(120)?).filter(|other| other.bitcode.is_some()).unwrap_or(first),
        },
        Dialect::Detect => match as_opencl(120)? {
            // Its mutexes are functions of the host or the device, which OpenCL C cannot call.
            first if first.included.iter().any(|file| Path::new(file).ends_with("coprthr.h")) => {
                as_plain_c()?
            }
            first if first.bitcode.is_none() && plain_c::includes(source, "coprthr.h") => {
                as_plain_c()?
            }
            first if for_sdk && plain_c::is_likely(first.bitcode.as_deref(), &first.log)? => {
                as_plain_c()?
            }
            first => first,
        },
    };
    response.log += &outcome.log;
    response.included = outcome.included;
    outcome.bitcode.ok_or_else(String::new)
}

fn opencl_flags(version: u16) -> Vec<String> {
    let features = if version >= 200 { FEATURES } else { &[] };
    let enabled: String =
        EXTENSIONS.iter().chain(features).map(|name| format!(",+{name}")).collect();
    let fixed = ["-x", "cl", "-cl-kernel-arg-info", "-D__OPENCL_VERSION__=300", "-Xclang"]
        .map(String::from);
    let chosen = [
        format!("-cl-ext=-all{enabled}"),
        format!("-cl-std=CL{}.{}", version / 100, version / 10 % 10),
    ];
    fixed
        .into_iter()
        .chain(chosen)
        .chain(features.iter().map(|name| format!("-D{name}=1")))
        .collect()
}
