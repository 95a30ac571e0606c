//! The size of a work-group when the program leaves it open.

use coprthr_abi::kernel::KernelInfo;

/// Enough groups for each thread to even out uneven work.
const GROUPS_PER_THREAD: usize = 8;
const LONGEST_ROW: usize = 1024;
/// Short rows are stacked up to this many work-items. It also bounds kernels that work as a group,
/// whose local arrays are usually sized for a GPU.
const USUAL_ITEMS: usize = 256;

/// Long rows along the lanes' dimension that are whole vectors, while leaving groups for every thread.
pub fn choose(
    kernel: &KernelInfo,
    lane_dimension: usize,
    mut global: [usize; 3],
    max_items: usize,
    threads: usize,
) -> [usize; 3] {
    global[..=lane_dimension].rotate_right(1);
    let width = (kernel.vector_width as usize).max(1);
    let works_as_group = kernel.has_barriers || kernel.local_bytes > 0;
    let most = max_items.min(if works_as_group { USUAL_ITEMS } else { usize::MAX });
    let fair_share = global.iter().product::<usize>() / (threads * GROUPS_PER_THREAD);
    let wanted = fair_share.min(LONGEST_ROW).max(width).min(most);

    let mut local = [row(global[0], width, wanted, most, kernel.needs_uniform_groups), 1, 1];
    for axis in 1..3 {
        let room = wanted.min(USUAL_ITEMS) / local.iter().product::<usize>();
        local[axis] = largest_divisor(global[axis], room, 1).unwrap_or(1);
    }
    local[..=lane_dimension].rotate_left(1);
    local
}

fn row(global: usize, width: usize, wanted: usize, most: usize, must_divide: bool) -> usize {
    if global <= wanted {
        return global;
    }
    if !must_divide {
        return if wanted < width { wanted } else { wanted / width * width };
    }
    // A row that ends in part of a vector is worth it if it is much longer.
    let any = largest_divisor(global, wanted, 1).unwrap_or(1);
    let whole_vectors = largest_divisor(global, wanted, width).filter(|&whole| whole * 8 > any);
    let longer = || (wanted + 1..=most.min(global)).find(|&size| global.is_multiple_of(size));
    whole_vectors.or_else(|| (any * 2 <= width).then(longer).flatten()).unwrap_or(any)
}

/// The largest multiple of `step`, up to `most`, that divides `number`.
fn largest_divisor(number: usize, most: usize, step: usize) -> Option<usize> {
    (1..=most.min(number) / step)
        .rev()
        .map(|count| count * step)
        .find(|&size| number.is_multiple_of(size))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kernel(needs_uniform_groups: bool) -> KernelInfo {
        KernelInfo { vector_width: 16, needs_uniform_groups, ..Default::default() }
    }

    #[test]
    fn rows_are_long_and_whole_vectors() {
        let cases = [
            ([1 << 20, 1, 1], [1024, 1, 1]),
            ([1_000_000, 1, 1], [800, 1, 1]),
            ([1920, 1080, 1], [960, 1, 1]),
            ([4, 4096, 1], [4, 64, 1]),
            ([256, 1, 1], [16, 1, 1]),
            ([1009, 1, 1], [1009, 1, 1]),
            ([1, 1, 1], [1, 1, 1]),
        ];
        for (global, local) in cases {
            assert_eq!(choose(&kernel(true), 0, global, 4096, 2), local, "{global:?}");
        }
        assert_eq!(choose(&kernel(false), 0, [1_000_003, 1, 1], 4096, 2), [1024, 1, 1]);
        assert_eq!(choose(&kernel(true), 2, [4096, 5, 4], 4096, 2), [64, 1, 4]);
    }

    #[test]
    fn the_choice_always_divides_and_fits() {
        for size in (1..3000).step_by(7) {
            for max_items in [1, 5, 64, 4096] {
                let global = [size, 6, 35];
                let local = choose(&kernel(true), 0, global, max_items, 4);
                assert!((0..3).all(|axis| global[axis] % local[axis] == 0), "{global:?} {local:?}");
                assert!(local.iter().product::<usize>() <= max_items, "{global:?} {local:?}");
            }
        }
    }
}
