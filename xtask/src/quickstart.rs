//! `quickstart`: from a bare checkout to an example that runs on the SDK's own driver.

use crate::build::toolchain;
use crate::configure::{Request, summary};
use crate::fetch::Consent;
use crate::plan::Plan;
use crate::process::{self, Run, quote};
use crate::{sdk, ui, workspace};
use anyhow::{Context, Result, ensure};
use std::process::Command;

const EXAMPLE: &str = "matvec";

pub fn run(request: &Request, consent: Consent) -> Result<()> {
    request.fetch(Vec::new(), consent)?;
    let (plan, report) = request.plan()?;
    ensure!(!plan.is_cross, "quickstart runs its example here, so it takes no --host");
    eprintln!("{}\n", summary::text(&plan, &report));
    sdk::build_and_install(&plan)?;
    run_example(&plan)?;
    let script = quote(workspace::shown(&plan.layout.data.join("coprthr/env.sh")));
    eprintln!(
        "\nThe SDK works. To use it from this shell:\n    . {script}\n    \
         cc program.c $(pkg-config --cflags --libs stdcl)\nINSTALL.md tells how to install it for good."
    );
    Ok(())
}

fn run_example(plan: &Plan) -> Result<()> {
    let layout = &plan.layout;
    let folder = layout.data.join("coprthr/examples/c");
    let program = workspace::target_dir().join("sdk-build").join(plan.target.executable(EXAMPLE));
    ui::status("Compiling", workspace::shown(&folder.join(format!("{EXAMPLE}.c"))));
    let mut cc = process::command(&plan.tools.cc);
    cc.current_dir(&folder).arg(format!("{EXAMPLE}.c")).arg("-o").arg(&program);
    cc.arg("-I").arg(&layout.include).arg("-L").arg(&layout.lib).args(["-lstdcl", "-lm"]);
    match &plan.tools.opencl_library {
        Some(library) => cc.arg(library),
        None => cc.arg("-locl"),
    };
    cc.args(toolchain::for_linker("-rpath", &layout.lib)).run()?;
    ui::status("Running", EXAMPLE);
    // Only the new driver is on offer, whatever else this machine has.
    let mut example = Command::new(&program);
    example.current_dir(&folder);
    example.env("OCL_ICD_VENDORS", &layout.icd).env_remove("OCL_ICD_FILENAMES");
    example.run().context("the SDK was installed, but its example failed")
}
