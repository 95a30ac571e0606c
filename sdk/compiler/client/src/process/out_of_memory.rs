//! Tells from a failed build's remains whether memory ran out.

use super::Fault;

/// How a line starts when an allocation fails in LLVM, C++, Rust and `clcc1` itself.
const OPENINGS: [&str; 5] = [
    "LLVM ERROR: out of memory",
    "terminate called after throwing an instance of 'std::bad_alloc'",
    "libc++abi: terminating due to uncaught exception of type std::bad_alloc",
    "memory allocation of ",
    "clcc1: no memory",
];

/// What the dynamic linker says of a library that it has no room for.
const LINKER_WORDS: [&str; 3] =
    ["failed to map segment", "cannot map zero-fill pages", "annot allocate memory"];

/// `None` unless `text` shows that the compiler ran out of memory.
pub fn explain(text: &str) -> Option<Fault> {
    let is_sign = |line: &str| {
        let line = line.trim_start();
        OPENINGS.iter().any(|opening| line.starts_with(opening))
            || line.contains(": error while loading shared libraries: ")
                && LINKER_WORDS.iter().any(|words| line.contains(words))
    };
    let lost_clang = |line: &str| line.starts_with("error: clang ") && line.contains("SIGKILL");
    if text.lines().any(is_sign) {
        return Some(Fault::OutOfMemory);
    }
    text.lines().any(lost_clang).then_some(Fault::Killed)
}
