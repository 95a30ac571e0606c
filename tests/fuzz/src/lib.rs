//! Feeds a parser damaged copies of good input, and fails on a panic, a hang, a deep stack or an
//! allocation out of proportion.
//!
//! Under `cargo test` a run is the same every time: `COPRTHR_FUZZ_SEED` chooses another, and
//! `COPRTHR_FUZZ_ROUNDS` its length. bolero then replays what `cargo bolero` has saved.

mod allocation;
mod damage;
pub mod repair;

use bolero::generator::bolero_generator::driver;
use bolero::{BorrowedInput, ByteSliceGenerator, DefaultEngine, TestTarget, TypeGenerator};
use damage::Case;
use rand_xoshiro::{Xoshiro256PlusPlus, rand_core::SeedableRng};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

/// Parsers run on the threads of their host, which may have little more.
const STACK_BYTES: usize = 256 << 10;
/// For one input, which should take microseconds.
const TIME_LIMIT: Duration = Duration::from_secs(60);

/// What `bolero::check!()` gives. It must stand in the test itself, whose name it takes.
pub type Harness = TestTarget<ByteSliceGenerator, DefaultEngine, BorrowedInput>;

/// Parses, asserts what must hold of the result, and returns whether the input was accepted.
pub type Check = fn(&[u8]) -> bool;

#[derive(Clone)]
pub struct Campaign {
    /// Inputs that the parser accepts.
    pub seeds: Vec<Vec<u8>>,
    /// Pieces of the format's syntax, to insert.
    pub words: &'static [&'static str],
    /// Makes checksums and lengths agree again, so that damage gets past them.
    pub repair: fn(&mut Vec<u8>),
    pub max_allocation: usize,
}

impl Campaign {
    pub fn of(seeds: impl IntoIterator<Item = impl Into<Vec<u8>>>) -> Self {
        let seeds = seeds.into_iter().map(Into::into).collect();
        Self { seeds, words: &[], repair: |_| {}, max_allocation: 16 << 20 }
    }

    pub fn run(self, harness: Harness, check: Check) {
        assert!(self.seeds.iter().all(|seed| check(seed)), "a seed was refused");
        self.run_seeded(check);
        // bolero's own random runs cannot be seeded, so they wait for BOLERO_RANDOM_ITERATIONS.
        let cases = harness.with_type::<Case>().with_iterations(0).cloned();
        cases.for_each(|case| _ = self.watch(case, check));
    }

    fn run_seeded(&self, check: Check) {
        let usual = if std::env::var_os("COPRTHR_TEST_ALL").is_some() { 200_000 } else { 10_000 };
        let wanted = setting("COPRTHR_FUZZ_ROUNDS").unwrap_or(usual) as usize;
        let random = Xoshiro256PlusPlus::seed_from_u64(setting("COPRTHR_FUZZ_SEED").unwrap_or(0));
        let unlimited = driver::Options::default().with_max_len(usize::MAX);
        let mut driver = driver::Rng::new(random, &unlimited);
        let (mut rounds, mut accepted) = (0, 0);
        while rounds < wanted {
            let case = Case::generate(&mut driver).expect("the driver has no limit");
            rounds += case.rounds.len();
            accepted += self.watch(case, check);
        }
        println!("{accepted} of {rounds} were accepted");
        assert!(accepted > rounds / 50, "the damage does not get past the first checks");
        assert!(accepted < rounds, "nothing was refused");
    }

    /// Tries a case on a thread of its own, and returns how many of its inputs were accepted.
    fn watch(&self, case: Case, check: Check) -> usize {
        let (campaign, (sender, inputs)) = (self.clone(), mpsc::channel());
        let name = std::thread::current().name().unwrap_or_default().to_owned();
        let worker = std::thread::Builder::new().name(name).stack_size(STACK_BYTES);
        let worker = worker.spawn(move || campaign.feed(&case, check, &sender)).unwrap();
        let mut input = Vec::new();
        loop {
            match inputs.recv_timeout(TIME_LIMIT) {
                Ok(next) => input = next,
                Err(RecvTimeoutError::Timeout) => panic!("it hung on {}", input.escape_ascii()),
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        worker.join().unwrap_or_else(|_| panic!("it failed on {}", input.escape_ascii()))
    }

    /// Each input goes to `watcher` before it is tried.
    fn feed(&self, case: &Case, check: Check, watcher: &mpsc::Sender<Vec<u8>>) -> usize {
        let mut good = self.seeds[usize::from(case.seed) % self.seeds.len()].clone();
        let mut accepted = 0;
        for round in &case.rounds {
            let mut input = good.clone();
            round.edits.iter().for_each(|edit| edit.apply(&mut input, self.words));
            if round.is_repaired {
                (self.repair)(&mut input);
            }
            watcher.send(input.clone()).unwrap();
            let (is_accepted, largest) = allocation::largest_during(|| check(&input));
            assert!(largest <= self.max_allocation, "it asked for {largest} bytes at once");
            if is_accepted {
                accepted += 1;
                good = input;
            }
        }
        accepted
    }
}

fn setting(name: &str) -> Option<u64> {
    Some(std::env::var(name).ok()?.parse().unwrap_or_else(|_| panic!("{name} takes a number")))
}
