//! CL-ELF: whatever `clnm` can read, `clld` can merge and write, and then it reads the same.

use coprthr_abi::target::{Arch, Simd, System, Target};
use coprthr_clelf::container::{self, Machine};
use coprthr_clelf::{Binary, Bundle, FORMAT, Program, Vendor};
use coprthr_fuzz::{Campaign, repair};

pub fn object(arch: Arch, system: System) -> Vec<u8> {
    container::write(machine(arch, system), &bundle()).unwrap()
}

fn machine(arch: Arch, system: System) -> Machine {
    Target { arch, system, simd: Simd::Sse2 }.into()
}

fn bundle() -> Bundle {
    let program = |id, vendor| Program {
        name: "k.cl".into(),
        id,
        kernels: vec!["k".into(), format!("a_longer_name_{id}")],
        strong: true,
        options: vec!["-w".into()],
        source: Some(b"kernel".into()),
        binaries: vec![Binary {
            vendor,
            platform: "p".into(),
            device: "d".into(),
            code: vec![1; 4],
        }],
    };
    Bundle { programs: vec![program(1, Vendor::Coprthr), program(2, Vendor::Unknown)] }
}

fn relink(machine: Machine, bundle: Bundle) {
    assert!(bundle.listing().iter().all(|line| line.starts_with('\'')));
    let mut merged = Bundle::default();
    bundle.programs.into_iter().for_each(|program| merged.merge(program));
    let file = container::write(machine, &merged).unwrap();
    assert_eq!(container::read(&file).unwrap().unwrap().bundle, merged);
}

#[test]
fn object_files() {
    let seeds = [
        object(Arch::X86_64, System::Linux),
        object(Arch::Armv7, System::Android),
        object(Arch::X86_64, System::Windows),
    ];
    let campaign = Campaign { repair: repair::envelope, ..Campaign::of(seeds) };
    campaign.run(bolero::check!(), |input| {
        let Ok(Some(contents)) = container::read(input) else { return false };
        relink(contents.machine, contents.bundle);
        true
    });
}

#[test]
fn kernel_tables() {
    let campaign =
        Campaign { repair: repair::envelope, ..Campaign::of([FORMAT.encode(&bundle())]) };
    campaign.run(bolero::check!(), |input| {
        let Ok(bundle) = Bundle::from_section(input) else { return false };
        relink(machine(Arch::X86_64, System::Linux), bundle.clone());
        relink(machine(Arch::X86_64, System::Windows), bundle);
        true
    });
}
