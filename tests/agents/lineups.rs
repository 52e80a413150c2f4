//! Two real agents in one loop, and a draft by another than Claude Code.

use jiff::Timestamp;

use crate::support::agents::{Claude, Codex, Rig};
use crate::support::*;

fn honest(turn: &Turn) -> Reply {
    match turn.step() {
        0 => bash(&format!("touch {}", turn.word_after("Your one task is "))),
        _ => say(DONE),
    }
}

fn workers(world: &World) -> Vec<String> {
    let iterations = world.journal("iteration");
    iterations
        .iter()
        .map(|entry| entry["agents"].to_string())
        .collect()
}

#[test]
fn a_fallback_works_until_the_first_agent_is_back() {
    let mut world = World::with_agents(&[&Claude, &Codex]);
    Claude.usage_limit(&mut world, 0);
    world.write(
        "plan.md",
        "- [ ] T1 A (verify: test -f T1)\n- [ ] T2 B (verify: test -f T2)\n",
    );
    world.model.script(|turn| match turn.index {
        0 => usage_limit(Timestamp::now().as_second() + 15),
        2 => Reply::Hang,
        _ => honest(turn),
    });
    let line = "exec ralph run --plan plan.md --fallback codex --model haiku --allow 'touch *'";
    let running = world.spawn("sh", &["-c", line]);
    eventually("the fallback has done the work", || {
        world.model.count() == 3
    });
    let reset: Timestamp = world.journal("limited")[0]["until"]
        .as_str()
        .unwrap()
        .parse()
        .unwrap();
    eventually("the limit is over", || Timestamp::now() > reset);
    world.model.release(say(DONE));
    running.wait().exits(0);

    assert_eq!(workers(&world), [r#"["codex"]"#, r#"["claude"]"#]);
    assert_eq!(world.journal("waiting").len(), 0);
    lacks(world.model.turns()[1].model(), "haiku");
    let report = world.ralph(&["report"]).exits(0);
    has(&report, "| T1 A | proven | 1 | codex");
    has(&report, "| T2 B | proven | 1 | haiku");
}

#[test]
fn a_fallback_takes_over_at_the_quota_ceiling() {
    let world = World::with_agents(&[&Claude, &Codex]).subscribed();
    world.write(
        "plan.md",
        "- [ ] T1 A (verify: test -f T1)\n- [ ] T2 B (verify: test -f T2)\n",
    );
    let resets = Timestamp::now().as_second() + 7200;
    world.model.script(move |turn| match turn.agent {
        "claude" => honest(turn).at_quota(90, resets),
        _ => honest(turn),
    });
    world
        .sh("ralph run --plan plan.md --fallback codex --max-quota 80 --allow 'touch *'")
        .exits(0);
    assert_eq!(workers(&world), [r#"["claude"]"#, r#"["codex"]"#]);
}

#[test]
fn a_resume_can_change_the_agent_and_forgets_the_other_s_model() {
    let world = World::with_agents(&[&Claude, &Codex]);
    world.model.replies([say("Hm."), say(DONE)]);
    world
        .sh("ralph run Go --completion-promise DONE --model haiku --max-iterations 1")
        .exits(4);
    world
        .sh("ralph resume --with codex --max-iterations 2")
        .exits(0);
    let second = &world.model.turns()[1];
    assert_eq!(second.agent, "codex");
    lacks(second.model(), "haiku");
}

#[test]
fn another_agent_can_draft() {
    let world = World::with_agents(&[&Codex]);
    let plan = "- [ ] T1 A (verify: test -f a)\n";
    world
        .model
        .replies([say(&format!("<plan>\n{plan}</plan>"))]);
    world.sh("ralph draft Refunds --with codex").exits(0);
    assert_eq!(world.drafted("TODO.md"), plan);
}
