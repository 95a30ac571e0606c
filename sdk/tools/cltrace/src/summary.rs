//! The tables of `-c`.

use coprthr_libcltrace::catalogue::{self, Api};
use coprthr_libcltrace::session::Shared;
use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;

#[derive(Clone, Copy, Default)]
struct Row {
    nanoseconds: u64,
    calls: u64,
    errors: u64,
}

pub fn of(session: &Shared) -> String {
    let settings = session.settings;
    let apis =
        [(Api::OpenCl, settings.opencl, "opencl_call"), (Api::Stdcl, settings.stdcl, "stdcl_call")];
    let tables =
        apis.into_iter().filter(|(_, is_traced, _)| *is_traced).map(|(api, _, heading)| {
            // Several of STDCL's functions go by one name.
            let mut rows = BTreeMap::<_, Row>::new();
            for function in catalogue::all().filter(|function| function.api == api) {
                let totals = &session.totals[function.number];
                rows.entry(function.name()).or_default().add(Row {
                    nanoseconds: totals.nanoseconds.load(Relaxed),
                    calls: totals.calls.load(Relaxed),
                    errors: totals.errors.load(Relaxed),
                });
            }
            table(heading, rows.into_iter().filter(|(_, row)| row.calls > 0).collect())
        });
    tables.collect::<Vec<_>>().join("\n")
}

fn table(heading: &str, mut rows: Vec<(&str, Row)>) -> String {
    const RULE: &str = "------ ----------- ----------- --------- --------- ----------------\n";
    rows.sort_by_key(|(_, row)| std::cmp::Reverse(row.nanoseconds));
    let mut total = Row::default();
    rows.iter().for_each(|(_, row)| total.add(*row));
    let line = |(name, Row { nanoseconds, calls, errors }): (&str, Row)| {
        let share = 100.0 * nanoseconds as f64 / total.nanoseconds.max(1) as f64;
        let (seconds, each) =
            (nanoseconds as f64 / 1e9, nanoseconds as f64 / 1e3 / calls.max(1) as f64);
        format!("{share:6.2} {seconds:11.6} {each:11.1} {calls:9} {errors:9} {name}\n")
    };
    let (body, total) = (rows.into_iter().map(line).collect::<String>(), line(("total", total)));
    format!(
        "% time     seconds  usecs/call     calls    errors {heading}\n{RULE}{body}{RULE}{total}"
    )
}

impl Row {
    fn add(&mut self, other: Self) {
        self.nanoseconds += other.nanoseconds;
        self.calls += other.calls;
        self.errors += other.errors;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_slowest_call_comes_first() {
        let rows = vec![
            ("clFlush", Row { nanoseconds: 1_000_000, calls: 400, errors: 0 }),
            ("clFinish", Row { nanoseconds: 3_000_000, calls: 2, errors: 1 }),
        ];
        let expected = "\
% time     seconds  usecs/call     calls    errors opencl_call
------ ----------- ----------- --------- --------- ----------------
 75.00    0.003000      1500.0         2         1 clFinish
 25.00    0.001000         2.5       400         0 clFlush
------ ----------- ----------- --------- --------- ----------------
100.00    0.004000        10.0       402         1 total
";
        assert_eq!(table("opencl_call", rows), expected);
    }
}
