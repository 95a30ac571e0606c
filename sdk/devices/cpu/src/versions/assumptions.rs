//! What a version may assume of a launch.

use coprthr_abi::version::{Assumptions, FixedArgument, KernelSource, MAX_LANES};
use coprthr_runtime::{Arg, KernelLaunch};
use smallvec::SmallVec;
use std::ops::Range;

/// `None` if an id could reach 2^31.
pub fn of_launch(
    source: &KernelSource,
    launch: &KernelLaunch,
    local_size: [usize; 3],
) -> Option<Assumptions> {
    let range = launch.range();
    if (0..3).any(|dim| range.offset[dim] + range.global[dim] > i32::MAX as usize) {
        return None;
    }
    let is_uniform = (0..3).all(|dim| range.global[dim].is_multiple_of(local_size[dim]));
    // An extent that no plan looks at would only tell launches apart.
    let matters = |dim: usize| source.ignores_groups || (dim == 0 && !source.info.has_barriers);
    let extent = |dim: usize| {
        if matters(dim) { range.global[dim].min(MAX_LANES.into()) } else { MAX_LANES.into() }
    };
    let fixed = |arg: &Arg| match arg {
        Arg::Image(_, layout) => Some(FixedArgument::Image {
            channel_order: layout.format.order,
            channel_type: layout.format.channel_type,
            pixel_bytes: layout.pixel_bytes as u32,
        }),
        Arg::Sampler(bits) => Some(FixedArgument::Sampler(*bits as u32)),
        _ => None,
    };
    Some(Assumptions {
        local_size: (is_uniform && !source.ignores_groups)
            .then(|| local_size.map(|size| size as u32)),
        extents: [0, 1, 2].map(|dim| 1 << extent(dim).ilog2()),
        distinct_buffers: distinct(&launch.args().iter().map(reach).collect::<SmallVec<[_; 16]>>()),
        fixed: launch.args().iter().filter_map(fixed).collect(),
        has_byte_dots: source.target.host_has_byte_dots(),
    })
}

/// The addresses that a kernel may reach through a pointer argument.
fn reach(arg: &Arg) -> Option<Range<usize>> {
    let buffer = match arg {
        Arg::Buffer(buffer) | Arg::Address(_, Some(buffer)) => buffer,
        Arg::Address(_, None) => return Some(0..usize::MAX),
        _ => return None,
    };
    let start = buffer.host_memory()?.address(0).addr();
    Some(start..start + buffer.bytes())
}

fn distinct(ranges: &[Option<Range<usize>>]) -> u64 {
    let present =
        || ranges.iter().enumerate().filter_map(|(at, range)| Some((at, range.as_ref()?)));
    let is_alone = |&(at, own): &(usize, &Range<usize>)| {
        present()
            .all(|(other, range)| other == at || range.end <= own.start || own.end <= range.start)
    };
    present().filter(|&(at, _)| at < 64).filter(is_alone).map(|(at, _)| 1 << at).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_buffer_is_distinct_only_if_it_shares_no_byte() {
        assert_eq!(distinct(&[Some(0..8), None, Some(8..16)]), 0b101);
        assert_eq!(distinct(&[Some(0..9), Some(8..16), Some(32..40)]), 0b100);
        assert_eq!(distinct(&[Some(8..16), Some(8..16)]), 0);
        assert_eq!(distinct(&[Some(8..16), Some(0..usize::MAX)]), 0);
    }
}
