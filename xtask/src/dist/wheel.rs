//! A Python wheel: the whole tree as the package `coprthr`, with its compiler.

use super::linkage::{Needs, is_glibc};
use super::{ABOUT, Contents, Format, LICENCE, Made, SUMMARY, bundle};
use crate::component::{self, Package};
use crate::layout::Layout;
use crate::stage::{Content, Entry, Role};
use crate::target::{Arch, Target};
use anyhow::Result;
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use sha2::{Digest, Sha256};
use std::io::{Cursor, Write};
use std::path::Path;
use zip::write::SimpleFileOptions;

const MODULES: [(&str, &str); 3] = [
    ("__init__.py", include_str!("../../../packaging/wheel/__init__.py")),
    ("__main__.py", include_str!("../../../packaging/wheel/__main__.py")),
    ("_tools.py", include_str!("../../../packaging/wheel/_tools.py")),
];
/// The OpenCL loader in PyOpenCL's wheel lies in this folder, and reads the ICD files there.
const PYOPENCL_LOADER: &str = "/pyopencl/.libs";
/// The oldest glibc that has a manylinux tag on all of our architectures.
const OLDEST_GLIBC_MINOR: u32 = 17;

pub(super) fn make(contents: &Contents) -> Result<Vec<Made>> {
    let layout = Layout::portable("coprthr");
    let mut entries = contents.tree(&layout)?;
    entries.extend(bundle::entries(contents, &layout, Format::Wheel)?);
    register_driver(contents.target, &layout, &mut entries);
    entries.iter_mut().for_each(replace_link);
    entries.extend(MODULES.map(|(name, text)| data(&layout.prefix.join(name), text)));

    let version = contents.version.for_python();
    let needs = Needs::of(&entries)?.beyond(&entries);
    let tag = format!("py3-none-{}", platform(contents.target, &needs));
    let info = Path::new("/").join(format!("coprthr-{version}.dist-info"));
    let format = "Wheel-Version: 1.0\nGenerator: xtask\nRoot-Is-Purelib: false";
    entries.extend([
        data(&info.join("METADATA"), metadata(contents, &version)),
        data(&info.join("WHEEL"), format!("{format}\nTag: {tag}\n")),
        data(&info.join("entry_points.txt"), entry_points(contents)),
    ]);
    entries.push(record(&info.join("RECORD"), &entries));
    let file = format!("coprthr-{version}-{tag}.whl");
    Ok(vec![Made { file, bytes: zip(&entries, contents.time)?, entries }])
}

fn data(path: &Path, text: impl Into<Vec<u8>>) -> Entry {
    Entry::file(path.into(), text, Package::Runtime, Role::Data)
}

/// The driver goes by its soname, since the link that the ICD file names is a script in a wheel.
fn register_driver(target: Target, layout: &Layout, entries: &mut Vec<Entry>) {
    let Some(icd) = entries.iter_mut().find(|entry| entry.path.starts_with(&layout.icd)) else {
        return;
    };
    let soname = target.soname("coprthr");
    *icd = data(&icd.path, format!("{soname}\n"));
    // dlopen takes $ORIGIN as the folder of the library that calls it.
    let line = format!("$ORIGIN/../..{}\n", layout.lib.join(soname).display());
    entries.push(data(&Path::new(PYOPENCL_LOADER).join("coprthr.icd"), line));
}

/// A wheel holds no links. Those that are left are for linkers, which follow a script as well.
fn replace_link(entry: &mut Entry) {
    if let Content::Link(target) = &entry.content {
        *entry = data(&entry.path, format!("INPUT({target})\n"));
    }
}

