//! Spheres with shadows and reflections.

use crate::args;
use crate::job::{Job, Within};
use anyhow::Result;

type Vector = [f32; 3];
/// Centre, radius, colour and reflectivity.
type Sphere = [f32; 8];

const LIGHT: Vector = [0.48, 0.64, -0.6];

pub fn full(job: &mut Job) -> Result<()> {
    render(job, 512)
}

pub fn thumbnail(job: &mut Job) -> Result<()> {
    render(job, 16)
}

fn render(job: &mut Job, size: usize) -> Result<()> {
    let ranges =
        [-4.0..4.0, -4.0..4.0, 8.0..14.0, 0.5..1.2, 0.0..1.0, 0.0..1.0, 0.0..1.0, 0.1..0.7];
    let spheres: Vec<Sphere> =
        (0..32).map(|_| ranges.clone().map(|range| job.floats(1, range)[0])).collect();
    let image = job.output::<[f32; 4]>(size * size)?;
    job.launch(
        "trace",
        &[size, size],
        &[8, 8],
        args![image, job.input(&spheres)?, spheres.len(), size],
    )?;
    job.expect(image, Within { error: 1e-2, exceptions: 0.01 }, |i| {
        let [x, y] = [i / 4 % size, i / 4 / size].map(|pixel| pixel as f32 / size as f32 - 0.5);
        *trace(&spheres, normalize([x, y, 1.0])).get(i % 4).unwrap_or(&1.0)
    })
}

fn trace(spheres: &[Sphere], mut direction: Vector) -> Vector {
    let (mut origin, mut colour, mut weight) = ([0.0; 3], [0.0; 3], 1.0);
    for _ in 0..4 {
        let Some((t, &[x, y, z, _, red, green, blue, reflectivity])) =
            nearest(spheres, origin, direction)
        else {
            return add(colour, weight, add([1.0; 3], direction[1].abs(), [-0.6, -0.4, 0.0]));
        };
        origin = add(origin, t, direction);
        let normal = normalize(add(origin, -1.0, [x, y, z]));
        let diffuse = if nearest(spheres, origin, LIGHT).is_some() {
            0.0
        } else {
            dot(normal, LIGHT).max(0.0)
        };
        colour = add(colour, weight * (1.0 - reflectivity) * (0.1 + diffuse), [red, green, blue]);
        weight *= reflectivity;
        direction = add(direction, -2.0 * dot(direction, normal), normal);
    }
    colour
}

fn nearest(spheres: &[Sphere], origin: Vector, direction: Vector) -> Option<(f32, &Sphere)> {
    let distance = |&[x, y, z, radius, ..]: &Sphere| {
        let to_centre = add([x, y, z], -1.0, origin);
        let along = dot(to_centre, direction);
        along - (along * along - dot(to_centre, to_centre) + radius * radius).sqrt()
    };
    // A miss is not a number, and so fails the comparison.
    spheres
        .iter()
        .map(|sphere| (distance(sphere), sphere))
        .filter(|(t, _)| *t > 1e-2)
        .min_by(|a, b| a.0.total_cmp(&b.0))
}

fn add(a: Vector, scale: f32, b: Vector) -> Vector {
    [0, 1, 2].map(|axis| a[axis] + scale * b[axis])
}

fn dot(a: Vector, b: Vector) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

fn normalize(a: Vector) -> Vector {
    add([0.0; 3], dot(a, a).sqrt().recip(), a)
}
