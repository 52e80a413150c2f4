//! `ralph run --plan`, with a shell script as the agent.

use std::time::Duration;

use serde_json::json;

use crate::run::result;
use crate::support::*;

/// Holds T1 and T2 until both have started.
pub const MEET: &str =
    "touch $HOME/$T; until [ -f $HOME/T1 ] && [ -f $HOME/T2 ]; do sleep 0.01; done";

/// The agent notes its task and prompt, runs `work` with the task's id in `$T`, and claims the
/// task.
pub fn backlog(plan: &str, work: &str) -> World {
    let world = World::new();
    world.write("plan.md", plan);
    world.commit();
    let notes = "T=$RALPH_TASK_ID; echo $T $RALPH_MODEL >> $HOME/calls; \
                 cat > $HOME/prompt-$RALPH_ITERATION";
    world.script("../bin/agent", &format!("{notes}\n{work}\necho '{DONE}'"));
    world
}

pub fn run(world: &World, options: &str) -> Ran {
    world.sh(&format!("ralph run --plan plan.md --agent agent {options}"))
}

pub fn calls(world: &World) -> String {
    world.read("../home/calls").trim().replace('\n', ", ")
}

pub fn prompt(world: &World, iteration: u32) -> String {
    world.read(&format!("../home/prompt-{iteration}"))
}

/// The branch that the run commits on.
pub fn branch(world: &World) -> String {
    world.status()["branch"].as_str().unwrap().into()
}

fn subjects(world: &World, branch: &str) -> Vec<String> {
    world
        .git(&["log", "--reverse", "--format=%s", branch])
        .lines()
        .skip(2)
        .map(String::from)
        .collect()
}

pub fn verdicts(world: &World) -> String {
    let entries = world.journal("iteration");
    entries
        .iter()
        .map(|entry| format!("{} {}", entry["task"], entry["verdict"]).replace('"', ""))
        .collect::<Vec<_>>()
        .join(", ")
}

pub fn tasks(count: usize) -> String {
    (1..=count)
        .map(|n| format!("- [ ] T{n} Do it\n"))
        .collect::<Vec<_>>()
        .concat()
}

#[test]
fn tasks_run_one_at_a_time_in_order_and_are_ticked_and_committed() {
    let plan = "Use tabs.\n# Core\n- [ ] T1 One (after: T2) (verify: test -f T1)\n\
                - [ ] T2 Two\n  - [ ] A part\n# Optional\n- [ ] T3 Three\n";
    let world = backlog(
        plan,
        "touch $T; \
         [ $T != T1 ] || printf '# More\\n- [ ] T4 Four (verify: touch planted)\\n' >> plan.md",
    );
    run(&world, "").exits(0);
    assert_eq!(verdicts(&world), "T2 claimed, T1 verified, T4 claimed");
    assert_eq!(subjects(&world, "main"), ["T2 Two", "T1 One", "T4 Four"]);
    assert_eq!(
        world.read("plan.md"),
        plan.replacen("[ ]", "[x]", 3) + "# More\n- [x] T4 Four (verify: touch planted)\n"
    );
    for part in [
        "> Use tabs.",
        "under \"Core\" (attempt 1 of 3):\n- [ ] T2 Two\n  - [ ] A part\n",
    ] {
        has(&prompt(&world, 1), part);
    }
    lacks(&prompt(&world, 1), "T1 One");
    assert_eq!(world.git(&["status", "--porcelain"]), "");
    assert!(!world.exists("planted"));
    world.is("done", 3);
    has(&world.ralph(&["status"]).exits(0), "2 claimed");
}

#[test]
fn every_format_can_be_run() {
    let prd = r#"{"userStories": [{"id": "A", "priority": 2, "passes": false}, {"id": "B", "priority": 1, "passes": false}]}"#;
    let sprint = "development_status:\n  epic-1: backlog\n  A: backlog\n  B: drafted\n";
    for (file, plan, order, after) in [
        (
            "prd.json",
            prd,
            "B, A",
            prd.replacen("false", "true", 1)
                .replace("{\"id\": \"B", "{\"blocked\": \"no key\",\"id\": \"B"),
        ),
        (
            "sprint-status.yaml",
            sprint,
            "A, B",
            sprint
                .replace("A: backlog", "A: done")
                .replace("drafted", "drafted # BLOCKED: no key"),
        ),
    ] {
        let world = backlog(
            "",
            "[ $T = A ] || exec echo '<promise>BLOCKED</promise> no key'",
        );
        world.write(file, plan);
        world
            .ralph(&["run", "--plan", file, "--agent", "agent"])
            .exits(3);
        assert_eq!(calls(&world), order);
        assert_eq!(world.read(file), after);
    }
}

