use crate::server::Server;
use crate::support::{EXAMPLES, Succeed, Tier, VERSION, assert_says, examples_in};
use crate::wine::Wine;
use std::path::Path;
use std::process::Command;

const VENDORS: &str = r"HKLM\SOFTWARE\Khronos\OpenCL\Vendors";
const PRODUCTS: &str = r"HKLM\SOFTWARE\Microsoft\Windows\CurrentVersion\Uninstall";

/// Needs no C library, so it links as a program of Microsoft's compiler would.
const BARE_PROGRAM: &str = r#"
__declspec(dllimport) void stdcl_init(void);
__declspec(dllimport) void init_stdcl(void);
__declspec(dllimport) extern void* stdcpu;
__declspec(dllimport) int clGetPlatformIDs(unsigned, void*, unsigned*);
int start(void) {
    unsigned platforms = 0;
    INIT();
    clGetPlatformIDs(0, 0, &platforms);
    return !(stdcpu && platforms == 1);
}
"#;

#[test]
#[ignore = "needs installed-sdk, slow-tier"]
fn the_msi_installs_runs_upgrades_and_removes() {
    let tier = Tier::enter("windows");
    let old = &tier.dist("windows", "msi", &["--candidate", "1"])[0];
    let new = &tier.dist("windows", "msi", &[])[0];
    let again = &tier.dist("windows", "msi", &["--locked"])[0];
    assert!(
        std::fs::read(new).unwrap() == std::fs::read(again).unwrap(),
        "the MSI is not reproducible"
    );

    let wine = Wine::start(&tier.scratch);
    let msiexec = |verb: &str, msi: &Path| {
        wine.command("msiexec").arg(verb).arg(msi).arg("/qn").status().unwrap()
    };
    let registry = |key: &str| {
        String::from_utf8_lossy(
            &wine.command("reg").args(["query", key, "/s"]).output().unwrap().stdout,
        )
        .into_owned()
    };
    let path = || {
        wine.log_off();
        wine.command("cmd").args(["/c", "path"]).text()
    };
    assert!(msiexec("/i", old).success() && msiexec("/i", new).success());
    assert!(!msiexec("/i", old).success(), "a downgrade was accepted");
    let products = registry(PRODUCTS);
    assert_eq!(products.matches("coprthr SDK").count(), 1, "{products}");
    assert_says(&products, &[&format!("coprthr SDK {VERSION}\r")]);
    assert_says(
        &registry(VENDORS),
        &[r"C:\Program Files\coprthr\bin\coprthr.dll    REG_DWORD    0x0"],
    );
    assert_eq!(path().matches(r"C:\Program Files\coprthr\bin").count(), 1);

    let tree = wine.drive().join("Program Files/coprthr");
    run_precompiled_examples(&tier, &wine, &tree);
    link_as_microsoft_does(&tier, &wine, &tree);
    explain_the_lack_of_llvm(&tier, &wine, &tree);
    compile_and_run_on_a_linux_server(&tier, &wine, &tree);

    assert!(msiexec("/x", new).success());
    assert!(!tree.exists());
    assert!(!(path() + &registry(VENDORS) + &registry(PRODUCTS)).contains("coprthr"));
}

fn mingw(tree: &Path, inputs: &[impl AsRef<std::ffi::OsStr>], program: &Path) {
    let mut cc = Command::new("x86_64-w64-mingw32-gcc");
    cc.args(inputs).arg("-I").arg(tree.join("include")).arg("-L").arg(tree.join("lib"));
    cc.args(["-lstdcl", "-o"]).arg(program).text();
}

fn run_precompiled_examples(tier: &Tier, wine: &Wine, tree: &Path) {
    for example in EXAMPLES {
        let program = tier.scratch.join(format!("{example}.exe"));
        mingw(tree, &tier.precompiled(example, "x86_64_windows").0, &program);
        let output = wine.command(&program).current_dir(&tier.scratch).text();
        assert!(example != "matvec" || output.contains("platform coprthr"), "{output}");
    }
    assert_says(
        &wine.command("clnm").current_dir(&tier.scratch).arg("matvec.o").text(),
        &["matvec"],
    );
}

fn link_as_microsoft_does(tier: &Tier, wine: &Wine, tree: &Path) {
    std::fs::write(tier.scratch.join("bare.c"), BARE_PROGRAM).unwrap();
    for init in ["stdcl_init", "init_stdcl"] {
        let mut clang = Command::new("clang-19");
        clang.current_dir(&tier.scratch).args([
            "--target=x86_64-pc-windows-msvc",
            "-c",
            "bare.c",
            "-o",
            "bare.obj",
        ]);
        clang.arg(format!("-DINIT={init}")).text();
        let mut link = Command::new("lld-link-19");
        link.current_dir(&tier.scratch).args([
            "bare.obj",
            "-entry:start",
            "-subsystem:console",
            "-out:bare.exe",
        ]);
        link.args(["stdcl.lib", "ocl.lib"].map(|name| tree.join("lib").join(name))).text();
        wine.command(tier.scratch.join("bare.exe")).text();
    }
}

fn explain_the_lack_of_llvm(tier: &Tier, wine: &Wine, tree: &Path) {
    let program = tier.scratch.join("from-source.exe");
    mingw(tree, &[examples_in(tree).join("matvec.c")], &program);
    let output = wine.command(&program).current_dir(examples_in(tree)).output().unwrap();
    assert!(!output.status.success());
    assert_says(&String::from_utf8_lossy(&output.stderr), &["LLVM 19", "its own installer"]);
}

fn compile_and_run_on_a_linux_server(tier: &Tier, wine: &Wine, tree: &Path) {
    let (server, program) = (Server::start(tier), tier.scratch.join("remote.exe"));
    mingw(tree, &[examples_in(tree).join("matvec.c")], &program);
    // Wine's processes may be elevated, and then no variable leads to an ocl.conf.
    let (settings, folder) = (["ocl.conf", "client.pem"], tree.join("etc"));
    std::fs::create_dir(&folder).unwrap();
    Command::new("cp").current_dir(&server.folder).args(settings).arg(&folder).text();
    assert_says(&wine.command(&program).current_dir(examples_in(tree)).text(), &["1024 of 1024"]);
    std::fs::remove_dir_all(folder).unwrap();
}
