//! libocl's hooks, and cltrace.

use coprthr_tests::remote::signal;
use coprthr_tests::{Platform, Work};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::process::ExitStatusExt;

const CC: &str = "cc -Wall -Werror -pthread $INC $LIB";

fn build(line: &str) -> Work {
    let work = Work::with(&["trace", "loader/platforms.c"]);
    work.run(&line.replace("$CC", CC)).prints("");
    work
}

/// `calls`, with libocl and with the system's loader, on both platforms.
fn each_loader_and_platform() -> Vec<(Work, &'static str)> {
    let work = build("$CC calls.c -locl -o own; $CC calls.c -lOpenCL -o system");
    let both = |work: Work| [(work.clone(), "./own"), (work, "./system")];
    work.on_each_platform().into_iter().flat_map(both).collect()
}

fn text(work: &Work, file: &str) -> String {
    String::from_utf8(work.read(file)).unwrap()
}

/// The file, with `@` for each address.
fn without_addresses(work: &Work, file: &str) -> String {
    work.run(&format!("sed -E 's/0x[0-9a-f]{{9,}}/@/g' {file}")).succeeds().stdout.clone()
}

#[track_caller]
fn assert_has_lines(lines: &str, prefix: &str, expected: &[&str]) {
    for line in expected.iter().map(|line| format!("{prefix}: {line}")) {
        assert!(lines.lines().any(|found| found == line), "no line is {line}:\n{lines}");
    }
}

/// The calls and errors of each row of a summary.
fn summary(tables: &str) -> BTreeMap<String, [u64; 2]> {
    let row = |line: &str| {
        let [_, _, _, calls, errors, name] = line.split_whitespace().collect::<Vec<_>>()[..] else {
            return None;
        };
        Some((name.to_owned(), [calls.parse().ok()?, errors.parse().ok()?]))
    };
    tables.lines().filter_map(row).collect()
}

fn timeline(work: &Work) -> Vec<Value> {
    serde_json::from_slice(&work.read("t.json")).unwrap()
}

fn of_category<'a>(events: &'a [Value], categories: &[&str]) -> Vec<&'a Value> {
    events.iter().filter(|event| categories.iter().any(|name| event["cat"] == *name)).collect()
}

fn name(event: &Value) -> &str {
    event["name"].as_str().unwrap()
}

/// Its start and end, in nanoseconds.
fn span(event: &Value) -> [u64; 2] {
    let [start, length] =
        ["ts", "dur"].map(|key| (event[key].as_f64().unwrap() * 1e3).round() as u64);
    [start, start + length]
}

#[test]
#[ignore = "needs installed-sdk"]
fn hooks_surround_calls_and_may_change_them() {
    let work = build("$CC -Wextra hooks.c -locl; c++ -fsyntax-only .sdk/include/ocl_hook.h");
    for work in work.on_each_platform() {
        work.run("./a.out").passes();
    }
}

#[test]
#[ignore = "needs installed-sdk"]
fn a_variable_loads_hooks_and_a_bad_library_is_named() {
    let work = build("$CC opened.c; $CC -shared -fPIC module.c -o 'my hook.so'");
    let work = work.on(Platform::Ours);
    let expected = "clGetPlatformIDs;clGetPlatformInfo;coprthr;";
    work.run("COPRTHR_OCL_HOOKS='./my hook.so' ./a.out libocl.so").prints(expected);
    work.run("COPRTHR_OCL_HOOKS='./gone.so:libm.so.6:./my hook.so' ./a.out libocl.so")
        .succeeds()
        .says(expected)
        .complains("./gone.so is skipped")
        .complains("libm.so.6 is skipped");
}

