//! The least runtime that can run a kernel: one thread, and memory that the test owns.

use bytemuck::Pod;
use coprthr_abi::binary::{KernelImage, ProgramBinary};
use coprthr_abi::call::{BLOCK_ALIGN, GroupRow, ImageDescriptor, Launch, ScratchLayout};
use coprthr_abi::kernel::KernelInfo;
use coprthr_abi::portable::{Coprocessor, entry_name};
use coprthr_abi::request::*;
use coprthr_abi::target::{Arch, Simd, System, Target};
use coprthr_abi::version::{Assumptions, SeparateKernel};
pub use coprthr_random_kernels::Range;
use coprthr_runtime_image::LoadedImage;
use coprthr_support::printf::PrintfSink;
use std::io::Write;
use std::process::{Command, Stdio};

pub fn request(source: &str) -> Request {
    let source = Source { name: "test.cl".into(), text: source.into() };
    Request {
        action: Action::Build(source),
        options: BuildOptions::default(),
        tuning: Tuning::default(),
        targets: vec![Target::host()],
    }
}

pub fn clcc1() -> Command {
    Command::new(env!("CARGO_BIN_EXE_clcc1"))
}

pub fn send(request: &Request) -> Response {
    send_to(clcc1(), request)
}

pub fn send_to(mut command: Command, request: &Request) -> Response {
    let mut clcc1 = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    clcc1.stdin.take().unwrap().write_all(&REQUEST.encode(request)).unwrap();
    RESPONSE.decode(&clcc1.wait_with_output().unwrap().stdout).expect("clcc1 answers")
}

/// One target for tests that only read what the compiler says, on whatever machine.
pub fn avx2() -> Target {
    Target { arch: Arch::X86_64, system: System::Linux, simd: Simd::Avx2 }
}

/// Every SIMD level that this CPU can run.
pub fn host_levels() -> Vec<Target> {
    let landing = Target { simd: Simd::KnightsLanding, ..Target::host() };
    let mut levels = Vec::from_iter(Target::host().all_levels().chain([landing]));
    levels.dedup();
    levels.into_iter().filter(|&level| Target::host().runs(level)).collect()
}

pub struct Program {
    pub kernels: Vec<KernelInfo>,
    /// The SIMD level's name, or "C".
    pub level: &'static str,
    code: Code,
}

enum Code {
    Native(LoadedImage),
    C(libloading::Library),
}

type CEntry = unsafe extern "C" fn(*const u8, &Launch, &GroupRow, *mut u8);

pub enum Arg<'a> {
    Buffer(&'a mut [u8]),
    Value(Vec<u8>),
    Local(usize),
}

pub fn buffer<T: Pod>(values: &mut [T]) -> Arg<'_> {
    Arg::Buffer(bytemuck::cast_slice_mut(values))
}

pub fn value<T: Pod>(value: T) -> Arg<'static> {
    Arg::Value(bytemuck::bytes_of(&value).to_vec())
}

/// Of two dimensions, with a channel order and type as `cl.h` numbers them.
pub fn image<T: Pod>(pixels: &mut [T], width: usize, format: [u32; 2]) -> ImageDescriptor {
    ImageDescriptor {
        data: pixels.as_mut_ptr().cast(),
        row_pitch: width * size_of::<T>(),
        slice_pitch: size_of_val(pixels),
        width: width as u32,
        height: (pixels.len() / width) as u32,
        depth: 1,
        array_size: 1,
        channel_order: format[0],
        channel_type: format[1],
        pixel_bytes: size_of::<T>() as u32,
    }
}

pub fn line(global: usize, local: usize) -> Range {
    Range { global: [global, 1, 1], local: [local, 1, 1], offset: [0; 3] }
}

/// `None` if the program is built whole.
pub fn prepare(request: &Request) -> Option<Vec<SeparateKernel>> {
    let action = Action::Prepare(request.action.clone().into());
    let response = send(&Request { action, ..request.clone() });
    match response.binary.expect(&response.log) {
        ProgramBinary::Separate(kernels) => Some(kernels),
        _ => None,
    }
}

/// What the runtime assumes of this range, if all buffers are distinct.
pub fn assumptions(kernel: &SeparateKernel, Range { global, local, .. }: Range) -> Assumptions {
    let is_uniform = (0..3).all(|dim| global[dim].is_multiple_of(local[dim]));
    Assumptions {
        local_size: (is_uniform && !kernel.source.ignores_groups)
            .then(|| local.map(|size| size as u32)),
        extents: global.map(|size| 1 << size.min(128).ilog2()),
        distinct_buffers: u64::MAX,
        fixed: vec![],
        has_byte_dots: kernel.source.target.host_has_byte_dots(),
    }
}

impl Program {
    /// One for each of the request's targets.
    pub fn build_all(request: &Request) -> Vec<Self> {
        let response = send(request);
        let Some(ProgramBinary::Executable(images)) = response.binary else {
            panic!("the build failed:\n{}", response.log)
        };
        images.iter().map(Self::load).collect()
    }

