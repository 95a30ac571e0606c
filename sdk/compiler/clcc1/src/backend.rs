//! From a program in our own form to machine code, or to C.

use crate::codegen::{self, Effort};
use crate::debug::DebugInfo;
use crate::fallback::{Fallback, Passes};
use crate::stages::{Stages, dump};
use crate::{Error, ProgramError, Result, emit, prelink, read};
use coprthr_abi::binary::{KernelImage, Provider};
use coprthr_abi::call::FLUSH_IMPORT;
use coprthr_abi::kernel::KernelInfo;
use coprthr_abi::portable::{Coprocessor, PortableC};
use coprthr_abi::request::Tuning;
use coprthr_abi::target::Target;
use coprthr_abi::version::Mode;
use coprthr_ir::program::{Program, Symbol};
use coprthr_ir::{Call, Function, Op, Type};
use coprthr_vectorise::{
    Callees, Candidate, Goal, Kernel, Machine, Plan, Reason, plan_kernel, with_shapes,
};

/// A kernel's description and entry point.
type Lowered = (KernelInfo, Function);

pub struct Backend<'a> {
    program: &'a Program,
    target: Target,
    mode: Mode,
    debug_info: Option<&'a DebugInfo>,
    callees: Callees<'a>,
}

/// One image with every kernel.
pub fn whole_image(
    program: &Program,
    target: Target,
    tuning: Tuning,
    mode: Mode,
    debug_info: Option<&DebugInfo>,
    fallback: &mut Fallback,
    stages: &mut Stages,
) -> Result<KernelImage> {
    let machine = Machine::new(target, tuning);
    fallback.build("this program", |fallback, passes| {
        let backend = Backend { debug_info, ..Backend::new(program, target, &machine, mode) };
        backend.image(backend.lower_all(passes, fallback, stages)?, stages)
    })
}

pub fn portable_c(
    program: &Program,
    core: Coprocessor,
    fallback: &mut Fallback,
    stages: &mut Stages,
) -> Result<PortableC> {
    let (target, scalar) =
        (core.layout_twin(), Tuning { vector_width: Some(1), ..Tuning::default() });
    let machine = Machine { has_independent_progress: false, ..Machine::new(target, scalar) };
    let lowered = Backend::new(program, target, &machine, Mode::default()).lower_all(
        Passes::All,
        fallback,
        stages,
    )?;
    let (kernels, entries): (Vec<KernelInfo>, Vec<Function>) = lowered.into_iter().unzip();
    let source = coprthr_emit_c::print_program(&program.symbols, &entries, core.pointer_bytes())?;
    stages.finish("emit", &[]);
    dump("c", || source.clone());
    let (mut imports, mut global_bytes) = (vec![], 0);
    for symbol in &program.symbols {
        match symbol {
            Symbol::Import { name, provider: Provider::Host } => imports.push(name.clone()),
            Symbol::Data(data) if data.writable => global_bytes += data.bytes.len() as u64,
            _ => {}
        }
    }
    Ok(PortableC {
        source,
        kernels,
        imports,
        global_bytes,
        has_c_rules: false,
        item_kernels: vec![],
    })
}

impl<'a> Backend<'a> {
    pub fn new(program: &'a Program, target: Target, machine: &'a Machine, mode: Mode) -> Self {
        Self {
            program,
            target,
            mode,
            debug_info: None,
            callees: Callees::new(&program.helpers, program.symbols.len(), machine),
        }
    }