#[test]
#[ignore = "needs installed-sdk"]
fn lines_show_names_for_errors_flags_and_kernels() {
    for (work, program) in each_loader_and_platform() {
        work.run(&format!("cltrace {program} >lines")).prints("");
        let expected = [
            "clGetDeviceIDs(@, CL_DEVICE_TYPE_ALL, 1, [{@}], NULL) = CL_SUCCESS",
            r#"clBuildProgram(@, 0, NULL, "-DN=1", NULL, NULL) = CL_SUCCESS"#,
            "clCreateKernelsInProgram(@, 1, [{@<scale>}], NULL) = CL_SUCCESS",
            "clCreateBuffer(@, CL_MEM_READ_WRITE|CL_MEM_COPY_HOST_PTR, 256, @, NULL) = @",
            "clSetKernelArg(@<scale>, 1, 4, [0x3fc00000=1.5f]) = CL_SUCCESS",
            "clEnqueueNDRangeKernel(@, @<scale>, 2, NULL, {16, 4}, {4, 2}, 0, NULL, [@]) = CL_SUCCESS",
            "clEnqueueNDRangeKernel(@, @<scale>, 2, NULL, {16, 4}, {7, 2}, 0, NULL, NULL) = CL_INVALID_WORK_GROUP_SIZE",
            "clCreateBuffer(@, 0, 0, NULL, [CL_INVALID_BUFFER_SIZE]) = NULL (CL_INVALID_BUFFER_SIZE)",
            "clEnqueueReadBuffer(@, @, CL_TRUE, 0, 256, @, 0, NULL, NULL) = CL_SUCCESS",
            "clCreateCommandQueueWithProperties(@, @, {CL_QUEUE_PROPERTIES=0}, NULL) = @",
            "clWaitForEvents(1, {@}) = CL_SUCCESS",
        ];
        assert_has_lines(&without_addresses(&work, "lines"), "cltrace1", &expected);
    }
}

#[test]
#[ignore = "needs installed-sdk"]
fn a_timeline_has_exactly_the_calls_and_commands_that_were_made() {
    for (work, program) in each_loader_and_platform() {
        let outcome = work.run(&format!("cltrace --timeline t.json -o lines {program}"));
        outcome.succeeds().says("passed").never_mentions("cltrace");
        let (events, lines) = (timeline(&work), text(&work, "lines"));
        let calls = of_category(&events, &["opencl"]);
        let printed =
            lines.lines().map(|line| line["cltrace1: ".len()..].split('(').next().unwrap());
        assert_eq!(
            calls.iter().map(|call| name(call)).collect::<Vec<_>>(),
            printed.collect::<Vec<_>>()
        );
        assert_eq!(calls.len(), 39, "{lines}");

        let track = |event: &Value| {
            let is_its_label =
                |label: &&Value| label["name"] == "thread_name" && label["tid"] == event["tid"];
            let label = &events.iter().find(is_its_label).unwrap()["args"]["name"];
            (event["tid"].as_u64().unwrap(), label.as_str().unwrap())
        };
        assert_eq!(calls.iter().map(|call| track(call)).collect::<BTreeSet<_>>().len(), 2);
        let commands = of_category(&events, &["kernel", "command"]);
        let mut queues = BTreeMap::<_, Vec<_>>::new();
        for &command in &commands {
            assert!(
                track(command).1.starts_with("queue ") && command["args"]["error"].is_null(),
                "{command}"
            );
            queues.entry(track(command)).or_default().push(name(command));
            // It runs after its call began, and before the next call that waits has ended.
            let place =
                calls.iter().position(|call| call["bind_id"] == command["bind_id"]).unwrap();
            let waits = ["clEnqueueReadBuffer", "clWaitForEvents", "clFinish"];
            let wait = calls[place..].iter().find(|call| waits.contains(&name(call))).unwrap();
            assert!(name(calls[place]).starts_with("clEnqueue"));
            assert!(
                span(calls[place])[0] <= span(command)[0] && span(command)[1] <= span(wait)[1],
                "{command}"
            );
        }
        let first = vec!["WriteBuffer", "scale", "scale", "scale", "ReadBuffer", "scale"];
        assert_eq!(queues.into_values().collect::<Vec<_>>(), [first, vec!["scale"], vec!["scale"]]);
        let profiled = commands.last().unwrap();
        assert_eq!(profiled["args"]["local_work_size"], "{4, 2}");
        outcome.says(&format!("took {}\n", span(profiled)[1] - span(profiled)[0]));
    }
}

