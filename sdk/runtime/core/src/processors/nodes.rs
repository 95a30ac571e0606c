//! NUMA nodes. Linux puts a page on the node that first writes it, so if each node always takes the
//! same share of a range, it works on memory of its own.

use std::ops::Range;

/// The part of `0..parts` that belongs to the calling thread's node; all of it if there is one node.
pub fn share_of_node(parts: usize) -> Range<usize> {
    #[cfg(target_os = "linux")]
    {
        static NODES: std::sync::LazyLock<Nodes> = std::sync::LazyLock::new(|| {
            let is_in = |mask, processor| {
                processor < libc::CPU_SETSIZE as usize
                    // SAFETY: the set is a whole one, and the number is inside it.
                    && unsafe { libc::CPU_ISSET(processor, mask) }
            };
            let mask = super::PROCESSORS.get().mask.as_ref();
            Nodes::read("/sys/devices/system/node".as_ref(), |processor| {
                mask.is_none_or(|mask| is_in(mask, processor))
            })
        });
        // SAFETY: it has no requirements.
        let current = || usize::try_from(unsafe { libc::sched_getcpu() }).ok();
        if let Some(share) = (NODES.0.len() > 1)
            .then(current)
            .flatten()
            .and_then(|processor| NODES.share(processor, parts))
        {
            return share;
        }
    }
    0..parts
}

/// The allowed processors of each node that has any.
#[cfg(target_os = "linux")]
struct Nodes(Vec<Vec<usize>>);

#[cfg(target_os = "linux")]
impl Nodes {
    fn read(folder: &std::path::Path, is_allowed: impl Fn(usize) -> bool) -> Self {
        // Linux writes a set as `0-3,8,10-11`.
        let numbers = |file: String| -> Vec<usize> {
            let text = std::fs::read_to_string(folder.join(file)).unwrap_or_default();
            let bounds = |run: &str| {
                let (first, last) = run.split_once('-').unwrap_or((run, run));
                Some(first.parse::<usize>().ok()?..=last.parse().ok()?)
            };
            text.trim().split(',').filter_map(bounds).flatten().collect()
        };
        let processors = |node| {
            Vec::from_iter(
                numbers(format!("node{node}/cpulist")).into_iter().filter(|&it| is_allowed(it)),
            )
        };
        Self(
            numbers("online".into())
                .into_iter()
                .map(processors)
                .filter(|it| !it.is_empty())
                .collect(),
        )
    }

    fn share(&self, processor: usize, parts: usize) -> Option<Range<usize>> {
        let node = self.0.iter().position(|own| own.binary_search(&processor).is_ok())?;
        let before = |node: usize| self.0[..node].iter().map(Vec::len).sum::<usize>();
        let part = |node| before(node) * parts / before(self.0.len());
        Some(part(node)..part(node + 1)).filter(|share| !share.is_empty())
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn each_node_gets_a_share_by_its_allowed_processors() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("online"), "0-1,4\n").unwrap();
        for (node, list) in [(0, "0-3,8-11\n"), (1, "4-7,12-15\n"), (4, "\n")] {
            let own = folder.path().join(format!("node{node}"));
            std::fs::create_dir(&own).unwrap();
            std::fs::write(own.join("cpulist"), list).unwrap();
        }
        let nodes = Nodes::read(folder.path(), |processor| processor < 12);
        assert_eq!(
            [0, 9, 5, 12].map(|it| nodes.share(it, 6)),
            [Some(0..4), Some(0..4), Some(4..6), None]
        );
    }
}
