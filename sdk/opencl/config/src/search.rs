//! Where `ocl.conf` is looked for, and how far each file is trusted to choose code.

use coprthr_support::layout;
use coprthr_support::trust::{
    has_raised_rights, is_planted_by_another_user, open_regular, variable,
};
use std::fs::Metadata;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// Names a file that is read in place of all others.
pub const FILE_VARIABLE: &str = "COPRTHR_OCL_CONF";
pub const MAX_BYTES: usize = 1 << 20;

const HOME: &str = if cfg!(windows) { "USERPROFILE" } else { "HOME" };
const ROOT: Option<u32> = Some(0);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Trust {
    /// The user named it in [`FILE_VARIABLE`].
    Named,
    /// It is the user's or the system's.
    Own,
    /// It is in the working directory, where a clone or an archive may have put it.
    Found,
}

#[derive(Clone)]
pub struct Candidate {
    pub path: PathBuf,
    pub trust: Trust,
}

/// A file that `ocl.conf` names is relative to it, or with `~` to the home folder.
pub fn locate(file: &Path, ocl_conf: &Path) -> PathBuf {
    match (file.strip_prefix("~"), variable(HOME)) {
        (Ok(below), Some(home)) => Path::new(&home).join(below),
        _ => ocl_conf.with_file_name("").join(file),
    }
}

/// The files that may be the `ocl.conf`, in order.
pub fn candidates() -> Vec<Candidate> {
    if let Some(named) = variable(FILE_VARIABLE) {
        let path = std::path::absolute(&named).unwrap_or(named.into());
        return vec![Candidate { path, trust: Trust::Named }];
    }
    let mut own = own_places();
    own.retain(|path| path.symlink_metadata().is_ok());
    let mut all = Vec::new();
    for path in
        working_places().iter().map(Path::new).filter(|path| path.symlink_metadata().is_ok())
    {
        // The home folder's file is the user's own also when that is the working directory.
        let place = |path: &Path| Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
        all.push(
            match own.iter().position(|own| place(own).is_some_and(|own| Some(own) == place(path)))
            {
                Some(index) => Candidate { path: own.remove(index), trust: Trust::Own },
                None => Candidate { path: path.into(), trust: Trust::Found },
            },
        );
    }
    all.extend(own.into_iter().map(|path| Candidate { path, trust: Trust::Own }));
    all
}

fn working_places() -> &'static [&'static str] {
    // Windows has no check of ownership here, so it does not look in the working directory.
    if cfg!(windows) || has_raised_rights() {
        &[]
    } else if cfg!(target_os = "android") {
        &["./ocl.conf"]
    } else {
        &["./ocl.conf", "./.ocl.conf"]
    }
}

fn own_places() -> Vec<PathBuf> {
    let below = |name: &str, file: &str| {
        variable(name).map(|folder| Path::new(&folder).join(file)).filter(|path| path.is_absolute())
    };
    let places = [
        below(HOME, "ocl.conf"),
        below(HOME, ".ocl.conf"),
        cfg!(unix).then(|| "/etc/ocl.conf".into()),
        below("COPRTHR_PATH", "ocl.conf"),
        own_prefix().map(|prefix| prefix.join("etc").join("ocl.conf")),
        cfg!(unix).then(|| "/usr/local/browndeer/ocl.conf".into()),
    ];
    places.into_iter().flatten().collect()
}

/// The tree is found from the running file's path, which a hard link to a setuid program lets any
/// user choose. So such a program uses it only if nobody but root can have made it.
pub fn own_prefix() -> Option<&'static Path> {
    let is_setuid = cfg!(unix) && has_raised_rights();
    Some(layout::prefix()).filter(|prefix| prefix.is_absolute() && (!is_setuid || is_roots(prefix)))
}

/// Whether nobody but root can change what this absolute path leads to.
pub fn is_roots(path: &Path) -> bool {
    path.ancestors()
        .all(|part| part.metadata().is_ok_and(|facts| is_writable_only_by(ROOT, &facts)))
}

/// Reads an `ocl.conf` that is trusted this far, or a file that it includes.
pub fn read(path: &Path, trust: Trust) -> io::Result<String> {
    let file = open_regular(path)?;
    let facts = file.metadata()?;
    let objection = match trust {
        Trust::Found if !is_writable_only_by(None, &facts) => Some(
            "in the working directory it must be yours, and writable by nobody else (chmod go-w)",
        ),
        Trust::Own if is_planted_by_another_user(path, &path.symlink_metadata()?) => {
            Some("it belongs to another user, who could choose the code that you run")
        }
        Trust::Own if is_writable_by_all(&facts) => Some("every user can write it (chmod o-w)"),
        _ => None,
    };
    objection.map_or(Ok(()), |objection| Err(io::Error::other(objection)))?;
    let mut bytes = Vec::new();
    if file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)? > MAX_BYTES {
        return Err(io::Error::other("it is larger than 1 MiB"));
    }
    Ok(String::from_utf8_lossy(&bytes).into())
}

/// `None` means the user who runs the program.
#[cfg(unix)]
fn is_writable_only_by(user: Option<u32>, facts: &Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    // SAFETY: the call has no preconditions.
    let user = user.unwrap_or_else(|| unsafe { libc::geteuid() });
    facts.uid() == user && facts.mode() & 0o022 == 0
}

#[cfg(not(unix))]
fn is_writable_only_by(_: Option<u32>, _: &Metadata) -> bool {
    false
}

#[cfg(unix)]
fn is_writable_by_all(facts: &Metadata) -> bool {
    std::os::unix::fs::MetadataExt::mode(facts) & 0o002 != 0
}

#[cfg(not(unix))]
fn is_writable_by_all(_: &Metadata) -> bool {
    false
}
