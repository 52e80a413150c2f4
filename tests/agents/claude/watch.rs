//! `ralph watch` while the real Claude Code works.

use serde_json::json;

use crate::support::*;

#[test]
fn three_jobs_of_claude_code_get_a_pane_each() {
    let world = World::with_host();
    world.write(
        "plan.md",
        "- [ ] T1 Do it\n- [ ] T2 Do it\n- [ ] T3 Do it\n- [ ] T4 Do it\n",
    );
    world.write("hold", "while [ -d \"$HOME\" ]; do sleep 0.1; done");
    world.commit();
    world.model.script(|_| bash("sh hold"));
    let line = "exec ralph run --plan plan.md --jobs 3 --allow 'sh*'";
    let running = world.spawn("sh", &["-c", line]);
    eventually("the run has begun", || running.out().contains("began"));
    let terminal = Terminal::watch(&world);
    eventually("each pane has its call", || {
        terminal.screen().matches("> Bash sh hold").count() == 3
    });
    has(&terminal.screen(), "T3, iteration 3");
    has(&terminal.screen(), "open    T4 Do it");
    world.ralph(&["cancel"]).exits(0);
    terminal.shows("cancelled ·");
    running.wait();
}

#[test]
fn a_sessions_tool_calls_come_from_its_transcript() {
    let world = World::with_host();
    world.model.replies([bash("echo hello"), Reply::Hang]);
    let mut session = Terminal::claude(&world);
    session.enter("/ralph-loop go --completion-promise DONE");
    eventually("the call is made", || world.model.count() == 2);
    Terminal::watch(&world).shows("> Bash echo hello");
    let job = json!({"task": null, "iteration": 1, "activity": "Bash echo hello"});
    assert_eq!(world.status()["jobs"], json!([job]));
}
