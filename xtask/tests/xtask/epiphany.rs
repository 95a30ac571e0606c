use crate::mock::{Mock, assert_says};
use std::collections::BTreeMap;
use xtask::build::Purpose;
use xtask::build::cargo::{Flavour, settings};

const FETCHED: &str = "/cache/epiphany-elf/bin/epiphany-elf-gcc";

fn build_settings(plan: serde_json::Value, purpose: Purpose) -> BTreeMap<&'static str, String> {
    let plan = serde_json::from_value(plan).unwrap();
    settings(&plan, purpose, Flavour::Release).into_iter().collect()
}

#[test]
fn the_simulator_s_profile_needs_only_the_toolchain() {
    let (mock, words) = (Mock::complete(), ["--profile=epiphany-sim"]);
    assert_says(
        &mock.refusal(&words),
        &["no Epiphany compiler found", "`cargo xtask fetch --profile=epiphany-sim`"],
    );
    mock.program(FETCHED, "epiphany-elf-gcc (GCC) 12.2.0");
    let (plan, said) = mock.configure(&words);
    assert!(!said.contains("eSDK"), "{said}");
    let installed = build_settings(plan.clone(), Purpose::Install);
    assert_eq!(
        [&installed["EPIPHANY"], &installed["EPIPHANY_CC"]],
        ["simulator", &mock.text(FETCHED)]
    );
    assert!(!build_settings(plan, Purpose::Package).contains_key("EPIPHANY_CC"));
}

#[test]
fn fetch_names_all_that_the_toolchain_is_built_with() {
    let outcome = Mock::complete().run("fetch", &["--profile=epiphany-sim", "--yes"]);
    assert!(!outcome.has_passed);
    assert_says(&outcome.stderr, &["build the Epiphany toolchain", "bison", "libmpc-dev"]);
}

#[test]
fn a_board_s_esdk_is_found_or_missed() {
    let mock = Mock::complete();
    mock.program(FETCHED, "epiphany-elf-gcc (GCC) 12.2.0");
    assert_says(&mock.configure(&["--enable-epiphany"]).1, &["no eSDK was found"]);
    let words = ["--enable-epiphany", "--with-esdk=my esdk"];
    assert_says(&mock.refusal(&words), &["no Epiphany SDK found", "my esdk"]);

    mock.file("/my esdk/tools/host/lib/libe-hal.so", "");
    mock.program("/my esdk/tools/e-gnu/bin/e-gcc", "e-gcc 4.8.2");
    let installed = build_settings(mock.plan(&words), Purpose::Install);
    assert_eq!([&installed["EPIPHANY"], &installed["ESDK"]], ["board", &mock.text("/my esdk")]);
    assert!(installed["EPIPHANY_CC"].ends_with("e-gnu/bin/e-gcc"));
}

#[test]
fn the_old_interfaces_are_refused_with_the_way_forward() {
    for (option, way) in
        [("--enable-old-esdk", "from 5 to"), ("--enable-emek-build", "epiphany-sim")]
    {
        let said = Mock::complete().refusal(&[option]);
        assert_says(&said, &[option, "1.6.2 itself no longer builds", way]);
    }
}
