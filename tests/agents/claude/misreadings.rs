//! What the real Claude Code does that looks like something else.

use serde_json::json;

use crate::support::*;

fn slowly(reply: Reply) -> Reply {
    Reply::Slow(5, reply.into())
}

fn run(world: &World, options: &str) -> Ran {
    world.sh(&format!(
        "ralph run Go --completion-promise DONE --max-iterations 1 {options}"
    ))
}

#[test]
fn a_passing_401_does_not_end_the_run() {
    let world = World::with_host();
    let refused = fail(401, "authentication_error", "token expired");
    world
        .model
        .replies([refused.clone(), refused, slowly(say(DONE))]);
    run(&world, "").exits(0);
}

#[test]
fn a_spending_cap_stops_the_run_and_costs_no_attempt() {
    let world = World::with_host();
    world.write("TODO.md", "- [ ] Work\n");
    let cap = "You have reached your specified API usage limits. You will regain access on \
               2027-01-01 at 00:00 UTC.";
    world.model.replies([Reply::Slow(
        1,
        fail(400, "invalid_request_error", cap).into(),
    )]);
    has(
        &world.sh("ralph run --plan TODO.md").exits(7),
        "its spending cap",
    );
    assert_eq!(world.journal("iteration").len(), 0);
}

/// The shortest sleep that the host takes ends after one to two minutes.
#[test]
fn an_agent_that_sleeps_wakes_in_the_same_iteration() {
    let world = World::with_host();
    let sleep = json!({"delaySeconds": 60, "reason": "A build.", "prompt": "Look again."});
    world.model.replies([
        tool("ScheduleWakeup", sleep),
        say("Waiting."),
        slowly(say(DONE)),
    ]);
    run(&world, "").exits(0);
    has(&world.model.turns()[2].news(), "Look again.");
}

#[test]
fn a_call_that_auto_mode_could_not_check_leaves_the_claim_standing() {
    let world = World::with_host();
    world
        .model
        .replies([bash("python3 -c 'print(1)'"), slowly(say(DONE))]);
    has(
        &run(&world, "--permissions auto").exits(0),
        "calls were denied",
    );
}

#[test]
fn a_prompt_that_starts_with_a_slash_reaches_the_model_unless_it_is_the_persons_command() {
    let world = World::with_host();
    world.write(".claude/commands/tidy.md", "Tidy up, and mind: $ARGUMENTS");
    world.model.replies([slowly(say(DONE))]);
    for (prompt, heard) in [
        ("/login answers 500", "/login answers 500"),
        ("/tidy src", "mind: src"),
    ] {
        world
            .ralph(&["run", prompt, "--completion-promise", "DONE"])
            .exits(0);
        has(&world.model.turns().last().unwrap().text(), heard);
    }
}

#[test]
fn a_subagent_whose_file_asks_for_a_worktree_gets_none() {
    let world = World::with_host();
    let file = "---\nname: apart\ndescription: Works apart\nisolation: worktree\n---\nWork.\n";
    world.write(".claude/agents/apart.md", file);
    world.commit();
    let task = json!({"description": "Help", "prompt": "Help.", "subagent_type": "apart"});
    world
        .model
        .replies([tool("Agent", task), slowly(say(DONE))]);
    run(&world, "").exits(0);
    has(&world.model.turns()[1].news(), "would be lost");
    assert_eq!(world.git(&["worktree", "list"]).lines().count(), 1);
}

#[test]
fn a_worktree_has_the_uncommitted_instructions() {
    let world = World::with_host();
    world.write(".claude/rules/shared.md", "Shared.");
    world.commit();
    world.write(".claude/rules/mine.md", "Count in cents.");
    world.write("AGENTS.md", "Never round.");
    world.model.replies([bash("cat AGENTS.md"), say(DONE)]);
    run(&world, "--worktree").exits(0);
    let heard = world.model.turns()[1].text();
    has(&heard, "Count in cents.");
    has(&heard, "Never round.");
}

#[test]
fn an_agent_has_no_way_into_the_persons_memory() {
    let world = World::with_host();
    let slug = world
        .project
        .to_string_lossy()
        .replace(['/', '.', '_'], "-");
    let note = world
        .root
        .join(format!("home/.claude/projects/{slug}/memory/note.md"));
    let write = json!({"file_path": note, "content": "Nothing is installed."});
    world.model.replies([tool("Write", write), say(DONE)]);
    run(&world, "").exits(0);
    assert!(!note.exists());
}
