//! The time of a drawn frame against count, on log axes.

use std::error::Error;
use std::io::{self, Write};

use plotters::prelude::*;

use super::report::{Report, Row};
use crate::cli::Quantity;
use crate::console::{counted, escaped};

const FRAME_MS: f64 = 1000.0 / 60.0;
/// Okabe and Ito's colours, which colour-blind readers can tell apart.
const COLORS: [RGBColor; 7] = [
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 0, 0),
];

struct Line {
    label: String,
    points: Vec<Point>,
}

#[derive(Clone, Copy)]
struct Point {
    count: f64,
    ms: f64,
}

pub fn write(report: &Report, sink: &mut dyn Write) -> io::Result<()> {
    let mut svg = String::new();
    draw(report, &mut svg).map_err(|error| io::Error::other(error.to_string()))?;
    sink.write_all(svg.as_bytes())
}

fn varies(rows: &[Row], quantity: Quantity) -> bool {
    let is_chance = quantity == Quantity::Torpedoes && rows[0].torpedoes_vary;
    !is_chance && rows.iter().any(|row| row.count(quantity) != rows[0].count(quantity))
}

/// The quantity on the X axis: one that was varied, or else the largest. The count of bubbles may
/// follow from the other two, so it is chosen only when it varies independently.
fn axis(rows: &[Row]) -> Quantity {
    let vary_alone = |a: &Row| {
        rows.iter().any(|b| {
            a.bubbles != b.bubbles
                && a.cameras == b.cameras
                && (a.torpedoes_vary || a.torpedoes == b.torpedoes)
        })
    };
    if rows.iter().any(vary_alone) {
        return Quantity::Bubbles;
    }
    Quantity::ALL
        .into_iter()
        .max_by_key(|&quantity| {
            (quantity != Quantity::Bubbles && varies(rows, quantity), rows[0].count(quantity))
        })
        .unwrap_or(Quantity::Bubbles)
}

fn lines(rows: &[Row], axis: Quantity) -> Vec<Line> {
    let others = [Quantity::Torpedoes, Quantity::Cameras]
        .into_iter()
        .filter(|&other| other != axis && varies(rows, other));
    let others: Vec<Quantity> = others.collect();
    let mut lines: Vec<Line> = Vec::new();
    for row in rows.iter().filter(|row| row.count(axis) > 0) {
        let detail =
            |&other: &Quantity| format!(", {}", counted(row.count(other), other.singular()));
        let label = row.rung() + &others.iter().map(detail).collect::<String>();
        let point = Point { count: row.count(axis) as f64, ms: row.headline_ms().p50.max(1e-5) };
        match lines.iter_mut().find(|line| line.label == label) {
            Some(line) => line.points.push(point),
            None => lines.push(Line { label, points: vec![point] }),
        }
    }
    lines.iter_mut().for_each(|line| line.points.sort_by(|a, b| a.count.total_cmp(&b.count)));
    lines
}

fn draw(report: &Report, svg: &mut String) -> Result<(), Box<dyn Error>> {
    let axis = axis(&report.rows);
    let lines = lines(&report.rows, axis);
    let points = || lines.iter().flat_map(|line| &line.points);
    let most = points().map(|point| point.count).fold(10.0, f64::max);
    let left = points().map(|point| point.count).fold(most, f64::min) / 3.2;
    let right = most * 3.2;
    let bottom = points().map(|point| point.ms).fold(1.0, f64::min);
    let top = points().map(|point| point.ms).fold(FRAME_MS, f64::max);

    let page = SVGBackend::with_string(svg, (880, 540)).into_drawing_area();
    page.fill(&WHITE)?;
    let title = format!("{} on {}", escaped(&report.rows[0].scene), escaped(&report.machine.cpu));
    let mut chart = ChartBuilder::on(&page)
        .caption(title, ("sans-serif", 24))
        .margin(20)
        .x_label_area_size(50)
        .y_label_area_size(75)
        .build_cartesian_2d((left..right).log_scale(), (bottom / 2.0..top * 3.0).log_scale())?;
    chart
        .configure_mesh()
        .light_line_style(RGBColor(244, 244, 244))
        .bold_line_style(RGBColor(215, 215, 215))
        .label_style(("sans-serif", 17))
        .x_desc(axis.name())
        .y_desc("median drawn frame: step and sprites (ms)")
        .x_label_formatter(&|&count| abbreviated(count))
        .y_label_formatter(&|&time| (time as f32).to_string())
        .draw()?;

    let grey = RGBColor(90, 90, 90);
    chart.draw_series(DashedLineSeries::new(
        [(left, FRAME_MS), (right, FRAME_MS)],
        8,
        6,
        grey.stroke_width(2),
    ))?;
    let caption = ("sans-serif", 17).into_font().color(&grey);
    chart
        .draw_series([EmptyElement::at((left, FRAME_MS))
            + Text::new("60 Hz budget: 16.7 ms", (10, -19), caption)])?;
    for (Line { label, points }, color) in lines.iter().zip(COLORS.into_iter().cycle()) {
        let points = points.iter().map(|point| (point.count, point.ms));
        let line = LineSeries::new(points, color.filled().stroke_width(2)).point_size(4);
        chart
            .draw_series(line)?
            .label(label)
            .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], color.stroke_width(3)));
    }
    let mut legend = chart.configure_series_labels();
    legend
        .position(SeriesLabelPosition::LowerRight)
        .label_font(("sans-serif", 17))
        .background_style(WHITE)
        .border_style(grey)
        .draw()?;
    Ok(page.present()?)
}

fn abbreviated(count: f64) -> String {
    match count {
        999_000.0.. => format!("{}M", (count / 1e6) as f32),
        999.0.. => format!("{}k", (count / 1e3) as f32),
        _ => (count as f32).to_string(),
    }
}
