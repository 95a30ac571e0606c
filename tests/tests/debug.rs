//! cldebug, checked kernels, and kernels in gdb and perf.

use coprthr_tests::{Outcome, Platform, Work};

fn start() -> Work {
    let work = Work::with(&["debug"]).on(Platform::Ours);
    work.run("cc launch.c $LIB -locl -o launch").succeeds();
    work
}

/// The report's two lines about the line of `faults.cl` that holds `text`, without the column.
fn place(work: &Work, text: &str) -> [String; 2] {
    let source = String::from_utf8(work.read("faults.cl")).unwrap();
    let (number, line) = (1..).zip(source.lines()).find(|(_, line)| line.contains(text)).unwrap();
    [format!("<source>:{number}:"), format!("\n      {}\n", line.trim())]
}

#[test]
#[ignore = "needs installed-sdk"]
fn each_kind_of_overrun_is_reported_and_left_out() {
    let work = start();
    let past_in = "reads 4 bytes at offset 256 of argument 1 'in', which has 256 bytes";
    // The kernel, its report, its line, and the sum of its results.
    #[rustfmt::skip]
    let cases = [
        ("past_the_end", "writes 4 bytes at offset 256 of argument 0 'out', which has 256 bytes", "out[ID + one] = 1", 63),
        ("far_away", "writes 4 bytes at offset 469762048 of argument 0 'out'", "0x7000000", 0),
        ("local_array", "writes 4 bytes at offset 64 of local array 'tile', which has 64 bytes", "= 5;", 64),
        ("local_argument", "writes 4 bytes at offset 64 of argument 2 'shared', which has 64 bytes", "shared[LOCAL_ID + LAST]", 0),
        ("private_array", "writes 4 bytes at offset 16 of private array 'window', which has 16 bytes", "window[i] = 1", 64),
        ("constant_index", "writes 4 bytes at offset 16 of private array 'window'", "= 9;", 64),
        ("constant_array", "reads 4 bytes at offset 16 of constant array 'primes'", "primes[3 + LAST]", 63 * 7),
        ("through_a_struct", past_in, "view.data[index]", 63),
        ("through_a_table", past_in, "sources[one]", 63),
        ("through_an_integer", past_in, "(size_t)in", 63),
        ("either_buffer", past_in, "*next > 0", 63),
        ("vector", "of argument 0 'out'", "vstore4", 64),
        ("atomic", "updates 4 bytes at offset 256 of argument 0 'out'", "atomic_inc", 63),
        ("struct_copy", "writes 32 bytes at offset 256 of argument 0 'out'", "(global Block *)", 0),
        ("async_copy", past_in, "async_work_group_copy", 0),
        ("null", "writes 4 bytes at offset 0 of a pointer that is null", "*maybe = 1", 1),
    ];
    for (kernel, report, line, sum) in cases {
        let outcome = work.run(&format!("cldebug --check ./launch faults.cl {kernel}"));
        let [number, quoted] = place(&work, line);
        outcome.exits(1).complains(&format!("check: kernel '{kernel}' ")).complains(report);
        outcome.complains(&format!("\n  at {number}")).complains(&quoted);
        outcome.complains("  in work-item 63 (local id 15 in group 3)\n");
        outcome.complains(&format!("cldebug: 1 fault in {kernel}\n"));
        assert_eq!(outcome.stdout, format!("{sum}\n"), "{kernel}");
    }
    let called = format!("\n  called from {}", place(&work, "element(view, ")[0]);
    work.run("cldebug --check ./launch faults.cl through_a_struct").complains(&called);
    work.run("cldebug --check ./launch faults.cl before_the_start")
        .complains("reads 4 bytes at offset -4 of argument 1 'in'")
        .complains("work-item 0 ");
}

#[test]
#[ignore = "needs installed-sdk"]
fn program_scope_variables_are_checked() {
    let work = start();
    work.write(
        "variables.cl",
        "global int counts[4];
        kernel void count(global int *out, global int *in, local int *shared, int one) {
            static global int own[2];
            atomic_inc(own + 1 + one);
            out[0] = counts[3 + one];
        }",
    );
    work.run("cldebug --check ./launch variables.cl count -cl-std=CL3.0")
        .exits(1)
        .complains("updates 4 bytes at offset 8 of global array 'own', which has 8 bytes")
        .complains("reads 4 bytes at offset 16 of global array 'counts', which has 16 bytes");
}