#[test]
#[ignore = "needs installed-sdk"]
fn a_crash_loses_neither_summary_nor_timeline() {
    let work = build("$CC calls.c -locl");
    let mut traced = work.start("cltrace -c --timeline t.json ./a.out abort");
    assert_eq!(traced.wait().signal(), Some(6));
    let rows = summary(&traced.log());
    assert_eq!([rows["clEnqueueNDRangeKernel"], rows["total"]], [[7, 1], [39, 7]]);
    assert_eq!(of_category(&timeline(&work), &["kernel"]).len(), 6);
    assert!(!traced.log().contains("cltrace1"));
}

#[test]
#[ignore = "needs installed-sdk"]
fn every_way_to_a_loader_is_traced_and_keeps_its_platforms() {
    // `old` is the system's loader as it was before it had layers.
    let line = "$CC opened.c -o opened; $CC platforms.c -locl -o own; $CC platforms.c -lOpenCL -o system
        mkdir old alias; ln -s \"$PREFIX/lib/libocl.so\" alias/libOpenCL.so.1
        sed s/OPENCL_LAYERS/OPENCL_ABSENT/g \"$(cc -print-file-name=libOpenCL.so.1)\" >old/libOpenCL.so.1";
    let work = build(line);
    let work = work.env("COPRTHR_PATH", &work.prefix);
    for (folder, command, platforms) in [
        ("", "./own", "coprthr;Portable;"),
        ("", "./opened libocl.so", "coprthr;Portable;"),
        ("", "./system", "Portable;"),
        ("", "./opened libOpenCL.so.1", "Portable;"),
        ("", "./opened \"$(cc -print-file-name=libOpenCL.so)\"", "Portable;"),
        ("old:", "./own", "coprthr;Portable;"),
        ("old:", "./system", "Portable;"),
        ("old:", "./opened libOpenCL.so.1", "Portable;"),
        ("alias:", "./system", "coprthr;Portable;"),
    ] {
        let path = format!("LD_LIBRARY_PATH={folder}$LD_LIBRARY_PATH");
        work.run(&format!("{path} {command}")).prints(platforms);
        work.run(&format!("{path} cltrace -o lines {command}")).prints(platforms);
        let lines = text(&work, "lines");
        assert_eq!(
            lines.matches("CL_PLATFORM_NAME, 256, [\"").count(),
            platforms.matches(';').count(),
            "{lines}"
        );
    }
}

#[test]
#[ignore = "needs installed-sdk"]
fn stdcl_calls_are_traced_on_request_wherever_the_sdk_is() {
    let work = build("$CC simple.c -lstdcl");
    work.run("cltrace -o lines ./a.out").succeeds().says("passed");
    assert!(!text(&work, "lines").contains("cltrace2"));
    work.run("mkdir -p 'my sdk/bin' 'my sdk/lib'; cp .sdk/bin/cltrace 'my sdk/bin'; cp -RP .sdk/lib/coprthr .sdk/lib/libstdcl.so* 'my sdk/lib'").succeeds();
    for (work, cltrace) in
        work.on_each_platform().into_iter().zip(["cltrace", "'my sdk/bin/cltrace'"])
    {
        work.run(&format!("{cltrace} -2 --no-opencl -o lines ./a.out")).succeeds().says("passed");
        let lines = without_addresses(&work, "lines");
        let expected = [
            "clmalloc(stdcpu, 128, 0) = @",
            "clarg_set(stdcpu, @<fill>, 1, 4, [42], signed) = 0",
            "clfork(stdcpu, 0, @<fill>, {offset={0}, global={32}, local={8}}, CL_EVENT_WAIT) = NULL",
            "clforka(stdcpu, 0, @<fill>, {offset={0}, global={32}, local={8}}, CL_EVENT_NOWAIT, 2, {@, 43}) = @",
            "clwait(stdcpu, 9, CL_ALL_EVENT) = NULL (failed)",
            "clmctl(@, CL_MCTL_GET_DEVNUM, ...) = 0",
        ];
        assert_has_lines(&lines, "cltrace2", &expected);
        assert_eq!(lines.lines().count(), 12, "{lines}");
    }
    let outcome = work.run("CLTRACE_REPORT=1 cltrace --stdcl ./a.out");
    let rows = summary(&outcome.says(" opencl_call\n").says(" stdcl_call\n").stdout);
    assert_eq!(
        [rows["clforka"], rows["clwait"], rows["clEnqueueNDRangeKernel"]],
        [[1, 0], [1, 1], [2, 0]]
    );
}

