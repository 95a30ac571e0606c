//! libocl: `ocl.conf`, the stock loaders' variables, and standing in for libOpenCL.

use coprthr_tests::{Work, skip};

const POCL: &str = "platforms = ( { platform = \"pocl\"; lib = \"libpocl.so.2\"; } );";
const OURS: &str = "platforms = ( { platform = \"coprthr\"; lib = \"libcoprthr_opencl.so\"; } );";

fn build() -> Option<Work> {
    let work = Work::with(&["loader"])?;
    let line = "cc -Wall -Werror platforms.c $LIB -locl; cc -shared -fPIC twins.c -o twins.so
        mkdir system vendors; cp /etc/OpenCL/vendors/pocl.icd system; printf '%s\\r\\n' \"$PWD/twins.so\" >vendors/twins.icd";
    work.run(line).prints("");
    Some(work)
}

fn with_conf(work: &Work, path: &str, text: &str) {
    work.write(path, text);
    work.run(&format!("chmod 644 {path}")).succeeds();
}

#[test]
fn by_default_it_offers_our_platform_and_then_the_systems() {
    let Some(work) = build() else { return };
    work.run("./a.out").prints("coprthr;Portable;");
    // A moved tree, with no ocl.conf at all.
    work.run("mkdir -p 'my sdk/lib'; cp -P .sdk/lib/lib*.so* 'my sdk/lib'; LD_LIBRARY_PATH=\"$PWD/my sdk/lib\" ./a.out").prints("coprthr;Portable;");
}

#[test]
fn the_first_file_in_the_search_order_is_the_only_one() {
    let Some(work) = build() else { return };
    let work = work.env("COPRTHR_PATH", work.path("root"));
    let files = ["root/ocl.conf", "home/.ocl.conf", "home/ocl.conf", ".ocl.conf", "ocl.conf"];
    for (file, (text, expected)) in
        files.into_iter().zip([(POCL, "Portable;"), (OURS, "coprthr;")].into_iter().cycle())
    {
        with_conf(&work, file, text);
        work.run("./a.out").prints(expected);
    }
}

#[test]
fn platforms_come_before_folders_and_none_comes_twice() {
    let Some(work) = build() else { return };
    for (text, expected) in [
        (
            format!("icd_dirs = [ \"vendors\", \"system\", \"missing\" ];\n{POCL}"),
            "Portable;one;two;",
        ),
        (OURS.replace("_opencl", ""), "coprthr;"),
        (OURS.replace("_opencl", "-e") + "clrpc = { enable = \"no\"; }", "coprthr;"),
        (format!("{POCL} defaults = \"yes\""), "Portable;coprthr;"),
        ("platforms = ();".into(), ""),
    ] {
        with_conf(&work, "ocl.conf", &text);
        work.run("./a.out").prints(expected);
    }
}

#[test]
fn the_stock_loaders_variables_work() {
    let Some(work) = build() else { return };
    for (variables, expected) in [
        ("OCL_ICD_VENDORS=system", "Portable;"),
        ("OCL_ICD_VENDORS=pocl.icd", "Portable;"),
        ("OCL_ICD_VENDORS=./system/pocl.icd", "Portable;"),
        ("OCL_ICD_VENDORS=libpocl.so.2", "Portable;"),
        ("OCL_ICD_VENDORS=home", ""),
        ("OCL_ICD_FILENAMES=libpocl.so.2:./twins.so", "Portable;one;two;coprthr;"),
    ] {
        work.run(&format!("{variables} ./a.out")).prints(expected);
    }
}

#[test]
fn faults_are_named_and_survived() {
    let Some(work) = build() else { return };
    with_conf(&work, "ocl.conf", "# comment\n\nplatforms = ( { platform = \"x\" lib } );");
    work.run("./a.out")
        .succeeds()
        .says("coprthr;Portable;")
        .complains("./ocl.conf:3: expected '=' after lib");

    work.run("head -c 300 twins.so >cut.so").succeeds();
    let entries =
        ["libmissing.so", "./cut.so", "./platforms.c", "libm.so.6", "libocl.so", "libpocl.so.2"];
    let entries = entries.map(|library| format!("{{ platform = \"x\"; lib = \"{library}\" }},"));
    with_conf(&work, "ocl.conf", &format!("platforms = ({})", entries.concat()));
    let outcome = work.run("./a.out");
    assert_eq!(
        (&*outcome.succeeds().stdout, outcome.stderr.matches("is skipped").count()),
        ("Portable;", 5)
    );
}

#[test]
fn a_file_that_others_can_write_does_not_choose_libraries() {
    let Some(work) = build() else { return };
    work.write("ocl.conf", POCL);
    for mode in ["664", "646"] {
        work.run(&format!("chmod {mode} ocl.conf; ./a.out"))
            .succeeds()
            .says("coprthr;")
            .complains("chmod go-w");
    }
}

#[test]
fn nor_does_another_users_file_nor_anything_under_setgid() {
    let Some(work) = build() else { return };
    if work.run("id -u").stdout != "0\n" {
        return skip("only root can give files away");
    }
    with_conf(&work, "ocl.conf", "icd_dirs = [\"vendors\"]; defaults = \"yes\"");
    work.run("./a.out").says("one;two;");
    work.run("cc platforms.c $LIB -locl -Wl,-rpath,\"$PREFIX/lib\" -o raised; chgrp 65534 raised; chmod g+s raised").succeeds();
    work.run("cp ocl.conf home; OCL_ICD_FILENAMES=./twins.so ./raised; rm home/ocl.conf")
        .succeeds()
        .says("Portable;")
        .never_mentions("one;");
    work.run("chown 65534 ocl.conf; ./a.out")
        .succeeds()
        .never_mentions("one;")
        .complains("it must be yours");
}

#[test]
fn it_stands_in_for_the_systems_loader() {
    let Some(work) = build() else { return };
    let symbols = |library: &str| {
        work.run(&format!("nm -D --defined-only -j {library} | sort")).succeeds().stdout.clone()
    };
    let ours = symbols(".sdk/lib/libocl.so");
    for symbol in symbols("$(cc -print-file-name=libOpenCL.so)").lines() {
        assert!(ours.lines().any(|own| own == symbol), "{symbol} is missing");
    }
    let outcome = work.run("ln -s .sdk/lib/libocl.so libOpenCL.so.1; LD_LIBRARY_PATH=.:$LD_LIBRARY_PATH COPRTHR_PATH=$PREFIX clinfo");
    outcome
        .succeeds()
        .says("libocl")
        .says("coprthr")
        .says("Portable Computing Language")
        .never_mentions("no version information");
}
