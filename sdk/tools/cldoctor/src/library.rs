//! Why a shared library does not load. The system's own message is often misleading: a library for
//! another processor is "not found".

use crate::advice;
use crate::report::{Problem, problem};
use coprthr_abi::target::{Arch, Target};
use object::{Architecture, BinaryFormat, Object, ReadCache};
use std::fs::File;
use std::path::{Path, PathBuf};

const SEARCH_VARIABLE: &str = if cfg!(windows) { "PATH" } else { "LD_LIBRARY_PATH" };

/// `None` if the library itself is not there. `error` is what the system said.
pub fn explain(name: &Path, error: &str) -> Option<Problem> {
    let file = locate(name);
    if let Some(problem) = file.as_deref().and_then(inspect) {
        return Some(problem);
    }
    let missing =
        if cfg!(windows) { missing_import(&file?) } else { not_found_in(error).map(String::from) };
    Some(match missing {
        Some(missing) if Path::new(&missing) == name => return None,
        Some(missing) => problem(
            "missing-dependency",
            format!("{} needs {missing}, which is not found", name.display()),
            format!(
                "install the package that has {missing}, or add its folder to {SEARCH_VARIABLE}"
            ),
        ),
        None if error.contains("wrong ELF class") => problem(
            "word-size",
            format!("it, or a library that it needs, is not {}-bit: {error}", usize::BITS),
            format!("install the {}-bit build of that library", usize::BITS),
        ),
        None if error.contains("symbol") || error.contains("version `") => problem(
            "library-version",
            format!("it was built for other versions of this system's libraries: {error}"),
            format!(
                "install a build for this system, and check {SEARCH_VARIABLE} for old libraries"
            ),
        ),
        None => problem("unloadable", format!("it does not load: {error}"), "install it again"),
    })
}

/// What is wrong with the file itself.
pub fn inspect(path: &Path) -> Option<Problem> {
    let shown = path.display();
    let cache = match File::open(path) {
        Ok(file) => ReadCache::new(file),
        Err(error) => {
            let cause = format!("{shown} cannot be read: {error}");
            return Some(problem("unreadable", cause, advice::MAKE_FILE_READABLE));
        }
    };
    let format = if cfg!(windows) { BinaryFormat::Pe } else { BinaryFormat::Elf };
    let Some(file) = object::File::parse(&cache).ok().filter(|file| file.format() == format) else {
        let cause = format!("{shown} is cut short, or is not a shared library for this system");
        return Some(problem("not-a-library", cause, "install it again"));
    };
    let (bits, own_bits) = (if file.is_64() { 64 } else { 32 }, usize::BITS);
    let (processor, own_processor) = (file.architecture(), own_architecture());
    if bits != own_bits {
        let cause =
            format!("{shown} is a {bits}-bit library, and programs here are {own_bits}-bit");
        let fix =
            format!("install its {own_bits}-bit build; only {bits}-bit programs can use this one");
        return Some(problem("word-size", cause, fix));
    }
    (processor != own_processor).then(|| {
        let cause = format!("{shown} is for {processor:?}, and this machine is {own_processor:?}");
        problem("architecture", cause, format!("install its build for {own_processor:?}"))
    })
}

/// The file that a name most likely means. Only the system knows for certain, and it does not say
/// when it fails.
pub fn locate(name: &Path) -> Option<PathBuf> {
    let is_bare = name.components().count() == 1;
    let folders = if is_bare { search_path() } else { vec![PathBuf::new()] };
    let files: Vec<_> =
        folders.iter().map(|folder| folder.join(name)).filter(|file| file.is_file()).collect();
    // The system passes over libraries for other machines.
    files.iter().find(|file| inspect(file).is_none()).or(files.first()).cloned()
}

/// A path that is the same for every name of one library.
pub fn identity(name: &Path) -> PathBuf {
    let file =
        locate(name).and_then(|file| file.canonicalize().ok()).unwrap_or_else(|| name.into());
    // libcoprthr_opencl only passes calls on to the libcoprthr beside it.
    let own_name = file.file_name().and_then(|name| name.to_str());
    let behind =
        own_name.map(|name| file.with_file_name(name.replace("coprthr_opencl.", "coprthr.")));
    behind.filter(|behind| behind.is_file()).unwrap_or(file)
}

fn search_path() -> Vec<PathBuf> {
    let listed = std::env::var_os(SEARCH_VARIABLE).unwrap_or_default();
    let listed = std::env::split_paths(&listed).filter(|folder| folder.is_absolute());
    if cfg!(windows) {
        let root = std::env::var_os("SystemRoot").map(PathBuf::from);
        let system = root.into_iter().flat_map(|root| [root.join("System32"), root]);
        return system.chain(listed).collect();
    }
    let usual = ["/usr/local/lib", "/usr/lib64", "/usr/lib", "/usr/lib32"].map(PathBuf::from);
    let multiarch = Path::new("/usr/lib").read_dir().into_iter().flatten().flatten();
    let multiarch = multiarch
        .filter(|entry| entry.file_name().to_string_lossy().contains("-linux-"))
        .map(|entry| entry.path());
    listed.chain(usual).chain(multiarch).collect()
}

/// The library that `dlerror` says is not there, in the words of glibc, FreeBSD or Android.
fn not_found_in(error: &str) -> Option<&str> {
    let quoted = || error.split_once("\" not found")?.0.rsplit('"').next();
    let glibc = error.split_once(": cannot open shared object file");
    let freebsd_path = || error.strip_prefix("Cannot open \"")?.strip_suffix('"');
    glibc.map(|(name, _)| name).or_else(quoted).or_else(freebsd_path)
}

/// Windows does not say which DLL it lacks.
fn missing_import(path: &Path) -> Option<String> {
    let bytes = std::fs::read(path).ok()?;
    let file = object::read::pe::PeFile64::parse(&*bytes).ok()?;
    let table = file.import_table().ok()??;
    let mut descriptors = table.descriptors().ok()?;
    let names = std::iter::from_fn(|| {
        let name = table.name(descriptors.next().ok()??.name.get(object::LittleEndian)).ok()?;
        Some(String::from_utf8_lossy(name).into_owned())
    });
    // API sets have no files of their own.
    let is_api_set = |name: &str| name.starts_with("api-") || name.starts_with("ext-");
    names
        .filter(|name| !is_api_set(name) && !path.with_file_name(name).is_file())
        .find(|name| locate(Path::new(name)).is_none())
}

fn own_architecture() -> Architecture {
    match Target::host().arch {
        Arch::X86_64 => Architecture::X86_64,
        Arch::I686 => Architecture::I386,
        Arch::Aarch64 => Architecture::Aarch64,
        Arch::Armv7 => Architecture::Arm,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_system_s_message_gives_the_missing_name() {
        for error in [
            "libz.so.9: cannot open shared object file: No such file or directory",
            r#"Shared object "libz.so.9" not found, required by "driver.so""#,
            r#"dlopen failed: library "libz.so.9" not found: needed by /vendor/driver.so"#,
        ] {
            assert_eq!(not_found_in(error), Some("libz.so.9"));
        }
        assert_eq!(not_found_in(r#"Cannot open "/opt/gone.so""#), Some("/opt/gone.so"));
        assert_eq!(not_found_in("driver.so: undefined symbol: inflate"), None);
    }
}
