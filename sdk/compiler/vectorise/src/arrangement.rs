//! A kernel under one lane map: cut into regions, and each assessed by the cost model.

use crate::Callees;
use crate::analysis::ids::{asks_about_groups, works_in_groups};
use crate::analysis::shape::{Lanes, Shapes};
use crate::lane_map::LaneMap;
use crate::passes::states::ItemStates;
use crate::passes::{PrivateLayout, Region, batch_chains, split_addresses, split_at_barriers};
use crate::plan::{Assessment, Bias, Context, Plan, Reason};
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
    /// If the kernel uses sub-groups. Each step is then one of them, whatever else is wished.
    pub sub_group_size: Option<u8>,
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
}

impl Base {
    /// Whether the kernel can tell how dimension 0 is cut into groups.
    pub fn observes_groups(&self) -> bool {
        works_in_groups(&self.body) || asks_about_groups(&self.body, 0)
    }

    pub fn ignores_groups(&self) -> bool {
        !works_in_groups(&self.body) && !(0..3).any(|dim| asks_about_groups(&self.body, dim))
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
        let sub_group_plan = self.sub_group_size.map(|size| Plan::Steps {
            steps: vec![Lanes::Full(size), Lanes::Masked(size)],
            has_scalar_step: false,
        });
        if sub_group_plan.is_some() {
            regions.iter().try_for_each(|region| Structure::new(&region.func).map(drop))?;
        }
        let assess = |region: &Region| match sub_group_plan.as_ref().or(self.scalar_plan.as_ref()) {
            Some(plan) => {
                Assessment::of_size(&region.func, context, machine).forced_to(plan.clone())
            }
            None => Assessment::new(&region.func, context, callees),
        };
        let assessments = regions.iter().map(assess).collect();
        Ok(Arrangement {
            map,
            regions,
            assessments,
            states,
            bytes_per_slot: layout.bytes_per_slot,
            loops,
            sub_group_size: self.sub_group_size,
        })
    }
}

impl Arrangement {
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
