//! The Windows installer. msitools' `wixl` writes the files and registry values, and its
//! `msibuild` adds the tables that `wixl` cannot write.

mod actions;
mod dialogs;
mod licence;
mod payload;
mod source;
mod table;
mod validation;

use super::{Contents, Made};
use crate::files;
use crate::layout::Layout;
use crate::process::Run;
use crate::stage::Entry;
use anyhow::Result;
use std::io::Cursor;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, SystemTime};
use table::Table;

const FILE: &str = "out.msi";

type Database = msi::Package<Cursor<Vec<u8>>>;

pub(super) fn make(contents: &Contents) -> Result<Vec<Made>> {
    let (layout, work) = (Layout::portable("coprthr"), contents.build.folder.join("msi"));
    files::fresh_dir(&work)?;
    let entries = payload::entries(contents, &layout, &work)?;
    let time = SystemTime::UNIX_EPOCH + Duration::from_secs(contents.time);
    for entry in &entries {
        let path = work.join(source::identifier("file", &entry.path));
        files::write(&path, entry.bytes())?;
        std::fs::File::options().write(true).open(path)?.set_modified(time)?;
    }
    let [product, package] = codes(contents, &entries);
    files::write(&work.join("coprthr.wxs"), source::text(contents, &layout, &entries, &product))?;
    tool("wixl", &work).args(["--arch", "x64", "--output", FILE, "coprthr.wxs"]).read()?;

    let mut tables = actions::tables(contents.version, contents.build.plan.is_on("enable-libocl"));
    tables.extend(dialogs::tables(&licence::rich_text(&layout, &entries)?));
    change(&work, &tables, &actions::queries())?;
    change(&work, &[validation::table(&open(&work)?)], &[])?;
    let mut database = open(&work)?;
    validation::check(&mut database)?;

    // wixl stamps the summary with a random package code and the present time.
    let summary = database.summary_info_mut();
    summary.set_uuid(package.parse()?);
    summary.set_creation_time(time);
    summary.set_last_save_time(time);
    let bytes = database.into_inner()?.into_inner();
    files::fresh_dir(&work)?;
    let file = format!("coprthr-{}-{}.msi", contents.version, contents.target.name());
    Ok(vec![Made { file, bytes, entries }])
}

fn tool(name: &str, work: &Path) -> Command {
    let mut tool = Command::new(name);
    tool.current_dir(work).env("TZ", "UTC");
    tool
}

/// Each table takes the place of any that has its name.
fn change(work: &Path, tables: &[Table], queries: &[String]) -> Result<()> {
    let mut msibuild = tool("msibuild", work);
    msibuild.arg(FILE);
    for table in tables {
        let file = format!("{}.idt", table.name);
        files::write(&work.join(&file), table.archive())?;
        msibuild.args(["-i", &file]);
    }
    msibuild.args(queries.iter().flat_map(|query| ["-q", query])).read().map(drop)
}

fn open(work: &Path) -> Result<Database> {
    Ok(msi::Package::open(Cursor::new(files::read(&work.join(FILE))?))?)
}

/// The product's code and the package's: the same for the same content, and different for any other.
fn codes(contents: &Contents, entries: &[Entry]) -> [String; 2] {
    let summarise = |entry: &Entry| source::identifier(&files::sha256(entry.bytes()), &entry.path);
    let files: String = entries.iter().map(summarise).collect();
    ["product", "package"].map(|role| {
        let text = format!("{role} {} {} {files}", contents.version, contents.time);
        let hash = files::sha256(text.as_bytes()).to_uppercase();
        let [a, b, c, d, e] = [0..8, 8..12, 12..15, 15..18, 18..30].map(|digits| &hash[digits]);
        format!("{a}-{b}-8{c}-8{d}-{e}")
    })
}
