//! The README's routes to a device that compiles, each in a Debian root with no clang or LLVM.

use crate::root::Root;
use crate::support::{Succeed, Tier, assert_says, user_command, workspace};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const PROFILE: &str = "linux-x86_64";
const MOST_WHEEL_BYTES: u64 = 100_000_000;
const MATVEC_RAN: [&str; 2] = ["platform coprthr", "1024 of 1024"];

const SQUARES: &str = r#"
import numpy, pyopencl as cl, pyopencl.array
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
x = cl.array.empty(queue, 1024, numpy.int32)
source = "kernel void squares(global int* x) { int i = get_global_id(0); x[i] = i * i; }"
cl.Program(context, source).build().squares(queue, x.shape, None, x.data)
print(queue.device.platform.name, x.get().sum())
"#;
const SQUARES_RAN: &str = "coprthr 357389824\n";

/// Uses each of the headers that a C compiler supplies.
const PLAIN_C: &str = "#include <coprthr.h>\n#include <float.h>\n#include <inttypes.h>\n\
    #include <iso646.h>\n#include <limits.h>\n#include <stdalign.h>\n#include <stdarg.h>\n\
    #include <stdbool.h>\n#include <stddef.h>\n#include <stdint.h>\n#include <stdnoreturn.h>\n\
    void fill(int32_t* x) { x[0] = INT_MAX; }\n";

#[test]
#[ignore = "needs installed-sdk, slow-tier, root"]
fn the_tar_file_needs_nothing_installed() {
    let tier = Tier::enter("tar-route");
    let root = root_without_llvm(&tier);
    root.add("new é", &tier.dist(PROFILE, "tar", &[]));
    fs::write(root.0.join("tmp/plain.c"), PLAIN_C).unwrap();
    let run = |script: &str| {
        let start = "cd '/tmp/new é'; . coprthr-*/share/coprthr/env.sh";
        root.enter().args(["bash", "-ec", &format!("{start}; {script}")]).text()
    };
    root.run("cd '/tmp/new é'; tar xf coprthr-*.tar.gz");
    let example = r#"cd "$COPRTHR_PATH/share/coprthr/examples/c"
        eval "cc matvec.c $(pkg-config --cflags --libs stdcl) -o /tmp/matvec"; /tmp/matvec"#;
    assert_says(&run(example), &MATVEC_RAN);
    assert_says(&run("clcc -b /tmp/plain.c -o /tmp/plain.o; clnm /tmp/plain.o"), &["fill"]);
    assert_says(&run("cldoctor"), &["clang 19 (", "lib/coprthr/llvm/bin/clang)", "a kernel ran"]);

    let needs = run("cat coprthr-*/share/doc/coprthr/REQUIREMENTS");
    assert_says(&needs, &["lib/coprthr/llvm/bin/clang: glibc 2."]);
    for (binary, needs) in needs.lines().filter_map(|line| line.split_once(": ")) {
        let minor = needs.strip_prefix("glibc 2.").and_then(|rest| rest.split('.').next());
        let minor = minor.and_then(|minor| minor.parse::<u32>().ok());
        assert!(minor.is_some_and(|minor| minor <= 17), "{binary} needs {needs}");
    }
    let licences = run("cd coprthr-*/lib/coprthr/llvm/licenses; cat */*/* */C*");
    assert_says(&licences, &["LLVM Exceptions", "GNU GENERAL PUBLIC", "RUNTIME LIBRARY EXCEPTION"]);
    fs::remove_dir_all(&root.0).unwrap();
}

#[test]
#[ignore = "needs installed-sdk, slow-tier, root"]
fn the_wheel_gives_pyopencl_a_device_and_uninstalls_whole() {
    let tier = Tier::enter("wheel-route");
    let root = root_without_llvm(&tier);
    let wheels = tier.dist(PROFILE, "wheel", &[]);
    assert!(wheels[0].to_str().unwrap().ends_with("-py3-none-manylinux_2_17_x86_64.whl"));
    assert!(wheels[0].metadata().unwrap().len() < MOST_WHEEL_BYTES);
    root.add("new", &wheels);
    root.run("apt-get update; apt-get install -y python3-venv; python3 -m venv '/tmp/my vénv'");
    let run = |script: &str| root.run(&format!("cd /tmp; . './my vénv/bin/activate'; {script}"));
    run("pip install pyopencl wheel");
    // Unlike pip, this checks every file against RECORD.
    run("wheel unpack new/*.whl --dest unpacked");
    let listing = "find 'my vénv' -name __pycache__ -prune -o -print | sort";
    let before = run(listing);

    run("pip install pyopencl new/coprthr-*.whl");
    assert_eq!(run("python squares.py"), SQUARES_RAN);
    assert_says(&run("command -v clcc; cldoctor"), &["my vénv/bin/clcc", "a kernel ran"]);
    let example = r#"sdk=$(python -m coprthr); cd "$sdk/share/coprthr/examples/c"
        cc matvec.c -I"$sdk/include" -L"$sdk/lib" -Wl,-rpath,"$sdk/lib" -lstdcl -locl -lm -o /tmp/m
        /tmp/m; clcc matvec.cl -o /tmp/m.o; cltrace -2 /tmp/m 2>&1"#;
    assert_says(&run(example), &[&MATVEC_RAN[..], &["clforka("]].concat());

    run("pip uninstall -y coprthr");
    assert_eq!(run(listing), before);
    fs::remove_dir_all(&root.0).unwrap();
}

