//! How a range is cut into work-groups, and how those are shared among cores.

use crate::MAX_GROUPS_AT_ONCE;
use crate::layout::MAX_TEAM;
use coprthr_abi::call::ScratchLayout;
use coprthr_runtime::{ErrorKind, KernelLaunch, NdRange, Result};
use std::ops::RangeInclusive;

/// A larger group than this saves next to nothing, and its private memory may not fit the core.
const MOST_CHOSEN_ITEMS: usize = 64;
/// Several turns for each core even out groups that take unequal times.
const TURNS_PER_CORE: usize = 8;

pub struct Shape {
    range: NdRange,
    pub local: [usize; 3],
    pub counts: [usize; 3],
    groups: usize,
    /// The cores that run one group: one, or one for each work-item.
    pub team: usize,
    pub sharing: Sharing,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sharing {
    /// A team finishes one group before it starts the next.
    InTurn,
    TeamEach,
    /// A core starts all its groups, and goes to the next whenever one waits.
    Fibres,
}

impl Shape {
    /// A group of up to `largest_team` work-items gets a core for each, if the program chose its size.
    pub fn new(launch: &KernelLaunch, cores: usize, largest_team: usize) -> Result<Self> {
        let (range, info) = (*launch.range(), launch.info());
        let chosen = || {
            let most = launch.max_group_items().min(MOST_CHOSEN_ITEMS);
            let most = most.min(range.items() / cores);
            let width = (1..=most).rev().find(|&width| range.global[0].is_multiple_of(width));
            [width.unwrap_or(1), 1, 1]
        };
        let local = range.local.unwrap_or_else(chosen);
        let counts = range.group_count(local);
        let groups = counts.iter().product();
        launch.check_groups_at_once(groups, MAX_GROUPS_AT_ONCE)?;
        let items = local.iter().product();
        let is_spread =
            range.local.is_some() && !launch.all_at_once && items <= largest_team.min(MAX_TEAM);
        let team = if is_spread { items } else { 1 };
        let sharing = match (launch.all_at_once, info.may_block) {
            (true, _) | (_, true) if groups <= cores / team => Sharing::TeamEach,
            (true, _) => Sharing::Fibres,
            _ => Sharing::InTurn,
        };
        Ok(Self { range, local, counts, groups, team, sharing })
    }

    pub fn cores_wanted(&self) -> RangeInclusive<usize> {
        let all = self.groups.saturating_mul(self.team);
        (if self.sharing == Sharing::TeamEach { all } else { self.team })..=all
    }

    pub fn is_spread(&self) -> bool {
        self.team > 1
    }

    /// The size of a group as the code that a core runs sees it.
    pub fn local_on_core(&self) -> [usize; 3] {
        if self.is_spread() { [1; 3] } else { self.local }
    }

    pub fn groups_per_turn(&self, cores: usize) -> u32 {
        let takes_rows = self.sharing == Sharing::InTurn && !self.is_spread();
        (self.groups / (cores * TURNS_PER_CORE))
            .clamp(1, if takes_rows { self.counts[0] } else { 1 }) as u32
    }

    pub fn fibres_per_core(&self, cores: usize) -> Option<usize> {
        (self.sharing == Sharing::Fibres).then(|| self.groups.div_ceil(cores))
    }

    /// A [`coprthr_abi::call::Launch`], in the core's words.
    pub fn words(&self, scratch: &ScratchLayout) -> Result<Vec<u32>> {
        let words = self.range.launch_words(self.local_on_core(), scratch);
        let words: Option<_> = words.into_iter().map(|word| word.try_into().ok()).collect();
        words.ok_or_else(|| ErrorKind::GlobalSize.because("the range does not fit 32 bits"))
    }
}