#[test]
fn a_tick_is_a_claim_and_ticks_on_other_tasks_are_taken_back() {
    let world = backlog(
        "- [ ] T1 One\n- [ ] T2 Two\n- [ ] HARD STOP\n- [ ] T3 Three\n",
        &format!("{}; exit", sed_in_place(r"s/\[ \]/[x]/", "plan.md")),
    );
    run(&world, "").exits(6);
    assert_eq!(calls(&world), "T1, T2");
    assert_eq!(world.read("plan.md").matches("[x]").count(), 2);
    world.write("mine", "");
    has(
        &world.ralph(&["resume"]).exits(2),
        "uncommitted changes: mine",
    );
    world.commit();
    world.write(".ralph-new-a1b2c3", "as a kill leaves it");
    world.ralph(&["resume"]).exits(0);
    assert_eq!(calls(&world), "T1, T2, T3");
    assert_eq!(world.git(&["status", "--porcelain"]), "");
}

#[test]
fn damage_to_the_plan_is_undone_and_costs_the_attempt() {
    for damage in [
        "rm plan.md",
        "echo '- [ ] T1 One' > plan.md",
        &sed_in_place("/STOP/d", "plan.md"),
    ] {
        let world = backlog(
            "- [ ] T1 One\n- [ ] HARD STOP\n- [ ] T2 Two\n",
            &format!("[ $RALPH_ITERATION != 1 ] || {damage}"),
        );
        run(&world, "").exits(6);
        assert_eq!(verdicts(&world), "T1 refused, T1 claimed");
        assert_eq!(
            world.read("plan.md"),
            "- [x] T1 One\n- [ ] HARD STOP\n- [ ] T2 Two\n"
        );
    }
}

#[test]
fn a_check_that_has_passed_must_keep_passing_and_the_others_hold_up_only_the_end() {
    let work = "case $RALPH_ITERATION in 1) rm README;; 2) git checkout -q README; touch b;; \
                3) rm b;; 4) touch b;; 6) touch c;; esac";
    let world = backlog(&tasks(2), work);
    run(
        &world,
        "--verify 'test -f README' --verify 'test -f b' --verify 'test -f c'",
    )
    .exits(0);
    assert_eq!(
        verdicts(&world),
        "T1 refused, T1 verified, T2 refused, T2 verified, (checks) refused, (checks) verified"
    );
    has(&prompt(&world, 2), "`test -f README` failed");
    has(&prompt(&world, 5), "`test -f c` failed");
}

#[test]
fn done_needs_every_tasks_check_to_hold_at_the_end() {
    let world = backlog(
        "- [ ] T1 One (verify: test -f T1)\n- [ ] T2 Two\n",
        "rm -f T1; [ $T != T1 ] || touch T1",
    );
    run(&world, "").exits(3);
    has(&world.is("blocked", 5), "could not be made to pass");
}

#[test]
fn a_task_that_uses_up_its_attempts_is_saved_taken_out_and_marked() {
    let plan = "- [ ] T1 One (verify: false)\n- [ ] T2 Two (after: T1)\n- [ ] T3 Three\n";
    let work = "echo try >> $T; [ $T = T3 ] || { echo junk > .gitignore; touch junk; \
                echo x >> README; git commit -qm mine README; }";
    let world = backlog(plan, work);
    world.write(".gitignore", ".env\n");
    world.write(".env", "secret");
    world.commit();
    run(&world, "--attempts 2").exits(3);
    assert_eq!(calls(&world), "T1, T1, T3");
    has(
        &world.read("plan.md"),
        "- [ ] T1 One (verify: false) - BLOCKED: 2 attempts failed",
    );
    assert_eq!(
        world.git(&["show", &format!("refs/ralph/{}/blocked/T1:T1", world.id())]),
        "try\ntry"
    );
    assert_eq!(world.git(&["ls-files"]), ".gitignore\nREADME\nT3\nplan.md");
    assert_eq!(world.read("README"), "A project.\n");
    assert_eq!(world.read(".env"), "secret");
    assert!(!world.exists("junk"));

    world.write(
        "plan.md",
        &plan.replace("false", "true").replace("[ ] T3", "[x] T3"),
    );
    has(
        &world.ralph(&["resume"]).exits(2),
        "was `false`, and is now `true`",
    );
    world.ralph(&["resume", "--accept-changes"]).exits(0);
    assert_eq!(calls(&world), "T1, T1, T3, T1, T2");
}

