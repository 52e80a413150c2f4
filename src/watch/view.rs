//! Draws a snapshot. [`Areas`] says where each pane goes, and one function draws each.

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line, Span, Text};
use ratatui::widgets::canvas::Canvas;
use ratatui::widgets::{Block, List, ListState};

use super::keys::{Controls, Deed};
use super::snapshot::{JobPane, WatchSnapshot};
use super::wrap::wrap;
use crate::judge::State;
use crate::report;
use crate::report::plot::Plot;
use crate::store::feed::{Action, ActionKind};
use crate::text;

const KEYS: &str = "q leave  p pause  a answer  s skip  n note  ↑↓ task";
/// The rows or columns that a pane's frame takes.
const FRAME: u16 = 2;
/// A frame, and one line in it.
const LEAST_PANE: u16 = FRAME + 1;
const MOST_FOOTER_ROWS: u16 = 5;
/// The log is shown only if there are this many rows for each job.
const ROWS_OF_ROOMY_JOB: u16 = 12;

struct Areas {
    header: Rect,
    question: Rect,
    tasks: Rect,
    work: Rect,
    footer: Rect,
}

impl Areas {
    fn of(screen: Rect, snapshot: &WatchSnapshot, controls: &Controls) -> Self {
        let question_rows = match rows(&question_lines(screen.width, snapshot, controls)) {
            0 => 0,
            rows => rows.saturating_add(FRAME).min(screen.height * 2 / 5),
        };
        let [header, question, body, footer] = screen.layout(&Layout::vertical([
            Length(rows(&header_lines(screen.width, snapshot))),
            Length(question_rows),
            Fill(1),
            Length(rows(&footer_lines(screen.width, controls)).min(MOST_FOOTER_ROWS)),
        ]));
        let task_columns = if snapshot.tasks.is_empty() && snapshot.plot.is_none() {
            0
        } else {
            (body.width / 5 * 2).min(60)
        };
        let [tasks, work] = body.layout(&Layout::horizontal([Length(task_columns), Fill(1)]));
        Self {
            header,
            question,
            tasks,
            work,
            footer,
        }
    }
}

pub fn draw(frame: &mut Frame, snapshot: &WatchSnapshot, controls: &Controls) {
    let areas = Areas::of(frame.area(), snapshot, controls);
    let width = frame.area().width;
    frame.render_widget(Text::from(header_lines(width, snapshot)), areas.header);
    draw_question(frame, areas.question, snapshot, controls);
    match &snapshot.plot {
        Some(plot) => draw_plot(frame, areas.tasks, plot),
        None => draw_tasks(frame, areas.tasks, snapshot, controls),
    }
    draw_work(frame, areas.work, snapshot);
    draw_last(frame, areas.footer, footer_lines(width, controls));
}

/// The scroll at which the question's last line is in sight.
pub fn furthest_scroll(screen: Rect, snapshot: &WatchSnapshot, controls: &Controls) -> usize {
    let pane = Areas::of(screen, snapshot, controls).question;
    let lines = question_lines(pane.width, snapshot, controls).len();
    lines.saturating_sub(pane.height.saturating_sub(FRAME).into())
}

fn header_lines(width: u16, snapshot: &WatchSnapshot) -> Vec<Line<'static>> {
    let state = Span::styled(snapshot.state.to_string(), tone(snapshot.state));
    let headline = Span::raw(format!(" · {}", snapshot.headline));
    let mut lines = vec![state + headline];
    lines.extend(wrapped(&snapshot.summary.join("\n"), width, Style::new()));
    lines
}

fn question_lines(width: u16, snapshot: &WatchSnapshot, controls: &Controls) -> Vec<Line<'static>> {
    let Some(block) = snapshot.blocks.get(controls.question(snapshot)) else {
        return Vec::new();
    };
    wrapped(&block.text, width.saturating_sub(FRAME), Style::new())
}

