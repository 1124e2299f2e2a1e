//! A picture of every case's speed-up, with a row for each family.

use std::path::Path;

use anyhow::Result;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::case::Type;
use crate::report::Family;

const WIDTH: u32 = 860;
const ROW_HEIGHT: u32 = 30;
/// The room for the names on the left, the means on the right, the legend above and the axis below.
const MARGINS: [u32; 4] = [120, 70, 34, 46];
const TICKS: [f64; 11] = [0.1, 0.5, 1.0, 2.0, 5.0, 10.0, 20.0, 50.0, 100.0, 1000.0, 10_000.0];
/// The colours are Okabe and Ito's, which colour-blind readers can tell apart.
const TYPES: [(Type, &str, RGBColor); 4] = [
    (Type::S, "f32", RGBColor(0, 114, 178)),
    (Type::D, "f64", RGBColor(213, 94, 0)),
    (Type::C, "Complex32", RGBColor(0, 158, 115)),
    (Type::Z, "Complex64", RGBColor(204, 121, 167)),
];

/// Writes an SVG file, with the fastest family at the top.
pub fn draw(path: &Path, families: &[Family]) -> Result<()> {
    let mut families = Vec::from_iter(families);
    families.sort_by(|a, b| a.mean.total_cmp(&b.mean));
    let speedups = || families.iter().flat_map(|family| &family.cases).map(|case| case.1);
    let range = speedups().fold(1.0, f64::min) / 1.15..speedups().fold(2.0, f64::max) * 1.15;
    let ticks = Vec::from_iter(TICKS.into_iter().filter(|tick| range.contains(tick)));

    let ([left, right, top, bottom], rows) = (MARGINS, families.len() as f64);
    let height = top + ROW_HEIGHT * families.len() as u32 + bottom;
    let page = SVGBackend::new(path, (WIDTH, height)).into_drawing_area();
    page.fill(&WHITE)?;
    let mut chart = ChartBuilder::on(&page)
        .margin_left(left)
        .margin_right(right)
        .margin_top(top)
        .x_label_area_size(bottom)
        .build_cartesian_2d(range.log_scale().with_key_points(ticks), 0.0..rows)?;
    let font = || TextStyle::from(("sans-serif", 17));
    chart
        .configure_mesh()
        .disable_y_mesh()
        .x_label_formatter(&|tick| format!("{tick}×"))
        .x_desc("cuBLAS's time divided by ours. A dot is a case, and a bar the geometric mean.")
        .label_style(font())
        .draw()?;
    chart.draw_series([PathElement::new([(1.0, 0.0), (1.0, rows)], BLACK.mix(0.6))])?;

    let write = |text: &str, at, align| {
        page.draw_text(text, &font().pos(Pos::new(align, VPos::Center)), at)
    };
    for (row, family) in families.iter().enumerate() {
        let middle = row as f64 + 0.5;
        chart.draw_series(family.cases.iter().map(|&(name, speedup)| {
            let lane = TYPES.iter().position(|it| it.0 == name.scalar).expect("it has every type");
            let at = (speedup, middle + 0.16 * (1.5 - lane as f64));
            Circle::new(at, 2, TYPES[lane].2.mix(0.7).filled())
        }))?;
        let bar = [-0.42, 0.42].map(|end| (family.mean, middle + end));
        chart.draw_series([PathElement::new(bar, BLACK.stroke_width(2))])?;
        let y = chart.backend_coord(&(1.0, middle)).1;
        write(family.name, (left as i32 - 10, y), HPos::Right)?;
        write(&format!("{:.2}×", family.mean), (WIDTH as i32 - 8, y), HPos::Right)?;
    }
    for (x, (_, name, colour)) in (left as i32 + 10..).step_by(110).zip(TYPES) {
        page.draw(&Circle::new((x, top as i32 / 2), 4, colour.filled()))?;
        write(name, (x + 10, top as i32 / 2), HPos::Left)?;
    }
    Ok(page.present()?)
}
