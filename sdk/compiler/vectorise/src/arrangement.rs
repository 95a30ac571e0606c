//! A kernel under one lane map: cut into regions, and each assessed by the cost model.

use crate::Callees;
use crate::analysis::ids::{asks_about_groups, uses_sub_groups, works_in_groups};
use crate::analysis::shape::{Lanes, Shapes};
use crate::analysis::waiting::polled_values;
use crate::lane_map::LaneMap;
use crate::passes::states::ItemStates;
use crate::passes::{PrivateLayout, Region, batch_chains, split_addresses, split_at_barriers};
use crate::plan::{Assessment, Bias, Context, Plan, Reason};
use crate::turns::{Frames, Resumable};
use coprthr_ir::analysis::loops::Irreducible;
use coprthr_ir::analysis::structure::Structure;
use coprthr_ir::{Function, Op, Value};

/// Gets the name of each stage as it ends, and the functions that it made.
pub type Observer<'a> = &'a mut dyn FnMut(&'static str, &[&Function]);

/// What all arrangements of a kernel start from.
pub struct Base {
    /// With its private arrays placed.
    pub body: Function,
    pub layout: PrivateLayout,
    /// In a checked kernel, the runtime's function that looks at where the work-items stopped.
    pub stops_callee: Option<Op>,
    /// That of every group, if it is known and the kernel can tell.
    pub local_size: Option<[u32; 3]>,
    /// About the global size, in a version for some launches.
    pub extents: Option<[u8; 3]>,
    pub scalar_plan: Option<Plan>,
    /// If the kernel uses sub-groups. The regions that do then keep them whole, whatever is wished.
    pub sub_group_size: Option<u8>,
    /// Whether a work-item may wait for a later one, so that steps must [take turns](crate::turns).
    pub takes_turns: bool,
}

pub struct Arrangement {
    pub map: LaneMap,
    pub regions: Vec<Region>,
    pub assessments: Vec<Assessment>,
    pub states: Option<ItemStates>,
    pub bytes_per_slot: u64,
    /// The extents of the loops over a group, where they are known.
    pub loops: [Option<u32>; 3],
    pub sub_group_size: Option<u8>,
    /// For each region whose steps take turns.
    pub frames: Vec<Option<Frames>>,
}

impl Base {
    /// Whether the kernel can tell how dimension 0 is cut into groups.
    pub fn observes_groups(&self) -> bool {
        self.takes_turns || works_in_groups(&self.body) || asks_about_groups(&self.body, 0)
    }

    pub fn ignores_groups(&self) -> bool {
        !self.observes_groups() && !(1..3).any(|dim| asks_about_groups(&self.body, dim))
    }

    /// About how many work-items a row along this dimension has, if that is known.
    pub fn room(&self, dimension: u8) -> Option<u32> {
        let dim = usize::from(dimension);
        if self.ignores_groups() || (dimension == 0 && !self.observes_groups()) {
            self.extents.map(|extents| extents[dim].into())
        } else {
            self.local_size.map(|sizes| sizes[dim])
        }
    }

    pub fn arrange(
        &self,
        map: LaneMap,
        callees: &Callees<'_>,
        finished: Observer,
    ) -> Result<Arrangement, Irreducible> {
        let (mut layout, machine) = (self.layout.clone(), callees.machine);
        let body = map.apply(self.body.clone(), self.local_size);
        let (mut regions, states) = split_at_barriers(body, &mut layout)?;
        finished("regions", &functions(&regions));

        let optional_passes: [(&str, &dyn Fn(Function) -> Function); 2] =
            [("addresses", &split_addresses), ("chains", &|func| batch_chains(func, machine))];
        if !matches!(
            self.scalar_plan,
            Some(Plan::Scalar(Reason::PassFailed | Reason::Unoptimised, _))
        ) {
            for (stage, pass) in optional_passes {
                let run = |region: Region| Region { func: pass(region.func), ..region };
                regions = regions.into_iter().map(run).collect();
                finished(stage, &functions(&regions));
            }
        }

        let mut loops = self.local_size.map_or([None; 3], |sizes| map.loops(sizes).map(Some));
        if !self.observes_groups() {
            loops[usize::from(map.position(0))] = None;
        }
        let context = Context {
            row: loops[0],
            room: loops[0].or(self.room(map.order[0])),
            is_sideways: map.order[0] != 0,
        };
        let assess = |region: &Region| self.assess(&region.func, context, callees, &mut layout);
        let (assessments, frames) = regions.iter().map(assess).collect::<Result<_, _>>()?;
        Ok(Arrangement {
            map,
            regions,
            assessments,
            states,
            bytes_per_slot: layout.bytes_per_slot,
            loops,
            sub_group_size: self.sub_group_size,
            frames,
        })
    }

    /// Also gives the region its frames, if its steps take turns.
    fn assess(
        &self,
        func: &Function,
        context: Context,
        callees: &Callees<'_>,
        layout: &mut PrivateLayout,
    ) -> Result<(Assessment, Option<Frames>), Irreducible> {
        let forced = |plan| Assessment::of_size(func, context, callees.machine).forced_to(plan);
        let waits = self.takes_turns && !polled_values(func).is_empty();
        let size = self.sub_group_size.filter(|_| uses_sub_groups(func));
        let assessment = match (size, &self.scalar_plan) {
            (Some(size), None) if !waits => {
                Assessment::of_sub_groups(func, &Structure::new(func)?, size, context, callees)
            }
            (Some(size), _) => {
                Structure::new(func)?;
                forced(Plan::Steps { steps: vec![Lanes::Masked(size)], has_scalar_step: false })
            }
            (None, Some(plan)) => forced(plan.clone()),
            (None, None) => Assessment::new(func, context, callees),
        };
        let frames = waits.then(|| Resumable::new(func, size.unwrap_or(1), callees).frames(layout));
        Ok((assessment, frames))
    }
}

impl Arrangement {
    /// Whether private storage has a slot for each work-item of a group, and not only of a step.
    pub fn has_slot_per_item(&self) -> bool {
        self.regions.len() > 1 || self.frames[0].is_some()
    }

    /// For each work-item.
    pub fn slots(&self, bias: Bias) -> f64 {
        self.assessments.iter().map(|assessment| assessment.slots(bias)).sum()
    }

    pub fn length(&self) -> f64 {
        self.assessments.iter().map(|assessment| assessment.length).sum()
    }

    pub fn is_irregular(&self) -> bool {
        self.assessments.iter().any(|assessment| assessment.is_irregular)
    }

    /// Whether neighbours in a row would all write one place that is not the whole group's. A
    /// kernel does that only if its rows are meant to be one work-item long.
    pub fn has_colliding_stores(&self) -> bool {
        self.regions.iter().any(|Region { func, .. }| {
            let Ok(structure) = Structure::new(func) else { return false };
            let [row, group] =
                [Lanes::NEIGHBOURS, Lanes::Group].map(|lanes| Shapes::new(func, &structure, lanes));
            let collides = |store: Value| {
                let (address, block) =
                    (func[store].args[0], structure.def_block(store).expect("it is placed"));
                row.has_entry_mask(block)
                    && row.is_uniform(address, block)
                    && !group.is_uniform(address, block)
            };
            func.placed().filter(|&value| matches!(func[value].op, Op::Store(_))).any(collides)
        })
    }
}

pub fn functions(regions: &[Region]) -> Vec<&Function> {
    regions.iter().map(|region| &region.func).collect()
}