/// manylinux promises that glibc and GCC's unwinder are all that the system must have.
fn platform(target: Target, needs: &Needs) -> String {
    let cpu = if target.arch == Arch::Armv7 { "armv7l" } else { target.cpu() };
    let is_portable = needs.0.keys().all(|name| is_glibc(name) || name == "libgcc_s.so.1");
    let minor = needs.glibc().and_then(|version| version.split('.').nth(1)?.parse::<u32>().ok());
    match minor.filter(|_| is_portable) {
        Some(minor) => format!("manylinux_2_{}_{cpu}", minor.max(OLDEST_GLIBC_MINOR)),
        None => format!("linux_{cpu}"),
    }
}

fn metadata(contents: &Contents, version: &str) -> String {
    format!(
        "Metadata-Version: 2.1\nName: coprthr\nVersion: {version}\nSummary: {SUMMARY}\n\
         Maintainer-email: {}\nLicense: {LICENCE}; the parts from others have their own\n\
         Requires-Python: >=3.7\nDescription-Content-Type: text/plain\n\n{ABOUT}\n",
        contents.maintainer
    )
}

fn entry_points(contents: &Contents) -> String {
    let mut text = "[console_scripts]\n".to_owned();
    let programs = component::programs(contents.build.plan);
    for program in programs.filter(|program| program.package != Package::Compiler) {
        text += &format!("{0} = coprthr._tools:{0}\n", program.name);
    }
    text
}

/// The list by which an installer checks the files, and later removes them.
fn record(path: &Path, entries: &[Entry]) -> Entry {
    let field = |path: &Path| match name_of(path) {
        name if name.contains([',', '"', '\n']) => format!("\"{}\"", name.replace('"', "\"\"")),
        name => name,
    };
    let row = |entry: &Entry| {
        let hash = BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(entry.bytes()));
        format!("{},sha256={hash},{}\n", field(&entry.path), entry.bytes().len())
    };
    data(path, String::from_iter(entries.iter().map(row)) + &field(path) + ",,\n")
}

fn name_of(path: &Path) -> String {
    path.to_string_lossy().trim_start_matches('/').into()
}

fn zip(entries: &[Entry], time: u64) -> Result<Vec<u8>> {
    let time = jiff::Timestamp::from_second(time.try_into()?)?.to_zoned(jiff::tz::TimeZone::UTC);
    let year = time.year().try_into()?;
    let [month, day, hour, minute, second] =
        [time.month(), time.day(), time.hour(), time.minute(), time.second()].map(i8::unsigned_abs);
    // Its times begin in 1980, which is the default.
    let time = zip::DateTime::from_date_and_time(year, month, day, hour, minute, second)
        .unwrap_or_default();
    let options = SimpleFileOptions::default().last_modified_time(time).compression_level(Some(9));
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for entry in entries {
        zip.start_file(name_of(&entry.path), options.unix_permissions(entry.mode()))?;
        zip.write_all(entry.bytes())?;
    }
    Ok(zip.finish()?.into_inner())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tag_promises_no_more_than_the_binaries_keep() {
        let tag = |triple, libraries: &[(&str, &str)]| {
            let needs = libraries.iter().map(|&(name, at)| (name.into(), [at.into()].into()));
            platform(Target::parse(triple).unwrap(), &Needs(needs.collect()))
        };
        let (old, new) = (("libc.so.6", "GLIBC_2.3.4"), ("libm.so.6", "GLIBC_2.35"));
        assert_eq!(tag("arm-linux-gnueabihf", &[old]), "manylinux_2_17_armv7l");
        assert_eq!(tag("x86_64-linux-gnu", &[old, new]), "manylinux_2_35_x86_64");
        assert_eq!(tag("x86_64-linux-gnu", &[old, ("libedit.so.2", "")]), "linux_x86_64");
    }

    #[test]
    fn the_record_is_csv_with_unpadded_hashes() {
        let record = record(Path::new("/i/RECORD"), &[data(Path::new("/a,\"b"), "")]);
        let hash = "47DEQpj8HBSa-_TImW-5JCeuQeRkm5NMpJWZG3hSuFU";
        assert_eq!(record.bytes(), format!("\"a,\"\"b\",sha256={hash},0\ni/RECORD,,\n").as_bytes());
    }
}
