//! What the SDK is made of. [`COMPONENTS`] tells the build what to compile, and the stage what
//! to put where and in which package.

mod fortran;
pub mod opencl_dll;
mod table;

pub use table::COMPONENTS;

use crate::layout::Dir;
use crate::plan::Plan;
use crate::target::System;
use anyhow::Result;
use std::path::{Path, PathBuf};

pub struct Component {
    pub name: &'static str,
    /// The option that switches it; `None` if it is always there.
    pub switch: Option<&'static str>,
    pub items: &'static [Item],
}

/// The parts that distributions install separately.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Package {
    Runtime,
    Development,
    Compiler,
    Tools,
    Server,
}

/// A folder of the layout, and a path below it.
pub type Place = (Dir, &'static str);

/// Paths are relative to the workspace.
pub enum Item {
    Library(Library),
    /// A library that only the SDK's tools load. It goes to `coprthr/` among the libraries, with
    /// no version in its name, no archive and no headers.
    Module(Library),
    /// On other systems the whole component is left out.
    OnlyOn(&'static [System]),
    Program(Program),
    Optional(Optional),
    /// The files below `from` that match `pattern`, keeping their relative paths.
    Files {
        from: &'static str,
        pattern: &'static str,
        to: Place,
        package: Package,
    },
    /// One file with its `@name@` placeholders filled; see [`crate::stage::template`].
    /// Those that go to [`Dir::Config`] are configuration, which upgrades keep.
    Template {
        from: &'static str,
        to: Place,
        package: Package,
    },
    /// Whatever `make` writes into the empty folder that it is given, on every build.
    Generated {
        make: fn(&Plan, &Path) -> Result<()>,
        to: Place,
        package: Package,
    },
    /// `name.pc`. The flags follow `-L` and `-I` for the SDK's folders, and may hold placeholders.
    PkgConfig {
        name: &'static str,
        description: &'static str,
        libs: &'static str,
        cflags: &'static str,
    },
    Driver(Driver),
    /// The systemd unit or rc script of this program, from `packaging/service`. It is installed
    /// and not enabled. On a system with neither, its whole component is left out.
    Service(&'static str),
}

/// A C library: a crate in `sdk/libs` whose folder holds `exports.map`. Its `include/` and `man/`
/// are installed with it.
pub struct Library {
    /// Without `lib`.
    pub name: &'static str,
    /// Other names for the same library.
    pub aliases: &'static [&'static str],
    /// C files, for what Rust cannot say.
    pub shims: &'static [&'static str],
    /// It leaves OpenCL's functions undefined, so it comes after libocl in the table.
    pub calls_opencl: bool,
    /// The static archive that holds it. Two Rust archives collide in one link, so libraries
    /// that are used together share one.
    pub archive: &'static str,
}

impl Library {
    pub fn krate(&self) -> String {
        format!("coprthr-lib{}", self.name)
    }

    pub fn folder(&self) -> PathBuf {
        crate::workspace::root().join(format!("sdk/libs/lib{}", self.name))
    }
}

/// A small library with OpenCL's calls, and the ICD file that names it.
pub struct Driver {
    pub name: &'static str,
    /// The [`Library`] that it passes each call on to.
    pub library: &'static str,
}

/// The `man/` and `completions/` in its folder are installed with it.
pub struct Program {
    pub name: &'static str,
    pub krate: &'static str,
    pub folder: &'static str,
    pub package: Package,
}

/// A part of a library's interface that can be switched off.
pub struct Optional {
    /// The names in `exports.map` that are gone without it.
    pub exports: &'static [&'static str],
    /// An installed header, and the macro that is defined at its top without it.
    pub header: Option<(&'static str, &'static str)>,
}

impl Component {
    pub fn is_on(&self, plan: &Plan) -> bool {
        let suits_system = |item: &Item| match item {
            Item::Service(_) => matches!(plan.target.system, System::Linux | System::FreeBsd),
            Item::OnlyOn(systems) => systems.contains(&plan.target.system),
            _ => true,
        };
        self.switch.is_none_or(|switch| plan.is_on(switch)) && self.items.iter().all(suits_system)
    }
}

pub fn is_switched_by(switch: &str) -> bool {
    COMPONENTS.iter().any(|row| row.switch == Some(switch))
}

/// The items of every component that the plan builds.
pub fn items(plan: &Plan) -> impl Iterator<Item = &'static Item> {
    COMPONENTS.iter().filter(|row| row.is_on(plan)).flat_map(|row| row.items)
}

pub fn libraries(plan: &Plan) -> impl Iterator<Item = &'static Library> {
    items(plan).filter_map(|item| match item {
        Item::Library(library) => Some(library),
        _ => None,
    })
}

pub fn programs(plan: &Plan) -> impl Iterator<Item = &'static Program> {
    items(plan).filter_map(|item| match item {
        Item::Program(program) => Some(program),
        _ => None,
    })
}

pub fn modules(plan: &Plan) -> impl Iterator<Item = &'static Library> {
    items(plan).filter_map(|item| match item {
        Item::Module(module) => Some(module),
        _ => None,
    })
}

pub fn left_out(plan: &Plan) -> impl Iterator<Item = &'static Optional> {
    let items = COMPONENTS.iter().filter(|row| !row.is_on(plan)).flat_map(|row| row.items);
    items.filter_map(|item| match item {
        Item::Optional(part) => Some(part),
        _ => None,
    })
}

pub fn driver(plan: &Plan) -> Option<&'static Driver> {
    items(plan).find_map(|item| match item {
        Item::Driver(driver) => Some(driver),
        _ => None,
    })
}

pub fn registers_driver(plan: &Plan) -> bool {
    driver(plan).is_some()
}
