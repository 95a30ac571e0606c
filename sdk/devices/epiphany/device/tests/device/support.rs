use coprthr_epiphany_device::EpiphanyDevice;
use coprthr_epiphany_device::link::Simulator;
use coprthr_runtime::*;
use std::sync::Arc;

/// Defines `core_number()`, from the core's own register: 0 to 15, row by row.
pub const CORE_NUMBER: &str = "static uint core_number(void) {
    uint id = *(volatile global uint *)0xf0704 - 0x808; return id / 64 * 4 + id % 64; }\n";

/// A simulated chip of the test's own, in a context.
#[derive(Clone)]
pub struct Bench {
    pub device: Arc<dyn Device>,
    pub context: Arc<Context>,
    pub simulator: Arc<Simulator>,
}

impl Bench {
    pub fn new() -> Self {
        let simulator = Arc::new(Simulator::default());
        let device: Arc<dyn Device> = EpiphanyDevice::new(simulator.clone());
        Self { context: Context::new(vec![device.clone()]), device, simulator }
    }

    pub fn program(&self, source: &str, options: &str) -> Arc<Program> {
        let program = Program::from_source(vec![self.device.clone()], source.into());
        let built = program.build(&[0], options);
        built.unwrap_or_else(|error| panic!("{error}\n{}", program.record(0).log));
        program
    }

    pub fn buffer<T: bytemuck::Pod>(&self, values: &[T]) -> Arc<Buffer> {
        let buffer = Buffer::new(&self.context, size_of_val(values), Contents::Undefined).unwrap();
        self.write(&buffer, values);
        buffer
    }

    pub fn write<T: bytemuck::Pod>(&self, buffer: &Arc<Buffer>, values: &[T]) {
        self.copy(host(&mut values.to_vec()), buffer.at(0), [size_of_val(values), 1, 1]);
    }

    pub fn read<T: bytemuck::Pod>(&self, buffer: &Arc<Buffer>) -> Vec<T> {
        let mut values = vec![T::zeroed(); buffer.bytes() / size_of::<T>()];
        self.copy(buffer.at(0), host(&mut values), [buffer.bytes(), 1, 1]);
        values
    }

    pub fn copy(&self, from: Place, to: Place, size: [usize; 3]) {
        Operation::copy(from, to, size).unwrap().run_now(&*self.device).unwrap();
    }

    /// `[items, items in a group]`; a group of 0 leaves the choice to the device.
    pub fn launch(
        &self,
        program: &Arc<Program>,
        name: &str,
        args: &[Arg],
        size: [usize; 2],
    ) -> KernelLaunch {
        let kernel = Kernel::new(program, name).unwrap();
        for (index, arg) in args.iter().enumerate() {
            kernel.set_arg(index, arg.clone()).unwrap();
        }
        let local = (size[1] > 0).then_some(size[1]);
        // SAFETY: the kernel runs in the simulator, or is a test's own that keeps to its buffers.
        unsafe { kernel.launch(&self.device, NdRange::linear(size[0], local)) }.unwrap()
    }

    pub fn run(&self, launch: KernelLaunch) -> Result<()> {
        Operation::Launch(launch).run_now(&*self.device)
    }

    /// Runs a kernel whose one argument has a word for each work-item, and returns those.
    pub fn on_range(&self, program: &Arc<Program>, name: &str, range: NdRange) -> Vec<u32> {
        let (kernel, buffer) =
            (Kernel::new(program, name).unwrap(), self.buffer(&vec![0u32; range.items()]));
        kernel.set_arg(0, Arg::Buffer(buffer.clone())).unwrap();
        // SAFETY: the kernel runs in the simulator.
        self.run(unsafe { kernel.launch(&self.device, range) }.unwrap()).unwrap();
        self.read(&buffer)
    }

    /// Runs a kernel whose one argument is these words, and returns them.
    pub fn on_words(
        &self,
        program: &Arc<Program>,
        name: &str,
        words: &[u32],
        size: [usize; 2],
    ) -> Result<Vec<u32>> {
        let buffer = self.buffer(words);
        self.run(self.launch(program, name, &[Arg::Buffer(buffer.clone())], size))?;
        Ok(self.read(&buffer))
    }
}

fn host<T>(values: &mut [T]) -> Place {
    // SAFETY: each caller finishes its copy while the values live.
    let memory = unsafe { HostMemory::new(values.as_mut_ptr().cast(), size_of_val(values)) };
    memory.into_place(BoxLayout::default())
}

#[track_caller]
pub fn assert_says(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in: {text}");
    }
}
