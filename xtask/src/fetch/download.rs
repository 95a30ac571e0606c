//! One download. The file takes its name only once it is whole and its checksum is right.

use crate::files;
use crate::problem::Problem;
use anyhow::{Context, Result, anyhow, bail, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

const MAX_BYTES: u64 = 4 << 30;
/// For connecting, and for each read.
const TIMEOUT: Duration = Duration::from_secs(60);

/// Returns the file in `folder`, which is not fetched again if it is there.
pub fn get(url: &str, sha256: &str, folder: &Path) -> Result<PathBuf> {
    let address = reqwest::Url::parse(url).with_context(|| format!("`{url}` is not an address"))?;
    let name = address.path_segments().and_then(|mut parts| parts.next_back()).unwrap_or_default();
    let path = folder.join(format!("{}-{name}", &sha256[..sha256.floor_char_boundary(12)]));
    if path.exists() && files::sha256_of_file(&path)? == sha256 {
        return Ok(path);
    }
    files::create_dir(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    copy(&address, name, &mut file).map_err(|error| {
        Problem::new(format!("cannot download {url}: {}", error.root_cause()))
            .fix("check the network, and run the command again")
    })?;
    let actual = files::sha256_of_file(file.path())?;
    if actual != sha256 {
        let what = format!(
            "{url} has the wrong checksum, so it was discarded\n  expected: {sha256}\n  received: {actual}"
        );
        let fix =
            "run the command again; if it persists, the address or the checksum is out of date";
        bail!(Problem::new(what).fix(fix));
    }
    file.persist(&path)?;
    Ok(path)
}

fn copy(address: &reqwest::Url, name: &str, file: &mut impl Write) -> Result<()> {
    let client = reqwest::blocking::Client::builder().timeout(TIMEOUT).build()?;
    let response = client.get(address.clone()).send()?.error_for_status()?;
    let length = response.content_length();
    ensure!(length.unwrap_or(0) <= MAX_BYTES, "it is larger than the limit of 4 GiB");
    crate::ui::status("Downloading", name);
    let bar = length.map_or_else(ProgressBar::no_length, ProgressBar::new);
    let style = ProgressStyle::with_template("{bytes:>12} [{bar:40}] of {total_bytes}, {eta} left");
    bar.set_style(style?.progress_chars("=> "));
    let copied = std::io::copy(&mut bar.wrap_read(response.take(MAX_BYTES)), file);
    let received = bar.position();
    bar.finish_and_clear();
    copied.map(drop).map_err(|error| anyhow!("it was cut off after {received} bytes ({error})"))
}
