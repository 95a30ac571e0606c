#![cfg(target_os = "linux")]

/// One thread allocates events while another frees them, and glibc frees larger blocks under a lock.
#[test]
fn an_event_fits_a_fast_bin() {
    let counts = 2 * size_of::<usize>();
    assert!(size_of::<coprthr_runtime::Event>() + counts <= 120);
}
