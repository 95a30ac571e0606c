//! Portable C to a [`Program`]: compiles it with our start-up code and library, and links it so
//! that as much as possible runs from a core's own memory.

use super::Toolchain;
use crate::binary::{Image, Kernel, Program, Teams};
use crate::layout::{CODE_ADDRESS, LINKED_SHARED_ADDRESS, LOCAL_BYTES};
use coprthr_abi::portable::{C_FLAGS, PortableC, entry_name};
use coprthr_epiphany_formats::elf::Executable;
use coprthr_epiphany_formats::{LOCAL_ADDRESSES, MAX_PROGRAM_BYTES};
use std::ops::Range;
use std::path::Path;

const FILES: [(&str, &str); 7] = [
    ("layout.h", include_str!("../../onchip/layout.h")),
    ("start.S", include_str!("../../onchip/start.S")),
    ("schedule.c", include_str!("../../onchip/schedule.c")),
    ("fma.c", include_str!("../../onchip/fma.c")),
    ("sqrt.c", include_str!("../../onchip/sqrt.c")),
    ("library.c", include_str!("../../onchip/library.c")),
    ("threads.c", include_str!("../../onchip/threads.c")),
];
const SCRIPT: &str = include_str!("../../onchip/program.ld");
/// Never `-O0`, at which GCC crashes on floating-point code.
const FLAGS: [&str; 5] = ["-O2", "-w", "-ffunction-sections", "-fdata-sections", "-fstack-usage"];
/// The stack of our library and of newlib's maths, whose deepest call reduces a huge angle.
const LIBRARY_STACK_BYTES: u32 = 2048;
/// Code that ends later than this would leave too little of the core for stack and local memory.
pub const LATEST_CODE_END: u32 = LOCAL_BYTES - (4 << 10);
/// The most that fits a core beside the start-up code.
pub const MAX_CORE_VARIABLE_BYTES: u64 = 30 << 10;
const VARIABLES: &str = "kernels.o(.data .data.* .sdata .sdata.* .bss .bss.* .sbss .sbss.* COMMON)";

/// The error is for the build log.
pub fn program(c: &PortableC, toolchain: &Toolchain) -> Result<Program, String> {
    let temporary;
    let folder = match coprthr_compiler_client::kept::folder() {
        Some(kept) => kept,
        None => {
            temporary = tempfile::tempdir().map_err(|error| {
                format!("cannot make a folder to compile in: {error}; set TMPDIR")
            })?;
            temporary.path().to_owned()
        }
    };
    let build = Build { folder: &folder, toolchain };
    build.compile(&c.source)?;

    // In COPRTHR 1.6 each core had its own copy of a C program's variables.
    let are_in_cores = c.has_c_rules && c.global_bytes <= MAX_CORE_VARIABLE_BYTES;
    build.write("variables.ld", if are_in_cores { VARIABLES } else { "" })?;

    let (own, all) = (c.item_kernels.len(), c.kernels.len());
    let mut linked = Vec::new();
    // Kernels that share variables must share an image.
    if c.global_bytes > 0 {
        linked.push(build.link(0..all)?);
    } else {
        for set in [0..own, own..all].into_iter().filter(|set| !set.is_empty()) {
            linked.extend(build.link_to_fit(set)?);
        }
    }
    let frames = build.frames()?;
    let entries = (0..)
        .zip(&linked)
        .flat_map(|(image, linked)| linked.entries.iter().map(move |&entry| (image, entry)));
    let kernels =
        c.kernels.iter().zip(entries).enumerate().map(|(number, (info, (image, entry)))| Kernel {
            info: info.clone(),
            image,
            entry,
            stack_bytes: stack_bytes(&frames, number, c),
        });
    let mut kernels = Vec::from_iter(kernels);
    let item_kernels = c.item_kernels.iter().map(|number| Some(kernels[(*number)?].clone()));
    let variables = linked.first().map_or(0..0, |linked| linked.variables.clone());
    let teams = Teams { item_kernels: item_kernels.collect(), variables };
    kernels.truncate(own);
    for (Kernel { info, .. }, item) in kernels.iter_mut().zip(&c.item_kernels) {
        // Inter-core calls tell groups apart as well, unless the threads all run at once.
        info.observes_groups |= !info.may_block && item.is_some_and(|item| item >= own);
    }
    Ok(Program {
        kernels,
        images: linked.into_iter().map(|linked| linked.image).collect(),
        global_bytes: c.global_bytes as u32,
        teams: Some(teams),
    })
}

/// There is no recursion, so the kernel's frame and those of all helpers are enough.
fn stack_bytes(frames: &[(String, u32)], kernel: usize, c: &PortableC) -> u32 {
    let others: Vec<String> =
        (0..c.kernels.len()).filter(|&n| n != kernel).map(entry_name).collect();
    let own = frames.iter().filter(|(name, _)| !others.contains(name));
    own.fold(LIBRARY_STACK_BYTES, |total, (_, bytes)| total.saturating_add(*bytes))
}

