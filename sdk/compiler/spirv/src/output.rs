//! Collects the functions, declarations and metadata of the LLVM module.

use crate::module::Module;
use crate::{Id, Map};
use rustc_hash::FxHashSet as Set;
use std::collections::BTreeMap;
use std::fmt::{Display, Write};

/// What clang's layouts for `spir` and `spir64` share.
const LAYOUT: &str =
    "i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1";

pub struct Output {
    pub text: String,
    /// By symbol.
    declarations: BTreeMap<String, String>,
    defined: Set<String>,
    requested: Set<Id>,
    unwritten: Vec<Id>,
    metadata: String,
    nodes: usize,
    /// Of each source file, by the id of its name.
    files: Map<Id, String>,
    compile_unit: Option<String>,
}

impl Output {
    pub fn new(module: &Module) -> Self {
        let (pointers, triple) =
            if module.settings.pointer_bytes == 8 { ("", "spir64") } else { ("p:32:32-", "spir") };
        let text = format!(
            "target datalayout = \"e-{pointers}{LAYOUT}\"\ntarget triple = \"{triple}\"\n{}",
            module.globals
        );
        let (declarations, defined, requested, unwritten, metadata, nodes, files, compile_unit) =
            Default::default();
        Self {
            text,
            declarations,
            defined,
            requested,
            unwritten,
            metadata,
            nodes,
            files,
            compile_unit,
        }
    }

    /// Has the function written, if it is not yet.
    pub fn request(&mut self, function: Id) {
        if self.requested.insert(function) {
            self.unwritten.push(function);
        }
    }

    pub fn next_request(&mut self) -> Option<Id> {
        self.unwritten.pop()
    }

    pub fn declare(&mut self, symbol: &str, declaration: impl FnOnce() -> String) {
        if !self.declarations.contains_key(symbol) {
            self.declarations.insert(symbol.into(), declaration());
        }
    }

    pub fn note_definition(&mut self, symbol: &str) {
        self.defined.insert(symbol.into());
    }

    /// Adds a metadata node, whose text may use its own name. Returns that name.
    pub fn node(&mut self, text: impl FnOnce(&str) -> String) -> String {
        let name = format!("!{}", self.nodes);
        self.nodes += 1;
        _ = writeln!(self.metadata, "{name} = {}", text(&name));
        name
    }

    pub fn file(&mut self, module: &Module, id: Id) -> String {
        if !self.files.contains_key(&id) {
            let name = quoted(module.strings.get(&id).map_or("", String::as_str));
            let node = self.node(|_| format!("!DIFile(filename: {name}, directory: \"\")"));
            self.files.insert(id, node);
        }
        self.files[&id].clone()
    }

    /// The scope of a function's lines.
    pub fn subprogram(&mut self, name: &str, file: &str) -> String {
        let unit = self.compile_unit.take().unwrap_or_else(|| {
            self.node(|_| {
                format!("distinct !DICompileUnit(language: DW_LANG_OpenCL, file: {file}, emissionKind: LineTablesOnly)")
            })
        });
        self.compile_unit = Some(unit.clone());
        let (name, kind) =
            (quoted(name), "type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition");
        self.node(|_| {
            format!("distinct !DISubprogram(name: {name}, file: {file}, unit: {unit}, {kind})")
        })
    }

    pub fn finish(mut self) -> String {
        for (_, declaration) in
            self.declarations.iter().filter(|(symbol, _)| !self.defined.contains(*symbol))
        {
            _ = writeln!(self.text, "{declaration}");
        }
        let version = self.node(|_| "!{i32 3, i32 0}".into());
        _ = writeln!(self.text, "!opencl.ocl.version = !{{{version}}}");
        if let Some(unit) = self.compile_unit.take() {
            let flag = self.node(|_| "!{i32 2, !\"Debug Info Version\", i32 3}".into());
            _ = writeln!(self.text, "!llvm.dbg.cu = !{{{unit}}}\n!llvm.module.flags = !{{{flag}}}");
        }
        self.text + &self.metadata
    }
}

/// As a name or a string in LLVM's assembly.
pub fn quoted(text: &str) -> String {
    let mut quoted = String::from('"');
    for byte in text.bytes() {
        match byte {
            b' '..=b'~' if byte != b'"' && byte != b'\\' => quoted.push(byte.into()),
            _ => _ = write!(quoted, "\\{byte:02X}"),
        }
    }
    quoted + "\""
}

pub fn join(items: impl IntoIterator<Item = impl Display>) -> String {
    let mut list = String::new();
    for item in items {
        _ = write!(list, "{}{item}", if list.is_empty() { "" } else { ", " });
    }
    list
}