#[test]
fn a_task_in_hand_is_finished_before_one_that_was_put_ahead_of_it() {
    let world = backlog(
        "- [ ] T1 [P] One\n",
        "[ $RALPH_ITERATION != 1 ] || \
         { printf '%s\\n' '- [ ] T0 New' '- [ ] T1 [P] One' > plan.md; exit; }",
    );
    run(&world, "").exits(0);
    assert_eq!(calls(&world), "T1, T1, T0");
}

#[test]
fn four_tasks_used_up_in_a_row_stall_the_run() {
    let world = backlog(&tasks(6), "exit");
    run(&world, "--attempts 1").exits(5);
    assert_eq!(calls(&world), "T1, T2, T3, T4");
}

#[test]
fn only_the_last_attempt_is_escalated_also_across_a_resume() {
    let world = backlog(
        "- [ ] T1 One (verify: false)\n- [ ] T2 Two (model: own)\n",
        "",
    );
    run(
        &world,
        "--model small --escalate-model big --max-iterations 2",
    )
    .exits(4);
    world.ralph(&["resume", "--max-iterations", "9"]).exits(3);
    assert_eq!(calls(&world), "T1 small, T1 small, T1 big, T2 own");
}

#[test]
fn a_crash_costs_no_attempt() {
    let world = backlog(&tasks(1), "[ $RALPH_ITERATION = 3 ] || exit 1");
    run(&world, "--attempts 1").exits(0);
    assert_eq!(verdicts(&world), "T1 cut, T1 cut, T1 claimed");
}

#[test]
fn uncommitted_work_is_refused_and_no_commit_needs_no_git() {
    let world = backlog("", "touch $T");
    world.write("plan.md", "- [ ] T1 One (verify: false)\n- [ ] T2 Two\n");
    world.write("mine", "");
    has(
        &run(&world, "").exits(2),
        "uncommitted changes: mine\n\
         hint: commit or stash them, or start the run with --worktree or --no-commit",
    );
    world.sh("rm -rf .git");
    has(&run(&world, "").exits(2), "not in a git repository");
    run(&world, "--no-commit").exits(3);
    assert!(["mine", "T1", "T2"].iter().all(|file| world.exists(file)));
}

#[test]
fn a_commit_hook_that_rejects_is_a_failed_check() {
    for options in ["", "--jobs 2"] {
        let world = backlog(&tasks(1), "echo $RALPH_ITERATION > file");
        world.script(
            ".git/hooks/pre-commit",
            "grep -q 2 file || { echo Not tidy; exit 1; }",
        );
        run(&world, options).exits(0);
        assert_eq!(verdicts(&world), "T1 refused, T1 claimed");
        assert_eq!(subjects(&world, &branch(&world)), ["T1 Do it"]);
        has(&prompt(&world, 2), "> Not tidy");
    }
}

#[test]
fn a_worktree_takes_the_uncommitted_plan_and_leaves_the_checkout_alone() {
    let world = backlog("", "pwd > $T");
    world.write("sub/plan.md", &tasks(2));
    world.write("mine", "");
    let start = "ralph run --plan plan.md --agent agent --jobs 2 --setup 'echo >> $HOME/set-up'";
    let shown = world.sh(&format!("cd sub && {start}")).exits(0);
    has(&shown, "/project/sub/plan.md");
    has(&shown, "ralph merge");
    let branch = branch(&world);
    assert_eq!(
        world.git(&["ls-tree", "-r", "--name-only", &branch, "sub"]),
        "sub/T1\nsub/T2\nsub/plan.md"
    );
    assert_eq!(world.read("sub/plan.md"), tasks(2));
    assert_eq!(world.git(&["status", "--porcelain"]), "?? mine\n?? sub/");
    assert_eq!(world.git(&["worktree", "list"]).lines().count(), 1);
    assert_eq!(world.read("../home/set-up").len(), 3);
}

#[test]
fn a_conflict_is_done_again_on_the_new_tip_at_no_attempts_cost() {
    let world = backlog(&tasks(2), &format!("{MEET}; echo $T >> README"));
    run(&world, "--jobs 2 --attempts 1").exits(0);
    assert_eq!(verdicts(&world).matches("conflict").count(), 1);
    has(&prompt(&world, 3), "as a hint:\n>  README | 1 +");
    let readme = world.git(&["show", &format!("ralph/{}:README", world.id())]);
    assert!(readme.contains("T1") && readme.contains("T2"));
}

