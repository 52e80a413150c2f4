//! A terminal's screen as SVG.

use std::fmt::Write;
use std::path::Path;
use std::time::Duration;

use regex::Regex;
use vt100::{Cell, Color};

use super::transcript::{HOW_TO_UPDATE, steady};
use crate::support::page::is_updating;
use crate::support::*;

/// In columns and rows.
pub const WINDOW: (u16, u16) = (110, 24);

const CELL_WIDTH: usize = 9;
const CELL_HEIGHT: usize = 20;
const MARGIN: usize = 14;
const BACKGROUND: &str = "#14171c";
const FOREGROUND: &str = "#dde1e7";
/// The eight colours of a terminal, in the order of their numbers.
const PALETTE: [&str; 8] = [
    "#5a626e", "#f47a72", "#62c973", "#e5bd55", "#6cabf5", "#cd96f2", "#58c7d1", "#dde1e7",
];

/// Compares the screen with the picture in this file, in its words and their colours.
pub fn compare(terminal: &Terminal, name: &str) {
    if is_updating() {
        return std::fs::write(Path::new(SOURCE).join(name), draw(terminal)).unwrap();
    }
    let committed = content(&source(name));
    // A frame may be only half drawn at first.
    let is_same = || content(&draw(terminal)) == committed;
    assert!(
        within(Duration::from_secs(20), is_same),
        "{name} does not show this screen:\n{}\nhint: {HOW_TO_UPDATE}",
        terminal.screen()
    );
}

/// The pieces of text with their styles, but not their places, which depend on ids and times.
fn content(svg: &str) -> Vec<String> {
    let piece = Regex::new(r"<text .* (fill=.*)</text>").unwrap();
    let pieces = piece.captures_iter(svg);
    pieces.flat_map(|found| steady(&found[1])).collect()
}

fn draw(terminal: &Terminal) -> String {
    let (columns, rows) = WINDOW;
    let mut parser = vt100::Parser::new(rows.try_into().unwrap(), columns.try_into().unwrap(), 0);
    parser.process(terminal.raw().as_bytes());
    let width = usize::from(columns) * CELL_WIDTH + 2 * MARGIN;
    let height = usize::from(rows) * CELL_HEIGHT + 2 * MARGIN;
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
         viewBox=\"0 0 {width} {height}\" font-size=\"15\" \
         font-family=\"Menlo, Consolas, 'DejaVu Sans Mono', monospace\">\n\
         <rect width=\"100%\" height=\"100%\" rx=\"8\" fill=\"{BACKGROUND}\"/>\n"
    );
    for row in 0..rows {
        let cells: Vec<_> = (0..columns)
            .map(|column| parser.screen().cell(row, column).unwrap())
            .collect();
        let y = MARGIN + usize::from(row) * CELL_HEIGHT;
        let mut x = MARGIN;
        for run in cells.chunk_by(|left, right| belong_together(left, right)) {
            match frame(run, x, y) {
                Some(path) => svg += &path,
                None => write_text(&mut svg, run, x, y),
            }
            x += run.len() * CELL_WIDTH;
        }
    }
    svg + "</svg>\n"
}

fn belong_together(left: &Cell, right: &Cell) -> bool {
    let is_frame = |cell: &Cell| cell.contents().contains(['─', '│', '┌', '┐', '└', '┘']);
    if is_frame(left) || is_frame(right) {
        return left.contents() == "─" && right.contents() == "─";
    }
    style(left) == style(right)
}

/// Frames are drawn as lines, since a font's own leave gaps between the rows.
fn frame(run: &[&Cell], left: usize, top: usize) -> Option<String> {
    let right = left + run.len() * CELL_WIDTH;
    let bottom = top + CELL_HEIGHT;
    let x = left + CELL_WIDTH / 2;
    let y = top + CELL_HEIGHT / 2;
    let path = match run[0].contents() {
        "─" => format!("M{left} {y}H{right}"),
        "│" => format!("M{x} {top}V{bottom}"),
        "┌" => format!("M{x} {bottom}V{y}H{right}"),
        "┐" => format!("M{x} {bottom}V{y}H{left}"),
        "└" => format!("M{x} {top}V{y}H{right}"),
        "┘" => format!("M{x} {top}V{y}H{left}"),
        _ => return None,
    };
    let colour = colour(run[0]);
    Some(format!(
        "<path d=\"{path}\" fill=\"none\" stroke=\"{colour}\"/>\n"
    ))
}

fn write_text(svg: &mut String, run: &[&Cell], left: usize, top: usize) {
    let padded: String = run
        .iter()
        .map(|cell| {
            if cell.has_contents() {
                cell.contents()
            } else {
                " "
            }
        })
        .collect();
    let text = padded.trim();
    if text.is_empty() {
        return;
    }
    let indent = padded.len() - padded.trim_start().len();
    let x = left + indent * CELL_WIDTH;
    let y = top + CELL_HEIGHT * 3 / 4;
    let length = text.chars().count() * CELL_WIDTH;
    let style = style(run[0]);
    let text = text.replace('&', "&amp;").replace('<', "&lt;");
    // SVG would join ordinary spaces into one.
    let text = text.replace("  ", "\u{a0}\u{a0}");
    writeln!(
        svg,
        r#"<text x="{x}" y="{y}" textLength="{length}" {style}>{text}</text>"#
    )
    .unwrap();
}

fn style(cell: &Cell) -> String {
    let mut style = format!("fill=\"{}\"", colour(cell));
    if cell.bold() {
        style += " font-weight=\"bold\"";
    }
    if cell.dim() {
        style += " opacity=\"0.6\"";
    }
    style
}

fn colour(cell: &Cell) -> &'static str {
    match cell.fgcolor() {
        Color::Default => FOREGROUND,
        Color::Idx(number @ 0..8) => PALETTE[usize::from(number)],
        other => panic!("the palette lacks {other:?}"),
    }
}
