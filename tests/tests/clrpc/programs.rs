//! What works locally works through a server.

use crate::build;
use coprthr_tests::{Platform, Work};
use std::net::TcpListener;

const PRINTED: &str = "kernel 42, then passed\n";

#[test]
#[ignore = "needs installed-sdk"]
fn memory_programs_and_events_work_on_our_driver_and_on_anothers() {
    let work = build("memory commands");
    for platform in work.on_each_platform() {
        let server = platform.start_server("clrpcd -p 0");
        work.through(&server).run("./memory").passes();
        work.through(&server).run("./commands").prints(PRINTED);
    }
    let server = work.serve("");
    work.through(&server).run("KNOWS_SIZES=1 ./commands").prints(PRINTED);
    work.on(Platform::Ours).run("./memory").passes();
    work.on(Platform::Ours).run("./commands").prints(PRINTED);
}

#[test]
#[ignore = "needs installed-sdk"]
fn a_command_buffer_is_replayed_and_updated_whatever_the_servers_driver() {
    let work = build("replay");
    for platform in work.on_each_platform() {
        let server = platform.start_server("clrpcd -p 0");
        work.through(&server).run("./replay").passes();
    }
    work.on(Platform::Ours).run("./replay").passes();
}

#[test]
#[ignore = "needs installed-sdk"]
fn clinfo_shows_every_platform_of_the_server_under_either_loader() {
    let work = Work::with(&[]);
    let server = work.start_server("clrpcd -p 0");
    work.run("mkdir alias; ln -s ../.sdk/lib/libocl.so alias/libOpenCL.so.1").succeeds();
    let local = work.run("LD_LIBRARY_PATH=alias clinfo --list").succeeds().stdout.clone();
    assert_eq!(local.matches("Platform #").count(), 2);
    for loader in ["LD_LIBRARY_PATH=alias", "OCL_ICD_VENDORS=$PREFIX/lib/libclrpc.so.2"] {
        let client = work.through(&server);
        client.run(&format!("{loader} OCL_ICD_PLATFORM_SORT=none clinfo --list")).prints(&local);
        let all = client.run(&format!("{loader} clinfo"));
        all.succeeds()
            .says("cl_coprthr_remote")
            .never_mentions(": error")
            .never_mentions("mismatch");
    }
}

#[test]
#[ignore = "needs installed-sdk"]
fn stdcl_programs_and_the_examples_work_through_a_server() {
    let work = Work::with(&["stdcl"]);
    let server = work.serve("");
    let client = work.through(&server).env("COPRTHR_OPENCL_PROFILING_ENABLE", "1");
    for program in ["loading", "memory", "launch", "threads", "images"] {
        client.run(&format!("cc {program}.c $INC $LIB -locl -lstdcl -pthread; ./a.out")).passes();
    }
    let examples = client.run("cp -R .sdk/share/coprthr/examples/. .; make -s check CXXFLAGS=-O0");
    assert!(examples.succeeds().stdout.matches(" right.\n").count() >= 6, "{}", examples.stdout);
}

#[test]
#[ignore = "needs installed-sdk"]
fn clrpc_connect_needs_no_loader_and_no_file() {
    let work = Work::with(&["clrpc"]);
    let (server, silent) = (work.serve(""), TcpListener::bind("127.0.0.1:0").unwrap());
    let port = server.address.rsplit(':').next().unwrap();
    let flags = "-Wall -Wextra -Werror direct.c $(pkg-config --cflags --libs clrpc)";
    work.run(&format!("c++ -x c++ {flags}; cc -std=c89 {flags}")).prints("");
    (work.run(&format!("./a.out {port} {} {port}", silent.local_addr().unwrap().port())))
        .succeeds()
        .says("0 -1 0 passed\n")
        .complains("must come before the first clGetPlatformIDs");
}

#[test]
#[ignore = "needs installed-sdk"]
fn discovery_loads_libclrpc_only_for_servers_and_starts_no_thread() {
    let work = Work::with(&[]);
    let server = work.serve("");
    work.write(
        "open.c",
        r#"#include <dlfcn.h>
        #include <stdlib.h>
        int main(void) {
            void** stdnpu = dlsym(dlopen("libstdcl.so.2", RTLD_NOW), "stdnpu");
            system("grep Threads /proc/$PPID/status; grep -m 1 -o libclrpc /proc/$PPID/maps");
            return !*stdnpu;
        }"#,
    );
    work.through(&server).run("cc open.c -ldl; ./a.out").prints("Threads:\t1\nlibclrpc\n");
    work.through(&server).run("COPRTHR_CLRPC=0 ./a.out").exits(1).never_mentions("libclrpc");
    work.on(Platform::Ours).run("./a.out").exits(1).never_mentions("libclrpc");
}

#[test]
#[ignore = "needs installed-sdk"]
fn a_forked_child_gets_errors_for_old_objects_and_a_session_of_its_own() {
    let work = build("client");
    let server = work.serve("");
    work.through(&server).run("./client fork").passes();
}

#[test]
#[ignore = "needs installed-sdk, slow-tier"]
fn the_mpi_example_runs_directly_and_from_its_slurm_script() {
    let work = Work::with(&[]);
    let mpirun = "mpirun --allow-run-as-root --oversubscribe --mca btl self,vader --mca oob_tcp_if_include lo";
    let work = work.on(Platform::Ours).env("MPIRUN", mpirun);
    let right = "ranks.\n1000 of 1000 positions are right.";
    work.run("cp -R .sdk/share/coprthr/examples/. .; make check-mpi")
        .succeeds()
        .says(right)
        .never_mentions("warning");
    // A stand-in for Slurm's launcher, with a number of ranks that does not divide the bodies.
    work.write("mpi/srun", "#!/bin/sh\nshift 2; exec $MPIRUN -n 3 \"$@\"\n");
    work.run("cd mpi; chmod +x srun; PATH=.:$PATH ./nbody.slurm")
        .succeeds()
        .says(&format!("3 {right}"));
}
