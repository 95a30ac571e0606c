//! Chooses a source's dialect, and has clang compile it as that.

mod intel;
mod literals;
mod opencl;
mod overloads;
pub mod plain_c;
mod preprocessed;
mod sdk;
mod standard_headers;
mod tokens;
mod usage;

use crate::clang::{Attempt, Device, Job};
use crate::{Error, Result};
use coprthr_abi::request::{BuildOptions, Dialect, Response, Source};
use coprthr_support::llvm::BASE_HEADER;
use plain_c::Names;
use standard_headers::{Run, StandardHeaders};
use std::path::Path;
use usage::Usage;

/// By C99's rules, `inline` alone gives no definition for a kernel or a call that is not inlined.
const DEFINE_INLINE_FUNCTIONS: &str = "-fgnu89-inline";

#[derive(Clone, Copy, PartialEq)]
enum Language {
    OpenCl(u16),
    Cxx(u32),
    PlainC,
}

struct Input<'a> {
    source: &'a Source,
    headers: Vec<Source>,
    options: &'a BuildOptions,
    device: Device<'a>,
    is_for_sdk: bool,
}

struct Compiled {
    bitcode: Option<Vec<u8>>,
    log: String,
    /// The files that a cache must watch: not clang's own, nor those that came with the request.
    included: Vec<String>,
    usage: Usage,
}

/// The diagnostics and included files go into `response`.
pub fn compile(
    source: &Source,
    headers: &[Source],
    options: &BuildOptions,
    device: Device,
    response: &mut Response,
) -> Result<Vec<u8>> {
    let is_for_sdk = matches!(options.dialect, Dialect::PlainC | Dialect::Threads)
        || plain_c::is_written_for_sdk(source, options);
    let headers = [headers, device.headers].concat();
    let input = Input { source, headers, options, device, is_for_sdk };
    let compiled = match options.dialect {
        Dialect::OpenCl(version) => input.compile_as(Language::OpenCl(version))?,
        Dialect::Cxx(version) => input.compile_as(Language::Cxx(version))?,
        Dialect::PlainC => input.compile_as(Language::PlainC)?,
        Dialect::Threads => input.compile_for_threads()?,
        Dialect::Detect => match input.compile_as(Language::OpenCl(120))? {
            first if input.needs_host_calls(&first) => input.compile_as(Language::PlainC)?,
            first if is_for_sdk && plain_c::is_possible(first.bitcode.as_deref(), &first.log)? => {
                let second = input.compile_as(Language::PlainC)?;
                // A faulty source gets the diagnostics of the language that it is nearer to.
                let is_nearer = plain_c::faults(&second.log) < plain_c::faults(&first.log);
                if first.bitcode.is_some() || second.bitcode.is_some() || is_nearer {
                    second
                } else {
                    first
                }
            }
            first => first,
        },
    };
    response.log += &compiled.log;
    response.included = compiled.included;
    compiled.bitcode.ok_or(Error::SourceRejected)
}

