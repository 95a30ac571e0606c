//! Placeholders in installed text files. Anything else between two `@` is left alone.
//!
//! | Placeholder | Becomes |
//! |---|---|
//! | `@version@`, `@so_version@` | the SDK's version, and the number in its sonames |
//! | `@prefix@`, `@bindir@`, `@libdir@`, `@includedir@`, `@datadir@`, ... | that folder |
//! | `@rel_libdir@` and so on | the same from the file's own folder, which survives a move |
//! | `@in_libdir@` and so on | the same from the prefix |
//! | `@sh_libdir@`, `@sh_rel_libdir@` and so on | any of those as one word of a shell |
//! | `@enable-clgl@` and so on | 1 or 0 |
//! | `@opencl_lib@` | `ocl` or `OpenCL` |
//! | `@opencl_libs@` | the linker flags for that library |
//! | `@driver@`, `@system_icd_dir@` | the driver's file name, and where other drivers register |

use crate::build::Build;
use crate::build::cargo::is_system_lib_dir;
use crate::layout::{Layout, system_config};
use crate::options::{self, Kind};
use crate::plan::Plan;
use crate::{files, process, workspace};
use std::path::Path;

/// Fills `text`, which will be installed as `path`.
pub fn fill(text: &str, plan: &Plan, layout: &Layout, path: &Path) -> String {
    substitute(text, |name| value(name, plan, layout, path.parent().unwrap_or(path)))
}

/// Replaces each `@name@` that has a value. Values are not searched in turn.
pub fn substitute(text: &str, value: impl Fn(&str) -> Option<String>) -> String {
    let (mut filled, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once('@') {
        let known = after.split_once('@').and_then(|(name, tail)| Some((value(name)?, tail)));
        let (middle, tail) = known.unwrap_or(("@".into(), after));
        filled.extend([before, &middle]);
        rest = tail;
    }
    filled + rest
}

fn value(name: &str, plan: &Plan, layout: &Layout, own_folder: &Path) -> Option<String> {
    if let Some(name) = name.strip_prefix("sh_") {
        return value(name, plan, layout, own_folder).map(process::quote);
    }
    let folder = |name| {
        layout.named_dirs().into_iter().find(|&(known, _)| known == name).map(|(_, path)| path)
    };
    if let Some(name) = name.strip_prefix("rel_") {
        return Some(files::relative(own_folder, folder(name)?).display().to_string());
    }
    if let Some(name) = name.strip_prefix("in_") {
        return Some(files::relative(&layout.prefix, folder(name)?).display().to_string());
    }
    Some(match name {
        "version" => workspace::VERSION.into(),
        "so_version" => workspace::SO_VERSION.into(),
        "opencl_lib" => plan.opencl_link_name().into(),
        "opencl_libs" => {
            let folder = plan.tools.opencl_library.as_deref().and_then(Path::parent);
            let folder = folder.filter(|folder| !plan.is_cross && !is_system_lib_dir(folder));
            let search = folder.map(|folder| format!("-L{} ", escape(folder))).unwrap_or_default();
            format!("{search}-l{}", plan.opencl_link_name())
        }
        "driver" if plan.target.is_windows() => "coprthr_opencl.dll".into(),
        "driver" => "libcoprthr_opencl.so".into(),
        "system_icd_dir" => format!("{}/OpenCL/vendors", system_config(plan.target)),
        _ if options::find(name).is_some_and(|option| option.kind == Kind::Switch) => {
            u32::from(plan.is_on(name)).to_string()
        }
        _ => folder(name)?.display().to_string(),
    })
}

pub fn pkg_config(
    build: &Build,
    layout: &Layout,
    [name, description, libs, cflags]: [&str; 4],
) -> String {
    let plan = build.plan;
    // pkg-config escapes nothing but spaces in `pcfiledir`.
    let has_quotes = layout.prefix.to_string_lossy().contains(['\'', '"']);
    let is_movable =
        !layout.is_system && !has_quotes && layout.pkg_config.starts_with(&layout.prefix);
    let prefix = if is_movable {
        format!("${{pcfiledir}}/{}", escape(&files::relative(&layout.pkg_config, &layout.prefix)))
    } else {
        escape(&layout.prefix)
    };
    let folder = |path: &Path| match path.strip_prefix(&layout.prefix) {
        Ok(below) => format!("${{prefix}}/{}", escape(below)),
        Err(_) => escape(path),
    };
    // Programs then run with no LD_LIBRARY_PATH. `-Wl` would split the folder at a comma.
    let has_comma = layout.lib.to_string_lossy().contains(',');
    let search =
        if layout.is_system || plan.is_cross || has_comma { "" } else { " -Wl,-rpath,${libdir}" };
    let archive = crate::component::libraries(plan)
        .find(|library| library.name == name)
        .map(|library| library.archive);
    let private = archive.filter(|_| plan.is_on("enable-static")).and_then(|archive| {
        std::fs::read_to_string(build.lib_dir().join(format!("lib{archive}.a.libs"))).ok()
    });
    let [libs, cflags] =
        [libs, cflags].map(|flags| fill(flags, plan, layout, &layout.pkg_config.join(name)));
    let lines = [
        format!("prefix={prefix}"),
        format!("libdir={}", folder(&layout.lib)),
        format!("includedir={}\n", folder(&layout.include)),
        format!("Name: {name}\nDescription: {description}\nVersion: {}", workspace::VERSION),
        format!("Libs: -L${{libdir}}{search} {libs}"),
        // The compiler chooses between libgcc and libgcc_s itself.
        format!("Libs.private: {}", private.unwrap_or_default().replace("-lgcc_s ", "")),
        format!("Cflags: -I${{includedir}} {cflags}"),
    ];
    lines.iter().map(|line| format!("{}\n", line.trim_end_matches(' '))).collect()
}

/// A path as one word of a pkg-config file.
fn escape(path: &Path) -> String {
    let escaped = |c: char| " \\'\"#".contains(c).then_some('\\').into_iter().chain([c]);
    path.to_string_lossy().chars().flat_map(escaped).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_known_placeholders_are_filled_and_only_once() {
        let value = |name: &str| (name == "a").then(|| "@a@".to_owned());
        assert_eq!(substitute("\t@echo $@ @a@@a@ @b@", value), "\t@echo $@ @a@@a@ @b@");
        assert_eq!(substitute("$@ @a@/x", |name| (name == "a").then(|| "1".into())), "$@ 1/x");
    }
}
