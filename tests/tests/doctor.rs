//! `cldoctor`, on a healthy machine and on broken ones. Each has its own folder of ICD files.

use coprthr_tests::Work;
use serde_json::Value;
use std::net::TcpListener;

struct Diagnosis(Value);

/// The SDK's driver alone, registered in `vendors`.
fn machine() -> Work {
    let work = Work::with(&["doctor"]);
    work.write("home/ocl.conf", "defaults = \"yes\";");
    work.run("mkdir vendors; echo \"$PREFIX/lib/libcoprthr_opencl.so\" >vendors/coprthr.icd")
        .succeeds();
    work.env("OPENCL_VENDOR_PATH", work.path("vendors"))
}

/// With a vendor's driver too, which `driver.c` makes with these flags.
fn machine_with(fault: &str, flags: &str) -> Work {
    let work = machine();
    work.run(&format!(
        "echo 'void helper(void) {{}}' | cc -shared -fPIC -xc - -o libhelper.so
        cc -shared -fPIC -Wl,-Bsymbolic -DFAULT={fault} driver.c {flags} -o acme.so
        echo \"$PWD/acme.so\" >vendors/acme.icd"
    ))
    .succeeds();
    work
}

/// Where a library seems not to be installed.
fn without(work: &Work, library: &str) -> Work {
    work.run(&format!("cc -shared -fPIC '-DHIDDEN=\"{library}\"' hide.c -o hide.so")).succeeds();
    work.env("LD_AUDIT", work.path("hide.so"))
}

/// Copies the tool to `my sdk`, with the libraries that match `libraries` and nothing else.
fn smaller_sdk(work: &Work, libraries: &str) -> &'static str {
    work.run(&format!(
        "mkdir -p 'my sdk/bin' 'my sdk/lib'; cp .sdk/bin/cldoctor 'my sdk/bin'; rm vendors/coprthr.icd
        for library in {libraries}; do cp -P .sdk/lib/$library 'my sdk/lib'; done"
    ))
    .succeeds();
    "LD_LIBRARY_PATH= './my sdk/bin/cldoctor'"
}

#[track_caller]
fn diagnose(work: &Work, command: &str) -> Diagnosis {
    let outcome = work.run(&format!("{command} --json"));
    let json: Value = serde_json::from_str(&outcome.stdout).expect(&outcome.stderr);
    assert_eq!(json["version"], 1);
    outcome.exits(i32::from(json["faults"] != 0));
    Diagnosis(json)
}

impl Diagnosis {
    fn findings(&self) -> impl Iterator<Item = &Value> {
        self.0["findings"].as_array().unwrap().iter()
    }

    /// All that is not well, as `level code`.
    #[track_caller]
    fn is(&self, expected: &[&str]) -> &Self {
        let word = |value: &Value| value.as_str().unwrap().to_owned();
        let found = self.findings().filter(|finding| finding["level"] != "ok");
        let found: Vec<_> = found.map(|it| word(&it["level"]) + " " + &word(&it["code"])).collect();
        assert_eq!(found, expected, "{:#}", self.0);
        self
    }

    /// The first finding that is not well has these words in its cause and in its fix.
    #[track_caller]
    fn names(&self, cause: &str, fix: &str) -> &Self {
        let first = self.findings().find(|finding| finding["level"] != "ok").unwrap();
        for (field, part) in [("cause", cause), ("fix", fix)] {
            assert!(first[field].as_str().unwrap().contains(part), "no {part:?} in {first:#}");
        }
        self
    }

    #[track_caller]
    fn ran_kernels(&self, count: usize) -> &Self {
        let ran =
            self.findings().filter(|it| it["detail"] == "a kernel ran, with the right result");
        assert_eq!(ran.count(), count, "{:#}", self.0);
        self
    }
}

#[test]
#[ignore = "needs installed-sdk"]
fn a_healthy_machine_has_no_findings_and_runs_a_kernel_on_each_device_once() {
    let work = machine_with("NONE", "");
    diagnose(&work, "cldoctor").is(&[]).ran_kernels(2);
    let text = work.run("cldoctor");
    text.succeeds().says("libOpenCL.so.1").says("offers Acme, coprthr").says("Anvil (Acme)");
    text.says("no faults, no warnings").never_mentions("banner");
    work.run("cldoctor --timeout 0").exits(2).complains("--timeout");
}

