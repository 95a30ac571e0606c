//! How options bear on each other.

use super::Report;
use crate::layout::Layout;
use crate::options::{Kind, State, TABLE, Value};
use crate::probe::rust::Rust;
use crate::problem::Problem;
use crate::settings::Settings;
use crate::target::{Arch, System, Target};

pub fn apply(options: &mut Settings, report: &mut Report) {
    fortran(options);
    obsolete_and_retired(options, report);
    needs(options, report);
    message_levels(options, report);
    threads(options, report);
    quotes(options, report);
}

/// Naming a Fortran compiler turns the module on, and naming none turns it off.
fn fortran(options: &mut Settings) {
    if let Some(program) = options.text("with-fortran")
        && options.origin("enable-fortran").is_none()
    {
        options.set("enable-fortran", Value::Switch(!program.is_empty()));
    }
}

fn obsolete_and_retired(options: &mut Settings, report: &mut Report) {
    for option in TABLE {
        let Some(value) = options.get(option.name) else { continue };
        let is_given = options.origin(option.name).is_some();
        let is_off = value == Value::Switch(false) || value == Value::Text(String::new());
        if is_given && option.state == State::Obsolete {
            report.notes.push(format!("{} is no longer needed: {}", option.flag(), option.help));
        } else if let State::Retired(fix) = option.state
            && is_given
            && !is_off
        {
            let what =
                format!("{} is not available in this release ({})", option.flag(), option.help);
            report.problems.push(options.problem(option.name, what).fix(fix));
        }
        if option.is_retired() && option.kind == Kind::Switch {
            options.set(option.name, Value::Switch(false));
        }
    }
}

/// A default gives way to what the user turned off. Two things that the user said conflict.
fn needs(options: &mut Settings, report: &mut Report) {
    for option in TABLE {
        let lacking = option.needs.iter().find(|needed| !options.is_on(needed));
        let Some(needed) = lacking.filter(|_| options.is_on(option.name)) else { continue };
        let flag = option.flag();
        if options.origin(option.name).is_some() {
            let problem =
                options.problem(option.name, format!("{flag} needs --{needed}, which is off"));
            report.problems.push(problem.fix(format!("add --{needed}, or leave {flag} out")));
        } else {
            report.notes.push(format!("{flag} is off, because it needs --{needed}"));
        }
        options.set(option.name, Value::Switch(false));
    }
}

fn message_levels(options: &mut Settings, report: &mut Report) {
    const MOST: &str = "with-max-clmesg-level";
    const SHOWN: &str = "with-default-clmesg-level";
    let winner = ["enable-silent", "enable-debug"].into_iter().find(|name| options.is_on(name));
    let Some(winner) = winner else {
        let most = options.number(MOST);
        if options.number(SHOWN) > most {
            if options.origin(SHOWN).is_some() {
                report.notes.push(format!("--{SHOWN} is lowered to --{MOST}, which is {most}"));
            }
            options.set(SHOWN, Value::Number(most));
        }
        return;
    };
    if winner == "enable-silent" && options.is_on("enable-debug") {
        report.notes.push("--enable-silent overrides --enable-debug".into());
        options.set("enable-debug", Value::Switch(false));
    }
    for level in [MOST, SHOWN] {
        if options.origin(level).is_some() {
            report.notes.push(format!("--{winner} overrides --{level}"));
        }
        if winner == "enable-debug" {
            options.set(level, Value::Number(7));
        }
    }
}

fn threads(options: &mut Settings, report: &mut Report) {
    if options.is_on("enable-libcoprthr-ncpu") {
        return;
    }
    if options.number("with-threads") > 1 {
        let what = "--with-threads asks for several cores, and --disable-libcoprthr-ncpu for one";
        report.problems.push(options.problem("with-threads", what).fix("leave one of them out"));
    }
    options.set("with-threads", Value::Number(1));
}

fn quotes(options: &Settings, report: &mut Report) {
    for option in TABLE.iter().filter(|option| matches!(option.kind, Kind::Text("PROG" | "FLAGS")))
    {
        let text = options.text(option.name).unwrap_or_default();
        if shlex::split(&text).is_none() && !std::path::Path::new(&text).exists() {
            let what = format!("{} has a quote that is never closed", option.flag());
            report.problems.push(options.problem(option.name, what));
        }
    }
}