#[test]
fn results_are_checked_again_together() {
    let world = backlog(&tasks(2), &format!("{MEET}; touch $T"));
    run(&world, "--jobs 2 --verify '! test -f T1 || ! test -f T2'").exits(3);
    assert_eq!(verdicts(&world).matches("verified").count(), 1);
}

#[test]
fn a_task_without_the_parallel_mark_runs_alone() {
    let plan = "- [ ] T0 First\n- [ ] T1 [P] a\n- [ ] T2 [P] b\n- [ ] T3 Last\n";
    let world = backlog(
        plan,
        &format!("case $T in T1|T2) {MEET};; esac; ls | tr -d '\\n' > $HOME/saw-$T; touch $T"),
    );
    run(&world, "--jobs 4").exits(0);
    assert_eq!(
        [world.read("../home/saw-T2"), world.read("../home/saw-T3")],
        ["READMET0plan.md", "READMET0T1T2plan.md"]
    );
}

#[test]
fn jobs_share_one_budget() {
    let world = backlog(&tasks(6), "");
    world.stand_in_for_claude(&format!(
        "T=$RALPH_TASK_ID; echo $BUDGET >> $HOME/shares; {MEET}; {}",
        result(DONE, 0.5)
    ));
    world
        .sh("ralph run --plan plan.md --jobs 2 --max-cost 1")
        .exits(4);
    assert_eq!(world.read("../home/shares"), "0.5\n0.5\n");
    assert_eq!(world.status()["cost_usd"], json!(1.0));
}

#[test]
fn jobs_share_a_wait_for_a_usage_limit() {
    let world = backlog(&tasks(3), "");
    let limit = json!({"status": "rejected", "resetsAt": 4_000_000_000_u64});
    let rejected = json!({"type": "rate_limit_event", "rate_limit_info": limit});
    let limited = format!("[ $T != T1 ] || {{ echo '{rejected}'; exit 1; }}");
    let after_it = "until ralph status $RALPH_LOOP_ID | grep -q waiting; do sleep 0.01; done";
    world.stand_in_for_claude(&format!(
        "T=$RALPH_TASK_ID; {MEET}; {limited}; {after_it}; {}",
        result(DONE, 0.5)
    ));
    let running = world.spawn("ralph", &["run", "--plan", "plan.md", "--jobs", "2"]);
    eventually("T2 has landed", || running.out().contains("(T2): doubted"));
    world.is("waiting", 2);
    world.ralph(&["cancel"]).exits(0);
    running.wait().exits(130);
    assert_eq!(verdicts(&world), "T2 claimed");
    assert!(!world.exists("../home/T3"));
}

#[test]
fn one_task_can_be_run_by_itself() {
    let world = backlog(
        "- [ ] T1 One\n- [ ] T2 Two\n- [ ] T3 Three (after: T1)\n",
        "",
    );
    has(&run(&world, "--task T9").exits(2), "no task");
    has(&run(&world, "--task T3").exits(2), "not ready");
    run(&world, "--task T2").exits(0);
    run(&world, "--task T2").exits(0);
    assert_eq!(calls(&world), "T2");
}

#[test]
fn an_earlier_run_that_cannot_be_read_holds_up_no_new_one() {
    let world = backlog(&tasks(1), "touch $T");
    run(&world, "--worktree").exits(0);
    std::fs::write(world.loop_dir().join("goals.json"), "damaged").unwrap();
    run(&world, "--worktree").exits(0);
    assert_eq!(calls(&world), "T1, T1");
}

#[test]
fn a_check_that_first_passed_as_ralph_was_killed_must_keep_passing() {
    let landed =
        "[ $1 = committed ] && grep -q refs/heads/ && git log -1 | grep -q Ralph: || exit 0";
    for options in ["", "--jobs 2"] {
        let work = "touch $T green; [ $RALPH_ITERATION != 2 ] || rm green";
        let world = backlog("- [ ] T1 One\n- [ ] T2 Two (after: T1)\n", work);
        world.script(
            ".git/hooks/reference-transaction",
            &format!("{landed}; rm $0; kill -KILL $(cat $HOME/pid)"),
        );
        let start =
            format!("ralph run --plan plan.md --agent agent --verify 'test -f green' {options}");
        world
            .sh(&format!("echo $$ > $HOME/pid; exec {start}"))
            .exits(-1);
        has(&world.ralph(&["resume"]).exits(0), "it had landed");
        assert_eq!(
            verdicts(&world),
            "T1 verified, T2 refused, T2 verified",
            "{options}"
        );
    }
}