#[test]
#[ignore = "needs installed-sdk"]
fn a_stale_icd_file() {
    let work = machine();
    for (name, cause) in [
        ("/opt/gone é/libacme.so", "/opt/gone é/libacme.so does not exist"),
        ("libacme.so", "libacme.so is not on the library search path"),
    ] {
        work.write("vendors/acme.icd", format!("{name}\n"));
        let fix = format!("delete {}", work.path("vendors/acme.icd").display());
        diagnose(&work, "cldoctor").is(&["fault stale-icd"]).names(cause, &fix).ran_kernels(1);
    }
    work.run("cldoctor").exits(1).says("FAULT").says("cause: libacme.so").says("fix: install");
}

#[test]
#[ignore = "needs installed-sdk"]
fn an_icd_file_that_names_nothing_or_is_misnamed() {
    let work = machine();
    work.run(": >vendors/a.icd; ln -s gone vendors/b.icd").succeeds();
    diagnose(&work, "cldoctor").is(&["fault icd-unreadable"; 2]).names("it is empty", "one line");
    work.run("rm vendors/b.icd; mv vendors/a.icd vendors/a.icd.txt").succeeds();
    diagnose(&work, "cldoctor").is(&["warning icd-name"]).names("end in .icd", "rename");
}

#[test]
#[ignore = "needs installed-sdk"]
fn an_icd_file_saved_on_windows_is_lost_on_the_system_s_loader() {
    let work = machine_with("NONE", "");
    work.write("vendors/acme.icd", format!("{}\r\n", work.path("acme.so").display()));
    diagnose(&work, "cldoctor").is(&["fault icd-text"]).names(r"acme.so\r\n", "Unix line end");
}

#[test]
#[ignore = "needs installed-sdk"]
fn a_missing_or_outdated_dependency() {
    let work = machine_with("NONE", "-DNEEDS_HELPER -L. -lhelper -Wl,-z,now");
    diagnose(&work, "cldoctor")
        .is(&["fault missing-dependency"])
        .names("needs libhelper.so, which is not found", "LD_LIBRARY_PATH");
    let command = "LD_LIBRARY_PATH=$PWD cldoctor";
    diagnose(&work, command).is(&[]);
    work.run("cc -shared -xc /dev/null -o libhelper.so").succeeds();
    diagnose(&work, command)
        .is(&["fault library-version"])
        .names("undefined symbol: helper", "a build for this system");
}

#[cfg(target_arch = "x86_64")]
#[test]
#[ignore = "needs installed-sdk"]
fn a_library_of_another_word_size_or_processor() {
    let work = machine_with("NONE", "");
    let mut library = work.read("acme.so");
    const MACHINE_FIELD: usize = 18;
    const AARCH64: u8 = 183;
    library[MACHINE_FIELD] = AARCH64;
    work.write("acme.so", library);
    diagnose(&work, "cldoctor")
        .is(&["fault architecture"])
        .names("is for Aarch64, and this machine is X86_64", "build for X86_64");

    work.run("as --32 /dev/null -o empty.o; ld -m elf_i386 -shared empty.o -o acme.so").succeeds();
    let by_name = "echo acme.so >vendors/acme.icd; LD_LIBRARY_PATH=$PWD cldoctor";
    for command in ["cldoctor", by_name] {
        diagnose(&work, command).is(&["fault word-size"]).names("a 32-bit library", "64-bit build");
    }
}

#[test]
#[ignore = "needs installed-sdk"]
fn a_file_that_is_no_driver() {
    let work = machine_with("NONE", "");
    work.run("truncate -s 300 acme.so").succeeds();
    diagnose(&work, "cldoctor").is(&["fault not-a-library"]).names("cut short", "install it again");
    work.run("cp libhelper.so acme.so").succeeds();
    diagnose(&work, "cldoctor")
        .is(&["fault not-a-driver"])
        .names("clIcdGetPlatformIDsKHR", "delete");
}