#[test]
#[ignore = "needs installed-sdk, slow-tier, root"]
fn the_conda_package_registers_the_driver_in_its_environment() {
    let tier = Tier::enter("conda-route");
    let root = root_without_llvm(&tier);
    add_micromamba(&root);
    let channel = &tier.dist(PROFILE, "conda", &[])[0];
    Command::new("cp").arg("-r").arg(channel).arg(root.0.join("tmp")).text();
    root.run("cd /tmp; micromamba create -y -n cl -c ./conda -c conda-forge coprthr pyopencl");
    let run = |command: &str| root.run(&format!("cd /tmp; micromamba run -n cl {command}"));
    assert_eq!(run("python squares.py"), SQUARES_RAN);
    assert_says(&run("cldoctor"), &["envs/cl/bin/clang-19)", "a kernel ran"]);
    let example = r#"sh -ec 'cd $CONDA_PREFIX/share/coprthr/examples/c
        export PKG_CONFIG_PATH=$CONDA_PREFIX/lib/pkgconfig
        cc matvec.c $(pkg-config --cflags --libs stdcl) -o /tmp/matvec; /tmp/matvec'"#;
    assert_says(&run(example), &MATVEC_RAN);

    root.run("micromamba remove -y -n cl coprthr");
    assert_eq!(run(r#"sh -c 'find $CONDA_PREFIX ! -type d -path "*coprthr*"'"#), "");
    fs::remove_dir_all(&root.0).unwrap();
}

/// The root has no apt either, so `fetch --user` must go through conda-forge.
#[test]
#[ignore = "needs installed-sdk, slow-tier, root, clean-checkout"]
fn the_tool_installed_from_git_builds_the_sdk_anywhere() {
    let tier = Tier::enter("git-route");
    let root = root_without_llvm(&tier);
    add_micromamba(&root);
    let commit = Command::new("git").current_dir(workspace()).args(["rev-parse", "HEAD"]).text();
    let mut install = user_command(env!("CARGO"));
    install.args(["install", "--locked", "--debug", "coprthr-sdk", "--rev", commit.trim()]);
    install.arg("--git").arg(format!("file://{}", workspace().display()));
    // xtask's dependencies are already built there.
    install.arg("--target-dir").arg(Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name(""));
    install.arg("--root").arg(root.0.join("usr/local")).text();

    let script = r#"rm /usr/bin/apt-get; cd /srv
        export PATH=/opt/rust/bin:/usr/local/bin:$PATH CARGO_NET_OFFLINE=true
        export CARGO_PROFILE_RELEASE_OPT_LEVEL=0
        ! coprthr-sdk configure 2>&1 || exit
        coprthr-sdk fetch --user --yes --without-bundled-llvm
        coprthr-sdk configure --prefix=~/coprthr --enable-user-install --disable-libclrpc
        coprthr-sdk install --locked
        rm -r ~/.cache/coprthr-xtask/source-*
        . ~/coprthr/share/coprthr/env.sh; cd ~/coprthr/share/coprthr/examples/c
        cc matvec.c $(pkg-config --cflags --libs stdcl) -o /tmp/matvec; /tmp/matvec"#;
    let said = with_rust(&root).args(["bash", "-ec", script]).text();
    assert_says(&said, &["no clang found", "run `coprthr-sdk fetch`"]);
    assert_says(&said, &MATVEC_RAN);
    fs::remove_dir_all(&root.0).unwrap();
}

fn root_without_llvm(tier: &Tier) -> Root {
    let root = Root::copy_of_bare(&tier.scratch.join("root"));
    assert_eq!(root.run("find /usr /opt -name 'clang*' -o -name 'libLLVM*'"), "");
    // pip and micromamba must trust what they trust outside.
    let certificates = "etc/ssl/certs/ca-certificates.crt";
    fs::copy(Path::new("/").join(certificates), root.0.join(certificates)).unwrap();
    fs::write(root.0.join("etc/pip.conf"), format!("[global]\ncert = /{certificates}\n")).unwrap();
    fs::write(root.0.join("tmp/squares.py"), SQUARES).unwrap();
    root
}

fn add_micromamba(root: &Root) {
    let program = Command::new("sh").args(["-c", "command -v micromamba"]).text();
    fs::copy(program.trim_end(), root.0.join("usr/bin/micromamba")).unwrap();
}

/// Enters the root with this machine's Rust and downloaded crates, which it can only read.
fn with_rust(root: &Root) -> Command {
    let sysroot = Command::new("rustc").args(["--print", "sysroot"]).text();
    let usual_home = || std::env::home_dir().unwrap().join(".cargo");
    let cargo_home = std::env::var_os("CARGO_HOME").map_or_else(usual_home, PathBuf::from);
    let script = r#"lend() { mkdir -p "$2"; mount --bind -o ro "$1" "$2"; }
        lend "$1" "$0/opt/rust"; lend "$2/registry" "$0/tmp/.cargo/registry"; shift 2; exec "$@""#;
    let (enter, mut command) = (root.enter(), Command::new("unshare"));
    command.env_clear().envs(enter.get_envs().filter_map(|(name, value)| Some((name, value?))));
    command.args(["--mount", "sh", "-ec", script]).arg(&root.0).arg(sysroot.trim_end());
    command.arg(cargo_home).arg(enter.get_program()).args(enter.get_args());
    command
}
