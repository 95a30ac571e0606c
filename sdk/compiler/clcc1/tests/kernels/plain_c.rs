//! What programs of the low-level API count on.

use crate::support::{Arg, Program, buffer, line, request, send, value};
use coprthr_abi::request::Dialect;
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};

fn plain_c(source: &str) -> coprthr_abi::request::Request {
    let mut request = request(source);
    request.options.dialect = Dialect::PlainC;
    request
}

#[test]
fn a_loop_that_polls_sees_the_host_write() {
    let loops = [
        "while (p[1] == 0);",
        "int spins = 0; while (!p[1]) spins++; p[3] = spins;",
        "int done = 0; while (!done) if (p[1]) done = 1;",
        "int seen = p[1]; while (seen != 1) seen = p[1];",
        "for (long tries = 0; tries < 1l << 60; tries++) if (p[1]) break;",
        "for (;;) { int sum = 0; for (int k = 1; k < 3; k++) sum += p[k]; if (sum > 7) break; }",
        "for (int k = 0; ((volatile int *)p)[1 + 2 * (k & 1)] != 1; k ^= 1 + p[3]) k += 2;",
        "again: if (!is_set(p + 1)) goto again;",
    ];
    let kernels = loops.iter().enumerate().map(|(number, wait)| {
        format!("void k{number}(int *p) {{ p[0] = 1; p[2] = 7; {wait} p[0] = p[2]; }}\n")
    });
    let helper = "static int is_set(const int *flag) { return *flag; }\n";
    let request = plain_c(&(helper.to_owned() + &String::from_iter(kernels)));
    for program in [Program::build_all(&request).remove(0), Program::build_through_c(&request)] {
        for (number, wait) in loops.iter().enumerate() {
            let (name, words) = (format!("k{number}"), [0; 4].map(AtomicI32::new));
            assert!(program.info(&name).may_block, "{wait}");
            std::thread::scope(|scope| {
                scope.spawn(|| {
                    while words[0].load(SeqCst) == 0 {
                        std::thread::yield_now();
                    }
                    words[1].store(1, SeqCst);
                });
                program.run(&name, line(1, 1), &mut [value(words.as_ptr() as usize)]);
            });
            assert_eq!(words[0].load(SeqCst), 7, "{wait}");
        }
    }
}

#[test]
fn loops_that_count_or_search_are_still_widened() {
    let source = "typedef struct { int n; float *x; } Job;
        void sum(Job *job, float *out) { float s = 0; for (int j = 0; j < job->n; j++) s += job->x[j] * get_global_id(0); out[get_global_id(0)] = s; }
        void modes(int *p, int mode) { for (int j = 0; j < 9 * mode; j++) { if (mode > 3) break; p[j] += p[99]; } }
        void search(int *sorted, int *n) { int low = 0, high = *n, i = get_global_id(0);
            while (low < high) { int middle = (low + high) / 2; if (sorted[middle] < i) low = middle + 1; else high = middle; } n[i + 1] = low; }";
    let program = Program::build_all(&plain_c(source)).remove(0);
    assert!(program.info("sum").vector_width > 1);
    assert!(!program.info("search").may_block && !program.info("modes").may_block);
}

#[test]
fn only_a_real_include_of_the_low_level_header_makes_a_source_plain_c() {
    let kernel = "\nkernel void k(global int *is_opencl) {
        #ifdef __OPENCL_C_VERSION__
        *is_opencl = 1;
        #endif
    }";
    let cases = [
        ("#include <coprthr.h>", 0),
        ("\u{feff} #\tinclude\"coprthr.h\" // threads\r", 0),
        ("#include <stdio.h>\n#include <coprthr.h>", 0),
        ("#define THREADS 4 /* see coprthr.h */", 1),
        ("#ifdef USE_THREADS\n#include <coprthr.h>\n#endif", 1),
        ("/*\n#include <coprthr.h>\n*/", 1),
    ];
    for (start, expected) in cases {
        let mut is_opencl = [0];
        let program = Program::build_all(&request(&format!("{start}{kernel}"))).remove(0);
        program.run("k", line(1, 1), &mut [buffer(&mut is_opencl)]);
        assert_eq!(is_opencl, [expected], "{start}");
    }
}

#[test]
fn a_header_with_a_like_name_is_not_the_sdks() {
    let folder = tempfile::tempdir().unwrap();
    for header in ["my_coprthr.h", "mystdcl.h"] {
        std::fs::write(folder.path().join(header), "").unwrap();
        let mut request = request(&format!("#include \"{header}\"\nkernel void k(int *p) {{}}"));
        request.options.clang_flags.push(format!("-I{}", folder.path().display()));
        let log = send(&request).log;
        assert!(log.contains("pointer arguments to kernel functions must reside in"), "{log}");
    }
}

#[test]
fn opencl_c_for_this_sdk_may_leave_kernels_unmarked() {
    let mut request = request(
        "void helper(global int *p) { *p += 1; } float unused(float x) { return x; }
         kernel void marked(global int *p) { helper(p); }
         void unmarked(void *p, local int *spare) { *spare = 5; *(int *)p = *spare; }",
    );
    let names =
        |program: &Program| Vec::from_iter(program.kernels.iter().map(|info| info.name.clone()));
    assert_eq!(names(&Program::build_all(&request)[0]), ["marked"]);
    request.options.clang_flags.push("-D__STDCL__".into());
    let (program, mut number) = (Program::build_all(&request).remove(0), [0]);
    assert_eq!(names(&program), ["marked", "unmarked"]);
    program.run("unmarked", line(1, 1), &mut [buffer(&mut number), Arg::Local(4)]);
    assert_eq!(number, [5]);
}
