//! cltop, beside programs that hold still for it.

use coprthr_tests::Work;
use coprthr_tests::remote::{eventually, signal};

fn build(program: &str) -> Work {
    let work = Work::with(&["trace"]);
    work.run(&format!("cc -Wall -Werror -pthread {program} $LIB -locl")).prints("");
    work
}

/// The cells of the process's rows.
fn rows(work: &Work, options: &str, pid: u32) -> Vec<Vec<String>> {
    let outcome = work.run(&format!("cltop --once {options}"));
    let rows =
        outcome.succeeds().stdout.lines().map(|line| line.split_whitespace().map(String::from));
    rows.map(Vec::from_iter).filter(|row| row[0] == pid.to_string()).collect()
}

/// From STATE to ERRS/ERR.
fn counters(work: &Work, pid: u32) -> Option<String> {
    rows(work, "", pid).first().map(|row| row[2..8].join(" "))
}

fn becomes(work: &Work, pid: u32, expected: &str) {
    eventually(&format!("cltop showed {expected}"), || {
        counters(work, pid).filter(|found| found == expected)
    });
}

#[test]
#[ignore = "needs installed-sdk"]
fn it_follows_memory_queues_errors_and_waits() {
    let work = build("steps.c");
    let titles = "PID USERNAME STATE GMEM NDEV CMDS/Q KRNS/Q ERRS/ERR TWAIT COMMAND\n";
    work.run("cltop | head -n 1 | xargs").prints(titles);
    for work in work.on_each_platform() {
        let mut program = work.start("./a.out \"$(printf 'one\\ntwo')\"");
        let pid = program.id();
        let queues =
            || Vec::from_iter(rows(&work, "--queues", pid).iter().map(|row| row[1..5].join(" ")));
        let waited = || rows(&work, "", pid)[0][8].parse::<f64>().unwrap();
        program.wait_for("enqueued");
        assert_eq!(counters(&work, pid).unwrap(), "R 20M 1 5/4 3/3 1/-54");
        assert_eq!(queues(), ["0 in 4/4 3/3", "1 out 1/0 0/0"]);
        let row = &rows(&work, "--exact", pid)[0];
        assert_eq!(row[1], work.run("id -un || id -u").stdout.trim());
        assert_eq!([&row[3], &row[9], &row[10]], ["20000256", "./a.out", "one?two"]);

        signal(pid, "USR1");
        becomes(&work, pid, "W 20M 1 5/2 3/1 1/-54");
        let earlier = waited();
        eventually("TWAIT grew during a wait", || (waited() > earlier).then_some(()));
        signal(pid, "STOP");
        becomes(&work, pid, "S 20M 1 5/2 3/1 1/-54");
        signal(pid, "CONT");

        program.wait_for("waiting");
        signal(pid, "USR1");
        program.wait_for("finished");
        becomes(&work, pid, "R 256 1 5/0 3/0 1/-54");
        assert_eq!(queues(), ["0 in 4/0 3/0"]);
        signal(pid, "USR1");
        assert!(program.wait().success());
        assert_eq!(counters(&work, pid), None);
    }
}

#[test]
#[ignore = "needs installed-sdk"]
fn children_count_for_themselves_and_a_killed_process_leaves_nothing() {
    let work = build("forks.c");
    let mut parent = work.start("./a.out");
    let [idle, busy] = ["idle ", "busy "].map(|word| {
        let log = parent.wait_for(word);
        log.lines().find_map(|line| line.strip_prefix(word)).unwrap().parse::<u32>().unwrap()
    });
    let all = [parent.id(), idle, busy];
    let shown = || all.map(|pid| counters(&work, pid).unwrap_or_default());
    let alive = shown();
    let threads = std::fs::read_dir(format!("/proc/{}/task", parent.id())).unwrap().count();
    // As another cltop would, it keeps the parent's counters open.
    let page = format!("$(find /proc/{}/fd -lname '*clproc*')", parent.id());
    let mut reader = work.start(&format!("sh -c 'echo open; exec sleep 100' <{page}"));
    reader.wait_for("open\n");
    signal(parent.id(), "KILL");
    parent.wait();
    let (orphaned, read) = (shown(), counters(&work, reader.id()));
    [idle, busy].into_iter().for_each(|pid| signal(pid, "KILL"));

    assert_eq!(alive, ["R 0 0 0/0 0/0 1/-36", "", "R 0 0 0/0 0/0 2/-48"]);
    assert_eq!(orphaned, ["", "", "R 0 0 0/0 0/0 2/-48"]);
    assert_eq!((threads, read), (1, None));
    work.run("ls -A home").prints("");
}

#[test]
#[ignore = "needs installed-sdk"]
fn a_program_runs_the_same_where_it_cannot_or_must_not_publish() {
    let work = build("steps.c");
    let mut hidden = work.env("COPRTHR_DISABLE_CLPROC", "").start("./a.out");
    hidden.wait_for("enqueued");
    assert_eq!(counters(&work, hidden.id()), None);
    let mut homeless = work.start("env HOME=/none XDG_RUNTIME_DIR=/none ./a.out <&-");
    homeless.wait_for("enqueued");
    assert!(counters(&work, homeless.id()).is_some());
    work.run(&format!("readlink /proc/{}/fd/0 || true", homeless.id())).never_mentions("clproc");

    work.write("one.c", "int clFinish(void*); int main(void) { return clFinish(0) != -36; }");
    work.run("cc one.c $LIB -locl -o one; (ulimit -f 0; ./one); ulimit -n 4; ./one").prints("");
}
