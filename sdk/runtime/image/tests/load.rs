//! Images made by hand: what loads, what runs and what is refused.

use coprthr_abi::binary::{Fixup, ImageKernel, Import, KernelImage, Provider, SEGMENT_ALIGN};
use coprthr_abi::target::{System, Target};
use coprthr_runtime_image::{LoadError, LoadedImage};

fn image() -> KernelImage {
    KernelImage {
        target: Target::host(),
        code: vec![0; 32],
        data: vec![1; 4],
        data_bytes: 16,
        fixups: vec![Fixup { offset: SEGMENT_ALIGN + 8, import: Some(0) }],
        imports: vec![Import { name: "memset".into(), provider: Provider::Runtime }],
        kernels: vec![ImageKernel { info: Default::default(), entry: 0, code_bytes: 32 }],
    }
}

fn refusal(change: fn(&mut KernelImage)) -> LoadError {
    let mut image = image();
    change(&mut image);
    LoadedImage::load(&image).err().expect("the image must be refused")
}

#[cfg(target_arch = "x86_64")]
#[test]
fn a_kernel_sees_its_fixed_up_words() {
    use coprthr_abi::call::{GroupRow, Launch};
    let mut image = image();
    // mov rax, [rip + 17]; mov rax, [rax]; mov [rcx], rax; ret
    let code = [0x48, 0x8b, 0x05, 17, 0, 0, 0, 0x48, 0x8b, 0x00, 0x48, 0x89, 0x01, 0xc3];
    image.code[..code.len()].copy_from_slice(&code);
    image.code[24..].copy_from_slice(&u64::from(SEGMENT_ALIGN + 8).to_le_bytes());
    image.fixups.push(Fixup { offset: 24, import: None });
    let loaded = LoadedImage::load(&image).unwrap();
    let mut scratch = 0usize;
    // SAFETY: all zeros is a `Launch`, and the code above writes one word of scratch.
    unsafe {
        let (launch, row): (Launch, _) = (std::mem::zeroed(), GroupRow { first: [0; 3], count: 1 });
        loaded.entry(0).call(std::ptr::null(), &launch, &row, (&raw mut scratch).cast());
    }
    assert_eq!(Some(scratch), coprthr_runtime_image::runtime_import("memset"));
}

#[test]
fn offsets_outside_the_image_are_refused() {
    let changes: [fn(&mut KernelImage); 8] = [
        |image| image.fixups[0].offset = 30,
        |image| image.fixups[0].offset = 4096,
        |image| image.fixups[0].offset = u32::MAX,
        |image| image.fixups[0].import = Some(1),
        |image| image.kernels[0].entry = 32,
        |image| image.kernels[0].code_bytes = 33,
        |image| image.data = vec![0; 17],
        |image| image.kernels[0].info.args_bytes = u32::MAX,
    ];
    for change in changes {
        assert!(matches!(refusal(change), LoadError::Damaged(_)));
    }
}

#[test]
fn another_system_is_refused() {
    let other = |image: &mut KernelImage| {
        image.target.system = if cfg!(windows) { System::Linux } else { System::Windows };
    };
    assert!(matches!(refusal(other), LoadError::Target { .. }));
}

#[test]
fn host_imports_come_from_the_c_libraries_and_a_missing_one_is_named() {
    let mut image = image();
    image
        .imports
        .extend(["puts", "cos"].map(|name| Import { name: name.into(), provider: Provider::Host }));
    LoadedImage::load(&image).unwrap();
    let missing = refusal(|image| {
        image.imports[0] = Import { name: "absent".into(), provider: Provider::Host }
    });
    assert!(missing.to_string().contains("`absent`"));
}

#[cfg(target_os = "linux")]
#[test]
fn small_images_share_the_mappings_that_the_system_allows() {
    let mappings = || std::fs::read_to_string("/proc/self/maps").unwrap().lines().count();
    let without_data = KernelImage { data: vec![], data_bytes: 0, fixups: vec![], ..image() };
    for image in [image(), without_data] {
        let before = mappings();
        let mut loaded = Vec::from_iter((0..40_000).map(|_| LoadedImage::load(&image).unwrap()));
        let mut turns = [true, false].into_iter().cycle();
        loaded.retain(|_| turns.next().unwrap());
        // With pages as large as a segment, no two images with data can share.
        let pages_per_segment = SEGMENT_ALIGN as usize / region::page::size();
        assert!(mappings() < before + 100 + 2 * 40_000 / pages_per_segment);
        drop(loaded);
        assert!(mappings() < before + 100);
    }
}
