//! Which of a launch's cores can call on each other as threads.

use super::shape::{Shape, Sharing};
use crate::layout::MAX_TEAM;

/// Cores are taken in order, [`Self::count`] at a time.
pub struct Threads {
    /// Along each dimension.
    pub sizes: [usize; 3],
    /// Whether they are what the kernel takes to be its group.
    pub are_together: bool,
}

impl Threads {
    /// The groups of a launch that runs `all_at_once` stand for the work-items of one.
    pub fn new(shape: &Shape, cores: usize, all_at_once: bool) -> Self {
        let are_one_team = shape.sharing == Sharing::TeamEach && cores <= MAX_TEAM;
        match all_at_once {
            true if are_one_team => Self { sizes: [cores, 1, 1], are_together: true },
            false if shape.is_spread() || shape.local == [1; 3] => {
                Self { sizes: shape.local, are_together: true }
            }
            _ => Self { sizes: [1; 3], are_together: false },
        }
    }

    /// For a program of the first format, whose threads are all the cores of its launch.
    pub fn whole_launch(shape: &Shape, cores: usize) -> Self {
        Self { sizes: [cores, 1, 1], are_together: shape.sharing == Sharing::TeamEach }
    }

    pub fn count(&self) -> usize {
        self.sizes.iter().product()
    }

    pub fn local_id(&self, thread: usize) -> [usize; 3] {
        let [width, height, _] = self.sizes;
        [thread % width, thread / width % height, thread / (width * height)]
    }
}