struct Build<'a> {
    folder: &'a Path,
    toolchain: &'a Toolchain,
}

struct Linked {
    image: Image,
    entries: Vec<u32>,
    variables: Range<u32>,
    runs_in_core: bool,
}

impl Build<'_> {
    fn compile(&self, source: &str) -> Result<(), String> {
        for (name, text) in FILES.into_iter().chain([("kernels.c", source)]) {
            self.write(name, text)?;
        }
        // The maths takes longer to compile than many a kernel, so it is left out unless called.
        let maths = [("sqrtf(", "sqrt.c"), ("fma(", "fma.c")].into_iter();
        let maths = maths.filter(|(call, _)| source.contains(call)).map(|(_, file)| file);
        let parts = ["schedule.c", "library.c", "threads.c"].into_iter().chain(maths);
        let support: String = parts.map(|file| format!("#include \"{file}\"\n")).collect();
        self.write("support.c", &support)?;
        let files = ["-c", "start.S", "support.c", "kernels.c"];
        self.toolchain.run(self.folder, C_FLAGS.iter().chain(&FLAGS).chain(&files))
    }

    /// Each function's name and the size of its frame, from lines of `place:name`, size and kind.
    fn frames(&self) -> Result<Vec<(String, u32)>, String> {
        let frame = |line: &str| {
            let mut fields = line.split('\t');
            let name = fields.next()?.rsplit(':').next()?;
            Some((name.to_owned(), fields.next()?.parse().ok()?))
        };
        let frames: Option<_> =
            String::from_utf8_lossy(&self.read("kernels.su")?).lines().map(frame).collect();
        frames.ok_or_else(|| "the compiler's report of stack sizes cannot be read".into())
    }

    /// As one image if that runs in a core, and otherwise kernel by kernel.
    fn link_to_fit(&self, kernels: Range<usize>) -> Result<Vec<Linked>, String> {
        let together = self.link(kernels.clone())?;
        if together.runs_in_core || kernels.len() == 1 {
            return Ok(vec![together]);
        }
        kernels.map(|kernel| self.link(kernel..kernel + 1)).collect()
    }

    fn link(&self, kernels: Range<usize>) -> Result<Linked, String> {
        // In shared memory, a program links whatever its size.
        let far = self.link_into("shared", kernels.clone())?;
        let code = far.image.segments.iter().find(|segment| segment.address >= LOCAL_ADDRESSES);
        let end = far.image.local_end() as usize + code.map_or(0, |code| code.bytes.len());
        if end <= LATEST_CODE_END as usize { self.link_into("local", kernels) } else { Ok(far) }
    }

    fn link_into(&self, region: &str, kernels: Range<usize>) -> Result<Linked, String> {
        let local_bytes = LOCAL_BYTES - CODE_ADDRESS;
        // Names may or may not start with `_`, and one that nothing defines does no harm here.
        let roots: String = kernels
            .clone()
            .map(entry_name)
            .map(|name| format!("EXTERN({name} _{name})\n"))
            .collect();
        let script = format!(
            "MEMORY {{\n local : ORIGIN = {CODE_ADDRESS}, LENGTH = {local_bytes}\n \
             shared : ORIGIN = {LINKED_SHARED_ADDRESS}, LENGTH = {MAX_PROGRAM_BYTES}\n}}\n\
             REGION_ALIAS(\"CODE\", {region})\nREGION_ALIAS(\"DATA\", shared)\n{roots}{SCRIPT}"
        );
        self.write("program.ld", &script)?;
        let arguments = "-nostdlib -T program.ld -Wl,--gc-sections,--emit-relocs -o program.elf \
            start.o support.o kernels.o -Wl,--start-group -lm -lc -lgcc -Wl,--end-group";
        self.toolchain.run(self.folder, arguments.split_whitespace())?;

        let file = self.read("program.elf")?;
        let unusable = |error| format!("the linker's output cannot be used: {error}");
        let executable = Executable::parse(&file).map_err(unusable)?;
        let segments = executable.segments().map_err(unusable)?;
        let entry = |name: String| {
            executable.address_of(&name).ok_or_else(|| format!("the linker left out {name}"))
        };
        Ok(Linked {
            image: Image { segments, references: executable.outward_references() },
            entries: kernels.map(entry_name).map(entry).collect::<Result<_, _>>()?,
            variables: entry("coprthr_variables".into())?..entry("coprthr_variables_end".into())?,
            runs_in_core: region == "local",
        })
    }

    fn write(&self, name: &str, text: &str) -> Result<(), String> {
        let path = self.folder.join(name);
        coprthr_support::files::write(&path, text)
            .map_err(|error| format!("cannot write {}: {error}", path.display()))
    }

    fn read(&self, name: &str) -> Result<Vec<u8>, String> {
        std::fs::read(self.folder.join(name))
            .map_err(|error| format!("the compiler made no {name}: {error}"))
    }
}
