//! The four options that choose platforms and devices, which `clcc` and `clld` share.

use crate::command::{Flag, Line, flag};
use coprthr_clelf::Vendor;

pub const OPTIONS: &[Flag] = &[
    flag(&["-mplatform"], "LIST", "only these platforms: amd, nvidia, coprthr, intel, pocl..."),
    flag(&["-mplatform-exclude"], "LIST", "not these platforms"),
    flag(&["-mdevice"], "LIST", "only these devices: DEVICE, PLATFORM:DEVICE or PLATFORM:"),
    flag(&["-mdevice-exclude"], "LIST", "not these devices"),
];

pub struct Filter {
    platforms: Lists,
    devices: Lists,
}

struct Lists {
    only: Vec<String>,
    not: Vec<String>,
}

impl Filter {
    pub fn of(line: &Line) -> Self {
        let words = |name: &str| {
            let lists = Vec::from_iter(line.values(name).map(|list| list.to_string_lossy()));
            let words = lists.iter().flat_map(|list| list.split(',')).map(str::trim);
            words.filter(|word| !word.is_empty()).map(String::from).collect()
        };
        let lists =
            |name: &str| Lists { only: words(name), not: words(&format!("{name}-exclude")) };
        Self { platforms: lists("-mplatform"), devices: lists("-mdevice") }
    }

    /// Whether the user named what they want, and so needs all of it.
    pub fn is_explicit(&self) -> bool {
        !self.platforms.only.is_empty() || !self.devices.only.is_empty()
    }

    /// Takes a platform's name and a device's tag.
    pub fn allows(&self, platform: &str, device: &str) -> bool {
        let names_device = |word: &str| {
            let in_two_parts = word.split_once(':').is_some_and(|(first, second)| {
                Vendor::word_names(first, platform)
                    && (second.is_empty() || second.eq_ignore_ascii_case(device))
            });
            // A device's own name may hold a colon, as in gfx90a:xnack-.
            in_two_parts || word.eq_ignore_ascii_case(device)
        };
        self.platforms.allow(|word| Vendor::word_names(word, platform))
            && self.devices.allow(names_device)
    }
}

impl Lists {
    fn allow(&self, names_it: impl Fn(&str) -> bool) -> bool {
        (self.only.is_empty() || self.only.iter().any(|word| names_it(word)))
            && !self.not.iter().any(|word| names_it(word))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TOOL: crate::command::Tool =
        crate::command::Tool { name: "", usage: "", summary: "", options: &[super::OPTIONS] };

    #[test]
    fn lists_choose_by_platform_device_or_both() {
        let all = [
            ("AMD APP", "Tahiti"),
            ("AMD APP", "x86_64"),
            ("coprthr", "x86_64"),
            ("NVIDIA CUDA", "Tesla K20"),
        ];
        for (words, expected) in [
            ("file.cl", [true, true, true, true]),
            ("-mplatform=AMDAPP;-mplatform=nvidia", [true, true, false, true]),
            ("-mplatform-exclude=amd,coprthr", [false, false, false, true]),
            ("-mdevice=X86_64,tesla k20", [false, true, true, true]),
            ("-mdevice=amd:x86_64,nvidia:", [false, true, false, true]),
            ("-mplatform=amd;-mdevice-exclude=tahiti", [false, true, false, false]),
        ] {
            let filter = Filter::of(&TOOL.parse(words.split(';').map(Into::into)).unwrap());
            assert_eq!(
                all.map(|(platform, device)| filter.allows(platform, device)),
                expected,
                "{words}"
            );
        }
    }
}