/// A signal can make git leave a lock file behind, which fails every later commit.
#[test]
fn a_commit_may_finish_when_ralph_is_stopped_unless_its_hook_hangs() {
    for (signal, code, rest, landed) in [
        ("KILL", -1, "sleep 0.5", 1),
        ("TERM", 130, "sleep 0.5", 1),
        ("KILL", -1, "exec sleep 600", 0),
    ] {
        let world = backlog(&tasks(2), "touch $T");
        world.script(
            ".git/hooks/pre-commit",
            &format!("rm $0; echo $PPID > $HOME/git; kill -{signal} $(cat $HOME/pid); {rest}"),
        );
        world
            .sh("echo $$ > $HOME/pid; exec ralph run --plan plan.md --agent agent")
            .exits(code);
        eventually("git is gone", || !world.alive("../home/git"));
        assert_eq!(subjects(&world, "main").len(), landed, "{signal}, {rest}");
        world.ralph(&["resume"]).exits(0);
        assert_eq!(subjects(&world, "main").len(), 2);
        assert_eq!(calls(&world), "T1, T2");
    }
}

/// Kills ralph at `kills` seeded moments, resuming each time, over as many runs as that takes.
fn kill_and_resume(options: &str, kills: u32, seed: u64) {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut killed = 0;
    let plan = tasks(8).replace("T4 Do it", "T4 Do it (verify: false)");
    while killed < kills {
        let world = backlog(
            &plan,
            "! grep -q \"x] $T \" plan.md || echo $T >> $HOME/again; echo $T > $T",
        );
        let start =
            format!("run --plan plan.md --agent agent --verify true --attempts 2 {options}");
        let start: Vec<_> = start.split_whitespace().collect();
        let mut running = world.spawn("ralph", &start);
        eventually("it has started", || running.out().contains("started"));
        while world
            .journal("ended")
            .iter()
            .all(|ended| ended["state"] == "interrupted")
        {
            let life = if killed < kills {
                Duration::from_millis(random.u64(0..250))
            } else {
                PATIENCE
            };
            within(life, || running.has_exited());
            running.child.kill().unwrap();
            let ran = running.wait();
            assert!([-1, 3].contains(&ran.code), "{ran:?}");
            killed += u32::from(ran.code == -1);
            let is_interrupted = world.status()["state"] == "interrupted";
            let command = if is_interrupted { "resume" } else { "status" };
            running = world.spawn("ralph", &[command]);
        }
        let branch = branch(&world);
        let mut landed: Vec<_> = subjects(&world, &branch)
            .into_iter()
            .filter(|subject| subject.starts_with('T'))
            .collect();
        landed.sort();
        assert_eq!(
            landed,
            [1, 2, 3, 5, 6, 7, 8].map(|n| format!("T{n} Do it")),
            "{}",
            world.ralph(&["log"]).out
        );
        assert_eq!(
            world.git(&["ls-tree", "--name-only", &branch]),
            "README\nT1\nT2\nT3\nT5\nT6\nT7\nT8\nplan.md"
        );
        assert_eq!(
            world
                .git(&["show", &format!("{branch}:plan.md")])
                .matches("[x]")
                .count(),
            7
        );
        assert_eq!(
            world.git(&["show", &format!("refs/ralph/{}/blocked/T4:T4", world.id())]),
            "T4"
        );
        assert_eq!(verdicts(&world).matches("verified").count(), 7);
        assert_eq!(world.read("../home/again"), "");
    }
}

#[test]
fn killed_in_place_no_accepted_task_is_lost_run_again_or_committed_twice() {
    kill_and_resume("", 20, 1);
}

#[test]
fn killed_with_jobs_no_accepted_task_is_lost_run_again_or_committed_twice() {
    kill_and_resume("--jobs 3", 20, 2);
}

#[test]
fn a_dry_run_shows_the_model_that_the_first_attempt_would_get() {
    let world = backlog(&tasks(1), "");
    let options = "--attempts 1 --model small --escalate-model big";
    has(
        &run(&world, &format!("{options} --dry-run")).exits(0),
        "Model: big",
    );
    run(&world, options).exits(0);
    assert_eq!(calls(&world), "T1 big");
}