fn draw_question(frame: &mut Frame, area: Rect, snapshot: &WatchSnapshot, controls: &Controls) {
    let index = controls.question(snapshot);
    let Some(block) = snapshot.blocks.get(index) else {
        return;
    };
    let who = text::line(block.unit.id().unwrap_or("The agent"), 40);
    let verb = block.verb();
    let mut pane = pane(&format!("{who} {verb}")).border_style(tone(State::Paused));
    if snapshot.blocks.len() > 1 {
        let place = format!(
            " {} of {}, Tab for the next ",
            index + 1,
            snapshot.blocks.len()
        );
        pane = pane.title(Line::from(place).right_aligned());
    }
    let inside = pane.inner(area);
    let lines = question_lines(area.width, snapshot, controls);
    let rest: Vec<_> = lines.into_iter().skip(controls.scroll).collect();
    if controls.scroll > 0 {
        pane = pane.title_bottom(" PgUp for the start ");
    }
    if rows(&rest) > inside.height {
        pane = pane.title_bottom(Line::from(" PgDn for more ").right_aligned());
    }
    frame.render_widget(pane, area);
    frame.render_widget(Text::from(rest), inside);
}

/// A run of experiments has this in place of tasks.
fn draw_plot(frame: &mut Frame, area: Rect, plot: &Plot) {
    let title = format!("Score, {} to {}", plot.lowest, plot.highest);
    let pane = pane(&title).title_bottom(" * kept  x set aside ");
    let canvas = Canvas::default()
        .block(pane)
        .x_bounds([0.0, 100.0])
        .y_bounds([0.0, 100.0]);
    let canvas = canvas.paint(|painter| {
        for point in plot.points.iter().filter(|point| !point.kept) {
            painter.print(point.x, point.y, "x".dim());
        }
        for point in plot.points.iter().filter(|point| point.kept) {
            painter.print(point.x, point.y, Span::styled("*", tone(State::Done)));
        }
    });
    frame.render_widget(canvas, area);
}

fn draw_tasks(frame: &mut Frame, area: Rect, snapshot: &WatchSnapshot, controls: &Controls) {
    let items = snapshot.tasks.iter().map(|task| {
        let style = task.tone.map(tone).unwrap_or_default();
        Span::styled(format!("{:8}", task.standing), style) + Span::raw(&task.name)
    });
    let list = List::new(items)
        .block(pane("Tasks"))
        .highlight_symbol(">")
        .scroll_padding(usize::from(area.height / 3));
    let mut state = ListState::default().with_selected(Some(controls.cursor(snapshot)));
    frame.render_stateful_widget(list, area, &mut state);
}

/// The jobs, and the log if they leave room for it.
fn draw_work(frame: &mut Frame, area: Rect, snapshot: &WatchSnapshot) {
    let jobs = &snapshot.jobs;
    if jobs.len() > usize::from(area.height / LEAST_PANE) {
        return draw_jobs_in_brief(frame, area, jobs);
    }
    let mut heights = vec![Fill(2); jobs.len()];
    let has_log = jobs.len() <= usize::from(area.height / ROWS_OF_ROOMY_JOB);
    if has_log {
        heights.push(Fill(1));
    }
    let areas = Layout::vertical(heights).split(area);
    for (job, &area) in jobs.iter().zip(areas.iter()) {
        draw_job(frame, area, job);
    }
    if let Some(&area) = areas.get(jobs.len()) {
        let inside = draw_pane(frame, area, "Log");
        let lines = wrapped(&snapshot.log.join("\n"), inside.width, Style::new());
        draw_last(frame, inside, lines);
    }
}

fn draw_job(frame: &mut Frame, area: Rect, job: &JobPane) {
    let inside = draw_pane(frame, area, &job.title);
    let mut lines = Vec::new();
    for actions in job.actions.chunk_by(|a, b| a.iteration == b.iteration) {
        // A claim that was refused must not pass for that of the attempt in hand.
        if !lines.is_empty() {
            lines.push(Line::from(format!("── iteration {}", actions[0].iteration)).dim());
        }
        for action in actions {
            lines.extend(action_lines(inside.width, action));
        }
    }
    draw_last(frame, inside, lines);
}

