//! A library's `exports.map`, as a version script or as a list of names.

use crate::component::Library;
use crate::files;
use anyhow::{Context, Result};
use object::read::archive::ArchiveFile;
use object::{Object, ObjectSection, ObjectSymbol, SectionKind};
use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Export {
    Function,
    Data,
}

/// The version script. `@opencl_calls@` in the file stands for a node for each OpenCL version.
pub fn script(library: &Library) -> Result<String> {
    let mut by_version: BTreeMap<&str, String> = BTreeMap::new();
    for (version, call) in coprthr_opencl_calls::EXPORTS {
        *by_version.entry(version).or_default() += &format!("    {};\n", call.name.to_str()?);
    }
    let (mut nodes, mut parent) = (String::new(), String::new());
    for (version, names) in by_version {
        let rest = if parent.is_empty() { "  local: *;\n" } else { "" };
        nodes += &format!("OPENCL_{version} {{\n  global:\n{names}{rest}}} {parent};\n");
        parent = format!("OPENCL_{version}");
    }
    Ok(files::read_text(&library.folder().join("exports.map"))?.replace("@opencl_calls@", &nodes))
}

/// The symbols of these archives and objects that the version script makes global.
pub fn matching(script: &str, inputs: &[Vec<u8>]) -> Result<BTreeMap<String, Export>> {
    let patterns = global_patterns(script)?;
    let mut exports = BTreeMap::new();
    let members: Vec<Vec<&[u8]>> = inputs.iter().map(|it| objects(it)).collect::<Result<_>>()?;
    for object in members.concat().into_iter().filter_map(|bytes| object::File::parse(bytes).ok()) {
        for symbol in object.symbols().filter(|symbol| symbol.is_global()) {
            if let (Ok(name), Some(section)) = (symbol.name(), symbol.section_index())
                && patterns.iter().any(|pattern| pattern.matches(name))
            {
                let is_code = object.section_by_index(section)?.kind() == SectionKind::Text;
                exports.insert(name.into(), if is_code { Export::Function } else { Export::Data });
            }
        }
    }
    Ok(exports)
}

/// What only a debugger reads does not count.
pub fn is_data_for_programs((name, kind): (&String, &Export)) -> bool {
    *kind == Export::Data && !name.starts_with("__jit_debug_")
}

/// A Windows module definition. With `forward_to`, each name is that other DLL's.
pub fn module_definition(
    name: &str,
    exports: &BTreeMap<String, Export>,
    forward_to: Option<&str>,
) -> String {
    let line = |(name, kind): (&String, &Export)| {
        let forward = forward_to.map(|other| format!(" = {other}.{name}")).unwrap_or_default();
        format!("    {name}{forward}{}\n", if *kind == Export::Data { " DATA" } else { "" })
    };
    format!("LIBRARY {name}.dll\nEXPORTS\n{}", exports.iter().map(line).collect::<String>())
}

fn objects(input: &[u8]) -> Result<Vec<&[u8]>> {
    let Ok(archive) = ArchiveFile::parse(input) else { return Ok(vec![input]) };
    archive.members().map(|member| Ok(member?.data(input)?)).collect()
}

fn global_patterns(script: &str) -> Result<Vec<glob::Pattern>> {
    let mut parts = script.split("/*");
    let mut without_blocks = parts.next().unwrap_or_default().to_owned();
    without_blocks.extend(parts.filter_map(|part| part.split_once("*/")).map(|(_, after)| after));
    let code: Vec<&str> =
        without_blocks.lines().filter_map(|line| line.split('#').next()).collect();
    let mut patterns = Vec::new();
    for node in code.join(" ").split('{').skip(1) {
        let body = node.split('}').next().unwrap_or_default();
        let globals = body.split("local:").next().unwrap_or_default().replace("global:", "");
        for name in globals.split(';').map(str::trim).filter(|name| !name.is_empty()) {
            let pattern = glob::Pattern::new(name);
            patterns.push(pattern.with_context(|| format!("bad pattern `{name}` in exports.map"))?);
        }
    }
    Ok(patterns)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_global_names_are_read_from_a_version_script() {
        let script =
            "/* a; { */\nV1 { global: clopen; # not;\n  stdcl_*;\n local: *; };\nV2 { clsym; } V1;";
        let patterns: Vec<String> =
            global_patterns(script).unwrap().iter().map(ToString::to_string).collect();
        assert_eq!(patterns, ["clopen", "stdcl_*", "clsym"]);
    }
}
