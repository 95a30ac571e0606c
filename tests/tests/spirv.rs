//! SPIR-V modules in STDCL, in clcc, and through a server.

use coprthr_tests::{Platform, Work};

const SQUARES: &str = "100 101 104 109 116 125 136 149\n";

fn start() -> Work {
    let work = Work::with(&["spirv", "stdcl/run_kernel.c"]);
    work.run("spirv-as --target-env spv1.2 squares.spvasm -o 'my squares.spv'").succeeds();
    work.run("cc run_kernel.c $INC $LIB -locl -lstdcl -o run_kernel").succeeds();
    work
}

#[test]
#[ignore = "needs installed-sdk"]
fn clopen_and_clcc_take_a_module_and_need_no_clang() {
    let work =
        start().on(Platform::Ours).env("COPRTHR_CLANG", "/absent").env("COPRTHR_CACHE_MB", "0");
    work.run("./run_kernel 'my squares.spv'").prints(SQUARES);
    for options in ["", "-s", "-b", "--coprthr-cc -mtarget=$(uname -m)"] {
        work.run(&format!("clcc {options} 'my squares.spv' -o k.o; clnm k.o"))
            .succeeds()
            .says("ksym k\n");
        work.run("./run_kernel k.o").prints(SQUARES);
    }
    work.run("head -c 102 'my squares.spv' >cut.spv; clcc cut.spv").exits(255).says("cut short");
    work.run("cp squares.spvasm text.spv; clcc text.spv")
        .exits(255)
        .complains("is not a SPIR-V module");
    work.run("clcc --coprthr-cc -mtarget=arm32 'my squares.spv'")
        .exits(255)
        .says("compile it for spirv32");
}

#[test]
#[ignore = "needs installed-sdk"]
fn cldebug_checks_a_module_and_names_its_lines() {
    let work = start().on(Platform::Ours);
    work.run("cldebug --check ./run_kernel 'my squares.spv'").succeeds().complains("no fault");
    let faulty = String::from_utf8(work.read("squares.spvasm"))
        .unwrap()
        .replace("OpDecorate %ids", "%file = OpString \"squares.cl\"\nOpDecorate %ids")
        .replace("%out %id", "%out %square\nOpLine %file 7 0");
    work.write("faulty.spvasm", &faulty);
    work.run("spirv-as --target-env spv1.2 faulty.spvasm -o faulty.spv").succeeds();
    work.run("cldebug --check ./run_kernel faulty.spv")
        .exits(1)
        .complains("writes 4 bytes at offset 36 of argument 0")
        .complains("at squares.cl:7");
}

#[test]
#[ignore = "needs installed-sdk"]
fn a_server_takes_a_module_with_its_specialisation_constants() {
    let work = start();
    work.run("cc specialised.c $INC $LIB -locl -o specialised").succeeds();
    let server = work.serve("");
    for client in [work.on(Platform::Ours), work.through(&server)] {
        client.run("./specialised 'my squares.spv'").passes();
    }
    work.through(&server).run("./run_kernel 'my squares.spv'").prints(SQUARES);
}
