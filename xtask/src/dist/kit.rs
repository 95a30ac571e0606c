//! The cross kit: all that this machine needs to build programs for a board. It is this machine's
//! SDK, with the board's headers and libraries in `board/`, wrappers that use them, and the
//! Epiphany compiler.

use super::archive::Tar;
use super::{Contents, Format, Made, bundle, licences};
use crate::build::{Build, Purpose};
use crate::component::Package;
use crate::configure::Request;
use crate::layout::Layout;
use crate::plan::Plan;
use crate::prerequisite::{EPIPHANY_TOOLCHAIN, Missing};
use crate::probe::Finding;
use crate::probe::Machine;
use crate::problem::Problem;
use crate::stage::{self, Entry, Role};
use crate::target::Arch;
use crate::{options, process};
use anyhow::Result;
use std::path::{Path, PathBuf};

const C_WRAPPER: &str = include_str!("../../../packaging/cross/board-cc.sh");
const CLCC_WRAPPER: &str = include_str!("../../../packaging/cross/board-clcc.sh");
const TOOLCHAIN_FILE: &str = include_str!("../../../packaging/cross/board.cmake");
const EPIPHANY_NOTICE: &str = include_str!("../../../packaging/cross/epiphany-elf.txt");

pub(super) fn make(board: &Contents, build_dir: &Path, cargo_flags: &[&str]) -> Result<Vec<Made>> {
    let board_plan = board.build.plan;
    if !board_plan.is_cross || !board_plan.tools.cc_is_zig {
        let problem = Problem::new("a kit is for another processor, with a glibc of its own");
        return Err(problem
            .fix("configure with --host and --with-glibc, as --profile parallella does")
            .into());
    }
    let plan = own_plan(board_plan)?;
    let build = Build::new(&plan, Purpose::Package, &build_dir.join("kit"));
    build.run(cargo_flags)?;
    let dependencies = licences::Graph::of(&plan, cargo_flags)?.outside();
    let maintainer = board.maintainer.clone();
    let own = Contents { build: &build, target: plan.target, dependencies, maintainer, ..*board };

    let name = format!("coprthr-kit-{}-{}", board.version, board.target.name());
    let layout = Layout::portable(&name);
    let mut entries = own.tree(&layout)?;
    entries.extend(bundle::entries(&own, &layout, Format::Kit)?);
    entries.extend(wrappers(board_plan, &layout));
    if board_plan.is_on("enable-epiphany") {
        let to = layout.prefix.join("lib/coprthr").join(EPIPHANY_TOOLCHAIN.id);
        entries.extend(bundle::read(&epiphany_folder(&Machine::new(None)), &to)?);
        entries.push(Entry::file(to.join("NOTICE"), EPIPHANY_NOTICE, Package::Tools, Role::Data));
    }
    let for_board = Layout::portable(&format!("{name}/board"));
    let is_for_linking = |entry: &Entry| {
        [&for_board.include, &for_board.lib].iter().any(|it| entry.path.starts_with(it))
    };
    let linked = stage::tree(board.build, &for_board)?.into_iter().filter(is_for_linking);
    let mut tar = Tar::new(board.time, "root");
    tar.tree("", &Vec::from_iter(entries.iter().cloned().chain(linked)))?;
    Ok(vec![Made { file: format!("{name}.tar.gz"), bytes: tar.compressed()?, entries }])
}

/// Only the toolchain that `fetch` builds is known to work from another folder.
pub fn missing_epiphany_compiler(machine: &Machine) -> Option<Missing> {
    let compiler = epiphany_folder(machine).join("bin/epiphany-elf-gcc");
    let finding = Finding::program("Epiphany compiler", machine, &[compiler.display().to_string()]);
    let purpose = "make the cross kit";
    (!finding.is_found()).then_some(Missing { prerequisite: EPIPHANY_TOOLCHAIN, purpose, finding })
}

fn epiphany_folder(machine: &Machine) -> PathBuf {
    machine.cache.join(EPIPHANY_TOOLCHAIN.id)
}

/// This machine's SDK, with the tools that the board's plan names.
fn own_plan(board: &Plan) -> Result<Plan> {
    let inherit = |name| Some(options::named(name).spelled(&board.options.get(name)?));
    let words =
        ["with-llvm", "with-libcoprthr-cc", "with-opencl-include"].into_iter().filter_map(inherit);
    Ok(Request::new("default", words.collect()).plan()?.0)
}

fn wrappers(board: &Plan, layout: &Layout) -> Vec<Entry> {
    // The compiler is `zig cc` and then its flags.
    let c_wrapper = C_WRAPPER.replace("@flags@", &process::quote_all(&board.tools.cc[2..]));
    let cpu = match board.target.arch {
        Arch::Armv7 => "arm32",
        Arch::I686 => "i386",
        _ => board.target.cpu(),
    };
    let epiphany = if board.is_on("enable-epiphany") { " -mtarget=e32" } else { "" };
    let clcc = CLCC_WRAPPER.replace("@targets@", &format!("-mtarget={cpu}{epiphany}"));
    let toolchain = TOOLCHAIN_FILE.replace("@processor@", board.target.cpu());
    let program =
        |name, text| Entry::file(layout.bin.join(name), text, Package::Tools, Role::Program);
    vec![
        program("board-cc", c_wrapper.replace("@verb@", "cc")),
        program("board-c++", c_wrapper.replace("@verb@", "c++")),
        program("board-clcc", clcc),
        Entry::file(
            layout.prefix.join("share/coprthr/board.cmake"),
            toolchain,
            Package::Tools,
            Role::Data,
        ),
    ]
}