fn action_lines(width: u16, action: &Action) -> Vec<Line<'static>> {
    match action.kind {
        ActionKind::Tool => vec![Line::from(action.to_string()).dim()],
        ActionKind::Ralph => vec![Line::from(action.to_string()).bold()],
        ActionKind::Words => {
            let lines = wrap(&action.text, width.saturating_sub(2)).into_iter();
            lines.map(|line| Line::from(format!("| {line}"))).collect()
        }
    }
}

/// A line for each job, where there is no room for a pane each.
fn draw_jobs_in_brief(frame: &mut Frame, area: Rect, jobs: &[JobPane]) {
    let inside = draw_pane(frame, area, &text::counted(jobs.len(), "job"));
    let lines = jobs.iter().map(|job| match job.actions.last() {
        Some(action) => format!("{} {action}", job.title),
        None => job.title.clone(),
    });
    frame.render_widget(lines.collect::<Text>(), inside);
}

fn footer_lines(width: u16, controls: &Controls) -> Vec<Line<'static>> {
    let prompt = match &controls.draft {
        None => KEYS.into(),
        Some(Deed::Pause) => "Pause when the work in hand is over? y/n".into(),
        Some(Deed::Skip { task }) => format!("Drop {task}, and free what waits for it? y/n"),
        Some(Deed::Answer { task, text }) => {
            format!("Answer to {task} (Enter sends, Esc drops): {text}_")
        }
        Some(Deed::Note { text }) => {
            format!("Note for the next prompt (Enter sends, Esc drops): {text}_")
        }
    };
    let mut prompt = wrapped(&prompt, width, Style::new().bold());
    // A long draft must not push out the word of why it was refused.
    prompt.drain(..prompt.len().saturating_sub(3));
    let mut lines = wrapped(&controls.message, width, Style::new());
    lines.extend(prompt);
    lines
}

fn pane(title: &str) -> Block<'static> {
    Block::bordered().title(format!(" {title} "))
}

/// Gives the area inside it.
fn draw_pane(frame: &mut Frame, area: Rect, title: &str) -> Rect {
    let pane = pane(title);
    let inside = pane.inner(area);
    frame.render_widget(pane, area);
    inside
}

/// As many of the last lines as there is room for.
fn draw_last(frame: &mut Frame, area: Rect, mut lines: Vec<Line>) {
    lines.drain(..lines.len().saturating_sub(area.height.into()));
    frame.render_widget(Text::from(lines), area);
}

fn wrapped(text: &str, width: u16, style: Style) -> Vec<Line<'static>> {
    let lines = wrap(text, width).into_iter();
    lines.map(|line| Line::styled(line, style)).collect()
}

fn rows(lines: &[Line]) -> u16 {
    lines.len().try_into().unwrap_or(u16::MAX)
}

/// The colour that `ralph status` gives the state.
fn tone(state: State) -> Style {
    match report::colour(state).get_fg_color() {
        Some(anstyle::Color::Ansi(colour)) => Style::new().bold().fg(Color::Indexed(colour as u8)),
        _ => Style::new().bold(),
    }
}

#[cfg(test)]
mod tests {
    use ratatui::Terminal;
    use ratatui::backend::TestBackend;

    use super::*;
    use crate::judge::{Unit, steering};
    use crate::watch::snapshot::TaskRow;

    #[test]
    fn no_window_is_too_small_to_draw_in() {
        let task = TaskRow {
            id: "T1".into(),
            name: "T1 支払い".into(),
            standing: "blocked".into(),
            tone: None,
            is_left: true,
        };
        let job = || JobPane {
            title: "T2".into(),
            actions: Vec::new(),
        };
        let snapshot = WatchSnapshot {
            headline: "headline".into(),
            tasks: [task].into(),
            jobs: vec![job(), job(), job()],
            blocks: vec![steering::Block {
                unit: Unit::Whole,
                text: "どの 会社?".into(),
                asks: true,
            }],
            ..WatchSnapshot::default()
        };
        for width in [0, 1, 2, 3, 7, 20] {
            for height in [0, 1, 2, 3, 7, 20] {
                let mut terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
                let drawn = terminal.draw(|frame| draw(frame, &snapshot, &Controls::default()));
                assert_eq!(drawn.unwrap().area, Rect::new(0, 0, width, height));
            }
        }
    }
}