#[test]
#[ignore = "needs installed-sdk"]
fn a_pointer_into_shared_virtual_memory_may_reach_its_whole_allocation() {
    let work = start();
    work.run("SVM=1 cldebug --check ./launch faults.cl before_the_start").succeeds();
    work.run("SVM=1 cldebug --check ./launch faults.cl either_buffer")
        .complains("at offset 512 of argument 1 'in', which has 512 bytes");
}

fn with_memory_program() -> Work {
    let work = Work::with(&["debug"]).on(Platform::Ours);
    work.run("cc memory.c $LIB -locl -o memory").succeeds();
    work
}

#[test]
#[ignore = "needs installed-sdk"]
fn unified_pointers_are_checked_wherever_the_kernel_finds_them() {
    let work = with_memory_program();
    for kind in ["device", "shared"] {
        work.run(&format!("cldebug --check ./memory {kind} overrun far_overrun"))
            .exits(1)
            .complains("writes 4 bytes at offset 256 of argument 0 'data', which has 256 bytes")
            .complains("offset 256 of an allocation that is no argument, which has 256 bytes");
    }
}

#[test]
#[ignore = "needs installed-sdk"]
fn reading_a_buffer_that_nothing_wrote_is_reported() {
    let work = with_memory_program();
    let check = |steps: &str| work.run(&format!("cldebug --check ./memory {steps}"));
    for (steps, report) in [
        (
            "buffer get get",
            "'get' reads argument 0 'data', which nothing has written\n  at <source>:3:",
        ),
        ("buffer peek ignore get", "'get' reads argument 0 'data', which nothing"),
        ("buffer add", "'add' reads argument 0 'data', which nothing"),
        ("buffer count", "'count' updates argument 0 'data', which nothing"),
        ("device get", "'get' reads argument 0 'data', which nothing"),
        ("device far_get", "'far_get' reads an allocation that is no argument, which nothing"),
    ] {
        check(steps).exits(1).complains(report).complains("cldebug: 1 fault");
    }
    let writers =
        ["write", "fill", "map", "native", "set", "set_part"].map(|step| format!("buffer {step}"));
    let others = ["copied", "shared", "device write", "device far_set"].map(String::from);
    for steps in writers.into_iter().chain(others) {
        check(&format!("{steps} get")).succeeds();
    }
}

#[test]
#[ignore = "needs installed-sdk"]
fn a_barrier_that_part_of_a_group_misses_is_reported() {
    let work = start();
    let cases = [
        ("early_return", 12, "work-item 60 (local id 12 in group 3) has returned\n", 60),
        ("uneven_loop", 1, "work-item 48 (local id 0 in group 3) has returned\n", 64),
        ("two_barriers", 8, "work-item 56 (local id 8 in group 3) waits at another\n  at ", 72),
    ];
    for (kernel, arrived, others, sum) in cases {
        let outcome = work.run(&format!("cldebug --check ./launch faults.cl {kernel}"));
        let report = format!(
            "'{kernel}' has a barrier that only {arrived} of a group's 16 work-items reach"
        );
        outcome.exits(1).complains(&report).complains("barrier(CLK_LOCAL_MEM_FENCE);\n");
        outcome.complains(others).complains("cldebug: 1 fault");
        assert_eq!(outcome.stdout, format!("{sum}\n"), "{kernel}");
    }
}

#[test]
#[ignore = "needs installed-sdk"]
fn a_sound_kernel_gives_the_same_result_and_no_report() {
    let work = start();
    work.run("./launch faults.cl sound -cl-std=CL3.0").prints("2016\n");
    work.run("./launch faults.cl sound '-coprthr-check -cl-std=CL3.0'").prints("2016\n");
    let outcome = work.run("cldebug --check ./launch faults.cl sound");
    assert_eq!(outcome.succeeds().stderr, "cldebug: no fault in 1 kernel\n");
    work.run("./launch faults.cl atomic -coprthr-check").succeeds().complains("updates 4 bytes");
}

