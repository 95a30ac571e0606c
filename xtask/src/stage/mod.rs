//! The staged tree: every file of the SDK with its place and package. `install` and each package
//! format read this one list, so they cannot disagree.

pub mod template;

use crate::build::Build;
use crate::build::cargo::is_system_lib_dir;
use crate::component::{self, Item, Library, Package, Place, Program};
use crate::layout::{Dir, Layout};
use crate::target::System;
use crate::{files, workspace};
use anyhow::{Result, ensure};
use std::path::{Path, PathBuf};

#[derive(Clone, Debug)]
pub struct Entry {
    /// Absolute, on the target.
    pub path: PathBuf,
    pub content: Content,
    pub package: Package,
    pub role: Role,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Content {
    File(Vec<u8>),
    /// To a name in the same folder.
    Link(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Data,
    Program,
    SharedLibrary,
    /// The user may edit it, and an upgrade keeps what they wrote.
    Config,
}

impl Entry {
    pub fn file(path: PathBuf, bytes: impl Into<Vec<u8>>, package: Package, role: Role) -> Self {
        Self { path, content: Content::File(bytes.into()), package, role }
    }

    pub fn mode(&self) -> u32 {
        if matches!(self.role, Role::Program | Role::SharedLibrary) { 0o755 } else { 0o644 }
    }

    /// Empty for a link.
    pub fn bytes(&self) -> &[u8] {
        match &self.content {
            Content::File(bytes) => bytes,
            Content::Link(_) => &[],
        }
    }
}

/// A finished build as it lies in `layout`, sorted by path.
pub fn tree(build: &Build, layout: &Layout) -> Result<Vec<Entry>> {
    let mut stage = Stage { build, layout, entries: Vec::new() };
    for (index, item) in component::items(build.plan).enumerate() {
        stage.item(index, item)?;
    }
    // Where the compiler would not find Khronos's headers by itself, ours would not compile.
    let is_usual = ["/usr/include", "/usr/local/include"]
        .iter()
        .any(|usual| build.plan.tools.opencl_include == Path::new(usual));
    if !layout.is_system && (layout.is_portable || build.plan.is_cross || !is_usual) {
        stage.files(&build.include_dir(), "CL/*", (Dir::Include, ""), Package::Development)?;
    }
    if !layout.is_system && !build.plan.target.is_windows() {
        let to = (Dir::Data, "coprthr/env.sh");
        stage.template("packaging/common/env.sh", to, Package::Runtime)?;
    }
    let mut entries = stage.entries;
    for &(header, name) in component::left_out(build.plan).flat_map(|part| &part.header) {
        for entry in entries.iter_mut().filter(|entry| entry.path == layout.include.join(header)) {
            let definition = format!("#ifndef {name}\n#define {name}\n#endif\n");
            entry.content = Content::File([definition.as_bytes(), entry.bytes()].concat());
        }
    }
    entries.sort_by(|a, b| a.path.cmp(&b.path));
    for pair in entries.windows(2) {
        ensure!(pair[0].path != pair[1].path, "two components install {}", pair[0].path.display());
    }
    Ok(entries)
}

struct Stage<'a> {
    build: &'a Build<'a>,
    layout: &'a Layout,
    entries: Vec<Entry>,
}

impl Stage<'_> {
    fn item(&mut self, index: usize, item: &Item) -> Result<()> {
        match *item {
            Item::Library(ref library) => self.library(library),
            Item::Program(ref program) => self.program(program),
            Item::Module(Library { name, .. }) => {
                let soname = self.build.plan.target.soname(name);
                let to = self.layout.lib.join(format!("coprthr/lib{name}.so"));
                self.built(&soname, to, Package::Tools, Role::SharedLibrary)
            }
            Item::Optional(_) | Item::OnlyOn(_) => Ok(()),
            Item::Files { from, pattern, to, package } => {
                self.files(&workspace::root().join(from), pattern, to, package)
            }
            Item::Template { from, to, package } => self.template(from, to, package),
            Item::Generated { to, package, .. } => {
                self.files(&self.build.generated(index), "**/*", to, package)
            }
            Item::PkgConfig { name, description, libs, cflags } => {
                let fields = [name, description, libs, cflags];
                let text = template::pkg_config(self.build, self.layout, fields);
                let path = self.layout.pkg_config.join(format!("{name}.pc"));
                self.add(path, text.into(), Package::Development, Role::Data)
            }
            Item::Service(program) => self.service(program),
            Item::Driver(ref driver) => self.driver(driver.name),
        }
    }

    fn program(&mut self, &Program { name, folder, package, .. }: &Program) -> Result<()> {
        let to = self.layout.bin.join(self.build.plan.target.executable(name));
        self.add(to, files::read(&self.build.program(name))?, package, Role::Program)?;
        let folder = workspace::root().join(folder);
        self.files(&folder.join("man"), "*", (Dir::Man, ""), package)?;
        self.files(&folder.join("completions"), "**/*", (Dir::Data, ""), package)
    }

