//! The Windows installer, written by msitools' `wixl`.

use super::linkage::Needs;
use super::{Contents, Made, SUMMARY};
use crate::component::{self, Item};
use crate::files;
use crate::layout::Layout;
use crate::process::Run;
use crate::stage::{Entry, Role, template};
use anyhow::{Result, ensure};
use std::io::Cursor;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, SystemTime};

const SOURCE: &str = include_str!("../../../packaging/msi/coprthr.wxs");
/// wixl has no `<Environment>`, so the table that puts `bin` on PATH is added afterwards.
const ENVIRONMENT: &str = "Environment\tName\tValue\tComponent_\r\ns72\tl255\tL255\ts72\r\n\
    Environment\tEnvironment\r\n\
    Path\t=-*PATH\t[~];[INSTALLDIR]bin\tRegistration\r\n\
    Root\t=-*COPRTHR_PATH\t[INSTALLDIR]\tRegistration\r\n";
/// Every Windows from 10 on has these.
const SYSTEM_DLLS: &str = "advapi32 bcrypt bcryptprimitives combase kernel32 ktmw32 msvcrt \
    ntdll ole32 oleaut32 powrprof psapi shell32 user32 userenv ws2_32";

pub(super) fn make(contents: &Contents) -> Result<Vec<Made>> {
    let layout = Layout::portable("coprthr");
    let mut entries = contents.tree(&layout)?;
    // An upgrade would replace it, and libocl needs none.
    entries.retain(|entry| entry.role != Role::Config);
    check_imports(contents, &entries)?;

    let work = contents.build.folder.join("msi");
    files::fresh_dir(&work)?;
    for entry in &entries {
        let path = work.join(identifier("file", &entry.path));
        files::write(&path, entry.bytes())?;
        std::fs::File::options().write(true).open(path)?.set_modified(file_time(contents))?;
    }
    files::write(&work.join("coprthr.wxs"), source(contents, &layout, &entries))?;
    files::write(&work.join("Environment.idt"), ENVIRONMENT)?;
    let tool = |name| {
        let mut tool = Command::new(name);
        tool.current_dir(&work).env("TZ", "UTC");
        tool
    };
    tool("wixl").args(["--arch", "x64", "--output", "out.msi", "coprthr.wxs"]).read()?;
    let mut msibuild = tool("msibuild");
    msibuild.args(["out.msi", "-i", "Environment.idt"]);
    for step in ["('RemoveEnvironmentStrings', 3300)", "('WriteEnvironmentStrings', 5200)"] {
        let query = format!("INSERT INTO InstallExecuteSequence (Action, Sequence) VALUES {step}");
        msibuild.args(["-q", &query]);
    }
    msibuild.read()?;
    let bytes = settle_summary(files::read(&work.join("out.msi"))?, contents, &entries)?;
    let file = format!("coprthr-{}-{}.msi", contents.version, contents.target.name());
    Ok(vec![Made { file, bytes, entries }])
}

/// A DLL that is neither Windows's nor ours would be missing on users' machines.
fn check_imports(contents: &Contents, entries: &[Entry]) -> Result<()> {
    for dll in Needs::of(entries)?.of_system(contents.build.plan).0.keys() {
        let name = dll.to_lowercase();
        let is_known = name.starts_with("api-ms-win-core-")
            || SYSTEM_DLLS.split(' ').any(|known| known == name.trim_end_matches(".dll"));
        ensure!(is_known, "the binaries import {dll}, which is not known to be part of Windows");
    }
    Ok(())
}

fn source(contents: &Contents, layout: &Layout, entries: &[Entry]) -> String {
    let plan = contents.build.plan;
    let driver = component::items(plan).find_map(|item| match item {
        Item::Driver(alias) => {
            component::libraries(plan).find(|library| library.aliases.contains(alias))
        }
        _ => None,
    });
    let reference =
        |entry: &Entry| format!("<ComponentRef Id=\"{}\"/>\n", identifier("part", &entry.path));
    template::substitute(SOURCE, |name| {
        Some(match name {
            "version" => contents.version.to_string(),
            "msi_version" => contents.version.for_msi(),
            "product_code" => guid(contents, entries, "product"),
            "summary" => SUMMARY.into(),
            "tree" => folder_element(&layout.prefix, entries),
            "references" => entries.iter().map(reference).collect(),
            "driver" => driver.map_or_else(String::new, |library| {
                format!(
                    "<RegistryKey Root=\"HKLM\" Key=\"SOFTWARE\\Khronos\\OpenCL\\Vendors\">\
                     <RegistryValue Name=\"[INSTALLDIR]bin\\{}.dll\" Type=\"integer\" Value=\"0\"/></RegistryKey>",
                    library.name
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
    for below in super::folders(entries).iter().filter(|below| below.parent() == Some(folder)) {
        let (id, inside) = (identifier("folder", below), folder_element(below, entries));
        xml += &format!("<Directory Id=\"{id}\" Name=\"{}\">\n{inside}</Directory>\n", name(below));
    }
    xml
}

fn identifier(kind: &str, path: &Path) -> String {
    format!("{kind}{}", &files::sha256(path.to_string_lossy().as_bytes())[..24])
}

/// `$` starts a directive of wixl's preprocessor.
fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;").replace('$', "$$")
}

/// The same for the same content, and different for any other.
fn guid(contents: &Contents, entries: &[Entry], role: &str) -> String {
    let summarise = |entry: &Entry| identifier(&files::sha256(entry.bytes()), &entry.path);
    let files: String = entries.iter().map(summarise).collect();
    let hash =
        files::sha256(format!("{role} {} {files}", contents.version).as_bytes()).to_uppercase();
    let [a, b, c, d, e] = [0..8, 8..12, 12..15, 15..18, 18..30].map(|digits| &hash[digits]);
    format!("{a}-{b}-8{c}-8{d}-{e}")
}

/// wixl stamps the summary with a random package code and the present time.
fn settle_summary(bytes: Vec<u8>, contents: &Contents, entries: &[Entry]) -> Result<Vec<u8>> {
    let mut package = msi::Package::open(Cursor::new(bytes))?;
    let summary = package.summary_info_mut();
    summary.set_uuid(guid(contents, entries, "package").parse()?);
    summary.set_creation_time(file_time(contents));
    summary.set_last_save_time(file_time(contents));
    Ok(package.into_inner()?.into_inner())
}

fn file_time(contents: &Contents) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_secs(contents.time)
}
