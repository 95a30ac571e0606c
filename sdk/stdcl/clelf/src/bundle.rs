//! What is stored: programs with their kernel names, source and binaries.

use crate::tags::Vendor;
use coprthr_abi::envelope::{Format, FormatError};
use serde::{Deserialize, Serialize};

pub const FORMAT: Format = Format { name: "CL-ELF kernel table", magic: *b"CPRTHCLE", version: 1 };

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Bundle {
    pub programs: Vec<Program>,
}

/// One input file of `clcc`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Program {
    pub name: String,
    /// A hash of the source and options, which stays when the source is left out.
    pub id: u64,
    pub kernels: Vec<String>,
    /// Whether each kernel has a global symbol, for `clexec`.
    pub strong: bool,
    /// Compiler options other than `-D` and `-I`, which are already worked into the source.
    pub options: Vec<String>,
    #[serde(with = "serde_bytes")]
    pub source: Option<Vec<u8>>,
    pub binaries: Vec<Binary>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Binary {
    pub vendor: Vendor,
    /// The platform's own name, which tells those of [`Vendor::Unknown`] apart.
    pub platform: String,
    /// The OpenCL device name, or for a CPU its [`cpu_tag`](crate::cpu_tag).
    pub device: String,
    #[serde(with = "serde_bytes")]
    pub code: Vec<u8>,
}

impl Binary {
    /// `platform:device`, as the tools print it.
    pub fn tag(&self) -> String {
        format!("{}:{}", crate::platform_tag(&self.platform), self.device)
    }

    pub fn is_for(&self, platform: &str, device: &str) -> bool {
        self.vendor == Vendor::of(platform)
            && (self.vendor != Vendor::Unknown || self.platform == platform)
            && self.device.eq_ignore_ascii_case(device)
    }
}

impl Program {
    pub fn add_kernels(&mut self, names: impl IntoIterator<Item = String>) {
        for name in names {
            if !self.kernels.contains(&name) {
                self.kernels.push(name);
            }
        }
    }

    /// What the global symbol of a strongly bound kernel holds.
    pub fn binding(&self, kernel: &str) -> String {
        format!("{kernel}@{:016x}", self.id)
    }

    /// The kernel name and program id in a [`Self::binding`].
    pub fn parse_binding(binding: &str) -> Option<(&str, u64)> {
        let (kernel, id) = binding.split_once('@')?;
        Some((kernel, u64::from_str_radix(id, 16).ok()?))
    }
}

impl Bundle {
    /// Reads a run of bundles, which a linker may have padded with zeros.
    pub fn from_section(mut bytes: &[u8]) -> Result<Self, FormatError> {
        let mut whole = Self::default();
        loop {
            let (bundle, rest) =
                FORMAT.decode_first::<Self>(bytes).map_err(|error| match error {
                    // The section is ours, so other content in it is damage.
                    FormatError::Foreign(name) => FormatError::Damaged(name),
                    other => other,
                })?;
            // Kernels' names become symbols and C strings.
            let mut names = bundle.programs.iter().flat_map(|program| &program.kernels);
            if names.any(|name| name.contains('\0')) {
                return Err(FormatError::Damaged(FORMAT.name));
            }
            whole.programs.extend(bundle.programs);
            match rest.iter().position(|&byte| byte != 0) {
                Some(next) => bytes = &rest[next..],
                None => return Ok(whole),
            }
        }
    }

    /// Adds a program. If it is already here, built for other devices, the two become one.
    pub fn merge(&mut self, program: Program) {
        let Some(known) = self.programs.iter_mut().find(|known| known.id == program.id) else {
            return self.programs.push(program);
        };
        known.strong |= program.strong;
        known.source = known.source.take().or(program.source);
        known.add_kernels(program.kernels);
        for binary in program.binaries {
            known.binaries.retain(|old| !old.is_for(&binary.platform, &binary.device));
            known.binaries.push(binary);
        }
    }

    /// The lines of `clnm`, without its prefix.
    pub fn listing(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for Program { name, binaries, kernels, .. } in &self.programs {
            lines.extend(binaries.iter().map(|binary| format!("'{name}' bin [{}]", binary.tag())));
            lines.extend(kernels.iter().map(|kernel| format!("'{name}' ksym {kernel}")));
        }
        let with_source = self.programs.iter().filter(|program| program.source.is_some());
        lines.extend(with_source.map(|program| format!("'{}' src [<generic>]", program.name)));
        lines
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn program(id: u64, platform: &str) -> Program {
        let binary = Binary {
            vendor: Vendor::of(platform),
            platform: platform.into(),
            device: "x86_64".into(),
            code: vec![1],
        };
        Program {
            name: "k.cl".into(),
            id,
            kernels: vec!["k".into()],
            binaries: vec![binary],
            ..Program::default()
        }
    }

    #[test]
    fn one_program_built_twice_merges_into_one() {
        let mut bundle = Bundle::default();
        for (id, platform) in [(1, "coprthr"), (1, "NVIDIA CUDA"), (1, "coprthr"), (2, "Clover")] {
            bundle.merge(program(id, platform));
        }
        assert_eq!(
            bundle.listing(),
            [
                "'k.cl' bin [nvidia:x86_64]",
                "'k.cl' bin [coprthr:x86_64]",
                "'k.cl' ksym k",
                "'k.cl' bin [clover:x86_64]",
                "'k.cl' ksym k"
            ]
        );
    }

    #[test]
    fn a_linker_may_pad_between_bundles() {
        let frame = |id| FORMAT.encode(&Bundle { programs: vec![program(id, "coprthr")] });
        let section = [frame(1), vec![0; 5], frame(2), vec![0; 3]].concat();
        assert_eq!(Bundle::from_section(&section).unwrap().programs.len(), 2);
    }

    #[test]
    fn a_name_that_no_symbol_can_have_is_damage() {
        let program = Program { kernels: vec!["a\0b".into()], ..program(1, "coprthr") };
        let section = FORMAT.encode(&Bundle { programs: vec![program] });
        assert_eq!(Bundle::from_section(&section), Err(FormatError::Damaged(FORMAT.name)));
    }

    #[test]
    fn the_layout_of_version_1_is_fixed() {
        let payload = b"\x01\x04k.cl\x07\x01\x01k\x00\x00\x00\x01\x03\x07coprthr\x06x86_64\x01\x01";
        let frame = FORMAT.encode(&Bundle { programs: vec![program(7, "coprthr")] });
        assert_eq!(&frame[coprthr_abi::envelope::HEADER_BYTES..], payload);
    }
}