    fn library(&mut self, library: &Library) -> Result<()> {
        let plan = self.build.plan;
        self.shared(library.name, Package::Runtime, Package::Development)?;
        for alias in library.aliases {
            if plan.target.is_windows() {
                self.shared(alias, Package::Runtime, Package::Development)?;
            } else {
                let soname = plan.target.soname(library.name);
                self.link(&format!("lib{alias}.so"), soname, Package::Runtime);
            }
        }
        if plan.is_on("enable-debug-libs") {
            self.shared(
                &format!("{}_d", library.name),
                Package::Development,
                Package::Development,
            )?;
        }
        if plan.is_on("enable-static") {
            let (name, archive) =
                (format!("lib{}.a", library.name), format!("lib{}.a", library.archive));
            if name == archive {
                self.for_linkers(&name)?;
            } else if !plan.target.is_windows() {
                self.link(&name, archive.clone(), Package::Development);
            }
            for alias in library.aliases.iter().filter(|_| !plan.target.is_windows()) {
                self.link(&format!("lib{alias}.a"), archive.clone(), Package::Development);
            }
        }
        let folder = library.folder();
        self.files(&folder.join("include"), "**/*", (Dir::Include, ""), Package::Development)?;
        self.files(&folder.join("man"), "**/*", (Dir::Man, ""), Package::Development)
    }

    /// A shared library, and the files that linkers look for.
    fn shared(&mut self, name: &str, package: Package, link_package: Package) -> Result<()> {
        let target = self.build.plan.target;
        let soname = target.soname(name);
        let folder = if target.is_windows() { &self.layout.bin } else { &self.layout.lib };
        self.built(&soname, folder.join(&soname), package, Role::SharedLibrary)?;
        match target.system {
            System::Windows => {
                self.for_linkers(&format!("lib{name}.dll.a"))?;
                self.for_linkers(&format!("{name}.lib"))?;
            }
            System::Android => {}
            _ => self.link(&format!("lib{name}.so"), soname, link_package),
        }
        Ok(())
    }

    fn driver(&mut self, library: &str) -> Result<()> {
        // ICD files and ocl.conf ask for the name without a version, so it is needed at run time.
        self.shared(library, Package::Runtime, Package::Runtime)?;
        if self.build.plan.is_on("enable-static") {
            self.for_linkers(&format!("lib{library}.a"))?;
        }
        // Windows registers drivers in its registry.
        if self.build.plan.target.is_windows() {
            return Ok(());
        }
        let name = format!("lib{library}.so");
        let is_searched = self.layout.is_portable || is_system_lib_dir(&self.layout.lib);
        let line =
            if is_searched { name } else { self.layout.lib.join(name).display().to_string() };
        self.add(
            self.layout.icd.join("coprthr.icd"),
            (line + "\n").into(),
            Package::Runtime,
            Role::Data,
        )
    }

    fn service(&mut self, program: &str) -> Result<()> {
        // It must name the program by its full path.
        if self.layout.is_portable {
            return Ok(());
        }
        let Layout { config, prefix, .. } = self.layout;
        if self.build.plan.target.system == System::FreeBsd {
            let (from, to) = (format!("packaging/service/{program}.rc"), config.join("rc.d"));
            self.filled(&from, to.join(program), Package::Server, Role::Program)
        } else {
            let unit = format!("{program}.service");
            let to = prefix.join("lib/systemd/system").join(&unit);
            self.filled(&format!("packaging/service/{unit}"), to, Package::Server, Role::Data)
        }
    }

    fn files(&mut self, from: &Path, pattern: &str, to: Place, package: Package) -> Result<()> {
        for file in files::matching(from, pattern).iter().filter(|file| file.is_file()) {
            let mut below = file.strip_prefix(from)?.to_owned();
            // A loose manual page goes to the folder of its section.
            if to == (Dir::Man, "") && below.components().count() == 1 {
                let section = format!("man{}", below.extension().unwrap_or_default().display());
                below = Path::new(&section).join(below);
            }
            let bytes = files::read(file)?;
            let role = if bytes.starts_with(b"#!") { Role::Program } else { Role::Data };
            self.add(self.place(to).join(below), bytes, package, role)?;
        }
        Ok(())
    }

    fn template(&mut self, from: &str, to: Place, package: Package) -> Result<()> {
        let role = if to.0 == Dir::Config { Role::Config } else { Role::Data };
        self.filled(from, self.place(to), package, role)
    }

    fn filled(&mut self, from: &str, to: PathBuf, package: Package, role: Role) -> Result<()> {
        let text = files::read_text(&workspace::root().join(from))?;
        let text = template::fill(&text, self.build.plan, self.layout, &to);
        self.add(to, text.into(), package, role)
    }

    fn for_linkers(&mut self, file: &str) -> Result<()> {
        self.built(file, self.layout.lib.join(file), Package::Development, Role::Data)
    }

    /// A file among the build's libraries.
    fn built(&mut self, file: &str, to: PathBuf, package: Package, role: Role) -> Result<()> {
        self.add(to, files::read(&self.build.lib_dir().join(file))?, package, role)
    }

    fn link(&mut self, name: &str, target: String, package: Package) {
        let (path, content) = (self.layout.lib.join(name), Content::Link(target));
        self.entries.push(Entry { path, content, package, role: Role::Data });
    }

    fn add(&mut self, to: PathBuf, bytes: Vec<u8>, package: Package, role: Role) -> Result<()> {
        self.entries.push(Entry::file(to, bytes, package, role));
        Ok(())
    }

    fn place(&self, (dir, below): Place) -> PathBuf {
        files::normalise(self.layout.dir(dir).join(below))
    }
}
