//! Finds the fastest of a kernel's versions by giving them parts of real launches in random turn.
//! They all give the same bits, so nothing runs twice.

use crate::code::Code;
use coprthr_abi::kernel::KernelInfo;
use coprthr_support::clmesg;
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

/// Samples of each candidate that settle the contest.
const SAMPLES: usize = 9;
/// After this many samples, a candidate whose best is so many times the least of all drops out.
const EARLY_SAMPLES: usize = 2;
const HOPELESS: f64 = 1.6;
const UNDECIDED: usize = usize::MAX;

pub struct Contest {
    candidates: Vec<Code>,
    /// With the widest step of any, and scratch memory for all.
    pub envelope: KernelInfo,
    winner: AtomicUsize,
    scores: Mutex<Scores>,
}

struct Scores {
    /// For each candidate, picoseconds for each work-item.
    samples: Vec<Vec<f64>>,
    /// Launches often repeat in a cycle, which turns in a fixed order could fall in step with.
    random: fastrand::Rng,
}

impl Contest {
    pub fn new(candidates: Vec<Code>) -> Self {
        let mut envelope = candidates[0].info.clone();
        for Code { info, .. } in &candidates {
            envelope.local_bytes = envelope.local_bytes.max(info.local_bytes);
            envelope.private_bytes_per_item =
                envelope.private_bytes_per_item.max(info.private_bytes_per_item);
            envelope.private_bytes_fixed =
                envelope.private_bytes_fixed.max(info.private_bytes_fixed);
            envelope.vector_width = envelope.vector_width.max(info.vector_width);
            envelope.observes_groups &= info.observes_groups;
        }
        let winner = AtomicUsize::new(if candidates.len() == 1 { 0 } else { UNDECIDED });
        let scores = Mutex::new(Scores::new(candidates.len()));
        Self { candidates, envelope, winner, scores }
    }

    pub fn winner(&self) -> Option<&Code> {
        self.candidates.get(self.winner.load(Relaxed))
    }

    pub fn candidates(&self) -> &[Code] {
        &self.candidates
    }

    /// The number of the candidate to run next.
    pub fn next_turn(&self) -> usize {
        // Never blocks: after a fork the lock may be held for good.
        self.scores.try_lock().map_or(0, |mut scores| scores.next_turn())
    }

    pub fn record(&self, candidate: usize, picoseconds_per_item: f64) {
        let Ok(mut scores) = self.scores.try_lock() else { return };
        scores.samples[candidate].push(picoseconds_per_item);
        if let Some(winner) = scores.winner().filter(|_| self.winner().is_none()) {
            self.winner.store(winner, Relaxed);
            for (number, Code { info, .. }) in self.candidates.iter().enumerate() {
                let (verdict, time) = (
                    if number == winner { "kept" } else { "dropped" },
                    scores.median(number) / 1e3,
                );
                clmesg!(
                    Info,
                    "kernel `{}`: {verdict} a version of {time:.2} ns a work-item: {}",
                    info.name,
                    info.remarks.join("; ")
                );
            }
        }
    }
}

impl Scores {
    fn new(candidates: usize) -> Self {
        Self { samples: vec![vec![]; candidates], random: fastrand::Rng::with_seed(1) }
    }

    fn contenders(&self) -> Vec<usize> {
        let best = |samples: &Vec<f64>| samples.iter().copied().fold(f64::INFINITY, f64::min);
        let least = self.samples.iter().map(best).fold(f64::INFINITY, f64::min);
        // One lucky sample must not end the contest.
        let may_drop = self.samples.iter().all(|samples| samples.len() >= EARLY_SAMPLES);
        let stays = |&at: &usize| !may_drop || best(&self.samples[at]) <= HOPELESS * least;
        (0..self.samples.len()).filter(stays).collect()
    }

    /// One of those with the fewest samples.
    fn next_turn(&mut self) -> usize {
        let mut contenders = self.contenders();
        self.random.shuffle(&mut contenders);
        contenders.into_iter().min_by_key(|&at| self.samples[at].len()).unwrap_or(0)
    }

    fn winner(&self) -> Option<usize> {
        let contenders = self.contenders();
        let is_settled =
            contenders.len() == 1 || contenders.iter().all(|&at| self.samples[at].len() >= SAMPLES);
        let fastest = || {
            contenders
                .iter()
                .copied()
                .min_by(|&left, &right| self.median(left).total_cmp(&self.median(right)))
        };
        is_settled.then(fastest).flatten()
    }

    fn median(&self, candidate: usize) -> f64 {
        let mut sorted = self.samples[candidate].clone();
        sorted.sort_by(f64::total_cmp);
        sorted.get(sorted.len() / 2).copied().unwrap_or(f64::INFINITY)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The winner, and the turns that each had.
    fn play(candidates: usize, mut time: impl FnMut(usize) -> f64) -> (usize, Vec<usize>) {
        let mut scores = Scores::new(candidates);
        loop {
            let turn = scores.next_turn();
            scores.samples[turn].push(time(turn));
            if let Some(winner) = scores.winner() {
                return (winner, scores.samples.iter().map(Vec::len).collect());
            }
        }
    }

    #[test]
    fn a_hopeless_candidate_drops_out_early() {
        assert_eq!(
            play(3, |turn| [1.1, 9.0, 1.0][turn]),
            (2, vec![SAMPLES, EARLY_SAMPLES, SAMPLES])
        );
    }

    #[test]
    fn interruptions_do_not_decide() {
        let mut turns = 0;
        let interrupted = |turn: usize| {
            turns += 1;
            [1.0, 1.2][turn] + if turns % 5 == 1 { 50.0 } else { 0.0 }
        };
        assert_eq!(play(2, interrupted).0, 0);
    }
}
