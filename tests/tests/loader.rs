//! libocl: `ocl.conf`, the stock loaders' variables, and standing in for libOpenCL.

use coprthr_tests::Work;
use std::net::TcpListener;

const POCL: &str = "platforms = ( { platform = \"pocl\"; lib = \"libpocl.so.2\"; } );";
const OURS: &str = "platforms = ( { platform = \"coprthr\"; lib = \"libcoprthr_opencl.so\"; } );";

fn build() -> Work {
    let work = Work::with(&["loader"]);
    let line = "cc -Wall -Werror platforms.c $LIB -locl; cc -shared -fPIC twins.c -o twins.so
        mkdir system vendors; cp /etc/OpenCL/vendors/pocl.icd system; printf '%s\\r\\n' \"$PWD/twins.so\" >vendors/twins.icd";
    work.run(line).prints("");
    work
}

fn with_conf(work: &Work, path: &str, text: &str) {
    work.write(path, text);
    work.run(&format!("chmod 644 {path}")).succeeds();
}

#[test]
#[ignore = "needs installed-sdk"]
fn by_default_it_offers_our_platform_and_then_the_systems() {
    let work = build();
    work.run("./a.out").prints("coprthr;Portable;");
    // A moved tree, with no ocl.conf at all.
    work.run("mkdir -p 'my sdk/lib'; cp -P .sdk/lib/lib*.so* 'my sdk/lib'; LD_LIBRARY_PATH=\"$PWD/my sdk/lib\" ./a.out").prints("coprthr;Portable;");
}

#[test]
#[ignore = "needs installed-sdk"]
fn the_first_file_in_the_search_order_is_the_only_one() {
    let work = build();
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
#[ignore = "needs installed-sdk"]
fn platforms_come_before_folders_and_none_comes_twice() {
    let work = build();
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
        work.run("COPRTHR_OCL_CONF=ocl.conf ./a.out").prints(expected);
    }
}

