//! Makes the library that has the driver under OpenCL's own names, for programs with no loader.
//!
//! libcoprthr cannot export those itself: it would hide the loader of a program that links both.
//! So it exports each call behind a prefix, and this library only passes the calls on.

use super::exports::Export;
use super::link::{Dll, elf_flags};
use super::symbols::{self, Symbols};
use super::{Build, toolchain};
use crate::component::Driver;
use crate::files;
use crate::process::Run;
use anyhow::{Context, Result};
use coprthr_opencl_calls::types::*;
use std::path::{Path, PathBuf};
use std::process::Command;

/// libcoprthr exports these two under their own names as well, which is all that a loader needs.
const LOOK_UP: &str = "clGetExtensionFunctionAddress";
const LIST_PLATFORMS: &str = "clIcdGetPlatformIDsKHR";

#[derive(Clone, Copy)]
struct Call {
    name: &'static str,
    /// The call that does the work.
    target: &'static str,
    parameters: &'static [&'static str],
    result: &'static str,
}

/// A C type that is passed as this one is, on every target.
trait InC {
    const NAME: &str;
}

macro_rules! in_c {
    ($(<$($generic:ident)?> $type:ty = $name:literal,)*) => {
        $(impl<$($generic)?> InC for $type { const NAME: &str = $name; })*
    };
}

in_c! {
    <> () = "void",
    <> i32 = "int",
    <> u32 = "unsigned",
    <> u64 = "unsigned long long",
    <> usize = "__SIZE_TYPE__",
    <T> *const T = "void *",
    <T> *mut T = "void *",
    <Callback> Option<Callback> = "void *",
}

macro_rules! calls {
    ($($route:ident $version:literal $name:ident($($argument:ident: $type:ty),*) -> $result:ty;)* @$($rest:tt)*) => {
        const CALLS: &[Call] = &[$(Call {
            name: stringify!($name),
            target: stringify!($name),
            parameters: &[$(<$type>::NAME),*],
            result: <$result>::NAME,
        }),*];
    };
}

coprthr_opencl_calls::every_call!(calls);

pub fn link(build: &Build, driver: &Driver) -> Result<()> {
    let scratch = build.folder.join("scratch");
    files::fresh_dir(&scratch)?;
    let mut made = shared(build, driver, &scratch);
    if build.plan.is_on("enable-static") {
        made = made.and_then(|()| archive(build, driver, &scratch));
    }
    made.with_context(|| format!("cannot link lib{}", driver.name))?;
    files::fresh_dir(&scratch)
}

fn shared(build: &Build, driver: &Driver, scratch: &Path) -> Result<()> {
    let (plan, lib_dir) = (build.plan, build.lib_dir());
    let listing = CALLS.iter().filter(|call| call.name == "clGetPlatformIDs");
    let for_loaders = listing.map(|&call| Call { name: LIST_PLATFORMS, ..call });
    let calls = Vec::from_iter(CALLS.iter().copied().chain(for_loaders));
    let output = lib_dir.join(plan.target.soname(driver.name));
    let mut cc = Command::new(toolchain::c_compiler(plan)?);
    cc.args(["-shared", "-o"]).arg(&output).arg(object(build, driver, &calls, scratch)?);
    cc.args((Symbols::of(build) == Symbols::Dropped).then_some("-s"));
    if plan.target.is_windows() {
        let exports = &calls.iter().map(|call| (call.name.into(), Export::Function)).collect();
        let dll = Dll { name: driver.name, exports, forward_to: None };
        dll.export(&mut cc, plan, scratch, &lib_dir)?;
        cc.arg(lib_dir.join(format!("lib{}.dll.a", driver.library)));
    } else {
        elf_flags(&mut cc, plan, driver.name);
        // Distributions' checks fail a library that does not name the C library.
        cc.arg("-Wl,--no-as-needed").arg(lib_dir.join(plan.target.soname(driver.library)));
        cc.arg("-Wl,--enable-new-dtags").args(toolchain::for_linker("-rpath", "$ORIGIN"));
    }
    cc.args(plan.options.words("LDFLAGS")).read()?;
    symbols::set_apart(build, &output)
}

/// It goes before the library's own archive on a link line.
fn archive(build: &Build, driver: &Driver, scratch: &Path) -> Result<()> {
    let calls = Vec::from_iter(CALLS.iter().copied().filter(|call| call.name != LOOK_UP));
    let (object, output) =
        (object(build, driver, &calls, scratch)?, format!("lib{}.a", driver.name));
    let output = build.lib_dir().join(output);
    files::remove(&output)?;
    toolchain::archiver(build.plan)?.arg("rcsD").arg(output).arg(object).read().map(drop)
}

fn object(build: &Build, driver: &Driver, calls: &[Call], scratch: &Path) -> Result<PathBuf> {
    let text = String::from_iter(calls.iter().map(|call| call.in_c(driver.library)));
    files::write(&scratch.join("calls.c"), text)?;
    let mut cc = Command::new(toolchain::c_compiler(build.plan)?);
    cc.current_dir(scratch).args(["-c", "-O2", "-fPIC"]).args(build.plan.options.words("CFLAGS"));
    cc.args(["-g0", "-fno-lto", "-fvisibility=default", "calls.c", "-o", "calls.o"]).read()?;
    Ok(scratch.join("calls.o"))
}

impl Call {
    fn in_c(&self, prefix: &str) -> String {
        let Self { name, target, parameters, result } = *self;
        let names = Vec::from_iter((0..parameters.len()).map(|number| format!("a{number}")));
        let typed = parameters.iter().zip(&names).map(|(ty, name)| format!("{ty} {name}"));
        let list = if names.is_empty() { "void".into() } else { Vec::from_iter(typed).join(", ") };
        let give = if result == "void" { "" } else { "return " };
        format!(
            "{result} {prefix}_{target}({list});\n{result} {name}({list});\n\
             {result} {name}({list}) {{ {give}{prefix}_{target}({}); }}\n",
            names.join(", ")
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flags_have_64_bits_on_every_target_and_sizes_the_targets_own() {
        let call = CALLS.iter().find(|call| call.name == "clCreateBuffer").unwrap();
        let list = "void * a0, unsigned long long a1, __SIZE_TYPE__ a2, void * a3, void * a4";
        let body = "{ return own_clCreateBuffer(a0, a1, a2, a3, a4); }\n";
        assert!(call.in_c("own").ends_with(&format!("void * clCreateBuffer({list}) {body}")));
        assert_eq!(CALLS.len(), coprthr_opencl_calls::EXPORTS.len());
    }
}
