//! Chooses the *helpers*: the functions that are called, where all others are inlined.
//!
//! Inlined code runs fastest, but can grow exponentially. So everything is inlined up to a budget,
//! and past that the function whose copies take the most becomes a helper, until the rest fits.

use crate::assume::{IMAGE_FIELD, MAKE_SAMPLER, UNWRAP};
use crate::llvm::{self, Module, Opcode, Ty, TypeKind, Val};
use crate::local::is_local;
use crate::prepare::query_of;
use coprthr_builtins::source_name;
use coprthr_ir::{Map, Set};

const HELPER_MARK: &str = "coprthr-helper";
/// How the built-in library names the functions that access a pixel in any format.
const PIXEL_PREFIX: &str = "__coprthr_pixel_";
/// What the built-ins may call in a helper, besides the queries.
const HARMLESS: [&str; 5] = ["__coprthr_op_", "__coprthr_libm_", UNWRAP, IMAGE_FIELD, MAKE_SAMPLER];
/// Instructions that a call stands for, with its arguments.
const CALL_SIZE: f64 = 30.0;
/// The share of the budget that a helper must save.
const LEAST_SAVING: f64 = 1.0 / 16.0;
/// Private arrays of a helper, for each lane. They are on the stack.
const MAX_STACK_BYTES: u64 = 2048;

pub fn is_helper(function: Val) -> bool {
    function.is_function() && function.string_attribute(HELPER_MARK).is_some()
}

pub fn is_pixel_access(function: Val) -> bool {
    source_name(&function.name()).starts_with(PIXEL_PREFIX)
}

pub fn set_helper(function: Val, is_helper: bool) {
    let [added, removed] =
        if is_helper { ["noinline", "alwaysinline"] } else { ["alwaysinline", "noinline"] };
    function.remove_attribute(None, removed);
    function.add_attribute(None, added);
    if is_helper {
        function.set_string_attribute(HELPER_MARK, "");
    } else {
        function.remove_string_attribute(HELPER_MARK);
    }
}

/// The functions that some entry points reach, each after those that it calls.
pub struct CallGraph {
    nodes: Vec<Node>,
    entries: Vec<usize>,
}

struct Node {
    function: Val,
    instructions: f64,
    /// Once for each call.
    callees: Vec<usize>,
    stack_bytes: u64,
    /// Whether it, or anything that it calls, does what only a kernel's own code can.
    needs_kernel: bool,
    is_helper: bool,
}

impl CallGraph {
    pub fn new(module: &Module, entries: impl IntoIterator<Item = Val>) -> Self {
        let (mut graph, mut numbers) = (Self { nodes: vec![], entries: vec![] }, Map::default());
        let layout = llvm::Layout::of(module);
        for entry in entries {
            let number = graph.add(entry, layout, &mut numbers);
            graph.entries.extend(number);
        }
        graph
    }

    /// The instructions of each entry point, with all but the helpers inlined.
    pub fn entry_sizes(&self) -> Vec<usize> {
        let sizes = self.inlined_sizes();
        self.entries.iter().map(|&entry| sizes[entry] as usize).collect()
    }

    /// `budget` is for each entry point; with 0, all are helpers that can be. Pixel accesses stay helpers for now.
    pub fn choose_helpers(mut self, budget: usize) {
        let least = if budget == 0 { f64::NEG_INFINITY } else { budget as f64 * LEAST_SAVING };
        let budget = (budget * self.entries.len()) as f64;
        let may_be_called = Vec::from_iter(
            (0..self.nodes.len())
                .map(|at| !self.entries.contains(&at) && self.nodes[at].may_be_called()),
        );
        loop {
            let (sizes, copies) = (self.inlined_sizes(), self.copies());
            let stands_alone = |&at: &usize| self.nodes[at].is_helper || self.entries.contains(&at);
            let total: f64 = (0..self.nodes.len()).filter(stands_alone).map(|at| sizes[at]).sum();
            let saving = |at: usize| copies[at] * (sizes[at] - CALL_SIZE) - sizes[at];
            let open =
                (0..self.nodes.len()).filter(|&at| may_be_called[at] && !self.nodes[at].is_helper);
            match open.max_by(|&left, &right| saving(left).total_cmp(&saving(right))) {
                Some(best) if total > budget && saving(best) > least => {
                    self.nodes[best].is_helper = true
                }
                _ => break,
            }
        }
        for (_, node) in self.nodes.iter().enumerate().filter(|(at, _)| !self.entries.contains(at))
        {
            set_helper(node.function, node.is_helper);
        }
    }