#[test]
#[ignore = "needs installed-sdk"]
fn no_loader() {
    let work = machine();
    let bare = without(&work, "libOpenCL.so");
    let (cause, fix) = ("libOpenCL.so.1 is not installed", "install ocl-icd");
    diagnose(&bare, "cldoctor").is(&["warning no-loader"]).names(cause, fix).ran_kernels(1);
    diagnose(&work, "cldoctor --loader ./mine.so")
        .is(&["fault no-loader"])
        .names("mine.so", "--loader");
    diagnose(&bare, smaller_sdk(&work, "libcoprthr*"))
        .is(&["fault no-loader", "warning no-compiler"])
        .names(cause, fix);
}

#[test]
#[ignore = "needs installed-sdk"]
fn no_driver_at_all() {
    let work = machine();
    diagnose(&work, smaller_sdk(&work, "libocl*"))
        .is(&["fault no-platform", "warning no-compiler", "fault no-platform"])
        .names("offers no platform", "drivers");
}

#[test]
#[ignore = "needs installed-sdk"]
fn a_user_install_is_unknown_to_the_system_s_loader() {
    let work = machine();
    diagnose(&work, "rm vendors/coprthr.icd; cldoctor")
        .is(&["warning not-registered"])
        .names("only libocl finds it", "libcoprthr_opencl.so");
    diagnose(&work, "OCL_ICD_VENDORS=$PREFIX/lib/libcoprthr_opencl.so cldoctor").is(&[]);
    diagnose(&work, "OCL_ICD_VENDORS=$PREFIX/lib/libcoprthr.so.2 cldoctor").is(&[]);
}

#[test]
#[ignore = "needs installed-sdk"]
fn variables_that_mislead() {
    let work = machine_with("NONE", "");
    diagnose(&work, "OCL_ICD_VENDORS=coprthr.icd cldoctor")
        .is(&["warning hidden"])
        .names("OCL_ICD_VENDORS takes its place", "unset OCL_ICD_VENDORS");
    diagnose(&work, "OCL_ICD_FILENAMES=/gone.so cldoctor")
        .is(&["fault no-driver"])
        .names("/gone.so does not exist", "take it out of OCL_ICD_FILENAMES");
    diagnose(&work, "OPENCL_VENDOR_PATH=gone cldoctor")
        .is(&["fault bad-variable", "warning not-registered"])
        .names("no such folder", "correct OPENCL_VENDOR_PATH");
}

#[test]
#[ignore = "needs installed-sdk"]
fn an_ocl_conf_that_is_wrong_or_narrow_or_not_trusted() {
    let work = machine_with("NONE", "");
    let own = "platforms = ({ platform = \"coprthr\"; lib = \"libcoprthr_opencl.so\" })";
    for (text, finding, cause, fix) in [
        ("\n\ndefaults = yes", "fault conf-syntax", "line 3: put yes in double quotes", "line 3"),
        (
            "defaults = \"yes\"\nicd_dir = []",
            "warning conf-setting",
            "icd_dir is ignored",
            "line 2",
        ),
        (
            "defaults = \"yes\" icd_dirs = [\"gone\"]",
            "warning no-folder",
            "no such folder",
            "icd_dirs",
        ),
        (own, "warning hidden", "ocl.conf does not list it", "defaults = \"yes\""),
    ] {
        work.write("home/ocl.conf", text);
        diagnose(&work, "cldoctor").is(&[finding]).names(cause, fix);
    }
    diagnose(
        &work,
        "echo 'defaults = true' | tee home/ocl.conf >ocl.conf; chmod 666 ocl.conf; cldoctor",
    )
    .is(&["fault conf-ignored"])
    .names("chmod go-w", "home folder");
    diagnose(&work, "echo 'icd_dirs = [\"home\"]' >ocl.conf; chmod 644 ocl.conf; cldoctor")
        .is(&["fault conf-skipped"])
        .names("line 1: home is skipped", "COPRTHR_OCL_CONF");
    work.run("cldoctor --json >/dev/full").exits(2).complains("No space left");
}

