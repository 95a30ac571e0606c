//! What each `--enable` and `--disable` changes: the staged tree, made of stand-in build products,
//! and what Cargo is told. `tests/packages/switches.rs` runs SDKs that were built with them.

use crate::mock::{Mock, assert_says};
use glob::Pattern;
use std::collections::BTreeSet;
use xtask::build::cargo::{Flavour, crates, settings};
use xtask::build::symbols::Symbols;
use xtask::build::{Build, Purpose};
use xtask::component::{self, Item};
use xtask::options::{Kind, TABLE, Value};
use xtask::plan::Plan;
use xtask::{files, profile, stage};

enum Effect {
    /// Patterns for the [`facts`] that come, after `+`, and go, after `-`. Files come or go only
    /// where a pattern says that some do.
    Changes(&'static [&'static str]),
    /// It is accepted with this note, and changes no fact.
    Notes(&'static str),
    Refused(&'static str),
    /// It lets this other word pass.
    Allows(&'static str),
}

use Effect::*;

/// Each switch, turned from its default.
#[rustfmt::skip]
const EFFECTS: &[(&str, Effect)] = &[
    ("--disable-libcoprthr", Changes(&["-crate coprthr-libcoprthr", "-file lib/libcoprthr.so.*", "-file lib/libcoprthr_opencl.so",
        "-file /etc/OpenCL/vendors/coprthr.icd", "-file include/coprthr.h", "-file lib/pkgconfig/coprthr.pc"])),
    ("--disable-libcoprthrcc", Changes(&["-crate coprthr-clcc1", "-file bin/clcc1", "-file bin/clcc"])),
    ("--disable-libocl", Changes(&["-crate coprthr-libocl", "-file lib/libocl.so.*", "-file /etc/ocl.conf", "-file bin/clrpcd",
        "-line lib/pkgconfig/stdcl.pc: Libs: * -locl", "+line lib/pkgconfig/stdcl.pc: Libs: * -lOpenCL"])),
    ("--disable-clcc", Changes(&["-file bin/clcc", "-file bin/clld", "-file bin/clnm",
        "-file share/man/man1/clcc.1", "-file share/zsh/site-functions/_clcc"])),
    ("--disable-clgl", Changes(&["+hidden clglmalloc", "+line include/stdcl.h: #define DISABLE_CLGL"])),
    ("--disable-clete", Changes(&["-file include/CLETE/clvector_CLETE.h", "-file include/CLETE/operators.h"])),
    ("--enable-fortran", Changes(&["+file include/generated"])),
    ("--disable-libclrpc", Changes(&["-crate coprthr-libclrpc", "-file lib/libclrpc.so.*", "-file include/clrpc.h", "-file bin/clrpcd",
        "-file lib/systemd/system/clrpcd.service"])),
    ("--disable-libocl-hook", Changes(&["+setting HOOKS=0", "+hidden ocl_hook_add", "-file include/ocl_hook.h", "-crate coprthr-cltrace",
        "-file bin/cltrace", "-file lib/coprthr/libcltrace.so"])),
    ("--enable-epiphany", Changes(&["+setting EPIPHANY=board", "+file include/coprthr/e32_opencl_ext.h"])),
    ("--enable-emek-build", Refused("--profile parallella")),
    ("--enable-old-esdk", Refused("only --enable-epiphany")),
    ("--enable-mic-cross-compile", Changes(&["+setting MIC=1"])),
    ("--enable-user-install", Changes(&["-file /etc/ocl.conf", "+file etc/ocl.conf", "-file /etc/OpenCL/vendors/coprthr.icd",
        "+file etc/OpenCL/vendors/coprthr.icd"])),
    ("--enable-static", Changes(&["+file lib/libstdcl.a", "+file lib/libocl.a", "+file lib/libcoprthr.a", "+setting PREFIX=/*"])),
    ("--enable-debug-libs", Changes(&["+file lib/libstdcl_d.so", "+file lib/libocl_d.so.*", "+file lib/libcoprthr_d.so.*"])),
    ("--enable-debug-info", Changes(&["+symbols in packages: Apart"])),
    ("--disable-wfv", Changes(&["+setting WFV=0"])),
    ("--enable-wfv-split", Changes(&["+setting WFV_SPLIT=1"])),
    ("--disable-libcoprthr-ncpu", Changes(&["+setting THREADS=1"])),
    ("--enable-profiling", Changes(&["+setting PROFILING=1"])),
    ("--enable-debug", Changes(&["+setting DEFAULT_MESSAGE_LEVEL=7"])),
    ("--enable-silent", Changes(&["+setting MESSAGE_LEVELS=0"])),
    ("--disable-option-checking", Allows("--enable-unheard-of")),
    ("--enable-android-cross-compile", Notes("is no longer needed")),
];

/// Whatever is switched off.
const ALWAYS: [&str; 4] = [
    "file include/stdcl.h",
    "file include/stdcl.f90",
    "file include/clvector.h",
    "crate coprthr-cldoctor",
];

/// Has the prerequisites of every switch and profile, but for the targets' Rust libraries.
fn machine() -> Mock {
    let mock = Mock::complete();
    mock.file("/usr/lib/libOpenCL.so", "");
    mock.program("/cache/epiphany-elf/bin/epiphany-elf-gcc", "epiphany-elf-gcc (GCC) 12.2.0");
    mock.program(
        "/opt/android-ndk-r26/toolchains/llvm/prebuilt/linux-x86_64/bin/clang",
        "clang 17.0.2",
    );
    for program in ["gfortran", "x86_64-w64-mingw32-gcc", "llvm-dlltool", "wixl", "msibuild", "zig"]
    {
        mock.program(&format!("/usr/bin/{program}"), "0.15.2");
    }
    for cpu in ["aarch64", "i686", "x86_64"] {
        mock.program(&format!("/usr/bin/{cpu}-linux-gnu-gfortran"), "12.2.0");
    }
    mock
}

/// Empty files where a build leaves its products.
fn stand_in(build: &Build) {
    let target = build.plan.target;
    let mut products = vec![build.include_dir().join("CL/cl.h")];
    let files_of = |name: &str| {
        let for_linkers =
            [format!("lib{name}.a"), format!("lib{name}.dll.a"), format!("{name}.lib")];
        [target.soname(name)].into_iter().chain(for_linkers).map(|file| build.lib_dir().join(file))
    };
    for (index, item) in component::items(build.plan).enumerate() {
        match item {
            Item::Program(program) => products.push(build.program(program.name)),
            Item::Generated { .. } => products.push(build.generated(index).join("generated")),
            Item::Driver(driver) => products.extend(files_of(driver.name)),
            Item::Library(library) | Item::Module(library) => {
                let debug = format!("{}_d", library.name);
                for name in [library.name, &debug].iter().chain(library.aliases) {
                    products.extend(files_of(name));
                }
            }
            _ => {}
        }
    }
    products.iter().for_each(|file| files::write(file, "").unwrap());
}

/// All that a plan leads to, one fact a line. Paths are from the prefix if they are below it.
fn facts(mock: &Mock, words: &[&str]) -> BTreeSet<String> {
    let plan: Plan = serde_json::from_value(mock.plan(words)).unwrap();
    let build = Build::new(&plan, Purpose::Install, &mock.path("/build"));
    files::fresh_dir(&build.folder).unwrap();
    stand_in(&build);
    let settings = settings(&plan, Purpose::Install, Flavour::Release).into_iter();
    let mut facts: BTreeSet<_> =
        settings.map(|(name, value)| format!("setting {name}={value}")).collect();
    facts.extend(crates(&plan).iter().map(|name| format!("crate {name}")));
    assert_eq!(Symbols::of(&build), Symbols::Kept);
    let packaged = Build::new(&plan, Purpose::Package, &mock.path("/build"));
    facts.insert(format!("symbols in packages: {:?}", Symbols::of(&packaged)));
    let hidden = component::left_out(&plan).flat_map(|part| part.exports);
    facts.extend(hidden.map(|name| format!("hidden {name}")));
    for entry in stage::tree(&build, &plan.layout).unwrap() {
        let path = entry.path.strip_prefix(&plan.layout.prefix).unwrap_or(&entry.path).display();
        facts.insert(format!("file {path}"));
        if entry.path.ends_with("stdcl.h") || entry.path.ends_with("stdcl.pc") {
            let text = String::from_utf8_lossy(entry.bytes());
            facts.extend(text.lines().map(|line| format!("line {path}: {line}")));
        }
    }
    assert!(ALWAYS.iter().all(|fact| facts.contains(*fact)), "{words:?}: {facts:#?}");
    facts
}

#[test]
fn every_switch_has_a_row() {
    let switches = TABLE.iter().filter(|option| option.kind == Kind::Switch);
    let turned: BTreeSet<_> =
        switches.map(|option| option.spelled(&Value::Switch(option.default == "no"))).collect();
    assert_eq!(turned, EFFECTS.iter().map(|(word, _)| word.to_string()).collect());
}

#[test]
fn each_switch_has_its_effect() {
    let mock = machine();
    let before = facts(&mock, &[]);
    for &(word, ref effect) in EFFECTS {
        match *effect {
            Changes(patterns) => {
                let after = facts(&mock, &[word]);
                let come = after.difference(&before).map(|fact| format!("+{fact}"));
                let gone = before.difference(&after).map(|fact| format!("-{fact}"));
                let changes: Vec<_> = come.chain(gone).collect();
                for pattern in patterns.iter().map(|pattern| Pattern::new(pattern).unwrap()) {
                    let is_met = changes.iter().any(|change| pattern.matches(change));
                    assert!(is_met, "{word} should give {pattern}, and gives {changes:#?}");
                }
                for kind in ["+file", "-file"] {
                    let is_expected = patterns.iter().any(|pattern| pattern.starts_with(kind));
                    let found = changes.iter().find(|change| change.starts_with(kind));
                    assert!(is_expected || found.is_none(), "{word} gives {found:?}");
                }
            }
            Notes(note) => {
                assert_says(&mock.configure(&[word]).1, &[word, note]);
                assert_eq!(facts(&mock, &[word]), before);
            }
            Refused(way_forward) => {
                assert_says(&mock.refusal(&[word]), &[word, way_forward]);
                assert_eq!(facts(&mock, &[&format!("{word}=no")]), before);
            }
            Allows(other) => {
                mock.refusal(&[other]);
                assert_eq!(facts(&mock, &[word, other]), before);
            }
        }
    }
}

#[test]
fn every_setting_is_one_that_the_crates_read() {
    let config = include_str!("../../../sdk/support/src/config.rs");
    let words = [
        "--enable-epiphany",
        "--enable-mic-cross-compile",
        "--enable-static",
        "--with-lib-mic=/x",
        "--with-opencl-platform=intel",
    ];
    let facts = facts(&machine(), &words);
    for (name, _) in facts.iter().filter_map(|fact| fact.strip_prefix("setting ")?.split_once('='))
    {
        assert!(config.contains(&format!("!(\"{name}\", ")), "nothing reads COPRTHR_CFG_{name}");
    }
}

#[test]
fn each_profile_configures_and_stages() {
    let mock = machine();
    let rust = xtask::probe::rust::Rust::probe().unwrap();
    for triple in [
        "aarch64-linux-android",
        "aarch64-linux-gnu",
        "arm-linux-gnueabihf",
        "i686-linux-gnu",
        "x86_64-linux-gnu",
        "x86_64-unknown-freebsd",
        "x86_64-w64-mingw32",
    ] {
        let target = xtask::target::Target::parse(triple).unwrap();
        let sysroot = format!("/cache/rust-std-{}-{}", rust.release, target.name());
        mock.file(&format!("{sysroot}/lib/rustlib/{}/lib/libstd-0.rlib", target.rust_triple()), "");
    }
    for name in profile::names() {
        let facts = facts(&mock, &["--profile", &name]);
        let has =
            |program| facts.iter().any(|fact| fact.starts_with(&format!("file bin/{program}")));
        assert!(has("cldoctor"), "{name}");
        assert_eq!(has("clcc1"), !["minimal", "android"].contains(&&*name), "{name}");
    }
}
