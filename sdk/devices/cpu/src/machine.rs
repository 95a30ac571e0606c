//! Facts about the machine. Each costs microseconds, as every OpenCL program asks at start-up.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};

pub struct Processor {
    pub name: String,
    pub vendor: String,
    /// The maker's PCI number; 0 if unknown.
    pub vendor_id: u32,
}

#[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
pub fn processor() -> Processor {
    #[cfg(target_arch = "x86")]
    use std::arch::x86::__cpuid;
    #[cfg(target_arch = "x86_64")]
    use std::arch::x86_64::__cpuid;

    let text = |words: &[u32]| {
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        String::from_utf8_lossy(&bytes).trim_matches(['\0', ' ']).to_owned()
    };
    let maker = __cpuid(0);
    let vendor = text(&[maker.ebx, maker.edx, maker.ecx]);
    let brand = [0x8000_0002, 0x8000_0003, 0x8000_0004].map(__cpuid);
    let name = text(brand.map(|part| [part.eax, part.ebx, part.ecx, part.edx]).as_flattened());
    let vendor_id = match vendor.as_str() {
        "GenuineIntel" => 0x8086,
        "AuthenticAMD" => 0x1022,
        _ => 0,
    };
    Processor { name, vendor, vendor_id }
}

#[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
pub fn processor() -> Processor {
    let name =
        cpuinfo("model name").unwrap_or_else(|| format!("{} processor", std::env::consts::ARCH));
    Processor { name, vendor: "ARM".into(), vendor_id: 0x13b5 }
}

pub fn clock_mhz() -> Option<u32> {
    let highest =
        || first_cpu("cpufreq/cpuinfo_max_freq")?.parse::<u32>().ok().map(|khz| khz / 1000);
    highest().or_else(|| cpuinfo("cpu MHz")?.parse::<f32>().ok().map(|mhz| mhz as u32))
}

/// The size of the last level.
pub fn cache_bytes() -> Option<u64> {
    let size = (0..4).rev().find_map(|index| first_cpu(&format!("cache/index{index}/size")))?;
    size.strip_suffix('K')?.parse::<u64>().ok().map(|kibibytes| kibibytes << 10)
}

fn first_cpu(file: &str) -> Option<String> {
    fs::read_to_string(format!("/sys/devices/system/cpu/cpu0/{file}"))
        .ok()
        .map(|text| text.trim().into())
}

/// Reads only the first processor's part, since the kernel takes a while over each.
fn cpuinfo(key: &str) -> Option<String> {
    let lines = BufReader::with_capacity(512, File::open("/proc/cpuinfo").ok()?)
        .lines()
        .map_while(Result::ok);
    let line = lines.take_while(|line| !line.is_empty()).find(|line| line.starts_with(key))?;
    Some(line.split_once(':')?.1.trim().into())
}
