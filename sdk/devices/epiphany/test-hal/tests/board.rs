//! The link to a board, against each eSDK's way of loading programs.

#![cfg(target_os = "linux")]

use coprthr_epiphany_device::link::{EHal, Link};
use coprthr_epiphany_device::{EpiphanyDevice, Esdk};
use coprthr_epiphany_formats::Segment;
use coprthr_random_kernels::check_on;
use coprthr_runtime::{Device, Kernel, NdRange, Operation, Program};
use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use tempfile::TempDir;

const RELEASES: [&str; 6] = ["5.13.07", "5.13.09", "2014.11", "2015.1", "2016.3", "2016.11"];
const HDF: &str = "bsps/current/platform.hdf";

/// An installed eSDK, with that release's libraries. They use a copy of the test library, and so
/// have a chip of their own.
fn install(release: &str) -> (TempDir, Esdk) {
    let folder = tempfile::Builder::new().prefix("ésdk ").tempdir().unwrap();
    let host = match release {
        "2016.11" => format!("host.{}", std::env::consts::ARCH),
        _ => "host".into(),
    };
    let (lib, hdf) = (folder.path().join("tools").join(host).join("lib"), folder.path().join(HDF));
    fs::create_dir_all(&lib).unwrap();
    fs::create_dir_all(hdf.parent().unwrap()).unwrap();
    fs::write(&hdf, include_str!("../../formats/tests/parallella.hdf")).unwrap();
    fs::write(hdf.with_file_name("release"), release).unwrap();
    // Cargo puts the folder of what it built on the library path.
    let folders = std::env::var_os("LD_LIBRARY_PATH").unwrap();
    let built =
        std::env::split_paths(&folders).map(|it| it.join("libcoprthr_epiphany_test_hal.so"));
    let newest =
        built.filter_map(|file| Some((file.metadata().ok()?.modified().ok()?, file))).max();
    let [simulator, loader] = ["simulated.so", "libe-loader.so"].map(|name| lib.join(name));
    fs::copy(newest.unwrap().1, &simulator).unwrap();
    static INSTALLED: AtomicU32 = AtomicU32::new(0);
    let own_name = format!("-DLOAD=ee_load_{}", INSTALLED.fetch_add(1, Relaxed));
    let build = |name: &str, parts: &[&str], needs: &[&Path]| {
        let mut cc = Command::new("cc");
        cc.args([
            "-shared",
            "-fPIC",
            concat!(env!("CARGO_MANIFEST_DIR"), "/tests/esdk.c"),
            &own_name,
        ]);
        cc.arg(format!("-DSIMULATOR=\"{}\"", simulator.display())).args(parts);
        cc.args(["-o", name, "-Wl,--no-as-needed"]).args(needs).arg("-ldl");
        assert!(cc.current_dir(&lib).status().unwrap().success());
    };
    if release.starts_with('5') {
        build("libe-hal.so", &["-DHAL", "-DLOADER", "-DESDK_5"], &[&simulator]);
    } else {
        build("libe-loader.so", &["-DLOADER"], &[]);
        let needs: &[&Path] =
            if release == "2016.11" { &[&simulator, &loader] } else { &[&simulator] };
        build("libe-hal.so", &["-DHAL"], needs);
    }
    let esdk = Esdk { root: folder.path().into(), hdf: None };
    (folder, esdk)
}

#[test]
fn every_release_loads_and_starts_a_program() {
    // movfs r0, coreid; mov r1, #0x100; str r0, [r1]; idle
    let code = [0x051f_u16, 0x0032, 0x200b, 0x0012, 0x0454, 0x01b2].map(u16::to_le_bytes);
    for release in RELEASES {
        let (_folder, esdk) = install(release);
        let link = EHal::open(&esdk).unwrap();
        link.reset().unwrap();
        link.load(&[Segment { address: 0, bytes: code.as_flattened().into() }]).unwrap();
        link.start(6).unwrap();
        let mut id = [0; 4];
        link.read(link.board().global(6, 0x100), &mut id).unwrap();
        assert_eq!(u32::from_le_bytes(id), 0x84a, "{release}");
    }
}

#[test]
fn transfers_of_any_alignment_arrive_and_stay_in_bounds() {
    let (_folder, esdk) = install("2015.1");
    let link = EHal::open(&esdk).unwrap();
    for (skew, length) in (0..9).flat_map(|skew| [0, 1, 3, 4, 15, 200_001].map(|n| (skew, n))) {
        let written: Vec<u8> = (0..length).map(|n| (n % 251 + skew) as u8).collect();
        let mut read = vec![0; written.len()];
        link.write(0x8e00_0000 + skew, &written).unwrap();
        link.read(0x8e00_0000 + skew, &mut read).unwrap();
        assert!(read == written, "{length} bytes at {skew}");
    }
    for address in [0x8fff_fffd, 0x8080_7ffd, 0x100] {
        assert!(link.write(address, &[0; 4]).unwrap_err().reason.contains("has no 4 bytes"));
    }
}

#[test]
fn the_chip_has_one_user_at_a_time() {
    let (_folder, esdk) = install("2016.11");
    let [first, second] = [(); 2].map(|()| EHal::open(&esdk).unwrap());
    assert_eq!([first.claim(), first.claim()], [Ok(()), Ok(())]);
    assert!(second.claim().unwrap_err().reason.contains("another process"));
}

#[test]
fn each_missing_part_is_named() {
    for (file, content, reason) in [
        ("bsps/current/release", None, "no Epiphany board answers (e_init failed)"),
        ("tools/host/lib/simulated.so", None, "simulated.so"),
        (HDF, Some("CHIP E16G301\nCHIP_ROW x"), "platform.hdf: no line starts with EMEM_EPI_BASE"),
        (HDF, None, "EPIPHANY_HDF names the board's description"),
        ("tools/host/lib/libe-loader.so", None, "e_load_group is not in e-hal"),
        ("tools/host/lib/libe-hal.so", None, "has no tools/host/lib/libe-hal.so"),
    ] {
        let (folder, esdk) = install("2015.1");
        let file = folder.path().join(file);
        content.map_or_else(|| fs::remove_file(&file), |text| fs::write(&file, text)).unwrap();
        let error = EHal::open(&esdk).err().unwrap();
        assert!(error.contains(reason), "{error}");
    }
}

#[test]
#[ignore = "needs slow-tier"]
fn kernels_run_and_fault_through_srec_and_elf() {
    for release in ["5.13.09", "2016.3"] {
        let (_folder, esdk) = install(release);
        let device: Arc<dyn Device> = EpiphanyDevice::new(Arc::new(EHal::open(&esdk).unwrap()));
        assert_eq!(device.info().name, "Epiphany E16G301");
        check_on(&device, [0]);

        let source = "kernel void poke() { *(global int *)(0x8e000001 + get_global_id(0)) = 1; }";
        let program = Program::from_source(vec![device.clone()], source.into());
        program.build(&[0], "").unwrap();
        let range = NdRange { dimensions: 1, offset: [0; 3], global: [1; 3], local: None };
        // SAFETY: the kernel runs in the simulator.
        let launch =
            unsafe { Kernel::new(&program, "poke").unwrap().launch(&device, range) }.unwrap();
        let error = Operation::Launch(launch).run_now(&*device).unwrap_err();
        assert!(error.reason.contains("core 0x808 met an unaligned access"), "{error}");
        check_on(&device, [1]);
    }
}
