//! What `clCreateProgramWithBinary` is given. Images are mapped and never run.

use coprthr_abi::binary::*;
use coprthr_abi::envelope::Format;
use coprthr_abi::kernel::{ArgInfo, ArgKind, KernelInfo};
use coprthr_abi::target::Target;
use coprthr_fuzz::{Campaign, repair};
use coprthr_runtime_image::LoadedImage;

/// It takes one buffer, whose address has this many bytes.
pub fn kernel(pointer_bytes: u32) -> KernelInfo {
    let argument = ArgInfo {
        name: "a".into(),
        type_name: "int*".into(),
        kind: ArgKind::Global,
        offset: 0,
        bytes: pointer_bytes,
        is_const: false,
        is_restrict: false,
        is_volatile: false,
    };
    KernelInfo { name: "k".into(), args: vec![argument], args_bytes: 16, ..Default::default() }
}

/// A launch allocates the block, and writes each argument into its slot.
pub fn assert_arguments_fit(kernel: &KernelInfo) {
    assert!(kernel.args_bytes <= 16 << 20);
    let end = |arg: &ArgInfo| u64::from(arg.offset) + u64::from(arg.bytes);
    assert!(kernel.args.iter().all(|arg| end(arg) <= kernel.args_bytes.into()));
}

#[test]
fn program_binaries_and_their_loader() {
    let target = Target::host();
    let import = |name: &str, provider| Import { name: name.into(), provider };
    let info = kernel(target.arch.pointer_bytes());
    let image = KernelImage {
        target,
        code: vec![0; 24],
        data: vec![1; 4],
        data_bytes: 16,
        fixups: vec![
            Fixup { offset: SEGMENT_ALIGN + 8, import: Some(1) },
            Fixup { offset: 16, import: None },
        ],
        imports: vec![import("memset", Provider::Runtime), import("cos", Provider::Host)],
        kernels: vec![ImageKernel { info, entry: 4, code_bytes: 12 }],
    };
    let seed = ProgramBinary::Executable(vec![image]).to_bytes();
    let campaign = Campaign { repair: repair::envelope, ..Campaign::of([seed]) };
    campaign.run(bolero::check!(), |input| {
        let Ok(binary) = ProgramBinary::from_bytes(input) else { return false };
        assert_eq!(ProgramBinary::from_bytes(&binary.to_bytes()).as_ref(), Ok(&binary));
        let Some(image) = binary.best_image(Target::host()) else { return false };
        let Ok(loaded) = LoadedImage::load(image) else { return false };
        for (index, kernel) in image.kernels.iter().enumerate() {
            loaded.entry(index);
            assert!((kernel.entry as usize) < image.code.len());
            assert_arguments_fit(&kernel.info);
        }
        true
    });
}

#[test]
fn knights_corner_programs() {
    let format = Format { name: "seed", magic: *b"CPRTHMIC", version: 1 };
    let seed = format.encode(&(vec![kernel(8), kernel(8)], 64u64, vec![1u8; 8]));
    let campaign = Campaign { repair: repair::envelope, ..Campaign::of([seed]) };
    campaign.run(bolero::check!(), |input| {
        let Some(Ok(names)) = coprthr_mic::kernel_names(input) else { return false };
        let format = Format { name: "mutant", magic: *b"CPRTHMIC", version: 1 };
        let kernels: Vec<KernelInfo> = format.decode(input).unwrap();
        assert_eq!(names.len(), kernels.len());
        kernels.iter().for_each(assert_arguments_fit);
        true
    });
}