    /// `None` for a function that is still being added, which makes its caller recursive.
    fn add(
        &mut self,
        function: Val,
        layout: llvm::Layout,
        numbers: &mut Map<Val, Option<usize>>,
    ) -> Option<usize> {
        if let Some(&known) = numbers.get(&function) {
            return known;
        }
        numbers.insert(function, None);
        let (instructions, is_helper) = (function.instructions(), is_pixel_access(function));
        let mut node = Node {
            function,
            instructions: instructions.len() as f64,
            callees: vec![],
            stack_bytes: 0,
            needs_kernel: false,
            is_helper,
        };
        let mut deepest = 0;
        for instruction in instructions {
            node.needs_kernel |= needs_kernel(instruction);
            if instruction.is_instruction(Opcode::LLVMAlloca) {
                let count = instruction.operand(0).as_int().unwrap_or(u64::MAX);
                let bytes = layout.size(instruction.allocated_type()).saturating_mul(count);
                node.stack_bytes = node.stack_bytes.saturating_add(bytes);
            } else if instruction.callee_name().is_some() && !instruction.callee().is_declaration()
            {
                let callee = self.add(instruction.callee(), layout, numbers);
                node.needs_kernel |= callee.is_none_or(|callee| self.nodes[callee].needs_kernel);
                deepest = callee.map_or(0, |callee| self.nodes[callee].stack_bytes).max(deepest);
                node.callees.extend(callee);
            }
        }
        node.stack_bytes = node.stack_bytes.saturating_add(deepest);
        self.nodes.push(node);
        numbers.insert(function, Some(self.nodes.len() - 1));
        Some(self.nodes.len() - 1)
    }

    fn inlined_sizes(&self) -> Vec<f64> {
        let mut sizes: Vec<f64> = vec![];
        for node in &self.nodes {
            let of_call = |&callee: &usize| {
                if self.nodes[callee].is_helper { CALL_SIZE } else { sizes[callee] }
            };
            let size = node.instructions + node.callees.iter().map(of_call).sum::<f64>();
            sizes.push(size.min(f64::from(f32::MAX)));
        }
        sizes
    }

    /// How often each function's code is in the program.
    fn copies(&self) -> Vec<f64> {
        let mut copies = vec![0.0; self.nodes.len()];
        for (at, node) in self.nodes.iter().enumerate().rev() {
            let own = if node.is_helper || self.entries.contains(&at) {
                1.0
            } else {
                f64::min(copies[at], f32::MAX.into())
            };
            copies[at] = own;
            node.callees.iter().for_each(|&callee| copies[callee] += own);
        }
        copies
    }
}

impl Node {
    fn may_be_called(&self) -> bool {
        let (function, ty) = (self.function, self.function.global_type());
        let parameters = function.parameters();
        let is_called = |user: Val| {
            user.callee_name().is_some()
                && user.called_type() == ty
                && !user.arguments().contains(&function)
        };
        !self.needs_kernel
            && self.stack_bytes <= MAX_STACK_BYTES
            && ty.variadic_after().is_none()
            && parameters
                .iter()
                .map(|parameter| parameter.ty())
                .chain([ty.result()])
                .all(fits_slots)
            && (0..parameters.len()).all(|index| function.by_value_type(index).is_none())
            && function.users().into_iter().all(is_called)
    }
}

fn fits_slots(ty: Ty) -> bool {
    let is_wide_integer =
        ty.scalar().kind() == TypeKind::LLVMIntegerTypeKind && ty.scalar().int_bits() > 64;
    !is_wide_integer && (ty.member_count().is_none() || (ty.is_vector() && ty.width() <= 16))
}

/// Atomics and volatile loads count, since the vectoriser must see every loop that may wait.
fn needs_kernel(instruction: Val) -> bool {
    use Opcode::*;
    let is_special = match instruction.opcode() {
        Some(LLVMAtomicRMW | LLVMAtomicCmpXchg) => true,
        Some(LLVMLoad | LLVMStore) => {
            instruction.is_volatile()
                || instruction.ordering() != llvm::Ordering::LLVMAtomicOrderingNotAtomic
        }
        Some(LLVMCall) => instruction.callee_name().is_none_or(|name| {
            let is_intrinsic = name.starts_with("llvm.") && !name.ends_with("trap");
            let is_harmless = HARMLESS.iter().any(|start| source_name(&name).starts_with(start));
            instruction.callee().is_declaration()
                && !is_intrinsic
                && !is_harmless
                && query_of(&name).is_none()
        }),
        _ => false,
    };
    is_special
        || instruction
            .operands()
            .into_iter()
            .any(|operand| names_local_variable(operand, &mut Set::default()))
}

fn names_local_variable(value: Val, seen: &mut Set<Val>) -> bool {
    if value.is_variable() {
        return is_local(value);
    }
    let is_expression = value.is_constant() && value.opcode().is_some() && seen.insert(value);
    is_expression && value.operands().into_iter().any(|operand| names_local_variable(operand, seen))
}
