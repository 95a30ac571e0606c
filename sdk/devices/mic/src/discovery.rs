//! The cards that the MPSS driver lists, and what each says of itself.

use crate::toolchain;
use coprthr_abi::call::MAX_GROUP_ITEMS;
use coprthr_runtime::{DeviceInfo, DeviceKind, ErrorKind, Result};
use std::path::{Path, PathBuf};

const THREADS_PER_CORE: usize = 4;
const MAX_THREADS_AT_ONCE: usize = 1024;
/// The least of any model, for a card that does not say.
const FEWEST_CORES: u64 = 57;
const LEAST_KIBIBYTES: u64 = 6 << 20;

pub struct Card {
    /// `mic0` and so on, which is also its host name.
    pub name: String,
    pub info: DeviceInfo,
}

/// At least one card that is online, in order of their numbers; or why there is none.
pub fn cards() -> Result<Vec<Card>> {
    let root = std::env::var_os("COPRTHR_SYSFS").filter(|root| !root.is_empty());
    let class = root.map_or("/sys".into(), PathBuf::from).join("class/mic");
    let number =
        |entry: std::fs::DirEntry| entry.file_name().to_str()?.strip_prefix("mic")?.parse().ok();
    let mut numbers: Vec<u32> =
        class.read_dir().into_iter().flatten().flatten().filter_map(number).collect();
    numbers.sort_unstable();
    let (mut cards, mut reasons) = (vec![], vec![]);
    for name in numbers.into_iter().map(|number| format!("mic{number}")) {
        let folder = class.join(&name);
        match (read(&folder, "family").as_str(), read(&folder, "state").as_str()) {
            ("x100", "online") => cards.push(Card { info: describe(&name, &folder), name }),
            ("x100", state) => {
                reasons.push(format!("{name} is '{state}', not online; boot it with `micctrl -b`"))
            }
            _ if read(&folder, "info/mic_family") == "x200" => {
                reasons.push(format!(
                    "{name} is a Knights Landing card; run clrpcd on it, from the mic-knl profile"
                ));
            }
            _ => reasons.push(format!("{name} is not a Knights Corner card")),
        }
    }
    if reasons.is_empty() {
        reasons.push(format!(
            "{} lists no Xeon Phi card; is the mpss service running?",
            class.display()
        ));
    }
    if cards.is_empty() {
        Err(ErrorKind::InvalidDevice.because(reasons.join("; ")))
    } else {
        Ok(cards)
    }
}

fn read(folder: &Path, file: &str) -> String {
    std::fs::read_to_string(folder.join(file)).unwrap_or_default().trim().into()
}

fn describe(name: &str, folder: &Path) -> DeviceInfo {
    let hexadecimal = |file| {
        u32::from_str_radix(&read(folder, file), 16).ok().filter(|&value| value > 0).map(u64::from)
    };
    let memory_bytes = hexadecimal("memsize").unwrap_or(LEAST_KIBIBYTES) << 10;

    DeviceInfo {
        kind: DeviceKind::Accelerator,
        name: format!("Knights Corner {} at {name}", read(folder, "sku")),
        vendor: "Intel".into(),
        vendor_id: 0x8086,
        compute_units: hexadecimal("active_cores").unwrap_or(FEWEST_CORES) as usize
            * THREADS_PER_CORE,
        address_bits: 64,
        vector_bytes: 64,
        has_denormals: true,
        memory_bytes,
        max_buffer_bytes: memory_bytes / 4,
        cache_bytes: 512 << 10,
        cache_line_bytes: 64,
        local_memory_bytes: 256 << 10,
        max_group_items: MAX_GROUP_ITEMS,
        max_groups_at_once: MAX_THREADS_AT_ONCE,
        has_compiler: coprthr_compiler_client::compiler_path().is_file() && toolchain::is_present(),
        can_replay: true,
        ..DeviceInfo::for_clcc1(|name| {
            !["image", "clock", "all_devices"].iter().any(|part| name.contains(part))
                && !coprthr_abi::request::needs_cpu_sub_groups(name)
        })
    }
}
