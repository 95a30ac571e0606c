//! What `wixl` reads: `packaging/msi/coprthr.wxs`, with the tree filled in.

use super::actions::UPGRADE_CODE;
use crate::component;
use crate::dist::{self, Contents, SUMMARY};
use crate::files;
use crate::layout::Layout;
use crate::stage::{Entry, template};
use std::path::Path;

const TEMPLATE: &str = include_str!("../../../../packaging/msi/coprthr.wxs");

pub fn text(contents: &Contents, layout: &Layout, entries: &[Entry], product_code: &str) -> String {
    let plan = contents.build.plan;
    let driver = component::driver(plan);
    let reference =
        |entry: &Entry| format!("<ComponentRef Id=\"{}\"/>\n", identifier("part", &entry.path));
    template::substitute(TEMPLATE, |name| {
        Some(match name {
            "version" => contents.version.to_string(),
            "release" => contents.version.release(),
            "rank" => contents.version.rank(),
            "product_code" => product_code.into(),
            "upgrade_code" => UPGRADE_CODE.into(),
            "summary" => SUMMARY.into(),
            "tree" => folder_element(&layout.prefix, entries),
            "references" => entries.iter().map(reference).collect(),
            "driver" => driver.map_or_else(String::new, |driver| {
                format!(
                    "<RegistryKey Root=\"HKLM\" Key=\"SOFTWARE\\Khronos\\OpenCL\\Vendors\">\
                     <RegistryValue Name=\"[INSTALLDIR]bin\\{}.dll\" Type=\"integer\" Value=\"0\"/></RegistryKey>",
                    driver.library
                )
            }),
            _ => return None,
        })
    })
}

/// What is directly in `folder`: one component for each file, and the folders below.
fn folder_element(folder: &Path, entries: &[Entry]) -> String {
    let name = |path: &Path| escape(&path.file_name().unwrap_or_default().to_string_lossy());
    let mut xml = String::new();
    for Entry { path, .. } in entries.iter().filter(|entry| entry.path.parent() == Some(folder)) {
        let (part, file) = (identifier("part", path), identifier("file", path));
        xml += &format!(
            "<Component Id=\"{part}\" Guid=\"*\" Win64=\"yes\">\
             <File Id=\"{file}\" Name=\"{}\" Source=\"{file}\" KeyPath=\"yes\"/></Component>\n",
            name(path)
        );
    }
    for below in dist::folders(entries).iter().filter(|below| below.parent() == Some(folder)) {
        let (id, inside) = (identifier("folder", below), folder_element(below, entries));
        xml += &format!("<Directory Id=\"{id}\" Name=\"{}\">\n{inside}</Directory>\n", name(below));
    }
    xml
}

pub fn identifier(kind: &str, path: &Path) -> String {
    format!("{kind}{}", &files::sha256(path.to_string_lossy().as_bytes())[..24])
}

/// `$` starts a directive of wixl's preprocessor.
fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;").replace('$', "$$")
}
