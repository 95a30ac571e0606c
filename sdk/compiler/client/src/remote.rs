//! A `clcc1` on another machine, behind a command such as ssh. It cannot read this machine's
//! files, so each source is sent with the files that it includes.

use crate::flatten::{self, Flattener};
use crate::options;
use coprthr_abi::request::{Action, Request, Source};
use coprthr_support::{llvm, trust};
use std::path::PathBuf;

pub const VARIABLE: &str = "COPRTHR_REMOTE_COMPILER";

/// The program and its arguments, if the variable is set. Words are split as build options are.
pub fn command() -> Option<(PathBuf, Vec<String>)> {
    let text = trust::variable(VARIABLE)?.to_string_lossy().into_owned();
    let mut words = options::split(&text).unwrap_or_else(|_| vec![text]).into_iter();
    let name = PathBuf::from(words.next()?);
    Some((llvm::find_program(&name).unwrap_or(name), words.collect()))
}

pub fn make_self_contained(request: &mut Request) -> Result<(), flatten::Error> {
    let flags = &mut request.options.clang_flags;
    include_files(&mut request.action, flags, Vec::new())?;
    flags.retain(|flag| !flag.starts_with("-I"));
    Ok(())
}

/// `supplied` are the headers that go with the request, and stay as they are.
fn include_files(
    action: &mut Action,
    flags: &[String],
    mut supplied: Vec<String>,
) -> Result<(), flatten::Error> {
    let names = |headers: &[Source]| Vec::from_iter(headers.iter().map(|it| it.name.clone()));
    let sources: Vec<&mut Source> = match action {
        Action::Translate { headers, action, .. } => {
            return include_files(action, flags, names(headers));
        }
        Action::Prepare(action) => return include_files(action, flags, supplied),
        Action::Build(source) => vec![source],
        Action::Compile { source, headers } => {
            supplied.extend(names(headers));
            headers.iter_mut().chain([source]).collect()
        }
        Action::Link(_) | Action::Archive(_) | Action::Generate(_) | Action::Specialise(..) => {
            Vec::new()
        }
    };
    for source in sources.into_iter().filter(|source| !source.is_spirv()) {
        source.text =
            Flattener::with_flags(flags, supplied.clone()).text_of(&source.name, &source.text)?;
    }
    Ok(())
}
