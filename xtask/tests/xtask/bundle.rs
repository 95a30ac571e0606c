//! The compiler that packages carry, fetched through a stand-in for micromamba.

use crate::mock::{Mock, assert_says, everything};
use serde_json::json;
use std::process::Command;
use xtask::files;
use xtask::process::Run;

const FETCHED: &str = "/cache/bundled-llvm-19-linux-x86_64";

/// Lays a package out as micromamba's cache does, with the record that an environment gets.
fn package(mock: &Mock, name: &str, licence: &str, files: &[&str]) {
    let folder = format!("/pkgs/{name}");
    mock.file(&format!("{folder}/info/licenses/COPYING"), format!("terms of {name}"));
    mock.file(&format!("{folder}/info/about.json"), "{}");
    let record = json!({
        "name": name, "version": "1", "build": "0", "license": licence, "sha256": "00",
        "files": files, "extracted_package_dir": mock.path(&folder),
    });
    mock.file(&format!("/records/{name}.json"), record.to_string());
}

fn library(mock: &Mock, path: &str, needed: &[&str]) {
    let file = mock.path(&format!("/pkgs/{path}"));
    files::create_dir(file.parent().unwrap()).unwrap();
    let mut cc = Command::new("cc");
    cc.args(["-shared", "-nostdlib", "-g", "-Wl,--no-as-needed", "-o"]).arg(&file);
    cc.arg(format!("-Wl,-soname,{}", file.file_name().unwrap().display()));
    cc.args(needed.iter().map(|path| mock.path(&format!("/pkgs/{path}"))));
    mock.file(
        "/f.c",
        "static int hidden_name(void) { return 1; } int f(void) { return hidden_name(); }",
    );
    cc.arg(mock.path("/f.c")).read().unwrap();
}

fn with_channel() -> Mock {
    let mock = Mock::complete();
    library(&mock, "libgcc/lib/libgcc_s.so.1", &[]);
    library(&mock, "libgcc/lib/libunused.so.1", &[]);
    library(&mock, "libllvm19/lib/libLLVM.so.19.1", &["libgcc/lib/libgcc_s.so.1"]);
    library(&mock, "clang-19/bin/clang-19", &["libllvm19/lib/libLLVM.so.19.1"]);
    for header in ["opencl-c-base.h", "stdint.h", "immintrin.h"] {
        mock.file(&format!("/pkgs/clang-19/lib/clang/19/include/{header}"), "");
    }
    package(&mock, "libgcc", "GPL-3.0-only", &["lib/libgcc_s.so.1", "lib/libunused.so.1"]);
    package(&mock, "libllvm19", "Apache-2.0", &["lib/libLLVM.so.19.1"]);
    package(&mock, "clang-19", "Apache-2.0", &["bin/clang-19"]);
    package(&mock, "make", "GPL-3.0-or-later", &["bin/make"]);
    let script = r#"while [ "$1" != --prefix ]; do shift; done
        [ "$CONDA_SUBDIR" = linux-64 ] && cp "${0%/*}"/../../records/* "$2/conda-meta""#;
    mock.script("/usr/bin/micromamba", script);
    mock
}

#[test]
fn only_what_clang_loads_is_kept_with_its_licences() {
    let mock = with_channel();
    let said = mock.run("fetch", &["--yes"]).stderr;
    assert!(!said.contains("note:"), "{said}");
    let mut kept = everything(&mock.path(FETCHED));
    kept.retain(|path| mock.path(FETCHED).join(path).is_file());
    let expected = "bin/clang lib/clang/19/include/opencl-c-base.h lib/clang/19/include/stdint.h \
        lib/libLLVM.so.19.1 lib/libgcc_s.so.1 licenses/README licenses/clang-19/COPYING \
        licenses/libgcc/COPYING licenses/libllvm19/COPYING";
    assert_eq!(kept.join(" "), expected);
    let read = |path| files::read(&mock.path(FETCHED).join(path)).unwrap();
    assert_eq!(read("licenses/libgcc/COPYING"), b"terms of make");
    assert!(!String::from_utf8_lossy(&read("bin/clang")).contains("hidden_name"));
    mock.plan(&[&format!("--with-bundled-llvm={}", mock.text(FETCHED))]);
}

#[test]
fn fetch_says_why_there_is_no_compiler_and_leaves_no_part_of_one() {
    let mock = with_channel();
    let fetch = |words: &[&str]| {
        let outcome = mock.run("fetch", words);
        assert!(outcome.has_passed && !mock.path(FETCHED).exists(), "{}", outcome.stderr);
        outcome.stderr
    };
    assert_says(&fetch(&[]), &["without a yes", "packages without a compiler"]);
    assert!(!fetch(&["--yes", "--without-bundled-llvm"]).contains("clang"));
    files::remove(&mock.path("/records/libllvm19.json")).unwrap();
    assert_says(&fetch(&["--yes"]), &["no package has lib/libLLVM.so.19.1"]);
    files::remove(&mock.path("/usr/bin/micromamba")).unwrap();
    assert_says(&fetch(&["--yes"]), &["put micromamba", "packages without a compiler"]);
}

#[test]
fn a_folder_that_is_no_compiler_is_refused() {
    let mock = Mock::complete();
    let refusal = mock.refusal(&["--with-bundled-llvm=usr/lib/llvm-19"]);
    assert_says(&refusal, &["has no lib/clang/*/include/opencl-c-base.h", "--with-bundled-llvm"]);
}
