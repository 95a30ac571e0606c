//! The environment variables that `clcc1` reads.

use crate::support::{clcc1, request, send_to};
use coprthr_abi::request::{DUMP_VARIABLE, REQUEST, TIME_PREFIX, TIME_VARIABLE, VERIFY_VARIABLE};
use coprthr_support::llvm::CLANG_VARIABLE;
use std::io::{Seek, Write};

#[test]
fn an_empty_variable_counts_as_unset() {
    let folder = tempfile::tempdir().unwrap();
    let files_after = |dump: &str| {
        let mut command = clcc1();
        command.current_dir(&folder).env(DUMP_VARIABLE, dump);
        // A clang that was chosen for the tests may be the only one.
        command.env(CLANG_VARIABLE, std::env::var_os(CLANG_VARIABLE).unwrap_or_default());
        let response = send_to(command, &request("kernel void k(global int *p) { *p = 1; }"));
        assert!(response.binary.is_some(), "{}", response.log);
        folder.path().read_dir().unwrap().count()
    };
    assert_eq!([files_after(""), files_after("stage")], [0, 6]);
}

/// The answer to one build, and each stage that was timed with its milliseconds.
fn timed(time: &str, verify: &str) -> (Vec<u8>, Vec<(String, f64)>) {
    let mut input = tempfile::tempfile().unwrap();
    input
        .write_all(
            &REQUEST.encode(&request("kernel void k(global int *p) { p[get_global_id(0)] = 1; }")),
        )
        .unwrap();
    input.rewind().unwrap();
    let output = clcc1()
        .env(TIME_VARIABLE, time)
        .env(VERIFY_VARIABLE, verify)
        .stdin(input)
        .output()
        .unwrap();
    let stage = |line: &str| {
        let (time, name) = line.strip_prefix(TIME_PREFIX).unwrap().split_once(" ms  ").unwrap();
        (name.to_owned(), time.trim().parse().unwrap())
    };
    (output.stdout, String::from_utf8(output.stderr).unwrap().lines().map(stage).collect())
}

#[test]
fn the_timers_list_each_stage_once_and_change_no_answer() {
    let ((plain, none), (answer, times)) = (timed("0", "0"), timed("1", "0"));
    assert!(none.is_empty() && answer == plain);
    let names = Vec::from_iter(times.iter().map(|(name, _)| name.as_str()));
    assert_eq!(
        names.join(", "),
        "clang, link built-ins, inline and simplify, read, specialise, arrays, regions, addresses, \
         chains, plan, widen, report, emit, clean up, machine code, prelink, total"
    );
    let (total, stages) = times.split_last().unwrap();
    let sum: f64 = stages.iter().map(|(_, time)| time).sum();
    assert!(total.1 > 0.0 && (sum - total.1).abs() < 0.2, "{times:?}");
}

#[test]
fn the_verifiers_run_when_asked_and_change_no_answer() {
    let [(off, unchecked), (on, checked)] = ["0", "1"].map(|verify| timed("1", verify));
    let verified = |times: &[(String, f64)]| times.iter().any(|(name, _)| name == "verify");
    assert!(!verified(&unchecked) && verified(&checked) && off == on);
}
