//! A remote device describes itself, and not the client's driver.

use crate::build;
use coprthr_tests::{Platform, Work, repository};
use std::collections::BTreeMap;

const VERSION: &str = "102f";
const EXTENSIONS: &str = "1030";
const C_VERSION: &str = "103d";
const NUMERIC_VERSION: &str = "105e";
/// Those of `cl_khr_extended_versioning`, which the client adds to every device.
const VERSIONING: [&str; 5] = [NUMERIC_VERSION, "105f", "1060", "1061", "1062"];

fn describe(work: &Work) -> BTreeMap<String, String> {
    let outcome = work.run("./describe");
    let lines = outcome.succeeds().stdout.lines().flat_map(|line| line.split_once(' '));
    lines.map(|(query, answer)| (query.into(), answer.into())).collect()
}

#[test]
#[ignore = "needs installed-sdk"]
fn an_opencl_1_2_device_keeps_its_versions_and_has_no_later_capability() {
    let work = build("describe client");
    let work = work.env("PROGRAMS", repository().join("tests/programs"));
    work.run("cc -shared -fPIC -I\"$PROGRAMS\" old_device.c -o old.so").succeeds();
    let old = work.env("OCL_ICD_VENDORS", work.path("old.so"));
    let old = old.env("DISGUISE_NAME", "Acme").env("DISGUISE_TYPE", "gpu");
    let server = old.start_server("clrpcd -p 0");
    let (direct, remote) = (describe(&old), describe(&work.through(&server)));
    assert_eq!(remote[VERSION], r"OpenCL 1.2 Acme\0");
    assert_eq!(remote[C_VERSION], r"OpenCL C 1.1 Acme\0");
    assert_eq!(remote[NUMERIC_VERSION], r"\0 @\0");
    let carried =
        r"versioning cl_khr_fp64 cl_khr_command_buffer cl_khr_command_buffer_mutable_dispatch\0";
    assert!(remote[EXTENSIONS].ends_with(carried), "{}", remote[EXTENSIONS]);
    let refused = direct.iter().filter(|(_, answer)| *answer == "refused");
    let invented: Vec<_> =
        refused.map(|(query, _)| query).filter(|query| remote[*query] != "refused").collect();
    assert_eq!(invented, VERSIONING);
    work.through(&server).run("./client").passes();
}

#[test]
#[ignore = "needs installed-sdk"]
fn an_opencl_3_device_keeps_its_language_and_its_capabilities() {
    let work = build("describe");
    for platform in [Platform::Ours, Platform::Pocl] {
        let server = work.on(platform).start_server("clrpcd -p 0");
        let (direct, remote) = (describe(&work.on(platform)), describe(&work.through(&server)));
        assert_eq!(remote[VERSION], direct[VERSION].replacen("OpenCL 3.1", "OpenCL 3.0", 1));
        // Atomics, uneven groups, collectives and generic addresses.
        for query in [C_VERSION, "1063", "1064", "1065", "1068", "1069"] {
            assert_eq!(remote[query], direct[query], "{query} on {platform:?}");
        }
        assert_eq!(remote["1053"], r"\0".repeat(8), "shared virtual memory");
    }
}
