//! What variables can ask for between the stages of a build: their text, a check, and their time.

use coprthr_abi::request::{DUMP_VARIABLE, TIME_PREFIX, TIME_VARIABLE, VERIFY_VARIABLE};
use coprthr_ir::Function;
use coprthr_ir::verify::verify;
use coprthr_support::trust::variable;
use std::io::Write;
use std::time::{Duration, Instant};

pub struct Stages {
    pub verifies: bool,
    last_end: Instant,
    /// In order of first use, each summed over kernels and targets.
    times: Vec<(&'static str, Duration)>,
}

impl Stages {
    pub fn begin() -> Self {
        let verifies = switch(VERIFY_VARIABLE).unwrap_or(cfg!(debug_assertions));
        Self { verifies, last_end: Instant::now(), times: vec![] }
    }

    /// Gives `stage` the time since the last one ended, and checks the functions that it `made`.
    /// A fault is a panic, like any other failure of a pass.
    pub fn finish(&mut self, stage: &'static str, made: &[&Function]) {
        let time = std::mem::replace(&mut self.last_end, Instant::now()).elapsed();
        self.add(stage, time);
        for func in if self.verifies { made } else { &[] } {
            let faults = verify(func);
            assert!(faults.is_empty(), "after the stage '{stage}': {}", faults.join("; "));
            self.finish("verify", &[]);
        }
    }

    /// Adds the times of another thread, in place of the time that this one has waited for it.
    pub fn absorb(&mut self, other: Self) {
        other.times.into_iter().for_each(|(stage, time)| self.add(stage, time));
        self.last_end = Instant::now();
    }

    fn add(&mut self, stage: &'static str, time: Duration) {
        match self.times.iter_mut().find(|(known, _)| *known == stage) {
            Some((_, total)) => *total += time,
            None => self.times.push((stage, time)),
        }
    }

    pub fn print_times(&self) {
        if switch(TIME_VARIABLE) == Some(true) {
            let total = self.times.iter().map(|&(_, time)| time).sum();
            for (stage, time) in self.times.iter().chain(&[("total", total)]) {
                eprintln!("{TIME_PREFIX}{:9.2} ms  {stage}", time.as_secs_f64() * 1e3);
            }
        }
    }
}

fn switch(name: &str) -> Option<bool> {
    variable(name).map(|value| value != "0")
}

pub fn is_dumping() -> bool {
    variable(DUMP_VARIABLE).is_some()
}

/// Appends to `$COPRTHR_DUMP.<stage>`, if that variable is set.
pub fn dump(stage: &str, text: impl FnOnce() -> String) {
    let Some(mut path) = variable(DUMP_VARIABLE) else { return };
    path.push(format!(".{stage}"));
    let file = std::fs::File::options().create(true).append(true).open(&path);
    if let Err(error) = file.and_then(|mut file| file.write_all((text() + "\n").as_bytes())) {
        eprintln!("clcc1: cannot write {}: {error}", path.display());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn finish_with_a_fault(verifies: bool) {
        let func = coprthr_ir::text::parse("b0:\n sum = add i32 i32:1, i64:2").unwrap();
        Stages { verifies, ..Stages::begin() }.finish("broken", &[&func]);
    }

    #[test]
    fn a_fault_names_its_stage_only_if_verifying_is_on() {
        finish_with_a_fault(false);
        let panic = std::panic::catch_unwind(|| finish_with_a_fault(true)).unwrap_err();
        let said = panic.downcast_ref::<String>().unwrap();
        assert_eq!(said, "after the stage 'broken': v0 has operands of the wrong type");
    }
}
