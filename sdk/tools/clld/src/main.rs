//! `clld`: merges CL-ELF objects, and strips what a program need not ship.

// The program has the OpenCL loader built in.
extern crate coprthr_opencl_loader as _;

use coprthr_clelf::container::Machine;
use coprthr_clelf::{Binary, Bundle};
use coprthr_tools_common::command::{Failure, HELP, Line, Tool, VERSION, flag, say};
use coprthr_tools_common::filter::{self, Filter};
use coprthr_tools_common::objects;
use std::collections::BTreeMap;
use std::path::PathBuf;
use stdcl::platform::Platform;

const TOOL: Tool = Tool {
    name: "clld",
    usage: "[options] file.o...",
    summary: "Merges objects made by clcc or clld into one.",
    options: &[
        &[
            flag(&["-o"], "FILE", "the output; out_clld.o by default"),
            flag(&["-s", "--no-bin"], "", "keep only the source"),
            flag(&["-b", "--no-src"], "", "keep only the binaries"),
            flag(&["-k"], "", "add a symbol for each kernel, as clexec needs"),
            objects::SYMBOL,
            flag(&["-mall"], "", "keep binaries for every device (the default)"),
            flag(&["-mavail"], "", "keep binaries only for the devices present"),
        ],
        filter::OPTIONS,
        &[
            flag(&["-j"], "", "no effect: every object suits a shared library"),
            flag(&["-mcpu", "-mgpu", "-mrpu"], "", "no effect"),
            flag(&["-v"], "", "list the result as clnm does"),
            HELP,
            VERSION,
        ],
    ],
};

fn main() -> std::process::ExitCode {
    TOOL.main(run)
}

fn run(line: &Line) -> Result<(), Failure> {
    if line.has("-s") && line.has("-b") {
        return Err("-s and -b together would leave nothing; give one".into());
    }
    if line.files.is_empty() {
        return Err("no input files".into());
    }
    let (machine, mut bundle) = merge(&line.files)?;
    let filter = Filter::of(line);
    let present = (line.has("-mavail") && !line.has("-mall")).then(present_devices);
    let is_kept = |binary: &Binary| {
        let is_present = |devices: &Vec<(String, String)>| {
            devices.iter().any(|(platform, device)| binary.is_for(platform, device))
        };
        !line.has("-s")
            && filter.allows(&binary.platform, &binary.device)
            && present.as_ref().is_none_or(is_present)
    };
    for program in &mut bundle.programs {
        program.strong |= line.has("-k");
        program.binaries.retain(is_kept);
        if line.has("-b") {
            program.source = None;
        }
        if program.source.is_none() && program.binaries.is_empty() {
            let loss = format!("'{}' is left with neither source nor a binary", program.name);
            if program.strong && !program.kernels.is_empty() {
                return Err(format!("{loss}, so its kernels would link and not run").into());
            }
            TOOL.complain(format_args!("warning: {loss}"));
        }
    }
    if line.has("-k") && bundle.programs.iter().all(|program| program.kernels.is_empty()) {
        return Err("-k has nothing to bind: no input has a kernel".into());
    }
    warn_of_shared_names(&bundle);
    if line.has("-v") {
        bundle.listing().iter().for_each(|entry| say(format_args!("clld: {entry}")));
    }
    objects::write(&line.path("-o").unwrap_or_else(|| "out_clld.o".into()), machine, &bundle, line)
}

fn merge(files: &[PathBuf]) -> Result<(Machine, Bundle), Failure> {
    let (mut first, mut bundle) = (None, Bundle::default());
    for file in files {
        let Some(contents) = objects::read(file)? else { continue };
        let (machine, first_file) = *first.get_or_insert((contents.machine, file));
        if contents.machine != machine {
            let (file, first_file) = (file.display(), first_file.display());
            let clash = format!("'{file}' is {} and '{first_file}' is {machine}", contents.machine);
            return Err(format!("{clash}; merge each target's objects apart").into());
        }
        contents.bundle.programs.into_iter().for_each(|program| bundle.merge(program));
    }
    Ok((first.map_or_else(Machine::host, |(machine, _)| machine), bundle))
}

/// Platform names and device tags.
fn present_devices() -> Vec<(String, String)> {
    let of = |platform: Platform| {
        platform.all_devices().into_iter().map(move |device| (platform.name(), device.tag()))
    };
    Platform::all().into_iter().flat_map(of).collect()
}

fn warn_of_shared_names(bundle: &Bundle) {
    let mut owners = BTreeMap::new();
    for program in &bundle.programs {
        for kernel in &program.kernels {
            if let Some(earlier) = owners.insert(kernel, &program.name) {
                TOOL.complain(format_args!(
                    "warning: kernel {kernel} of '{}' hides that of '{earlier}'",
                    program.name
                ));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_manual_page_and_completions_are_current() {
        let folder = env!("CARGO_MANIFEST_DIR").as_ref();
        coprthr_tool_docs::compiler_style::check(&super::TOOL, folder, &[]);
    }
}
