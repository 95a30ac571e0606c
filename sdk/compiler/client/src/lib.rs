//! Builds kernels by running `clcc1`, and remembers the results.
//!
//! Whatever happens to the compiler, the caller gets a [`Response`]: a crash, a hang or a missing
//! compiler is a failed build with a log.

mod cache;
pub mod flatten;
pub mod kept;
mod listing;
pub mod options;
mod process;
mod remote;
mod settings;
pub mod statement;
pub mod versions;

pub use process::{Tools, tools};
pub use settings::{BadVariable, compiler_path, tuning};

use cache::Cache;
use coprthr_abi::binary::ProgramBinary;
use coprthr_abi::portable::Coprocessor;
use coprthr_abi::request::{
    Action, BuildOptions, DEBUG_FLAG, NO_FALLBACK_VARIABLE, Request, Response, Source, Tuning,
};
use coprthr_abi::target::Target;
use coprthr_support::{headers, llvm};
use options::Options;
use process::Failure;
use std::fmt::{Display, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

/// The name of a source that came as text.
pub const UNNAMED_SOURCE: &str = "<source>";

/// Builds for this machine, as an option string asks. The kernels of an executable may still lack
/// their code, which [`versions::generate`] then gives.
pub fn build(mut action: Action, options: &Options) -> Response {
    let check = options.build.check || coprthr_support::check::is_on();
    if let Action::Build(source) | Action::Compile { source, .. } = &mut action
        && source.name == UNNAMED_SOURCE
        && !check
        && options.build.clang_flags.iter().any(|flag| flag == DEBUG_FLAG)
    {
        listing::give_a_file(source);
    }
    let host = Target::host();
    let targets = if options.portable { host.all_levels().collect() } else { vec![host] };
    let may_defer = !options.portable && matches!(action, Action::Build(_) | Action::Link(_));
    let action = if may_defer { Action::Prepare(action.into()) } else { action };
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

    let kept = kept::folder();
    let slot =
        kept.is_none().then(|| cache_slots(std::slice::from_ref(&request)).remove(0)).flatten();
    if let Some(response) = slot.as_ref().and_then(cache::Slot::load) {
        return response;
    }
    let started = SystemTime::now();
    let mut response = ask_compiler(&request, kept.as_deref());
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

/// Where the cache keeps the answer to each request, if it does.
fn cache_slots(requests: &[Request]) -> Vec<Option<cache::Slot>> {
    let (cache, compiler) = (Cache::from_settings(), compiler_path());
    // Finding clang takes longer than a hit does, and later stages and SPIR-V do not run it.
    let runs_clang = |request: &Request| {
        !matches!(request.action, Action::Generate(_) | Action::Specialise(..))
            && !request.action.sources().into_iter().any(Source::is_spirv)
    };
    let clang = requests.iter().any(runs_clang).then(llvm::Clang::find).and_then(Result::ok);
    let clang = clang.map(|clang| clang.program);
    let slot = |request| cache.as_ref()?.slot(&compiler, clang.as_deref(), request, settings::path);
    requests.iter().map(slot).collect()
}

fn ask_compiler(request: &Request, stages: Option<&Path>) -> Response {
    match settings::time_limit() {
        Ok(limit) => compile(&compiler_path(), request, limit, stages).unwrap_or_else(failure),
        Err(variable) => failure(variable),
    }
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
    let tuning = Tuning { vector_width: Some(1), ..Tuning::default() };
    let mut scalar = Request { tuning, ..request.clone() };
    if let Action::Generate(sources) = &mut scalar.action {
        sources.iter_mut().for_each(|source| source.tuning = tuning);
    }
    let was_widening = request.tuning.vector_width != tuning.vector_width
        && matches!(
            request.action,
            Action::Build(_) | Action::Link(_) | Action::Prepare(_) | Action::Generate(_)
        );
    if !first.fault.is_crash() || !was_widening || settings::path(NO_FALLBACK_VARIABLE).is_some() {
        return Err(first);
    }
    let scalar = process::run(compiler, &scalar, limit, stages);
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
    for (target, info) in response.binary.iter().flat_map(ProgramBinary::kernels) {
        for remark in &info.remarks {
            let _ =
                writeln!(response.log, "remark: {} ({}): {remark}", info.name, target.simd.name());
        }
    }
}

fn failure(reason: impl Display) -> Response {
    Response { binary: None, log: format!("error: {reason}\n"), included: Vec::new() }
}
