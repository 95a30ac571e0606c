use crate::mock::{Mock, assert_says};
use serde_json::{Value, json};

#[test]
fn each_sdk_is_found_with_its_version() {
    let mock = Mock::complete();
    mock.program("/usr/bin/g++", "g++ (Debian 12.2.0-14+deb12u1) 12.2.0");
    mock.program("/usr/bin/gfortran", "GNU Fortran (GCC 4.0) 13.1.0");
    for (path, content) in [
        ("/opt/rocm/.info/version", "6.1.2-119\n"),
        ("/opt/AMDAPPSDK-3.0/include/CL/cl.h", ""),
        ("/usr/local/cuda/version.json", "{\n \"cuda\" : {\n  \"version\" : \"12.4.1\"\n }\n}"),
        ("/opt/intel/oneapi/compiler/2024.1/lib/libintelocl.so", ""),
        ("/opt/intel/opencl-1.2/lib64/libintelocl.so", ""),
        ("/opt/adapteva/esdk.2016.11/tools/host.armv7l/lib/libe-hal.so", ""),
        ("/opt/mpss/3.8.6/sysroots/k1om-mpss-linux/x", ""),
        ("/opt/android-ndk-r26/toolchains/x", ""),
        ("/opt/android-ndk-r26/source.properties", "Pkg.Desc = NDK\r\nPkg.Revision = 26.3.115\r\n"),
        ("/etc/OpenCL/vendors/pocl.icd", "libpocl.so.2.10.0\n"),
    ] {
        mock.file(path, content);
    }
    xtask::files::symlink("esdk.2016.11", &mock.path("/opt/adapteva/esdk")).unwrap();
    let findings: Vec<Value> =
        serde_json::from_str(&mock.run("probe", &["--json"]).stdout).unwrap();
    let finding = |name: &str| findings.iter().find(|finding| finding["name"] == name).expect(name);
    for (name, version) in [
        ("C compiler", "12.2.0"),
        ("C++ compiler", "12.2.0"),
        ("Fortran compiler", "13.1.0"),
        ("clang", "19.1.7"),
        ("OpenCL headers", "1.2"),
        ("AMD ROCm", "6.1.2"),
        ("AMD APP SDK", "3.0"),
        ("NVIDIA CUDA", "12.4.1"),
        ("Intel oneAPI", "2024.1"),
        ("Intel OpenCL SDK", "1.2"),
        ("Epiphany SDK", "2016.11"),
        ("Intel MPSS", "3.8.6"),
        ("Android NDK", "26.3.115"),
        ("pocl.icd", "2.10.0"),
    ] {
        assert_eq!(finding(name)["version"], version, "{name}");
    }
    assert_eq!(finding("OpenCL loader")["path"], Value::Null);
    assert_says(&finding("OpenCL loader")["looked"].to_string(), &["usr/lib64/libOpenCL.so"]);
}

#[test]
fn the_platform_order_is_that_of_the_vendors_present() {
    let mock = Mock::complete();
    mock.file("/etc/OpenCL/vendors/intel64.icd", "libintelocl.so");
    mock.file("/etc/OpenCL/vendors/atiocl64.icd", "libamdocl64.so");
    assert_eq!(mock.plan(&[])["platforms"], json!(["amdapp", "coprthr", "intel"]));
}

#[test]
fn an_absent_vendor_is_noted_but_a_wrong_path_is_an_error() {
    let mock = Mock::complete();
    assert_says(&mock.configure(&["--profile=nvidia"]).1, &["no NVIDIA OpenCL driver"]);
    assert_says(&mock.configure(&["--with-opencl-platform=nvida"]).1, &["the nearest is `nvidia`"]);
    let said = mock.refusal(&[
        "--profile=nvidia",
        "--with-opencl-include=cuda/inc",
        "--with-opencl-lib=cuda/lib",
    ]);
    assert_says(&said, &["CL/cl.h", "cuda/inc", "cuda/lib/libOpenCL.so"]);
}

#[test]
fn without_libocl_the_preferred_vendor_supplies_headers_and_library() {
    let mock = Mock::complete();
    mock.file("/usr/local/cuda/include/CL/cl.h", "");
    mock.file("/usr/local/cuda/lib64/libOpenCL.so", "");
    let tools = &mock.plan(&["--profile=nvidia", "--disable-libocl"])["tools"];
    assert_eq!(tools["opencl_include"], mock.text("/usr/local/cuda/include"));
    assert_eq!(tools["opencl_library"], mock.text("/usr/local/cuda/lib64/libOpenCL.so"));
    assert_eq!(
        mock.plan(&["--profile=nvidia"])["tools"]["opencl_include"],
        mock.text("/usr/include")
    );
}

#[test]
fn a_vendors_headers_serve_where_the_system_has_none() {
    let mock = Mock::complete();
    std::fs::remove_file(mock.path("/usr/include/CL/cl.h")).unwrap();
    mock.file("/usr/local/cuda/include/CL/cl.h", "");
    assert_eq!(mock.plan(&[])["tools"]["opencl_include"], mock.text("/usr/local/cuda/include"));
}

