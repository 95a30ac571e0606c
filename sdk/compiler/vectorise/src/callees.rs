//! A program's helpers, each widened once for each width and shape of arguments that it is called with.

use crate::Machine;
use crate::analysis::shape::{Shape, Shapes};
use crate::passes::{PrivateLayout, batch_chains, place_arrays, split_addresses};
use crate::plan::Costs;
use crate::widen::{Bindings, copy_scalar, instance_slot, load_slot, widen};
use coprthr_abi::call::BLOCK_ALIGN;
use coprthr_ir::analysis::structure::Structure;
use coprthr_ir::passes::{canonicalise, clean, specialise};
use coprthr_ir::program::Helper;
use coprthr_ir::{Array, Block, Builder, Function, Map, Op, Query, Type, Value};
use std::cell::RefCell;
use std::rc::Rc;

/// Signatures of one helper and width. For further calls the last is weakened until it fits.
const MAX_SIGNATURES: usize = 2;

type ArgumentShapes = Vec<Shape>;

pub struct Callees<'a> {
    pub machine: &'a Machine,
    bodies: Vec<Body<'a>>,
    first_symbol: usize,
    known_shapes: RefCell<Map<(u32, u8), Vec<ArgumentShapes>>>,
    costs: RefCell<Map<Signature, Rc<Costs>>>,
    /// In the order of their symbols.
    called: RefCell<Vec<Signature>>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Signature {
    helper: u32,
    lanes: u8,
    pub shapes: Vec<Shape>,
}

struct Body<'a> {
    func: Function,
    structure: Structure,
    parameters: &'a [Type],
    /// Of its private arrays, for each lane.
    bytes_per_slot: u64,
}

impl<'a> Callees<'a> {
    /// The functions that [`Self::finish`] gives are the symbols from `first_symbol` on.
    pub fn new(helpers: &'a [Helper], first_symbol: usize, machine: &'a Machine) -> Self {
        let prepare = |helper: &'a Helper| {
            let mut layout = PrivateLayout::default();
            let mut func =
                place_arrays(specialise(helper.body.clone(), machine.floats), &mut layout);
            canonicalise(&mut func);
            let func = batch_chains(split_addresses(func), machine);
            let structure = Structure::new(&func).expect("LLVM has made every loop reducible");
            Body {
                func,
                structure,
                parameters: &helper.parameters,
                bytes_per_slot: layout.bytes_per_slot,
            }
        };
        let (known_shapes, costs, called) = Default::default();
        let bodies = helpers.iter().map(prepare).collect();
        Self { machine, bodies, first_symbol, known_shapes, costs, called }
    }

    /// Every function that the code emitted since the last time calls. Each takes a pointer and returns nothing.
    pub fn finish(&self) -> Vec<Function> {
        let mut functions = vec![];
        let next = |done: usize| self.called.borrow().get(done).cloned();
        while let Some(signature) = next(functions.len()) {
            functions.push(self.emit(&signature));
        }
        self.called.borrow_mut().clear();
        functions
    }

    pub(crate) fn signature(
        &self,
        helper: u32,
        caller: &Shapes<'_>,
        call: Value,
        block: Block,
    ) -> Signature {
        let passed = |&arg: &Value| match caller.seen_from(arg, block) {
            Shape::Uniform => Shape::Uniform,
            shape @ Shape::Strided(strided) if strided.needs_no_test() => shape,
            _ => Shape::Varying,
        };
        let mut shapes: Vec<Shape> = caller.func[call].args.iter().map(passed).collect();
        let (lanes, mut known) = (caller.lanes.count(), self.known_shapes.borrow_mut());
        let known = known.entry((helper, lanes)).or_default();
        if !known.contains(&shapes) {
            if let Some(last) = (known.len() == MAX_SIGNATURES).then(|| known.pop()).flatten() {
                shapes = last.into_iter().zip(shapes).map(|(last, own)| last.join(own)).collect();
            }
            known.push(shapes.clone());
        }
        Signature { helper, lanes, shapes }
    }

    pub(crate) fn scalar_signature(&self, helper: u32) -> Signature {
        let shapes = vec![Shape::Uniform; self.bodies[helper as usize].parameters.len()];
        Signature { helper, lanes: 1, shapes }
    }

    pub(crate) fn symbol(&self, signature: Signature) -> Op {
        let mut called = self.called.borrow_mut();
        let number = called.iter().position(|known| *known == signature).unwrap_or_else(|| {
            called.push(signature);
            called.len() - 1
        });
        Op::Symbol((self.first_symbol + number) as u32)
    }

    pub(crate) fn costs(&self, signature: Signature) -> Rc<Costs> {
        if let Some(known) = self.costs.borrow().get(&signature) {
            return known.clone();
        }
        let costs = Rc::new(Costs::new(&self.shapes(&signature), self));
        self.costs.borrow_mut().insert(signature, costs.clone());
        costs
    }

    fn shapes(&self, Signature { helper, lanes, shapes }: &Signature) -> Shapes<'_> {
        let body = &self.bodies[*helper as usize];
        Shapes::of_call(&body.func, &body.structure, *lanes, shapes.clone())
    }

    fn emit(&self, signature: &Signature) -> Function {
        let (body, lanes) = (&self.bodies[signature.helper as usize], signature.lanes);
        let mut out = Builder::new(Function::new(body.func.pointer_bits));
        let mut bindings = Bindings::default();
        for (number, (&ty, &shape)) in body.parameters.iter().zip(&signature.shapes).enumerate() {
            let address = instance_slot(&mut out, number + 1, lanes);
            let passed = if shape == Shape::Varying { ty.with_lanes(lanes) } else { ty };
            let value = load_slot(&mut out, address, passed);
            bindings.leaves.insert((Op::Param(number as u32), ty), value);
        }
        if body.bytes_per_slot > 0 {
            let bytes = body.bytes_per_slot * u64::from(lanes);
            let memory = out.func.add_array(Array { bytes, align: BLOCK_ALIGN as u32 });
            let place = [
                (Query::PrivateMemory, memory),
                (Query::Slots, out.size(lanes.into())),
                (Query::Slot, out.size(0)),
            ];
            bindings
                .leaves
                .extend(place.map(|(query, value)| ((Op::Query(query, 0), out.ty(value)), value)));
        }
        if lanes == 1 {
            copy_scalar(&mut out, &body.func, self, &mut bindings);
        } else {
            let address = instance_slot(&mut out, 0, lanes);
            let mask = load_slot(&mut out, address, Type::BOOL.with_lanes(lanes));
            let never_taken = out.func.add_block();
            widen(&mut out, &self.shapes(signature), self, &mut bindings, mask, never_taken);
        }
        clean(&mut out.func);
        out.func
    }
}
