//! The environment variables that `clcc1` reads.

use crate::support::{clcc1, request, send_to};
use coprthr_abi::request::DUMP_VARIABLE;
use coprthr_support::clang::VARIABLE as CLANG_VARIABLE;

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
    assert_eq!([files_after(""), files_after("stage")], [0, 5]);
}