#[test]
#[ignore = "needs installed-sdk"]
fn the_stock_loaders_variables_work() {
    let work = build();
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
#[ignore = "needs installed-sdk"]
fn faults_are_named_and_survived() {
    let work = build();
    with_conf(&work, "ocl.conf", "# comment\n\nplatforms = ( { platform = \"x\" lib } );");
    work.run("./a.out")
        .succeeds()
        .says("coprthr;Portable;")
        .complains("./ocl.conf:3: expected '=' after lib");

    with_conf(&work, "ocl.conf", "");
    work.run("./a.out").succeeds().complains("ocl.conf:1: it has no setting");

    work.run("head -c 300 twins.so >cut.so").succeeds();
    let entries =
        ["libmissing.so", "./cut.so", "./platforms.c", "libm.so.6", "libocl.so", "libpocl.so.2"];
    let entries = entries.map(|library| format!("{{ platform = \"x\"; lib = \"{library}\" }},"));
    with_conf(&work, "ocl.conf", &format!("platforms = ({})", entries.concat()));
    let outcome = work.run("COPRTHR_OCL_CONF=ocl.conf ./a.out");
    assert_eq!(
        (&*outcome.succeeds().stdout, outcome.stderr.matches("is skipped").count()),
        ("Portable;", 5)
    );
}

#[test]
#[ignore = "needs installed-sdk"]
fn a_file_in_the_working_directory_only_chooses_among_what_is_installed() {
    let work = build();
    let platform =
        |library: &str| format!("platforms = ({{ platform = \"x\"; lib = \"{library}\" }})\n");
    work.run("cp twins.so libpocl.so.2").succeeds();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    with_conf(&work, "part.conf", &platform("./twins.so"));
    for (text, place) in [
        (platform("./twins.so"), "ocl.conf:1: ./twins.so"),
        (platform("./libpocl.so.2"), "ocl.conf:1: ./libpocl.so.2"),
        (platform("libm.so.6"), "ocl.conf:1: libm.so.6"),
        ("\nicd_dirs = [\"vendors\"]".into(), "ocl.conf:2: vendors"),
        ("@include \"part.conf\"\n".into(), "part.conf:1: ./twins.so"),
        (
            format!("clrpc = {{ enable = true; servers = {{ url = \"{address}\" }} }}"),
            &format!("ocl.conf:1: the server {address}"),
        ),
    ] {
        for (rest, expected) in [("", "coprthr;Portable;"), (POCL, "Portable;")] {
            with_conf(&work, "ocl.conf", &format!("{text} {rest}"));
            let outcome = work.run("./a.out");
            outcome
                .succeeds()
                .complains(&format!("{place} is skipped"))
                .complains("COPRTHR_OCL_CONF");
            assert_eq!(outcome.stdout, expected, "{text}");
        }
    }
    listener.set_nonblocking(true).unwrap();
    assert!(listener.accept().is_err());

    // What the user's own file offers is installed too.
    with_conf(&work, "home/ocl.conf", "icd_dirs = [\"../vendors\"]");
    for (text, expected) in [
        (platform("./twins.so") + OURS, "one;two;coprthr;"),
        ("icd_dirs = [\".vendors\", \"vendors\"]".into(), "Portable;one;two;"),
    ] {
        with_conf(&work, "ocl.conf", &text);
        work.run("./a.out").prints(expected);
    }
}

#[test]
#[ignore = "needs installed-sdk"]
fn the_home_folders_file_is_the_users_own_also_when_they_work_there() {
    let work = build();
    work.write("home/ocl.conf", format!("@include \"more/twins.conf\"\n{OURS}"));
    work.write(
        "home/more/twins.conf",
        "platforms = { platform = \"x\"; lib = \"../../twins.so\" }",
    );
    work.run("chmod -R g+w,o-w home; ./a.out; cd home; ../a.out")
        .prints("one;two;coprthr;one;two;coprthr;");
    work.run("chmod o+w home/ocl.conf; ./a.out").succeeds().says("coprthr;").complains("chmod o-w");
    work.run("COPRTHR_OCL_CONF=absent ./a.out")
        .succeeds()
        .says("coprthr;")
        .complains("absent is ignored");
}

#[test]
#[ignore = "needs installed-sdk"]
fn gpus_come_first_unless_an_order_is_stated() {
    let work = build();
    let work =
        work.with_vendor("Acme", "gpu").env("OCL_ICD_VENDORS", "").env("OCL_ICD_FILENAMES", "");
    work.run("rm .vendors/*; echo \"$PWD/disguise.so\" >.vendors/z.icd; cp vendors/* .vendors")
        .succeeds();
    work.run("echo \"$PREFIX/lib/libcoprthr_opencl.so\" >.vendors/coprthr.icd").succeeds();
    work.run("./a.out").prints("Acme;coprthr;one;two;");
    work.run("DISGUISE_TYPE=acc ./a.out").prints("coprthr;one;two;Acme;");
    work.run("OCL_ICD_PLATFORM_SORT=none ./a.out").prints("coprthr;one;two;Acme;");
    for (text, expected) in [
        (&*format!("{OURS} defaults = true"), "coprthr;Acme;one;two;"),
        ("icd_dirs = [\"../.vendors\"]", "Acme;coprthr;one;two;"),
        ("icd_dirs = [\"../vendors\", \"../.vendors\"]", "one;two;Acme;coprthr;"),
    ] {
        with_conf(&work, "home/ocl.conf", text);
        work.run("./a.out").prints(expected);
    }
}

#[test]
#[ignore = "needs installed-sdk"]
fn an_icd_file_that_cannot_be_read_is_named() {
    let work = build();
    for (make, reason) in [
        ("touch", "it is empty"),
        ("mkdir", "it is not a regular file"),
        ("ln -s absent", "No such file"),
        ("truncate -s 1G", "it is larger than 64 KiB"),
        ("echo libpocl.so.2 | iconv -t UTF-16LE >", "it is not plain text; save it as UTF-8"),
    ] {
        let outcome = work.run(&format!("rm -rf .vendors/a.icd; {make} .vendors/a.icd; ./a.out"));
        outcome
            .succeeds()
            .says("coprthr;Portable;")
            .complains(&format!("a.icd is skipped: {reason}"));
    }
    work.run("OCL_ICD_VENDORS=libabsent.so ./a.out").succeeds().complains("libabsent.so");
}

#[test]
#[ignore = "needs installed-sdk"]
fn a_file_that_others_can_write_does_not_choose_libraries() {
    let work = build();
    work.write("ocl.conf", POCL);
    for mode in ["664", "646"] {
        work.run(&format!("chmod {mode} ocl.conf; ./a.out"))
            .succeeds()
            .says("coprthr;")
            .complains("chmod go-w");
    }
}

#[test]
#[ignore = "needs installed-sdk, root"]
fn nor_does_another_users_file_nor_anything_under_setgid() {
    let work = build();
    assert_eq!(work.run("id -u").stdout, "0\n", "only root can give files away");
    with_conf(&work, "ocl.conf", "icd_dirs = [\"vendors\"]; defaults = \"yes\"");
    work.run("COPRTHR_OCL_CONF=ocl.conf ./a.out").says("one;two;");
    work.run("cc platforms.c $LIB -locl -Wl,-rpath,\"$PREFIX/lib\" -o raised; chgrp 65534 raised; chmod g+s raised").succeeds();
    work.run("cp -R ocl.conf vendors home; COPRTHR_OCL_CONF=ocl.conf OCL_ICD_FILENAMES=./twins.so ./raised; rm home/ocl.conf")
        .succeeds()
        .says("Portable;")
        .never_mentions("one;");
    work.run("chown 65534 ocl.conf; ./a.out")
        .succeeds()
        .never_mentions("one;")
        .complains("it must be yours");
}

#[test]
#[ignore = "needs installed-sdk"]
fn it_stands_in_for_the_systems_loader() {
    let work = build();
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

#[test]
#[ignore = "needs installed-sdk"]
fn the_driver_links_without_a_loader_and_libcoprthr_hides_none() {
    let work = build();
    work.run("cc direct.c $INC $LIB -lcoprthr_opencl -o direct; OCL_ICD_VENDORS=absent ./direct")
        .passes();
    work.run("ldd direct").never_mentions("libocl").never_mentions("libOpenCL");
    let calls = |library: &str| {
        let list = "cut -d@ -f1 | grep ^cl | grep -v clIcd | sort";
        work.run(&format!("nm -D --defined-only -j .sdk/lib/{library} | {list}")).stdout.clone()
    };
    assert_eq!(calls("libcoprthr_opencl.so"), calls("libocl.so"));
    work.run("cc platforms.c $INC $LIB -lcoprthr -locl -o both; ./both")
        .says("coprthr;")
        .says("Portable;");
}