#[test]
#[ignore = "needs installed-sdk"]
fn threads_and_children_write_whole_lines_and_share_one_summary() {
    let work = build("$CC crowd.c -locl");
    let line = r"^cltrace1\[[0-9]+:[0-9]+\]\([0-9]{10}:[0-9]{6}\): clFlush\(NULL\) = CL_INVALID_COMMAND_QUEUE <[0-9]+\.[0-9]{6}>$";
    work.run(&format!("cltrace -p -t -T ./a.out | grep -Ec '{line}'")).prints("4000\n");
    work.run(&format!(
        "CLTRACE_TIMESTAMP=1 CLTRACE_TIMER=1 cltrace -p -o 'é 1' ./a.out; grep -Ec '{line}' 'é 1'"
    ))
    .prints("4000\n");
    let outcome =
        work.run("cltrace -c --timeline t.json sh -c 'cd home; ../a.out & ../a.out; wait'");
    assert_eq!(summary(&outcome.succeeds().stdout)["total"], [8002, 8002]);
    let events = timeline(&work);
    let count = |wanted: &str| events.iter().filter(|event| name(event) == wanted).count();
    assert_eq!(["clFlush", "process_name", "thread_name"].map(count), [8000, 4, 18]);
}

#[test]
#[ignore = "needs installed-sdk"]
fn an_output_that_could_not_be_written_whole_is_an_error_and_is_moved_aside() {
    let work = build("$CC crowd.c -locl");
    for option in ["-o", "--timeline"] {
        let line = format!("cltrace {option} out sh -c 'trap \"\" XFSZ; ulimit -f 1; ./a.out'");
        work.run(&line).exits(125).complains("what was written is in out.partial");
        work.run("test ! -e out; test -s out.partial; rm out.partial").succeeds();
    }
    work.run("cltrace -c ./a.out >/dev/full").exits(125).complains("No space left");
    work.run("cltrace -o out --timeline ./out true").exits(125).complains("the same file");
}

#[test]
#[ignore = "needs installed-sdk"]
fn the_command_keeps_its_arguments_status_and_signals() {
    let work = build("mkdir tmp");
    let work = work.env("TMPDIR", work.path("tmp"));
    let outcome = work.run(
        "echo in | cltrace -t sh -c 'cat; printf \"<%s>\" \"$@\"; exit 7' sh -c 'a  b' --help",
    );
    outcome.exits(7).says("in\n<-c><a  b><--help>").complains("saw no OpenCL call");
    work.run("cltrace ./missing").exits(127).complains("cannot run './missing'");
    work.run("cltrace ./check.h").exits(126);
    work.run("cltrace -o no/such touch ran").exits(125).complains("cannot write no/such");
    work.run("TMPDIR=no/such cltrace touch ran").exits(125).complains("set TMPDIR");
    work.run("trap '' HUP; cltrace sh -c 'kill -HUP $$; echo alive'").succeeds().says("alive");

    let mut traced =
        work.start("cltrace sh -c 'trap \"exit 9\" USR1; echo ready; while :; do sleep 0.1; done'");
    traced.wait_for("ready");
    signal(traced.id(), "USR1");
    assert_eq!(traced.wait().code(), Some(9));
    let mut traced = work.start("cltrace sh -c 'echo ready; exec sleep 100'");
    traced.wait_for("ready");
    signal(traced.id(), "TERM");
    assert_eq!(traced.wait().signal(), Some(15));
    work.run("test ! -e ran; ls tmp").prints("");
}
