//! The headline figures as a picture.

use std::path::Path;

use anyhow::Result;
use plotters::prelude::*;

use super::report::Table;

const WIDTH: u32 = 760;
const BAR_HEIGHT: u32 = 30;
const FONT: (&str, u32) = ("sans-serif", 16);
const MET: RGBColor = RGBColor(0xb8, 0x73, 0x33);

/// A bar for each figure, as a percentage of what its target allows.
pub fn draw(tables: &[Table], path: &Path) -> Result<()> {
    let rows = tables.iter().flat_map(|table| &table.rows).filter(|row| row.headline).rev();
    let (names, shares): (Vec<_>, Vec<_>) =
        rows.filter_map(|row| Some((&row.name, 100.0 * row.share_of_target()?))).unzip();
    let Some(last) = names.len().checked_sub(1) else { return Ok(()) };

    let area = SVGBackend::new(path, (WIDTH, BAR_HEIGHT * (names.len() as u32 + 3)));
    let area = area.into_drawing_area();
    area.fill(&WHITE)?;
    let mut chart = ChartBuilder::on(&area)
        .margin(BAR_HEIGHT / 2)
        .margin_right(BAR_HEIGHT)
        .x_label_area_size(BAR_HEIGHT * 3 / 2)
        .y_label_area_size(WIDTH * 2 / 5)
        .build_cartesian_2d(
            0.0..shares.iter().copied().fold(100.0, f64::max),
            (0..last).into_segmented(),
        )?;
    let name = |place: &_| match place {
        SegmentValue::CenterOf(index) => String::clone(names[*index]),
        _ => String::new(),
    };
    chart
        .configure_mesh()
        .disable_y_mesh()
        .light_line_style(TRANSPARENT)
        .label_style(FONT)
        .y_labels(names.len())
        .y_label_formatter(&name)
        .x_label_formatter(&|share| format!("{share}%"))
        .x_desc("Share of what the target allows; less is better")
        .draw()?;
    let bars = Histogram::horizontal(&chart)
        .style_func(|_, &share| if share > 100.0 { RED.filled() } else { MET.filled() })
        .data(shares.into_iter().enumerate());
    chart.draw_series(bars)?;
    Ok(area.present()?)
}

#[cfg(test)]
mod tests {
    use super::super::report::Row;
    use super::*;

    #[test]
    fn each_headline_has_a_named_bar_and_a_miss_is_red() {
        let row = |name, ours| Row::new(name, "ms", ours, 1.0).at_most(2.0);
        let rows =
            vec![row("quick", 1.0).headline(), row("slow", 3.0).headline(), row("minor", 1.0)];
        let sandbox = test_support::Sandbox::new();
        draw(&[Table::new("Times", "peer", rows)], &sandbox.path("chart.svg")).unwrap();
        let picture = std::fs::read_to_string(sandbox.path("chart.svg")).unwrap();
        let counts =
            ["quick", "slow", "minor", "#B87333", "#FF0000"].map(|it| picture.matches(it).count());
        assert_eq!(counts, [1, 1, 0, 1, 1], "{picture}");
    }
}
