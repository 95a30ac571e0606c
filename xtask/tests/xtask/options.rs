use crate::mock::{Mock, assert_says};
use serde_json::json;
use std::collections::BTreeMap;
use xtask::build::Purpose;
use xtask::build::cargo::{Flavour, settings};
use xtask::options::{self, Kind, TABLE};

/// Every option of COPRTHR 1.6.2's configure script, with a value that is not its default.
const OPTIONS_OF_1_6: &str = "--disable-clgl --disable-clete --enable-debug-libs --disable-clcc \
    --disable-libcoprthr --disable-libcoprthrcc --disable-libocl --enable-libclrpc \
    --disable-libcoprthr-ncpu --enable-fortran --enable-silent --enable-debug --enable-epiphany \
    --enable-emek-build --enable-old-esdk --disable-libocl-hook --enable-user-install \
    --enable-android-cross-compile --enable-mic-cross-compile --with-opencl-platform=intel \
    --with-opencl-include=/x --with-opencl-lib=/x --with-opencl-icd-path=/x --with-fortran=/x \
    --with-lib=/x --with-libelf=/x --with-libevent=/x --with-libconfig=/x \
    --with-max-clmesg-level=2 --with-default-clmesg-level=2 --with-esdk=/x --with-android-ndk=/x \
    --with-android-platform=android-14 --with-android-arch=arch-arm --with-lib-mic=/x \
    --with-libcoprthr-cc=gcc --with-libcoprthr-cxx=g++ --with-libcoprthr-model=template \
    --prefix=/x --bindir=/x --libdir=/x --includedir=/x --mandir=/x CC=/x CFLAGS=-O1";

fn build_settings(words: &[&str]) -> BTreeMap<&'static str, String> {
    let plan = serde_json::from_value(Mock::complete().plan(words)).unwrap();
    settings(&plan, Purpose::Install, Flavour::Release).into_iter().collect()
}

#[test]
fn no_option_of_1_6_is_unknown_or_silently_ignored() {
    let mock = Mock::complete();
    mock.program("/usr/bin/gfortran", "GNU Fortran 12.2.0");
    mock.file("/usr/lib/libOpenCL.so", "");
    let default = mock.plan(&[]);
    for word in OPTIONS_OF_1_6.split_whitespace() {
        let outcome = mock.run("configure", &[word, "--json"]);
        assert!(!outcome.stderr.contains("unknown option"), "{}", outcome.stderr);
        let flag = word.split('=').next().unwrap();
        let option = options::named(&options::words::positive_name(flag).0);
        let is_mentioned = outcome.stderr.contains(flag);
        let has_effect = outcome.has_passed
            && option.is_effective()
            && serde_json::from_str::<serde_json::Value>(&outcome.stdout).unwrap() != default;
        let is_already_so =
            option.default_value().is_some_and(|value| option.spelled(&value) == word);
        assert!(is_mentioned || has_effect || is_already_so, "{word}");
    }
}

#[test]
fn what_rpm_and_debhelper_pass_is_accepted() {
    let mock = Mock::complete();
    let own = xtask::probe::rust::Rust::probe().unwrap().triple;
    let rpm = "--build=OWN --host=OWN --target=OWN --program-prefix= --disable-dependency-tracking \
        --prefix=/usr --exec-prefix=/usr --bindir=/usr/bin --sbindir=/usr/sbin --sysconfdir=/etc \
        --datadir=/usr/share --includedir=/usr/include --libdir=/usr/lib64 \
        --libexecdir=/usr/libexec --localstatedir=/var --runstatedir=/run \
        --sharedstatedir=/var/lib --mandir=/usr/share/man --infodir=/usr/share/info";
    let debhelper = "--build=OWN --prefix=/usr --includedir=${prefix}/include \
        --mandir=${prefix}/share/man --infodir ${prefix}/share/info --sysconfdir=/etc \
        --localstatedir=/var --disable-silent-rules --libdir=${prefix}/lib64 --runstatedir=/run \
        --disable-maintainer-mode --disable-dependency-tracking --enable-shared";
    let expected = &mock.plan(&["--prefix=/usr", "--libdir=/usr/lib64"])["layout"];
    for (line, vendor) in [(rpm, "-redhat-"), (rpm, "-suse-"), (debhelper, "-")] {
        let line = line.replace("OWN", &own.replace("-unknown-", vendor));
        let (plan, said) = mock.configure(&Vec::from_iter(line.split_whitespace()));
        assert_eq!([&plan["layout"], &plan["is_cross"]], [expected, &json!(false)]);
        assert!(!said.contains("note:"), "{said}");
    }
    let said = mock.refusal(&["--program-prefix=my-", "--disable-shared"]);
    assert_says(&said, &["--program-prefix must be empty", "cannot be left out"]);
}

#[test]
fn the_table_is_consistent() {
    for (index, option) in TABLE.iter().enumerate() {
        assert!(
            TABLE[..index].iter().all(|earlier| earlier.name != option.name),
            "{}",
            option.name
        );
        assert_eq!(option.kind == Kind::Switch, option.name.starts_with("enable-"));
        assert!(option.kind != Kind::Switch || option.default_value().is_some());
        // The rules settle needs in one pass.
        for needed in option.needs {
            assert!(TABLE[..index].iter().any(|earlier| earlier.name == *needed), "{needed}");
        }
    }
}

