//! Feeds a parser damaged copies of good input, and fails on a panic, a hang, a deep stack or an
//! allocation out of proportion.
//!
//! A run is the same every time. `COPRTHR_FUZZ_SEED` chooses another, and `COPRTHR_FUZZ_ROUNDS`
//! its length.

mod allocation;
mod mutate;
pub mod repair;

use fastrand::Rng;
use std::sync::mpsc::{RecvTimeoutError, SyncSender, sync_channel};
use std::time::Duration;

/// Parsers run on the threads of their host, which may have little more.
const STACK_BYTES: usize = 256 << 10;
/// For one input, which should take microseconds.
const PATIENCE: Duration = Duration::from_secs(60);
/// Mutants that were accepted are mutated further, up to this many at a time.
const POOL: usize = 64;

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

    /// `check` parses, asserts what must hold of the result, and returns whether it was accepted.
    pub fn run(self, check: fn(&[u8]) -> bool) {
        let (sender, inputs) = sync_channel(1024);
        let name = std::thread::current().name().unwrap_or_default().to_owned();
        let worker = std::thread::Builder::new().name(name).stack_size(STACK_BYTES);
        let worker = worker.spawn(move || self.feed(check, &sender)).unwrap();
        let mut input = Vec::new();
        loop {
            match inputs.recv_timeout(PATIENCE) {
                Ok(next) => input = next,
                Err(RecvTimeoutError::Timeout) => panic!("it hung on {}", input.escape_ascii()),
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        assert!(worker.join().is_ok(), "the last input was {}", input.escape_ascii());
    }

    /// Each input goes to `watcher` before it is tried.
    fn feed(self, check: fn(&[u8]) -> bool, watcher: &SyncSender<Vec<u8>>) {
        let usual = if std::env::var_os("COPRTHR_TEST_ALL").is_some() { 200_000 } else { 5000 };
        let rounds = setting("COPRTHR_FUZZ_ROUNDS").unwrap_or(usual);
        let mut random = Rng::with_seed(setting("COPRTHR_FUZZ_SEED").unwrap_or(0));
        assert!(self.seeds.iter().all(|seed| check(seed)), "a seed was refused");
        let mut pool: Vec<_> = self.seeds.iter().cycle().take(POOL).cloned().collect();
        let mut accepted = 0;
        for _ in 0..rounds {
            let parents = if random.bool() { &self.seeds } else { &pool };
            let mut input = parents[random.usize(..parents.len())].clone();
            mutate::damage(&mut input, self.words, &mut random);
            if random.u8(..16) != 0 {
                (self.repair)(&mut input);
            }
            watcher.send(input.clone()).unwrap();
            let (is_accepted, largest) = allocation::largest_during(|| check(&input));
            assert!(largest <= self.max_allocation, "it asked for {largest} bytes at once");
            if is_accepted {
                accepted += 1;
                pool[random.usize(..POOL)] = input;
            }
        }
        println!("{accepted} of {rounds} were accepted");
        assert!(accepted > rounds / 50, "the damage does not get past the first checks");
        assert!(accepted < rounds, "nothing was refused");
    }
}

fn setting(name: &str) -> Option<u64> {
    Some(std::env::var(name).ok()?.parse().unwrap_or_else(|_| panic!("{name} takes a number")))
}
