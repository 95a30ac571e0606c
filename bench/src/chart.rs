//! The kernels' ratios as an SVG bar chart, on a logarithmic scale.

const ROW_HEIGHT: usize = 17;
const TOP: usize = 46;
/// Where a ratio of 1 lies, and the distance to a ratio of 2.
const PARITY: f64 = 230.0;
const DOUBLING: f64 = 80.0;
const TICKS: [f64; 7] = [0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0];

pub fn svg(rival: &str, mut ratios: Vec<(&str, f64)>) -> String {
    ratios.sort_by(|left, right| right.1.total_cmp(&left.1));
    let position = |ratio: f64| PARITY + DOUBLING * ratio.clamp(0.45, 36.0).log2();
    let bottom = TOP + ROW_HEIGHT * ratios.len();
    let mut lines = vec![
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="700" height="{}" font-family="sans-serif" font-size="12">"#,
            bottom + 10
        ),
        r#"<rect width="100%" height="100%" fill="white"/>"#.into(),
        format!(r#"<text x="10" y="18" font-size="14">Speed of coprthr over {rival}</text>"#),
    ];
    for tick in TICKS {
        let (x, colour) = (position(tick), if tick == 1.0 { "black" } else { "gainsboro" });
        lines.push(format!(r#"<path d="M{x:.0} {TOP}V{bottom}" stroke="{colour}"/>"#));
        lines.push(format!(
            r#"<text x="{x:.0}" y="{}" text-anchor="middle">{tick}x</text>"#,
            TOP - 5
        ));
    }
    for (row, (name, ratio)) in ratios.into_iter().enumerate() {
        let (top, end) = (TOP + ROW_HEIGHT * row + 3, position(ratio));
        let (baseline, colour) = (top + 10, if ratio < 1.0 { "darkorange" } else { "steelblue" });
        lines.extend([
            format!(r#"<text x="130" y="{baseline}" text-anchor="end">{name}</text>"#),
            format!(r#"<path d="M{PARITY} {top}H{end:.0}v12H{PARITY}z" fill="{colour}"/>"#),
            format!(r#"<text x="{:.0}" y="{baseline}">{ratio:.2}x</text>"#, end.max(PARITY) + 5.0),
        ]);
    }
    lines.join("\n") + "\n</svg>\n"
}

#[cfg(test)]
mod tests {
    #[test]
    fn wins_come_first_and_losses_point_left() {
        let text = super::svg("a peer", vec![("slow", 0.5), ("fast", 4.0)]);
        let bars: Vec<&str> = text.lines().filter(|line| line.contains("v12")).collect();
        assert!(
            bars[0].contains("M230 49H390v12") && bars[1].contains("M230 66H150v12"),
            "{bars:?}"
        );
    }
}