    pub fn load(image: &KernelImage) -> Self {
        Self {
            code: Code::Native(LoadedImage::load(image).unwrap()),
            level: image.target.simd.name(),
            kernels: image.kernels.iter().map(|kernel| kernel.info.clone()).collect(),
        }
    }

    pub fn general(kernel: &SeparateKernel) -> Self {
        Self::load(&kernel.general.as_ref().expect("it has its code").image)
    }

    /// Every candidate.
    pub fn versions(kernel: &SeparateKernel, assumed: Assumptions) -> Vec<Self> {
        let action = Action::Specialise(kernel.source.clone().into(), assumed);
        let response = send(&Request { action, ..request("") });
        let Some(ProgramBinary::Versions(versions)) = response.binary else {
            panic!("{}", response.log)
        };
        versions.iter().map(|version| Self::load(&version.image)).collect()
    }

    /// Through the C back end and this machine's C compiler.
    pub fn build_through_c(request: &Request) -> Self {
        let core =
            if usize::BITS == 64 { Coprocessor::KnightsCorner } else { Coprocessor::Epiphany };
        let program = crate::portable::translate(request, core);
        Self {
            code: Code::C(crate::portable::load(&program)),
            level: "C",
            kernels: program.kernels,
        }
    }

    /// At each SIMD level of this CPU, and through C.
    pub fn build_every_way(request: &Request) -> Vec<Self> {
        let mut programs = Self::build_all(&Request { targets: host_levels(), ..request.clone() });
        programs.push(Self::build_through_c(request));
        programs
    }

    pub fn build(source: &str) -> Self {
        Self::build_all(&request(source)).remove(0)
    }

    pub fn info(&self, name: &str) -> &KernelInfo {
        &self.kernels[self.position(name)]
    }

    fn position(&self, name: &str) -> usize {
        self.kernels
            .iter()
            .position(|kernel| kernel.name == name)
            .unwrap_or_else(|| panic!("no kernel is called {name}"))
    }

    /// Returns what the kernel printed.
    pub fn run(&self, name: &str, range: Range, args: &mut [Arg<'_>]) -> String {
        let info = self.info(name);
        assert_eq!(args.len(), info.args.len());
        let local_bytes: Vec<usize> = args
            .iter()
            .filter_map(|arg| if let Arg::Local(bytes) = arg { Some(*bytes) } else { None })
            .collect();
        let layout = ScratchLayout::new(info, range.local, &local_bytes).unwrap();
        let (mut block_memory, mut scratch_memory) = (vec![], vec![]);
        let block = aligned(&mut block_memory, info.args_bytes as usize);
        let mut local_offsets = layout.local_arg_offsets.iter();
        for (arg, slot) in args.iter_mut().zip(&info.args) {
            block[slot.offset as usize..][..slot.bytes as usize].copy_from_slice(&match arg {
                Arg::Buffer(bytes) => (bytes.as_mut_ptr() as usize).to_ne_bytes().to_vec(),
                Arg::Value(bytes) => bytes.clone(),
                Arg::Local(_) => local_offsets.next().unwrap().to_ne_bytes().to_vec(),
            });
        }
        let sink = PrintfSink::capturing();
        let group_count = [0, 1, 2].map(|dim| range.global[dim].div_ceil(range.local[dim]));
        let launch = Launch {
            work_dim: 3,
            global_size: range.global,
            global_offset: range.offset,
            local_size: range.local,
            group_count,
            private_offset: layout.private_offset,
            item_slots: layout.item_slots,
            printf_sink: sink.as_ptr(),
        };
        let scratch = aligned(&mut scratch_memory, layout.bytes);
        for row in 0..group_count[1] * group_count[2] {
            // Rows of several lengths, as a scheduler would deal them.
            for x in (0..group_count[0]).step_by(3) {
                let groups = GroupRow {
                    first: [x, row % group_count[1], row / group_count[1]],
                    count: (group_count[0] - x).min(3),
                };
                // SAFETY: the blocks are laid out as the kernel's metadata says, and each test sizes its buffers for its kernel.
                unsafe {
                    let (number, block, scratch) =
                        (self.position(name), block.as_ptr(), scratch.as_mut_ptr());
                    match &self.code {
                        Code::Native(image) => {
                            image.entry(number).call(block, &launch, &groups, scratch)
                        }
                        Code::C(library) => {
                            let entry = library.get::<CEntry>(entry_name(number).as_bytes());
                            entry.unwrap()(block, &launch, &groups, scratch)
                        }
                    }
                };
            }
        }
        String::from_utf8(sink.take()).unwrap()
    }
}

/// Filled with junk, since kernels may not count on zeros.
fn aligned(memory: &mut Vec<u8>, bytes: usize) -> &mut [u8] {
    memory.resize(bytes + BLOCK_ALIGN, 0xa5);
    let start = memory.as_ptr().align_offset(BLOCK_ALIGN);
    &mut memory[start..][..bytes]
}
