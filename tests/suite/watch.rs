//! `ralph watch` on a pseudo-terminal, and what `status` and `log` say of the jobs.

use serde_json::json;

use crate::backlog::{backlog, prompt, run, tasks};
use crate::support::*;

/// Runs until the test writes `finish`, or its scratch folder is removed.
const HOLD: &str = "while [ -d \"$HOME\" ] && [ ! -e \"$HOME/finish\" ]; do sleep 0.1; done";
const ASK: &str = "[ -e $HOME/finish ] || \
    exec echo \"<promise>BLOCKED</promise> $(seq -s ' word' 300) Which bank?\"";

fn start(world: &World, options: &str) -> Running {
    let line = format!("run --plan plan.md {options}");
    let running = world.spawn("ralph", &line.split(' ').collect::<Vec<_>>());
    eventually("the run has begun", || running.out().contains("began"));
    running
}

fn blocked() -> World {
    let world = backlog(&tasks(2), ASK);
    run(&world, "");
    world
}

fn is_restored(terminal: &Terminal) {
    eventually("the terminal is restored", || {
        terminal.raw().ends_with("\x1b[?2004l\x1b[?25h\x1b[?1049l")
    });
}

#[test]
fn status_names_a_job_whose_checks_run_and_none_afterwards() {
    let world = backlog(&tasks(1), "touch made");
    world.script("../bin/check", &format!("[ -e made ] || exit 1; {HOLD}"));
    let running = start(&world, "--agent agent --verify check");
    let job = json!({"task": "T1", "iteration": 1, "activity": "running the checks"});
    eventually("the checks run", || world.status()["jobs"] == json!([job]));
    let table = world.ralph(&["status"]).exits(0);
    has(&table, "T1, iteration 1 ! running the checks");
    world.write("../home/finish", "");
    running.wait().exits(0);
    assert_eq!(world.status()["jobs"], json!([]));
}

#[test]
fn a_line_parts_a_refused_attempt_from_the_next() {
    let second_try = format!("{HOLD}; touch made");
    let work = format!("echo Try $RALPH_ITERATION; [ $RALPH_ITERATION = 1 ] || ({second_try})");
    let world = backlog("- [ ] T1 Do it (verify: test -f made)\n", &work);
    let running = start(&world, "--agent agent");
    let terminal = Terminal::watch(&world);
    terminal.shows("| Try 2");
    let screen = terminal.screen();
    let (first, second) = screen.split_once("│── iteration 2").expect(&screen);
    has(first, "| Try 1");
    has(second, "| Try 2");
    world.write("../home/finish", "");
    running.wait().exits(0);
}

#[test]
fn the_log_has_each_action_once_and_only_on_request() {
    let world = backlog(
        &tasks(1),
        &format!("echo Thinking; {HOLD}; echo Thought; touch made"),
    );
    let running = start(&world, "--agent agent");
    let log = world.spawn("ralph", &["log", "--follow", "--actions"]);
    eventually("the words show", || log.out().contains("T1 | Thinking"));
    world.write("../home/finish", "");
    running.wait().exits(0);
    let shown = log.wait().exits(0);
    assert_eq!(shown.matches("T1 | Thinking").count(), 1);
    has(&shown, "T1 | Thought");
    lacks(&world.ralph(&["log"]).exits(0), "T1 | Thinking");
}

#[test]
fn leaving_restores_the_terminal_and_stops_nothing() {
    let world = backlog(&tasks(1), &format!("{HOLD}; touch made"));
    let running = start(&world, "--agent agent");
    for key in ["q", "\x03"] {
        let mut terminal = Terminal::watch(&world);
        terminal.press(key);
        assert_eq!(terminal.exit_code(), 0);
        is_restored(&terminal);
    }
    world.write("../home/finish", "");
    running.wait().exits(0);
}

#[test]
fn a_signal_restores_the_terminal() {
    let world = blocked();
    let terminal = Terminal::watch(&world);
    let process = terminal.child.process_id().unwrap();
    world.sh(&format!("kill -TERM {process}")).exits(0);
    is_restored(&terminal);
}

#[test]
fn p_pauses_once_the_task_in_hand_has_its_grade() {
    let world = backlog(&tasks(2), &format!("{HOLD}; touch $T"));
    let running = start(&world, "--agent agent");
    let mut terminal = Terminal::watch(&world);
    terminal.press("py");
    terminal.shows("It will pause");
    world.write("../home/finish", "");
    terminal.shows("paused ·");
    terminal.shows("claimed T1 Do it");
    running.wait();
}

#[test]
fn a_pasted_answer_reaches_the_task_whose_question_is_shown() {
    let world = blocked();
    let mut terminal = Terminal::watch(&world);
    terminal.press("\ta\x1b[200~The first\npy\x1b[201~x\x7f\r");
    terminal.shows("T2 will be tried again");
    let answers = world.journal("answer");
    assert_eq!(answers[0]["task"], "T2");
    assert_eq!(answers[0]["text"], "The first\npy");
}

#[test]
fn s_skips_the_task_at_the_cursor_only_after_a_yes() {
    let world = blocked();
    let mut terminal = Terminal::watch(&world);
    terminal.press("snjsy");
    terminal.shows("skipped T2 Do it");
    assert_eq!(world.journal("skip").len(), 1);
}

#[test]
fn n_adds_a_note_to_the_next_prompt() {
    let world = backlog(&tasks(2), &format!("{HOLD}; touch $T"));
    let running = start(&world, "--agent agent");
    let mut terminal = Terminal::watch(&world);
    terminal.press("nUse quarters\r");
    terminal.shows("will carry the note");
    world.write("../home/finish", "");
    running.wait().exits(0);
    has(&prompt(&world, 2), "Use quarters");
}

#[test]
fn a_long_question_scrolls_to_its_end() {
    let world = blocked();
    let mut terminal = Terminal::watch(&world);
    terminal.shows("PgDn for more");
    terminal.press(&"\x1b[6~".repeat(30));
    terminal.shows("bank?");
}

#[test]
fn a_larger_window_is_filled() {
    let world = blocked();
    let terminal = Terminal::watch(&world);
    lacks(&terminal.screen(), "bank?");
    terminal.resize((200, 60));
    terminal.shows("bank?");
}

#[test]
fn no_color_leaves_out_the_colours() {
    let mut world = blocked();
    has(&Terminal::watch(&world).raw(), "38;5;");
    world.env.insert("NO_COLOR", "1".into());
    lacks(&Terminal::watch(&world).raw(), "38;5;");
}

#[test]
fn an_agents_escape_codes_do_not_reach_the_terminal() {
    let work = format!("printf 'one \\033]0;title\\007\\033[5mtwo\\n'; {HOLD}; touch made");
    let world = backlog(&tasks(1), &work);
    let running = start(&world, "--agent agent");
    let terminal = Terminal::watch(&world);
    terminal.shows("| one two");
    lacks(&terminal.raw(), "\x1b]0;");
    world.write("../home/finish", "");
    running.wait().exits(0);
}

#[test]
fn without_a_terminal_it_points_to_the_log() {
    let world = blocked();
    has(&world.ralph(&["watch"]).exits(2), "--follow --actions");
}
