//! Draws the Mandelbrot set in the terminal. The loop is ordinary Rust, and runs on a device.
//!
//! In the SDK's source tree: `cargo run -p stdcl --example mandelbrot`

const WIDTH: usize = 72;
const HEIGHT: usize = 25;
const LIMIT: u32 = 200;

/// The host's answer, to check the device's against.
fn escape_time(pixel: usize) -> u32 {
    let cx = (pixel % WIDTH) as f32 * 0.04 - 2.15;
    let cy = (pixel / WIDTH) as f32 * 0.1 - 1.2;
    let step = |&(x, y): &(f32, f32)| Some((x * x - y * y + cx, 2.0 * x * y + cy));
    let orbit = std::iter::successors(Some((0.0, 0.0)), step).take(LIMIT as usize);
    orbit.take_while(|(x, y)| x * x + y * y <= 4.0).count() as u32
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let context = stdcl::Context::best()?;
    let mut times = vec![0u32; WIDTH * HEIGHT];

    stdcl::offload!(
        context,
        for (pixel, time) in times.iter_mut().enumerate() {
            let cx = (pixel % WIDTH) as f32 * 0.04 - 2.15;
            let cy = (pixel / WIDTH) as f32 * 0.1 - 1.2;
            let mut x = 0.0;
            let mut y = 0.0;
            while *time < LIMIT && x * x + y * y <= 4.0 {
                let next_x = x * x - y * y + cx;
                y = 2.0 * x * y + cy;
                x = next_x;
                *time += 1;
            }
        }
    )?;

    let shade = |&time: &u32| {
        if time == LIMIT { '@' } else { b" .:-=+*#"[(time as usize / 3).min(7)] as char }
    };
    times.chunks(WIDTH).for_each(|row| println!("{}", row.iter().map(shade).collect::<String>()));
    let right =
        times.iter().enumerate().filter(|&(pixel, &time)| time == escape_time(pixel)).count();
    println!(
        "{right} of {} pixels from {} are right.",
        times.len(),
        context.queue(0)?.device.name()
    );
    if right == times.len() { Ok(()) } else { Err("the device and the host disagree".into()) }
}