#[test]
fn a_machine_that_cannot_run_the_sdk_can_build_for_another() {
    let mock = Mock::complete();
    mock.program("/usr/bin/aarch64-linux-gnu-gcc", "12.2.0");
    mock.file("/rust/lib/rustlib/aarch64-unknown-linux-gnu/lib/libstd-0.rlib", "");
    for own in ["aarch64-apple-darwin", "x86_64-pc-windows-msvc", "x86_64-unknown-linux-musl"] {
        let about = format!("printf 'host: {own}\\nrelease: 1.95.0\\n'");
        mock.script("/rustc", &format!("[ $1 = -vV ] && {about} || echo '{}'", mock.text("/rust")));
        let configure = |words: &[&str]| {
            let mut xtask = std::process::Command::new(env!("CARGO_BIN_EXE_xtask"));
            xtask.env("RUSTC", mock.path("/rustc")).current_dir(mock.path("/"));
            xtask.args(["configure", "--build-dir=build", "--probe-root=."]).args(words);
            String::from_utf8(xtask.output().unwrap().stderr).unwrap()
        };
        assert_says(&configure(&[]), &["does not run on this machine", own, "--host"]);
        assert_says(&configure(&["--host=aarch64-linux-gnu"]), &["next: cargo xtask dist"]);
    }
}

#[test]
fn every_missing_tool_is_named_with_its_command() {
    let mock = Mock::bare();
    mock.llvm("/usr/lib/llvm-19", "14.0.6");
    let commands =
        ["apt-get install gcc", "apt-get install clang-19", "apt-get install opencl-c-headers"];
    assert_says(
        &mock.refusal(&[]),
        &[&commands[..], &["(version 14.0.6)", "fetch --user"]].concat(),
    );
}

#[test]
fn with_llvm_chooses_the_tree_and_checks_its_version() {
    let mock = Mock::complete();
    mock.llvm("/opt/llvm", "19.1.0");
    mock.llvm("/opt/newer", "23.1.0");
    mock.llvm("/opt/later", "22.1.0");
    assert_eq!(mock.plan(&["--with-llvm=opt/later"])["tools"]["llvm"]["version"], 22);
    let llvm = &mock.plan(&["--with-llvm=opt/llvm"])["tools"]["llvm"];
    assert_eq!(llvm["clang"], mock.text("/opt/llvm/bin/clang"));
    assert_eq!(llvm["library"], mock.text("/opt/llvm/lib/libLLVM.so.19.1"));
    assert_says(
        &mock.refusal(&["--with-llvm=opt/newer"]),
        &["version 23.1.0", "LLVM 19, 20, 21 or 22"],
    );
}

#[test]
fn the_library_is_found_behind_a_wrapper_script() {
    let mock = Mock::complete();
    mock.llvm("/opt/real", "20.1.0");
    let resources = mock.text("/opt/real/lib/clang/20");
    let answer = format!("[ $1 = --version ] && echo clang version 20.1.0 || echo '{resources}'");
    mock.script("/opt/wrappers/clang20", &answer);
    let option = format!("--with-libcoprthr-cc={}", mock.text("/opt/wrappers/clang20"));
    let library = &mock.plan(&[&option])["tools"]["llvm"]["library"];
    assert_eq!(*library, mock.text("/opt/real/lib/libLLVM.so.20.1"));
}

#[test]
fn android_needs_an_ndk_whose_options_choose_the_compiler() {
    let mock = Mock::complete();
    assert_says(
        &mock.refusal(&["--profile=android"]),
        &["no Android NDK", "--with-android-ndk=DIR"],
    );
    mock.file("/old/toolchains/arm-linux-androideabi-4.7/x", "");
    assert_says(&mock.refusal(&["--profile=android", "--with-android-ndk=old"]), &["too old"]);

    let clang = "/ndk/toolchains/llvm/prebuilt/linux-x86_64/bin/clang";
    mock.program(clang, "clang version 17.0.2");
    let release = xtask::probe::rust::Rust::probe().unwrap().release;
    let library = "lib/rustlib/armv7-linux-androideabi/lib/libstd-0.rlib";
    mock.file(&format!("/cache/rust-std-{release}-android-armv7/{library}"), "");
    let words = ["--profile=android", "--with-android-ndk=ndk", "--with-android-arch=arch-arm"];
    let plan = mock.plan(&[&words[..], &["--with-android-platform=android-28"]].concat());
    assert_eq!(
        plan["tools"]["cc"],
        json!([mock.text(clang), "--target=armv7a-linux-androideabi28"])
    );
    assert_eq!(plan["options"]["enable-clcc"], false);
    assert_says(
        &mock.refusal(&[&words[..], &["--with-android-platform=android-14"]].concat()),
        &["android-21"],
    );
}