    /// The best comes first.
    pub fn plan(
        &self,
        kernel: usize,
        goal: Goal,
        passes: Passes,
        stages: &mut Stages,
    ) -> Result<Vec<Candidate>> {
        let (info, body) = &self.program.kernels[kernel];
        dump("ssa", || format!("; {}\n{body}", info.name));
        let scalar_plan = if passes == Passes::Fewest {
            Some(Plan::Scalar(Reason::PassFailed, vec![]))
        } else if self.mode.is_unoptimised {
            Some(Plan::Scalar(Reason::Unoptimised, vec![]))
        } else {
            let lines = read::blocking_calls(body, &self.program.symbols)
                .filter_map(|call| body[call].location);
            info.may_block.then(|| Plan::Scalar(Reason::MayBlock, lines.collect()))
        };
        let mut finished = |stage, made: &[&Function]| {
            stages.finish(stage, made);
            if stage == "plan" {
                let text = |region: &&Function| {
                    format!(
                        "; a region of {}\n{}",
                        info.name,
                        with_shapes(region, self.callees.machine)
                    )
                };
                dump("shapes", || made.iter().map(text).collect());
            }
        };
        let planned = plan_kernel(
            Kernel { info, body: body.clone(), scalar_plan, goal },
            &self.callees,
            &mut finished,
        );
        Ok(planned.map_err(|_| ProgramError::Irreducible(info.name.clone()))?)
    }

    pub fn describe(
        &self,
        kernel: usize,
        candidate: &Candidate,
        stages: &mut Stages,
    ) -> KernelInfo {
        let info = candidate.describe(
            &self.program.kernels[kernel].0,
            self.callees.machine,
            &self.program.files,
        );
        stages.finish("report", &[]);
        info
    }

    pub fn lower(&self, kernel: usize, candidate: &Candidate, stages: &mut Stages) -> Lowered {
        let entry = candidate.emit(&self.callees);
        stages.finish("widen", &[&entry]);
        let info = self.describe(kernel, candidate, stages);
        dump("widened", || format!("; {}\n{entry}", info.name));
        (info, entry)
    }

    /// Of the kernels that were lowered since the last image.
    pub fn image(&self, kernels: Vec<Lowered>, stages: &mut Stages) -> Result<KernelImage> {
        let (infos, mut entries): (Vec<KernelInfo>, Vec<Function>) = kernels.into_iter().unzip();
        let called = self.callees.finish();
        stages.finish("widen", &Vec::from_iter(&called));
        let as_symbol =
            |body| Symbol::Function { body, parameters: vec![Type::PTR], result: Type::VOID };
        let mut added = Vec::from_iter(called.into_iter().map(as_symbol));
        if self.mode.flushes_denormals {
            let import = Op::Symbol((self.program.symbols.len() + added.len()) as u32);
            added.push(Symbol::Import { name: FLUSH_IMPORT.into(), provider: Provider::Runtime });
            entries.iter_mut().for_each(|entry| call_first(entry, import));
        }
        let symbols = Vec::from_iter(self.program.symbols.iter().chain(&added));
        let module = emit::emit_module(&symbols, &entries, self.target, self.callees.machine);
        self.debug_info.inspect(|info| info.describe(&module));
        let effort = match infos.iter().any(|info| info.vector_width == 1) {
            _ if self.mode.is_unoptimised => Effort::Least,
            true => Effort::RejoiningVectors,
            false => Effort::Usual,
        };
        let has_byte_dots = self.callees.machine.has_byte_dots;
        let object = codegen::object_file(&module, self.target, has_byte_dots, effort, stages)?;
        let image = prelink::image(&object, self.target, infos, &symbols);
        stages.finish("prelink", &[]);
        image.map_err(Error::Prelink)
    }

    fn lower_all(
        &self,
        passes: Passes,
        fallback: &mut Fallback,
        stages: &mut Stages,
    ) -> Result<Vec<Lowered>> {
        let lower = |(kernel, (info, _)): (usize, &Lowered)| {
            fallback.build(&format!("kernel '{}'", info.name), |_, own_passes| {
                let passes = if passes == Passes::Fewest { passes } else { own_passes };
                Ok(self.lower(kernel, &self.plan(kernel, Goal::Sole, passes, stages)?[0], stages))
            })
        };
        self.program.kernels.iter().enumerate().map(lower).collect()
    }
}

fn call_first(func: &mut Function, callee: Op) {
    let callee = func.leaf(callee, Type::PTR);
    let call =
        func.add_inst(Op::Call(Call { variadic_after: None, pure: false }), Type::VOID, &[callee]);
    func[Function::ENTRY].insts.insert(0, call);
}