#[test]
#[ignore = "needs installed-sdk"]
fn a_run_that_checked_nothing_is_no_success() {
    let work = start();
    let elsewhere = work.on(Platform::Pocl).run("cldebug --check ./launch faults.cl sound");
    elsewhere.exits(1).says("2016").complains("no kernel was checked");
}

#[test]
#[ignore = "needs installed-sdk"]
fn linked_kernels_are_checked_from_their_source() {
    let work = start();
    work.run(
        r#"cp "$PREFIX"/share/coprthr/examples/c/matvec.c* .
        sed -i 's/"matvec.cl"/NULL/; s/init1d(0, n,/init1d(0, n + 64,/' matvec.c
        printf 'kernel void matvec(uint n, global float *a, global float *x, global float *y)\r\n{\r\n  y[get_global_id(0)] = 1;\r\n}\r\n' >'my kernel é.cl'
        clcc my*.cl -o both.o; cc matvec.c both.o $INC $LIB -lstdcl -o both
        clcc matvec.cl -b -o binary.o; sed -i 's/n + 64/n/' matvec.c; cc matvec.c binary.o $INC $LIB -lstdcl -o binary"#,
    )
    .succeeds();
    work.run("cldebug --check ./both")
        .complains("of argument 3 'y', which has 4096 bytes\n  at my kernel é.cl:3:")
        .complains("\n      y[get_global_id(0)] = 1;\n");
    work.run("cldebug --check ./binary").exits(1).complains("only their binaries: matvec\n");
}

#[test]
#[ignore = "needs installed-sdk"]
fn plain_c_kernels_are_checked() {
    let work = start();
    work.write(
        "plain.c",
        "void fill(int *out, int *in, __local int *shared, int one) {\n  out[get_global_id(0) + one] = 1;\n}\n",
    );
    work.run("cldebug --check ./launch plain.c fill '-x c'")
        .exits(1)
        .complains("writes 4 bytes at offset 256 of argument 0 'out'")
        .complains("at <source>:2:");
}

#[test]
#[ignore = "needs installed-sdk"]
fn the_command_gets_its_own_words_and_gives_its_status() {
    let work = Work::with(&[]);
    let show = r#"sh -c 'echo "$COPRTHR_CLMESG_LEVEL|$1|$2"' sh 'two words' -v"#;
    work.run(&format!("cldebug {show}")).prints("7|two words|-v\n");
    work.run(&format!("cldebug -v 3 -- {show}")).prints("3|two words|-v\n");
    work.run("cldebug sh -c 'exit 9'").exits(9);
    work.run("cldebug --check sh -c 'kill -TERM $$'").exits(143);
    work.run("cldebug ./absent").exits(127).complains("cannot run './absent'");
    work.run("cldebug -v 8 true").exits(255).complains("from 0 to 7");
}

#[test]
#[ignore = "needs installed-sdk"]
fn a_compilation_s_files_are_kept_until_they_are_cleared() {
    let work = start();
    work.write(
        "small.cl",
        "kernel void k(global int *a, global int *b, local int *c, int d) { *a = d; }",
    );
    let run =
        |flag| format!("cldebug -v 0 {flag} 'new é/folder' ./launch small.cl k; cd new*/folder");
    work.run(&format!("{}; cmp xcl*/kernel.cl ../../small.cl; ls xcl*; mkdir mine", run("-t")))
        .succeeds()
        .says("kernel.llvm\n")
        .says("kernel.s\n");
    work.run(&format!("{}; ls | wc -l", run("-t"))).prints("1\n3\n");
    work.run(&format!("{}; ls | cut -c1-3", run("-T"))).prints("1\nmin\nxcl\n");
    // What only looks like ours stays: a folder, a saved copy, and a link to one.
    let line = "cd new*/folder; cp -R xcl* xclSAVED; mkdir xclip xcl123456; echo x >xclip/log; ln -s xclSAVED xclink";
    work.run(&format!("{line}; cldebug -T . true; ls; test -s xclSAVED/kernel.cl"))
        .prints("mine\nxcl123456\nxclSAVED\nxclink\nxclip\n");
}

