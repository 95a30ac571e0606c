//! The SDK below `target/`, which `quickstart` and `test` share. It has a plan of its own, so the
//! saved one is left alone.

use crate::build::{Build, Purpose};
use crate::configure::Request;
use crate::install::{Destination, Foreign};
use crate::options;
use crate::plan::Plan;
use crate::{stage, ui, workspace};
use anyhow::Result;
use std::path::{Path, PathBuf};

pub fn prefix() -> PathBuf {
    workspace::target_dir().join("sdk")
}

/// The default profile as a user install, with the tools that the saved plan names.
pub fn request(build_dir: &Path, extra: &[String]) -> Request {
    let saved = Plan::load(build_dir).ok().flatten().filter(|plan| !plan.is_cross);
    let inherit = |name| Some(options::named(name).spelled(&saved.as_ref()?.options.get(name)?));
    let mut words =
        vec![format!("--prefix={}", prefix().display()), "--enable-user-install".into()];
    words.extend(
        ["with-llvm", "with-libcoprthr-cc", "with-opencl-include"].into_iter().filter_map(inherit),
    );
    words.extend_from_slice(extra);
    Request::new("default", words)
}

pub fn build_and_install(plan: &Plan) -> Result<()> {
    let build = Build::new(plan, Purpose::Install, &workspace::target_dir().join("sdk-build"));
    build.run(&[])?;
    Destination::new(&plan.layout, None)
        .install(&stage::tree(&build, &plan.layout)?, Foreign::Refuse)?;
    ui::status("Installed", workspace::shown(&plan.layout.prefix));
    Ok(())
}
