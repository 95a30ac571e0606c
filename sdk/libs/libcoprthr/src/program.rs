//! Programs and their symbols. A program is a binary, which is loaded on a device at first use.

use crate::error::{Result, bail, failure};
use crate::handles::{Handle, Object};
use crate::open_device::OpenDevice;
use coprthr_abi::request::Source;
use coprthr_compiler_client::options;
use coprthr_cross::{self as cross, CrossTarget};
use coprthr_runtime::{Binary, BinaryKind, BuildJob, Built, Kernel};
use coprthr_support::config::VERSION;
use coprthr_support::sync::lock;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

/// Comes before the program's own options, which may choose another dialect.
const DIALECT: &str = "-x threads";

pub struct Program {
    pub binary: Arc<[u8]>,
    /// Each kernel, with its handle once that has been asked for.
    symbols: Mutex<BTreeMap<String, Option<Handle>>>,
    loaded: Mutex<Vec<Arc<coprthr_runtime::Program>>>,
}

pub struct Symbol {
    program: Arc<Program>,
    name: String,
}

impl Object for Program {
    const NAME: &str = "a program";
}

impl Object for Symbol {
    const NAME: &str = "a kernel";
}

pub fn compile(device: &OpenDevice, source: &[u8], options: &str) -> Result<Built> {
    Ok(device.core.build(&BuildJob::Build(source), &format!("{DIALECT} {options}"))?)
}

/// The answer, if the options ask about the cross-compiler itself.
pub fn describe_compiler(options: &str) -> Option<String> {
    options.split_whitespace().find_map(|word| match word {
        "--targets" | "-targets" => Some(format!("{}\n", cross::target_list())),
        "--version" | "-version" => {
            Some(format!("coprthr_cc {VERSION}\n{}\n", cross::target_list()))
        }
        _ => None,
    })
}

pub fn cross_compile(source: &[u8], options: &str) -> Result<Built> {
    let invalid = |error| failure!(EINVAL, "{error}");
    let mut words = options::split(&format!("{DIALECT} {options}")).map_err(invalid)?;
    let targets = Vec::from_iter(words.extract_if(.., |word| word.starts_with("-mtarget=")));
    let [target] = &targets[..] else {
        bail!(EINVAL, "the options need exactly one -mtarget=; {}", cross::target_list());
    };
    let target = CrossTarget::named(&target["-mtarget=".len()..])
        .map_err(|why| failure!(EINVAL, "{why}"))?;
    let source = Source { name: "<source>".into(), text: source.into() };
    Ok(target.compile(source, &options::parse_words(words).map_err(invalid)?)?)
}

impl Program {
    pub fn from_binary(binary: Arc<[u8]>) -> Result<Arc<Self>> {
        let symbols = cross::kernel_names(&binary)?.into_iter().map(|name| (name, None)).collect();
        Ok(Arc::new(Self { binary, symbols: Mutex::new(symbols), loaded: Mutex::default() }))
    }

    pub fn symbol(self: &Arc<Self>, name: &str) -> Result<Handle> {
        let mut symbols = lock(&self.symbols);
        let Some(handle) = symbols.get_mut(name) else {
            let known = Vec::from_iter(symbols.keys().map(String::as_str)).join(", ");
            bail!(ENOENT, "the program has no function '{name}'; it has: {known}");
        };
        let symbol = || Handle::new(Arc::new(Symbol { program: self.clone(), name: name.into() }));
        Ok(*handle.get_or_insert_with(symbol))
    }

    pub fn load_on(&self, device: &OpenDevice) -> Result<Arc<coprthr_runtime::Program>> {
        let (mut loaded, core) = (lock(&self.loaded), &device.core);
        if let Some(known) = loaded.iter().find(|known| Arc::ptr_eq(&known.devices()[0], core)) {
            return Ok(known.clone());
        }
        core.inspect(&self.binary)?;
        let binary = Binary { kind: BinaryKind::Executable, bytes: self.binary.clone() };
        let program = coprthr_runtime::Program::from_binaries(vec![core.clone()], vec![binary]);
        program.build(&[0], "")?;
        loaded.push(program.clone());
        Ok(program)
    }
}

impl Symbol {
    /// With no argument set, so that launches from several threads do not mix.
    pub fn kernel_on(&self, device: &OpenDevice) -> Result<Kernel> {
        Ok(Kernel::new(&self.program.load_on(device)?, &self.name)?)
    }
}
