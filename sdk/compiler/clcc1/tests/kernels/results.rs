//! Short kernels that leave one number for each work-item.

use crate::support::{Program, buffer, line, request, send};
use coprthr_abi::request::{Dialect, Request};

/// `body` sees its global id as `i`, and its local id as `l`.
pub fn kernel(dialect: Dialect, declarations: &str, body: &str) -> Request {
    let mut request = request(&format!(
        "{declarations}\nkernel void k(global int *out) {{ int i = get_global_id(0), l = get_local_id(0); {body} }}"
    ));
    request.options.dialect = dialect;
    request
}

/// What `body` leaves in `out[i]` for 111 work-items in groups of 37; the same in every back end.
pub fn results(declarations: &str, body: &str) -> Vec<i32> {
    results_of(&kernel(Dialect::OpenCl(300), declarations, body))
}

pub fn results_of(request: &Request) -> Vec<i32> {
    let mut all: Vec<_> = Program::build_every_way(request).iter().map(run).collect();
    all.dedup();
    assert_eq!(all.len(), 1, "the levels disagree: {all:?}");
    all.remove(0)
}

/// The same from this machine's best level alone.
pub fn native_results(request: &Request) -> Vec<i32> {
    run(&Program::build_all(request)[0])
}

pub fn run(program: &Program) -> Vec<i32> {
    let mut out = vec![0; 111];
    program.run("k", line(111, 37), &mut [buffer(&mut out)]);
    out
}

pub fn each(expected: impl Fn(i32) -> i32) -> Vec<i32> {
    (0..111).map(expected).collect()
}

/// The log of a build that must fail.
pub fn refusal(request: &Request) -> String {
    let response = send(request);
    assert!(response.binary.is_none(), "it builds");
    response.log
}
