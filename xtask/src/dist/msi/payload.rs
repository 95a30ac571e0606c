//! The files that the installer holds.

use crate::component::Package;
use crate::dist::linkage::Needs;
use crate::dist::{Contents, Format, bundle};
use crate::layout::Layout;
use crate::problem::Problem;
use crate::stage::{Entry, Role};
use crate::{doc, files};
use anyhow::{Result, bail};
use std::path::Path;

/// Every Windows from 10 on has these. Visual C++'s run-time library is not among them.
const SYSTEM_DLLS: &str = "advapi32 bcrypt bcryptprimitives cfgmgr32 combase crypt32 dbghelp \
    imagehlp kernel32 ktmw32 msvcrt ntdll ole32 oleaut32 powrprof psapi rpcrt4 setupapi shell32 \
    shlwapi ucrtbase user32 userenv version winhttp ws2_32";
const SYSTEM_API_SETS: [&str; 2] = ["api-ms-win-core-", "api-ms-win-crt-"];

pub fn entries(contents: &Contents, layout: &Layout, work: &Path) -> Result<Vec<Entry>> {
    let mut entries = contents.tree(layout)?;
    entries.retain(|entry| suits_windows(entry, layout));
    let compiler = bundle::entries(contents, layout, Format::Msi)?;
    let is_licence = |entry: &Entry| entry.path.to_string_lossy().to_lowercase().contains("licen");
    if !compiler.is_empty() && !compiler.iter().any(is_licence) {
        let fix = format!("copy LLVM's LICENSE.TXT into the folder of --{}", bundle::OPTION);
        bail!(Problem::new("the bundled compiler has no licence").fix(fix));
    }
    entries.extend(compiler);
    check_imports(&entries)?;

    let manual = work.join("manual");
    doc::manual(&manual)?;
    for file in files::matching(&manual, "**/*").iter().filter(|file| file.is_file()) {
        let path = layout.doc.join(file.strip_prefix(work)?);
        entries.push(Entry::file(path, files::read(file)?, Package::Development, Role::Data));
    }
    Ok(entries)
}

fn suits_windows(Entry { path, role, .. }: &Entry, layout: &Layout) -> bool {
    if let Ok(document) = path.strip_prefix(&layout.doc) {
        // The manual holds the rest, as HTML.
        return !document.starts_with("docs") && document.extension().is_none_or(|end| end != "md");
    }
    let is_for_unix =
        path.starts_with(&layout.data) && !path.starts_with(layout.data.join("coprthr"));
    // An upgrade would replace an ocl.conf, and libocl needs none.
    !is_for_unix && *role != Role::Config
}

/// A DLL that is neither Windows's nor beside the binary would be missing on users' machines.
fn check_imports(entries: &[Entry]) -> Result<()> {
    for entry in entries {
        let is_beside = |dll: &str| {
            let place = entry.path.with_file_name(dll);
            entries.iter().any(|other| other.path.as_os_str().eq_ignore_ascii_case(&place))
        };
        let Needs(needs) = Needs::of(std::slice::from_ref(entry))?;
        let missing = needs.into_keys().filter(|dll| !is_system_dll(dll) && !is_beside(dll));
        let missing = Vec::from_iter(missing).join(", ");
        if !missing.is_empty() {
            let name = entry.path.file_name().unwrap_or_default().display();
            let fix = format!(
                "link it statically, or for a bundled compiler put that in the `bin` of --{}",
                bundle::OPTION
            );
            bail!(Problem::new(format!("{name} imports {missing}, which Windows lacks")).fix(fix));
        }
    }
    Ok(())
}

fn is_system_dll(dll: &str) -> bool {
    let name = dll.to_lowercase();
    SYSTEM_API_SETS.iter().any(|start| name.starts_with(start))
        || SYSTEM_DLLS.split(' ').any(|known| known == name.trim_end_matches(".dll"))
}
