//! Builds kernels by running `clcc1`, and remembers the results.
//!
//! Whatever happens to the compiler, the caller gets a [`Response`]: a crash, a hang or a missing
//! compiler is a failed build with a log.

mod cache;
pub mod flatten;
pub mod kept;
pub mod options;
mod process;
mod remote;
mod settings;
pub mod statement;

pub use process::{Tools, tools};
pub use settings::{BadVariable, compiler_path, tuning};

use cache::Cache;
use coprthr_abi::binary::ProgramBinary;
use coprthr_abi::portable::Coprocessor;
use coprthr_abi::request::{
    Action, BuildOptions, NO_FALLBACK_VARIABLE, Request, Response, Source, Tuning,
};
use coprthr_abi::target::Target;
use coprthr_support::{headers, llvm};
use options::Options;
use process::Failure;
use std::fmt::{Display, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

/// Builds for this machine, as an option string asks.
pub fn build(action: Action, options: &Options) -> Response {
    let host = Target::host();
    let targets = if options.portable { host.all_levels().collect() } else { vec![host] };
    let check = options.build.check || coprthr_support::check::is_on();
    let build = BuildOptions { check, ..options.build.clone() };
    let mut response = match tuning() {
        Ok(tuning) => run(&Request { action, options: build, tuning, targets }),
        Err(reason) => failure(reason),
    };
    if options.report {
        append_remarks(&mut response);
    }
    response
}

/// Builds for a co-processor, whose `headers` sources may include. An executable comes back as
/// [`ProgramBinary::PortableC`].
pub fn translate(
    core: Coprocessor,
    action: Action,
    headers: Vec<Source>,
    options: &Options,
) -> Response {
    run(&Request {
        action: Action::Translate { core, headers, action: Box::new(action) },
        options: options.build.clone(),
        tuning: Default::default(),
        targets: vec![],
    })
}

/// Answers from the cache or from `clcc1`. The SDK's headers are added to the end of the
/// include path.
pub fn run(request: &Request) -> Response {
    let mut request = request.clone();
    let is_remote = remote::command().is_some();
    if !is_remote {
        let folders = headers::sdk_folders();
        let flags = folders.iter().filter_map(|folder| Some(format!("-I{}", folder.to_str()?)));
        request.options.clang_flags.extend(flags);
    } else if let Err(error) = remote::make_self_contained(&mut request) {
        return failure(error);
    }

    let compiler = compiler_path();
    let kept = kept::folder();
    let cache = Cache::from_settings().filter(|_| kept.is_none());
    let clang = llvm::Clang::find().ok().map(|clang| clang.program);
    let slot =
        cache.and_then(|cache| cache.slot(&compiler, clang.as_deref(), &request, settings::path));
    if let Some(response) = slot.as_ref().and_then(cache::Slot::load) {
        return response;
    }
    let started = SystemTime::now();
    let mut response = match settings::time_limit() {
        Ok(limit) => compile(&compiler, &request, limit, kept.as_deref()).unwrap_or_else(failure),
        Err(variable) => failure(variable),
    };
    if is_remote {
        // They are the other machine's own headers.
        response.included.clear();
    }
    if let Some(folder) = kept {
        kept::store(&folder, &request, &response);
    }
    if let Some(slot) = slot {
        slot.store(&request, &response, started);
    }
    response
}

/// `clcc1` recovers from a panic in its own passes, but not from a crash in LLVM on what they made.
fn compile(
    compiler: &Path,
    request: &Request,
    limit: Duration,
    stages: Option<&Path>,
) -> Result<Response, Failure> {
    let first = match process::run(compiler, request, limit, stages) {
        Ok(response) => return Ok(response),
        Err(failure) => failure,
    };
    let tuning = Tuning { vector_width: Some(1), split_accesses: false };
    let was_widening = matches!(request.action, Action::Build(_) | Action::Link(_))
        && request.tuning.vector_width != tuning.vector_width;
    if !first.fault.is_crash() || !was_widening || settings::path(NO_FALLBACK_VARIABLE).is_some() {
        return Err(first);
    }
    let scalar = process::run(compiler, &Request { tuning, ..request.clone() }, limit, stages);
    let Ok(mut response) = scalar else { return Err(first) };
    response.log += &format!(
        "warning: the vectoriser failed, so the program is built scalar; please report this: {first}\n"
    );
    Ok(response)
}

/// Where builds are kept; `None` if the cache is off. It need not exist.
pub fn cache_folder() -> Option<PathBuf> {
    Cache::from_settings().map(|cache| cache.folder().to_owned())
}

/// Adds what the vectoriser decided for each kernel to the log.
fn append_remarks(response: &mut Response) {
    let Some(ProgramBinary::Executable(images)) = &response.binary else { return };
    for image in images {
        let level = image.target.simd.name();
        for info in image.kernels.iter().map(|kernel| &kernel.info) {
            for remark in &info.remarks {
                let _ = writeln!(response.log, "remark: {} ({level}): {remark}", info.name);
            }
        }
    }
}

fn failure(reason: impl Display) -> Response {
    Response { binary: None, log: format!("error: {reason}\n"), included: Vec::new() }
}
