//! The names that binaries are filed under: platforms' classes and devices' tags.

use coprthr_abi::target::Arch;
use serde::{Deserialize, Serialize};

/// The class of a platform. The numbers show in file names and in `clstat`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Vendor {
    Unknown = 0,
    Amd = 1,
    Nvidia = 2,
    Coprthr = 3,
    Intel = 4,
}

impl Vendor {
    /// Classifies a platform's name, or a user's word for one, by its case-blind prefix.
    pub fn of(name: &str) -> Self {
        let name = name.trim().to_ascii_lowercase();
        [
            ("amd", Self::Amd),
            ("nvidia", Self::Nvidia),
            ("coprthr", Self::Coprthr),
            ("intel", Self::Intel),
        ]
        .into_iter()
        .find(|(prefix, _)| name.starts_with(prefix))
        .map_or(Self::Unknown, |(_, vendor)| vendor)
    }

    pub fn tag(self) -> &'static str {
        ["unknown", "amdapp", "nvidia", "coprthr", "intel"][self as usize]
    }

    /// The macro that kernels see on this vendor's platform.
    pub fn kernel_macro(self) -> Option<&'static str> {
        [None, Some("__AMD__"), Some("__NVIDIA__"), Some("__coprthr__"), Some("__INTEL__")]
            [self as usize]
    }

    /// Whether `word`, from a user's list, names the platform that calls itself `platform`.
    pub fn word_names(word: &str, platform: &str) -> bool {
        let (word, platform) = (word.trim().to_lowercase(), platform.to_lowercase());
        match (Self::of(&word), word.as_str()) {
            (_, "") => false,
            (_, "unknown") => Self::of(&platform) == Self::Unknown,
            (Self::Unknown, _) => platform.starts_with(&word) || platform_tag(&platform) == word,
            (vendor, _) => vendor == Self::of(&platform),
        }
    }
}

/// One word for a platform: its class, or else the name that it is known by.
pub fn platform_tag(platform: &str) -> String {
    let name = platform.trim().to_lowercase();
    match (Vendor::of(&name), name.split(|letter: char| !letter.is_alphanumeric()).next()) {
        _ if name.starts_with("portable computing language") => "pocl".into(),
        (Vendor::Unknown, Some(word)) if !word.is_empty() => word.into(),
        (vendor, _) => vendor.tag().into(),
    }
}

/// The device tag of every CPU of an architecture.
pub fn cpu_tag(arch: Arch) -> &'static str {
    match arch {
        Arch::X86_64 => "x86_64",
        Arch::I686 => "i386",
        Arch::Aarch64 => "aarch64",
        Arch::Armv7 => "ARMv7",
    }
}

/// The tag of a device that is not a CPU. Within a family of ours, all run the same code.
pub fn accelerator_tag(name: String) -> String {
    let families = [("Epiphany ", "e32"), ("Knights Corner ", "mic")];
    families
        .iter()
        .find(|(start, _)| name.starts_with(start))
        .map_or(name, |(_, tag)| (*tag).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_platform_without_a_class_is_tagged_by_its_name() {
        let names = ["Portable Computing Language", "ARM Platform", "Intel(R) OpenCL", ""];
        assert_eq!(names.map(platform_tag), ["pocl", "arm", "intel", "unknown"]);
    }

    #[test]
    fn other_names_do_not_equal_each_other() {
        assert!(Vendor::word_names("amdapp", "AMD Accelerated Parallel Processing"));
        assert!(Vendor::word_names(" NVidia", "NVIDIA CUDA"));
        assert!(Vendor::word_names("portable", "Portable Computing Language"));
        assert!(Vendor::word_names("PoCL", "Portable Computing Language"));
        assert!(!Vendor::word_names("rusticl", "Portable Computing Language"));
        assert!(!Vendor::word_names("", "coprthr"));
    }
}