#[test]
#[ignore = "needs installed-sdk, ptrace"]
fn gdb_names_the_kernel_that_crashed() {
    let work = start();
    work.run("gdb -nx -batch -ex run /bin/true").says("exited normally");
    work.run("gdb -nx -batch -ex run -ex bt --args ./launch faults.cl crash").says(" in crash ()");
}

/// What gdb prints for these commands, after it has stopped at the breakpoint.
fn debug(work: &Work, breakpoint: &str, commands: &[&str], arguments: &str) -> Outcome {
    let commands = commands.join("\n");
    work.write(
        "script",
        format!("set breakpoint pending on\nbreak {breakpoint}\nrun\n{commands}\n"),
    );
    work.run(&format!(
        "COPRTHR_MAX_NUM_ENGINES=1 gdb -nx -batch -x script --args ./launch {arguments}"
    ))
}

#[test]
#[ignore = "needs installed-sdk, ptrace"]
fn gdb_stops_at_a_line_and_shows_the_work_item_s_ids_and_variables() {
    let commands = [
        "print __global_id",
        "print __local_id",
        "print __group_id",
        "print half_id",
        "print corner",
        "print sum",
        "print in[5] + one",
        "print tile[15]",
        "next",
        "next",
        "print result",
        "set var result = 100",
        "delete",
        // gdb can lose track of a process that exits with several threads.
        "catch syscall exit_group",
        "continue",
    ];
    let outcome = debug(&start(), "kernel.cl:18 if id == 37", &commands, "lines.cl lines -g");
    outcome
        .says("18\t  Range range = { 0, one };\n$1 = {37, 0, 0}\n$2 = {5, 0, 0}\n$3 = {2, 0, 0}\n");
    outcome.says("$4 = 18.5\n$5 = {37, 2, 3, 4}\n$6 = 99\n$7 = 6\n$8 = 47\n");
    outcome.says("19\t  int result = clamped(sum, range);\n20\t  out[id] = result;\n$9 = 1\n");
    outcome.says("\n163\n").says("(call to syscall exit_group)");
}

#[test]
#[ignore = "needs installed-sdk, ptrace"]
fn a_backtrace_leads_from_a_kernel_s_function_to_the_host() {
    let commands = ["print least", "print range", "backtrace", "thread 1", "backtrace"];
    let outcome =
        debug(&start(), "kernel.cl:5 if __global_id[0] == 20", &commands, "lines.cl lines -g");
    outcome.says("$1 = 51\n$2 = {low = 0, high = 1}\n#0  clamped (value=51, range=...) at ");
    outcome.says(" lines (out=0x").says("kernel.cl:19\n#2  ").says(" in main (");
    let frames = outcome.stdout.lines().skip_while(|line| !line.starts_with("#0"));
    let last = frames.take_while(|line| line.starts_with('#')).last().unwrap();
    // Either the thread that waits runs the kernel, or a worker does.
    assert!(last.contains(" main (") || last.contains("clone"), "{last}");
}

#[test]
#[ignore = "needs installed-sdk, ptrace"]
fn gdb_names_the_line_that_crashed() {
    let work = start();
    work.run("gdb -nx -batch -ex run --args ./launch faults.cl crash -g")
        .says("one=1) at ")
        .says("*(global int *)(size_t)(8 * one) = 1;\n");
    work.run("./launch faults.cl sound '-g -cl-std=CL3.0'").prints("2016\n");
    work.run("cldebug --check ./launch faults.cl atomic -g").exits(1).complains("at <source>:");
}

#[test]
#[ignore = "needs installed-sdk"]
fn perf_gets_a_map_only_when_it_is_asked_for() {
    let work = start();
    let run = "./launch faults.cl sound >/dev/null & wait $!; map=/tmp/perf-$!.map";
    work.run(&format!("{run}; test ! -e $map")).succeeds();
    let map = work.run(&format!("COPRTHR_PERF_MAP=1 {run}; grep ' sound$' $map; rm $map"));
    let words: Vec<&str> = map.succeeds().stdout.split(' ').collect();
    assert!(words[..2].iter().all(|word| u64::from_str_radix(word, 16).unwrap() > 0), "{words:?}");
}