pub fn target(options: &Settings, rust: &Rust, report: &mut Report) -> Option<Target> {
    if options.text("build").is_some_and(|builder| Target::parse(&builder).ok() != rust.host) {
        let what = format!("--build must name this machine, which is {}", rust.triple);
        report.problems.push(options.problem("build", what).fix("use --host to cross-compile"));
    }
    let target = match options.text("host") {
        Some(triple) => Target::parse(&triple).map_err(|problem| options.locate("host", problem)),
        None => rust.host.ok_or_else(|| {
            Problem::new(format!("the SDK does not run on this machine, which is {}", rust.triple))
                .fix("build it for another, with --host or one of `cargo xtask profiles`")
        }),
    };
    let target = target.map_err(|problem| report.problems.push(problem)).ok()?;
    let arch = match options.text("with-android-arch").as_deref() {
        _ if target.system != System::Android => target.arch,
        Some("arch-arm") => Arch::Armv7,
        Some("arch-arm64") => Arch::Aarch64,
        Some("arch-x86") => Arch::I686,
        Some(_) => Arch::X86_64,
        None => target.arch,
    };
    Some(Target { arch, ..target })
}

pub fn apply_target(
    options: &mut Settings,
    target: Target,
    own: Option<Target>,
    report: &mut Report,
) {
    let mut turn_off = |name: &str, why: &str| {
        if options.is_on(name) && options.origin(name).is_some() {
            let problem = options.problem(name, format!("--{name} is not possible: {why}"));
            report.problems.push(problem.fix("leave it out"));
        }
        options.set(name, Value::Switch(false));
    };
    if target.system == System::Android {
        let why = "Android has no LLVM, so its kernels are compiled by another machine's clcc";
        turn_off("enable-clcc", why);
        turn_off("enable-libcoprthrcc", why);
    }
    if Some(target) != own
        && !options.is_on("enable-libocl")
        && options.origin("with-opencl-lib").is_none()
    {
        let problem =
            options.problem("enable-libocl", "without libocl, STDCL needs the target's libOpenCL");
        report.problems.push(problem.fix("name its folder with --with-opencl-lib=DIR"));
    }
    if target.system != System::Linux && options.origin("with-glibc").is_some() {
        report.problems.push(options.problem("with-glibc", "--with-glibc is for Linux hosts only"));
    }
    note_unused(options, target, report);
}

fn note_unused(options: &Settings, target: Target, report: &mut Report) {
    let android = ["with-android-ndk", "with-android-platform", "with-android-arch"];
    let compiler = ["with-llvm", "with-libcoprthr-cc"];
    let device = ["with-threads", "enable-libcoprthr-ncpu", "enable-wfv", "enable-wfv-split"];
    let epiphany = ["with-esdk", "with-epiphany-link"];
    let mut note = |names: &[&str], is_unused: bool, why: &str| {
        for name in names.iter().filter(|name| is_unused && options.origin(name).is_some()) {
            if options.text(name).is_some_and(|text| !text.is_empty()) {
                report.notes.push(format!("--{name} has no effect, because {why}"));
            }
        }
    };
    let is_off = |switch| !options.is_on(switch);
    let mic = "enable-mic-cross-compile";
    note(&["with-lib-mic"], is_off(mic), &format!("--{mic} is not given"));
    note(&android, target.system != System::Android, "--host is not Android");
    note(&compiler, is_off("enable-libcoprthrcc"), "the kernel compiler is off");
    note(&device, is_off("enable-libcoprthr"), "the CPU device is off");
    note(&["with-opencl-lib"], options.is_on("enable-libocl"), "everything links libocl");
    note(&epiphany, is_off("enable-epiphany"), "--enable-epiphany is not given");
    note(&["with-fortran"], is_off("enable-fortran"), "the Fortran module is off");
}

pub fn check_layout(options: &Settings, layout: &Layout, report: &mut Report) {
    if !options.is_on("enable-user-install") {
        return;
    }
    for (name, folder) in layout.named_dirs() {
        if !folder.starts_with(&layout.prefix) {
            let place = format!("--{name} is {}", folder.display());
            let what = format!("a user install writes only below its prefix, but {place}");
            let fix = "move it below the prefix, or add --disable-user-install";
            report.problems.push(options.problem(name, what).fix(fix));
        }
    }
}