impl Input<'_> {
    /// The mutexes of `coprthr.h` are functions of the host or the device, which only plain C declares.
    fn needs_host_calls(&self, as_opencl: &Compiled) -> bool {
        as_opencl.included.iter().any(|file| Path::new(file).ends_with("coprthr.h"))
            || (as_opencl.bitcode.is_none() && plain_c::includes(self.source, "coprthr.h"))
    }

    /// Plain C is the usual language here, so its diagnostics are the ones to show.
    fn compile_for_threads(&self) -> Result<Compiled> {
        let first = self.compile_as(Language::OpenCl(120))?;
        if first.bitcode.is_some()
            && !first.usage.long_long
            && !self.needs_host_calls(&first)
            && !plain_c::is_possible(first.bitcode.as_deref(), &first.log)?
        {
            return Ok(first);
        }
        let second = self.compile_as(Language::PlainC)?;
        Ok(if second.bitcode.is_none() && first.bitcode.is_some() { first } else { second })
    }

    fn compile_as(&self, language: Language) -> Result<Compiled> {
        let (flags, headers) = match language {
            Language::OpenCl(version) => {
                (opencl::c_flags(version, self.device), self.headers.clone())
            }
            Language::Cxx(version) => {
                (opencl::cxx_flags(version, self.device), self.headers.clone())
            }
            Language::PlainC => (
                plain_c::flags(self.device),
                [&self.headers[..], &plain_c::headers(self.device)].concat(),
            ),
        };
        let mut job = Job::new(self.source, &headers, self.options, self.device, flags)?;
        if language == Language::PlainC {
            job.arguments.extend(plain_c::WARNINGS.map(Into::into));
        }
        let mut standard = StandardHeaders::new(&job, &self.options.clang_flags);
        let mut usage = Usage::default();
        usage.read(&self.source.text);
        for flag in &self.options.clang_flags {
            usage.read(flag.get(2..).unwrap_or_default().as_bytes());
        }
        let mut names = Names::default();
        if language == Language::PlainC {
            self.adapt(&mut job, language, usage, &names);
            job.prelude += &plain_c::unexpanded_macros();
            let survey = standard.compile(&mut job, |job| job.run(&["-E", "-H"], &job.text()))?;
            let Some(text) = survey.output else {
                return Ok(Compiled { bitcode: None, log: survey.log, included: vec![], usage });
            };
            names = Names::of(&text);
        }
        self.adapt(&mut job, language, usage, &names);
        let mut attempt = standard.compile(&mut job, runner(language, usage))?;
        let was_guarded = usage.swizzles_results;

        // Only now is it known which headers there are.
        for (_, file) in &attempt.included {
            if !standard.contains(file) && !standard.is_bypassed(file) {
                usage.read(&std::fs::read(file).unwrap_or_default());
            }
        }
        let run = runner(language, usage);
        // Compiling takes much longer than looking whether there is anything to guard.
        let needs_guards = |job: &Job| -> Result<bool> {
            let text = || job.run(&["-E"], &job.text()).map(|it| it.output.unwrap_or_default());
            Ok(was_guarded != usage.swizzles_results
                && !literals::guard_swizzles(&text()?).is_empty())
        };
        if self.adapt(&mut job, language, usage, &names) || needs_guards(&job)? {
            attempt = standard.compile(&mut job, run)?;
        }
        if language == Language::PlainC {
            attempt = plain_c::with_opencl_meaning(&mut job, attempt)?;
            // COPRTHR 1.6 compiled C++, in which a program's `dot` left the built-in ones in sight.
            if attempt.output.is_none() && plain_c::prelude::hides_built_ins(&names) {
                self.adapt(&mut job, language, usage, &names.with_functions_as_overloads());
                let again = standard.compile(&mut job, run)?;
                let again = plain_c::with_opencl_meaning(&mut job, again)?;
                attempt = if again.output.is_some() { again } else { attempt };
            }
            if usage.local_typedef {
                attempt.log +=
                    "error: plain C takes no `__local` in a typedef; write it on each variable\n";
                attempt.output = None;
            }
        } else if usage.overloads {
            let again =
                overloads::compile_with_built_ins(&mut job, |job| standard.compile(job, run))?;
            attempt = again.unwrap_or(attempt);
        }

        let given = job.given_headers.as_ref().map(|folder| folder.path());
        let unwatched = Vec::from_iter(given.into_iter().chain([&*job.compiler_headers]));
        let included = (attempt.included.into_iter().map(|(_, file)| file))
            .filter(|file| !unwatched.iter().any(|folder| Path::new(file).starts_with(folder)))
            .collect();
        Ok(Compiled { bitcode: attempt.output, log: attempt.log, included, usage })
    }

    /// Sets what depends on the usage, and says whether that changed anything.
    fn adapt(&self, job: &mut Job, language: Language, usage: Usage, names: &Names) -> bool {
        let before = (job.arguments.clone(), job.prelude.clone());
        job.arguments.retain(|argument| argument != DEFINE_INLINE_FUNCTIONS);
        if !usage.extern_inline && !matches!(language, Language::Cxx(_)) {
            job.arguments.insert(0, DEFINE_INLINE_FUNCTIONS.into());
        }
        let base = job.include(BASE_HEADER);
        job.prelude = match language {
            Language::OpenCl(310) => base + opencl::PRELUDE + opencl::PRELUDE_3_1,
            Language::OpenCl(_) | Language::Cxx(_) => base + opencl::PRELUDE,
            Language::PlainC => plain_c::prelude::text(&base, names, self.is_for_sdk),
        };
        if usage.intel_sub_groups && language != Language::PlainC {
            job.prelude += &intel::declarations();
        }
        if self.is_for_sdk && language != Language::PlainC {
            job.prelude += &sdk::prelude();
        }
        (&before.0, &before.1) != (&job.arguments, &job.prelude)
    }
}

/// Preprocessing apart takes time, so it is left out unless there may be something to rewrite.
fn runner(language: Language, usage: Usage) -> Run {
    if language == Language::PlainC || !usage.swizzles_results {
        return |job| job.compile(&job.text());
    }
    |job| {
        let Attempt { output, log, included } = job.run(&["-E", "-H"], &job.text())?;
        let mut text = output.unwrap_or_default();
        let insertions = literals::guard_swizzles(&text);
        if insertions.is_empty() {
            return job.compile(&job.text());
        }
        preprocessed::insert(&mut text, insertions);
        let attempt = job.compile(&text)?;
        Ok(Attempt { log: log + &attempt.log, included, ..attempt })
    }
}
