//! What the tests of the `stdcl` crate share.

use coprthr_tests::Work;
use stdcl::{Context, Standard};

/// The loader reads its environment once, so the test runs again in a process for each platform.
pub fn on_each_platform(test: fn(&Context) -> stdcl::Result<()>) {
    if std::env::var_os("OCL_ICD_VENDORS").is_some() && std::env::var_os("TEST_PROGRAM").is_some() {
        return test(Context::standard(Standard::Dev).unwrap()).unwrap();
    }
    let work = Work::with(&[]);
    let (program, thread) = (std::env::current_exe().unwrap(), std::thread::current());
    for work in
        work.env("TEST_PROGRAM", program).env("COPRTHR_LOG_AUTOKERN", "1").on_each_platform()
    {
        work.run(&format!("\"$TEST_PROGRAM\" --ignored --exact {}", thread.name().unwrap()))
            .succeeds()
            .says("1 passed");
    }
}

/// Runs one loop on the device and on the host, and compares what each leaves in `out`.
macro_rules! agree {
    ($context:expr, $out:ident = $start:expr, $($the_loop:tt)*) => {{
        let mut $out = $start;
        offload!($context, $($the_loop)*)?;
        let on_device = $out;
        let mut $out = $start;
        #[allow(clippy::needless_range_loop, clippy::manual_slice_fill)]
        $($the_loop)*
        assert_eq!(on_device, $out);
    }};
}
