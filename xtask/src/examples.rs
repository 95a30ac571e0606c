//! `examples`: builds the examples with their own Makefile, against a private copy of the SDK.

use crate::build::{Build, Purpose};
use crate::install::{Destination, Foreign};
use crate::layout::Layout;
use crate::plan::{Plan, Tools};
use crate::prerequisite::{self, FOR_EXAMPLES, GNU_MAKE};
use crate::probe::Machine;
use crate::process::{Run, quote_all};
use crate::{fetch, stage, ui, workspace};
use anyhow::Result;
use std::path::Path;
use std::process::Command;

/// `goal` is the Makefile's: `all` or `check`.
pub fn run(plan: &Plan, build_dir: &Path, goal: &str) -> Result<()> {
    let machine = Machine::new(None);
    let missing = prerequisite::missing(&machine, FOR_EXAMPLES, "build the examples");
    fetch::problems(&machine, &missing, "cargo xtask fetch").into_result()?;
    let build = Build::new(plan, Purpose::Install, build_dir);
    build.run(&[])?;
    let layout = private_layout(&plan.layout, &build_dir.join("examples"));
    Destination::new(&layout, None).install(&stage::tree(&build, &layout)?, Foreign::Replace)?;

    let folder = layout.data.join("coprthr/examples");
    let mut make = Command::new(GNU_MAKE);
    make.current_dir(&folder).arg(goal).env("PKG_CONFIG_PATH", &layout.pkg_config);
    // The Makefile skips what a tool that fails would have built.
    let clcc = (plan.is_on("enable-clcc") && !plan.is_cross)
        .then(|| vec![layout.bin.join("clcc").display().to_string()]);
    let Tools { cc, cxx, fortran, .. } = plan.tools.clone();
    for (name, words) in [("CC", Some(cc)), ("CXX", cxx), ("FC", fortran), ("CLCC", clcc)] {
        make.arg(assignment(name, words.as_deref().unwrap_or(&["false".into()])));
    }
    for (name, options) in [
        ("CFLAGS", &["CPPFLAGS", "CFLAGS"][..]),
        ("CXXFLAGS", &["CPPFLAGS", "CXXFLAGS"]),
        ("LDFLAGS", &["LDFLAGS"]),
    ] {
        let words: Vec<String> =
            options.iter().flat_map(|option| plan.options.words(option)).collect();
        make.args((!words.is_empty()).then(|| assignment(name, &words)));
    }
    make.run()?;
    ui::status("Built", format!("the examples in {}", workspace::shown(&folder)));
    Ok(())
}

/// The binaries find each other by the folders that the plan has below its prefix.
fn private_layout(planned: &Layout, prefix: &Path) -> Layout {
    let text = prefix.display().to_string();
    let usual = Layout::standard(&text, "lib", &format!("{text}/etc"));
    let moved = |folder: &Path| Some(prefix.join(folder.strip_prefix(&planned.prefix).ok()?));
    Layout {
        bin: moved(&planned.bin).unwrap_or(usual.bin),
        lib: moved(&planned.lib).unwrap_or(usual.lib),
        include: moved(&planned.include).unwrap_or(usual.include),
        is_system: false,
        ..usual
    }
}

fn assignment(name: &str, words: &[String]) -> String {
    format!("{name}={}", quote_all(words).replace('$', "$$"))
}