#[test]
#[ignore = "needs installed-sdk"]
fn a_driver_that_crashes_or_hangs_takes_down_both_loaders_and_not_the_doctor() {
    for (fault, flags, finding, cause) in [
        ("CRASH_ON_LOAD", "", "fault crashed", "crashed while it was loaded (signal: 11"),
        ("HANG_ON_LOAD", "--timeout 8", "fault hung", "was stopped after 8 s"),
    ] {
        let work = machine_with(fault, "");
        diagnose(&work, &format!("cldoctor {flags}"))
            .is(&[finding, "fault deadly-driver", "fault deadly-driver"])
            .names(cause, "acme.icd")
            .ran_kernels(1);
    }
}

#[test]
#[ignore = "needs installed-sdk"]
fn a_device_that_fails() {
    for (fault, finding, cause, fix) in [
        ("CRASH_IN_KERNEL", "fault crashed", "in clEnqueueNDRangeKernel (signal: 6", "update"),
        ("WRONG_RESULT", "fault wrong-result", "element 7 came back as 0, not 3028", "update"),
        (
            "BUSY",
            "fault call-failed",
            "clCreateContext returned CL_DEVICE_NOT_AVAILABLE",
            "holds it",
        ),
        ("NO_LINKER", "fault build-failed", "ld: not found", "what the log asks for"),
        ("NO_DEVICE", "warning no-device", "finds no device", "kernel module"),
        ("NO_EXTENSION", "fault no-icd-extension", "cl_khr_icd", "OCL_ICD_ASSUME_ICD_EXTENSION"),
    ] {
        let work = machine_with(fault, "");
        diagnose(&work, "cldoctor").is(&[finding]).names(cause, fix);
    }
}

#[test]
#[ignore = "needs installed-sdk"]
fn a_compiler_that_is_missing_a_part_even_if_the_kernel_is_cached() {
    let work = machine();
    diagnose(&work, "cldoctor").ran_kernels(1);
    for (variable, finding, cause, fix) in [
        ("COPRTHR_CLCC1=gone", "fault bad-variable", "no such file", "COPRTHR_CLCC1"),
        ("COPRTHR_CLANG=gone", "fault no-clang", "needs clang 19", "COPRTHR_CLANG"),
        ("COPRTHR_CLANG=false", "fault compiler-failed", "cannot compile", "clang 19"),
        ("COPRTHR_VECTOR_WIDTH=3", "fault bad-variable", "COPRTHR_VECTOR_WIDTH", "unset"),
    ] {
        diagnose(&work, &format!("{variable} cldoctor")).is(&[finding]).names(cause, fix);
    }
    diagnose(&without(&work, "libLLVM"), "cldoctor")
        .is(&["fault no-llvm"])
        .names("libLLVM", "clang-19")
        .ran_kernels(0);
}

#[test]
#[ignore = "needs installed-sdk"]
fn a_cache_that_cannot_be_written() {
    let work = machine();
    diagnose(&work, "COPRTHR_CACHE_DIR=driver.c/cache cldoctor")
        .is(&["warning cache-unwritable"])
        .names("driver.c/cache cannot be written", "COPRTHR_CACHE_DIR")
        .ran_kernels(1);
}

#[test]
#[ignore = "needs installed-sdk"]
fn servers_that_answer_are_silent_or_want_credentials() {
    let work = machine();
    let client = |address: &str, settings: &str| {
        let text = format!(
            "defaults = \"yes\"; clrpc = {{ enable = \"yes\"; {settings} servers = {{ url = \"{address}\" }} }}"
        );
        work.write("home/ocl.conf", text);
        diagnose(&work, "cldoctor")
    };
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    client(&silent.local_addr().unwrap().to_string(), "")
        .is(&["fault server-unreachable"])
        .names("did not answer", "that clrpcd runs there");

    work.run("clrpcd --make-credentials home/keys").succeeds();
    let server = work.serve("--credentials \"$HERE/home/keys/server.pem\"");
    client(&server.address, "").is(&["fault server-credentials"]).names("hung up", "client.pem");
    client(&server.address, "credentials = \"keys/client.pem\";").is(&[]).ran_kernels(2);
    diagnose(&work, smaller_sdk(&work, "libocl* libcoprthr*")).is(&[
        "warning not-registered",
        "warning no-compiler",
        "fault no-libclrpc",
    ]);
}