#[test]
fn autoconf_spellings_agree_and_the_last_word_wins() {
    let mock = Mock::complete();
    let expected = mock.plan(&["--disable-wfv", "--enable-user-install", "--prefix=/opt/a b"]);
    for words in [
        &["--enable-wfv=no", "--enable-user_install=yes", "--prefix", "/opt/a b/"][..],
        &["--enable-wfv", "--disable-wfv", "--enable-user-install", "--prefix=/opt/x/../a b"],
        &[
            "--with-threads=3",
            "--without-threads",
            "--disable-wfv",
            "--enable-user-install",
            "--prefix=/opt/a b",
        ],
    ] {
        assert_eq!(mock.plan(words), expected, "{words:?}");
    }
}

#[test]
fn folders_follow_the_prefix_and_each_other() {
    let mock = Mock::complete();
    let layout = &mock.plan(&[])["layout"];
    assert_eq!(layout["lib"], "/usr/local/browndeer/lib");
    assert_eq!([&layout["config"], &layout["icd"]], ["/etc", "/etc/OpenCL/vendors"]);
    let layout = &mock.plan(&["--prefix=sdk", "--enable-user-install", "--libdir=${prefix}/lib64"])
        ["layout"];
    assert_eq!(layout["lib"], mock.text("/sdk/lib64"));
    assert_eq!(layout["icd"], mock.text("/sdk/etc/OpenCL/vendors"));
    assert_says(
        &mock.refusal(&["--enable-user-install", "--bindir=/usr/bin"]),
        &["only below its prefix"],
    );
    assert_says(&mock.refusal(&["--libdir=${prefx}/lib"]), &["cannot expand"]);
}

#[test]
fn settings_reach_the_build() {
    for (words, name, value) in [
        (&[][..], "DEFAULT_MESSAGE_LEVEL", "4"),
        (&["--disable-wfv"], "WFV", "0"),
        (&["--enable-wfv-split"], "WFV_SPLIT", "1"),
        (&["--enable-profiling"], "PROFILING", "1"),
        (&["--with-threads=3"], "THREADS", "3"),
        (&["--disable-libcoprthr-ncpu"], "THREADS", "1"),
        (&["--with-max-clmesg-level=2"], "MESSAGE_LEVELS", "3"),
        (&["--with-max-clmesg-level=2"], "DEFAULT_MESSAGE_LEVEL", "2"),
        (&["--enable-debug", "--with-default-clmesg-level=1"], "DEFAULT_MESSAGE_LEVEL", "7"),
        (&["--enable-debug", "--enable-silent"], "MESSAGE_LEVELS", "0"),
        (&["--with-opencl-platform=intel, nvidia"], "PLATFORMS", "intel,nvidia"),
        (&["--with-opencl-icd-path=/opt/icd"], "ICD_DIR", "/opt/icd"),
        (&["--prefix=/opt/x", "--libdir=/opt/x/lib64"], "LIB_DIR", "lib64"),
        (&["--prefix=/opt/x", "--bindir=/usr/bin"], "BIN_DIR", "/usr/bin"),
    ] {
        assert_eq!(build_settings(words)[name], value, "{words:?}");
    }
}

#[test]
fn a_default_gives_way_but_two_requests_conflict() {
    let mock = Mock::complete();
    let (plan, said) = mock.configure(&["--disable-libcoprthrcc"]);
    assert_eq!(
        [&plan["options"]["enable-clcc"], &plan["tools"]["llvm"]],
        [&json!(false), &json!(null)]
    );
    assert_says(&said, &["--enable-clcc is off"]);
    assert_says(
        &mock.refusal(&["--disable-libcoprthrcc", "--enable-clcc"]),
        &["needs --enable-libcoprthrcc"],
    );
}

#[test]
fn all_that_is_wrong_is_reported_together_and_the_last_plan_is_kept() {
    let mock = Mock::complete();
    mock.plan(&["--with-threads=5"]);
    let saved = std::fs::read(mock.path("/build/plan.json")).unwrap();
    std::fs::remove_file(mock.path("/usr/bin/cc")).unwrap();
    let words = [
        "--enable-statc",
        "--enable-threads=2",
        "--with-threads=many",
        "--disable-wfv",
        "--enable-wfv-split",
        "CFLAGS='-O",
        "--prefix",
    ];
    assert_says(
        &mock.refusal(&words),
        &[
            "the nearest is `--enable-static`",
            "the nearest is `--with-threads`",
            "a number from 0 to 4096, not `many`",
            "--enable-wfv-split needs --enable-wfv",
            "never closed",
            "--prefix needs a value",
            "apt-get install gcc",
        ],
    );
    assert_eq!(std::fs::read(mock.path("/build/plan.json")).unwrap(), saved);
}

#[test]
fn unknown_options_pass_with_a_note_when_checking_is_off() {
    let (_, said) =
        Mock::complete().configure(&["--enable-cltrace-x", "--disable-option-checking"]);
    assert_says(&said, &["`--enable-cltrace-x` has no effect"]);
}

#[test]
fn knights_corner_is_refused_with_the_way_forward() {
    let said = Mock::complete().refusal(&["--host=k1om-unknown-linux-gnu", "CC=icc"]);
    assert_says(&said, &["Rust has no target", "the machine that holds the card"]);
}

#[test]
fn the_wizard_says_that_it_needs_a_terminal() {
    assert_says(&Mock::complete().refusal(&["-i"]), &["needs a terminal"]);
}
