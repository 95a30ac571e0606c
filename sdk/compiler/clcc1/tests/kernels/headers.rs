//! Where headers come from.

use crate::support::{clcc1, request, send_to};
use coprthr_abi::request::Dialect;
use std::path::Path;

/// The log of a build in `folder`, if it fails.
fn fault(folder: &Path, cpath: &str, flag: &str, dialect: Dialect, start: &str) -> Option<String> {
    let mut request = request(&format!("{start}\nkernel void k(global uint *p) {{ *p = 1; }}"));
    request.options.dialect = dialect;
    request.options.clang_flags.push(flag.into());
    let mut command = clcc1();
    command.current_dir(folder).env("CPATH", cpath).env("C_INCLUDE_PATH", cpath);
    let response = send_to(command, &request);
    response.binary.is_none().then_some(response.log)
}

fn folder_with(names: &[&str], text: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for path in names.iter().map(|name| folder.path().join(name)) {
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    folder
}

#[test]
fn standard_headers_come_neither_from_the_working_directory_nor_from_cpath() {
    let names = [
        "opencl-c-base.h",
        "opencl-c.h",
        "stdbool.h",
        "stddef.h",
        "stdcl.h",
        "features.h",
        "bits/types.h",
    ];
    let planted = folder_with(&names, "#error planted\n");
    let elsewhere = tempfile::tempdir().unwrap();
    let path = planted.path().to_str().unwrap();
    for (folder, cpath, flag) in
        [(&planted, "", "-w"), (&planted, "", "-I."), (&elsewhere, path, "-w")]
    {
        let sources = [
            (
                Dialect::Detect,
                "bool __attribute__((overloadable)) max(bool b) { return max(1, 2); }",
            ),
            (Dialect::PlainC, "#include \"stdcl.h\"\n#include <stdio.h>\nFILE *file;"),
        ];
        for (dialect, start) in sources {
            assert_eq!(fault(folder.path(), cpath, flag, dialect, start), None, "{cpath} {flag}");
        }
    }
    assert_eq!(fault(planted.path(), "", "-w", Dialect::PlainC, "#include <stddef.h>"), None);
}

#[test]
fn a_programs_own_headers_still_come_from_both() {
    let own = folder_with(&["own.h", "math.h"], "#define OWN\n");
    let elsewhere = tempfile::tempdir().unwrap();
    let cases = [
        (&own, "", "<own.h>"),
        (&own, "", "\"math.h\""),
        (&elsewhere, own.path().to_str().unwrap(), "<own.h>"),
    ];
    for (folder, cpath, name) in cases {
        let start = format!("#include {name}\n#ifndef OWN\n#error\n#endif");
        assert_eq!(fault(folder.path(), cpath, "-w", Dialect::Detect, &start), None, "{name}");
    }
}
