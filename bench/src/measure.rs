//! Takes one row's samples, inside the process of one driver.

use crate::job::{EXACT, Job, check};
use crate::rows::{self, Cache, Measure, Row};
use crate::session::Session;
use crate::{args, driver, outside};
use anyhow::{Context, Result, bail, ensure};
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

/// A sample is the median of the runs that fit in this.
const SAMPLE_TIME: Duration = Duration::from_millis(60);

pub type Sampler = Box<dyn FnMut() -> Result<f64>>;

/// Builds and verifies.
pub fn prepare(row: &'static Row) -> Result<Sampler> {
    Ok(match row.measure {
        Measure::Kernel(source, case) => {
            let mut job = Job::new(Session::open()?, &source())?;
            case(&mut job)?;
            Box::new(move || median_time(|| job.run()))
        }
        Measure::TinyLaunches(count) => tiny_launches(count)?,
        Measure::Read(bytes) => read(bytes)?,
        Measure::FirstResult(_, _, Cache::Warm) => {
            let cache = tempfile::tempdir()?;
            in_new_process(row, cache.path())?;
            Box::new(move || in_new_process(row, cache.path()))
        }
        Measure::FirstResult(..) | Measure::FirstContext | Measure::ContextMemory => {
            Box::new(|| in_new_process(row, tempfile::tempdir()?.path()))
        }
        Measure::Clpeak(width) => Box::new(move || outside::clpeak(width)),
        Measure::Own(prepare) => prepare()?,
        Measure::ClblastGemm => outside::clblast_gemm()?,
    })
}

pub fn median_time(mut run: impl FnMut() -> Result<()>) -> Result<f64> {
    let (mut times, began) = (Vec::new(), Instant::now());
    while began.elapsed() < SAMPLE_TIME {
        let start = Instant::now();
        run()?;
        times.push(start.elapsed());
    }
    times.sort_unstable();
    Ok(times[(times.len() - 1) / 2].as_secs_f64())
}

fn tiny_launches(count: usize) -> Result<Sampler> {
    let mut job = Job::new(Session::open()?, &rows::INCREMENT())?;
    let counts = job.input(&[0u32; 64])?;
    job.launch("increment", &[64], &[64], args![counts])?;
    job.run()?;
    let mut launched = 1;
    Ok(Box::new(move || {
        let time = median_time(|| {
            launched += count as u32;
            (0..count).try_for_each(|_| job.enqueue())?;
            job.session.finish()
        })?;
        check(&job.session.read(counts)?, EXACT, |_| launched)?;
        Ok(time)
    }))
}

fn read(bytes: usize) -> Result<Sampler> {
    let session = Session::open()?;
    let buffer = session.buffer(&(0..bytes as u32 / 4).collect::<Vec<_>>())?;
    let mut host = session.read::<u32>(buffer)?;
    check(&host, EXACT, |index| index as u32)?;
    Ok(Box::new(move || median_time(|| session.read_into(buffer, &mut host))))
}

fn in_new_process(row: &Row, cache: &std::path::Path) -> Result<f64> {
    let mut command = Command::new(std::env::current_exe()?);
    driver::set_cache(&mut command, cache);
    let start = Instant::now();
    let mut child = command.args(["--probe", row.name]).stdout(Stdio::piped()).spawn()?;
    let mut line = String::new();
    BufReader::new(child.stdout.as_mut().expect("piped above")).read_line(&mut line)?;
    let elapsed = start.elapsed().as_secs_f64();
    let status = child.wait()?;
    ensure!(status.success(), "the process failed ({status})");
    Ok(if matches!(row.measure, Measure::FirstContext) { elapsed } else { line.trim().parse()? })
}

/// A process that measures once. It prints its figure as soon as it has it.
pub fn probe(row: &Row) -> Result<()> {
    let session = Session::open()?;
    let start = Instant::now();
    match row.measure {
        Measure::FirstResult(source, case, _) => {
            let mut job = Job::new(session, &source())?;
            case(&mut job)?;
            println!("{}", start.elapsed().as_secs_f64());
        }
        Measure::Kernel(source, case) => {
            let mut job = Job::new(session, &source())?;
            job.announces_run.set(true);
            case(&mut job)?;
        }
        Measure::FirstContext => {
            let version = session.device.text(opencl_sys::CL_DRIVER_VERSION);
            println!("{version} on {}", session.device.text(opencl_sys::CL_DEVICE_NAME));
        }
        Measure::ContextMemory => {
            let status =
                std::fs::read_to_string("/proc/self/status").context("this row needs Linux")?;
            let peak =
                status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
            println!("{}", peak.context("no peak is reported")?.trim().parse::<f64>()? * 1024.0);
        }
        _ => bail!("{} is not measured in a new process", row.name),
    }
    Ok(())
}
