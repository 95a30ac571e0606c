//! A tree that works wherever it is unpacked.

use super::archive::Tar;
use super::linkage::Needs;
use super::{Contents, Format, Made, bundle};
use crate::component::Package;
use crate::layout::Layout;
use crate::stage::{Entry, Role};
use anyhow::Result;
use coprthr_support::llvm::{BUNDLE, in_words};

pub(super) fn make(contents: &Contents) -> Result<Vec<Made>> {
    let name = format!("coprthr-{}-{}", contents.version, contents.target.name());
    let layout = Layout::portable(&name);
    let mut entries = contents.tree(&layout)?;
    entries.extend(bundle::entries(contents, &layout, Format::Tar)?);
    let needs = requirements(contents, &entries, &layout)?;
    entries.push(Entry::file(layout.doc.join("REQUIREMENTS"), needs, Package::Runtime, Role::Data));
    let mut tar = Tar::new(contents.time, "root");
    tar.tree("", &entries)?;
    Ok(vec![Made { file: format!("{name}.tar.gz"), bytes: tar.compressed()?, entries }])
}

/// No package manager checks a tar file's needs, so it lists them.
fn requirements(contents: &Contents, entries: &[Entry], layout: &Layout) -> Result<String> {
    let mut text = "What each binary loads from the system:\n\n".to_owned();
    for entry in entries {
        let needs = Needs::of(std::slice::from_ref(entry))?.of_system(contents.build.plan);
        let needs = needs.beyond(entries).described();
        if !needs.is_empty() {
            let path = entry.path.strip_prefix(&layout.prefix)?.display();
            text += &format!("{path}: {}\n", needs.join(", "));
        }
    }
    if entries.iter().any(|entry| entry.path.starts_with(layout.prefix.join(BUNDLE))) {
        text += &format!("\nKernels are built by the clang and LLVM in {BUNDLE}.\n");
    } else if let Some(llvm) = &contents.build.plan.tools.llvm {
        let versions = in_words(llvm.usable_versions());
        text += &format!(
            "\nBuilding kernels from source also takes clang and LLVM {versions}. Precompiled kernels need neither.\n"
        );
    }
    Ok(text)
}
