//! `ralph.toml`, in both engines.

use crate::backlog::{backlog, prompt, run, tasks, verdicts};
use crate::support::*;

const MODES: [&str; 3] = ["", "--worktree", "--jobs 2"];
const USER_FILE: &str = "../home/.config/ralph/ralph.toml";
const CONFIG: &str = "plan = 'plan.md'\n";

fn refusal(world: &World, line: &str) -> String {
    let ran = world.sh(line);
    assert_eq!(ran.code, 2, "{}{}", ran.out, ran.err);
    ran.err
}

fn log(world: &World) -> String {
    world.ralph(&["log"]).exits(0)
}

/// The files that the run's commits touch.
fn committed(world: &World, before: &str) -> String {
    let branch = world.status()["branch"].as_str().unwrap().to_owned();
    world.git(&[
        "log",
        "--name-only",
        "--format=",
        &format!("{before}..{branch}"),
    ])
}

fn in_first_iteration(first: &str, later: &str) -> String {
    format!("touch $T; if [ $RALPH_ITERATION = 1 ]; then {first}; else {later}; fi")
}

#[test]
fn a_bare_run_in_a_subfolder_works_through_the_projects_plan_at_its_root() {
    let world = backlog("- [ ] T1 One (verify: test -f T1)\n", "touch $T");
    world.write("src/main", "");
    world.write(
        "ralph.toml",
        "plan = 'plan.md'\nverify = 'test -f README'\n",
    );
    world.commit();
    world.write(USER_FILE, "[project.'~/../project']\nagent = 'agent'\n");
    let shown = world.sh("cd src && ralph run").exits(0);
    has(
        &shown,
        "ralph.toml: plan = \"plan.md\", verify = \"test -f README\"",
    );
    has(&shown, "agent = \"agent\"");
    assert_eq!(verdicts(&world), "T1 verified");
}

#[test]
fn a_prompt_in_a_subfolder_is_checked_and_protected_from_the_root() {
    let world = backlog("", "touch made; echo more >> ../README");
    world.write("src/main", "");
    world.write(
        "ralph.toml",
        "verify = 'test -f src/made'\nprotect = 'README'\n",
    );
    let start = "cd src && ralph run Go --agent agent --max-iterations 1";
    world.sh(start).exits(4);
    has(&log(&world), "protected files changed: ../README");
    assert_eq!(world.journal("iteration")[0]["checks"][0]["exit"], 0);
}

#[test]
fn a_typed_or_piped_prompt_leaves_the_plan_alone() {
    let world = backlog(&tasks(1), "");
    world.write("ralph.toml", CONFIG);
    world.write("PROMPT.md", "Use tabs.");
    for line in ["ralph run Fix --dry-run", "echo Fix | ralph run --dry-run"] {
        has(&world.sh(line).exits(0), "plan (you gave a prompt)");
    }
}

#[test]
fn prompt_md_goes_with_the_projects_plan() {
    let world = backlog(&tasks(1), "");
    world.write("ralph.toml", CONFIG);
    world.write("PROMPT.md", "Use tabs.");
    let bare = world.sh("ralph run --dry-run").exits(0);
    has(&bare, "plan.md is all ticked");
    has(&bare, "Use tabs.");
}

#[test]
fn a_plan_that_is_yet_to_be_written_points_to_draft() {
    let world = World::new();
    world.write("ralph.toml", CONFIG);
    has(&refusal(&world, "ralph run"), "ralph draft");
    world.write("PROMPT.md", "Fix it.");
    has(&refusal(&world, "ralph run"), "--prompt-file PROMPT.md");
    world
        .sh("ralph run --prompt-file PROMPT.md --dry-run")
        .exits(0);
}

#[test]
fn a_value_that_turns_out_wrong_at_the_start_names_its_line() {
    let world = backlog(&tasks(1), "");
    for wrong in ["protect = 'none'", "protect = ''", "jobs = 99"] {
        world.write("ralph.toml", &format!("{CONFIG}{wrong}\n"));
        has(
            &refusal(&world, "ralph run --dry-run"),
            "ralph.toml, line 2: ",
        );
    }
}

#[test]
fn no_config_reads_neither_file() {
    let world = World::new();
    world.write("ralph.toml", "nonsense");
    world.write(USER_FILE, "nonsense");
    has(&refusal(&world, "ralph run Go"), "ralph.toml, line 1");
    world.sh("ralph run Go --no-config --dry-run").exits(0);
    world.sh("ralph start Go --no-config --session s2").exits(0);
    let typed = world.slash("ralph-loop", "'Go' --no-config");
    has(&typed.to_string(), "started");
}

#[test]
fn no_config_counts_after_an_unquoted_prompt() {
    let world = World::new();
    world.write("ralph.toml", "max-iterations = 7\n");
    let said = world.slash("ralph-loop", "Fix it --no-config").to_string();
    has(&said, "30 iterations");
}

#[test]
fn the_hint_for_a_personal_key_names_a_table_that_works() {
    let mut world = World::new();
    let folder = world.root.join("settings").display().to_string();
    world.env.insert("XDG_CONFIG_HOME", folder);
    world.write("ralph.toml", "notify = 'true'\n");
    let said = refusal(&world, "ralph run Go --dry-run");
    let place = said.split_once("move it to ").unwrap().1;
    let (file, table) = place.split_once(", under ").unwrap();
    world.write("ralph.toml", "");
    world.write(file, &format!("{table}notify = 'true'\n"));
    assert!(world.exists("../settings/ralph/ralph.toml"));
    has(&world.sh("ralph run Go --dry-run").exits(0), "Notify: true");
}

#[test]
fn a_session_takes_its_own_keys_and_passes_over_those_of_run() {
    let world = World::new();
    let keys = "plan = 'none.md'\nverify = 'test -f made'\njobs = 2\nmax-cost = 1\n";
    world.write("ralph.toml", keys);
    let said = world.slash("ralph-loop", "Make it").to_string();
    has(&said, "From ralph.toml: verify");
    lacks(&said, "jobs");
    assert_eq!(world.stop(DONE)["decision"], "block");
    world.write("made", "");
    world.stop(DONE);
    world.is("done", 2);
}

#[test]
fn the_files_commands_are_on_the_screen_before_they_run() {
    for start in [
        "ralph run Go --agent agent --worktree",
        "ralph start Go --session s",
    ] {
        let world = backlog("", "touch made");
        let looks = "cp -n $HOME/screen $HOME/seen; true";
        let keys = format!("max-iterations = 1\nverify = '{looks}'\nsetup = '{looks}'\n");
        world.write("ralph.toml", &keys);
        world.sh(&format!("{start} > $HOME/screen 2>&1"));
        has(&world.read("../home/seen"), looks);
    }
}

#[test]
fn the_users_holdout_reaches_no_agent() {
    let asks = "ralph run Go --dry-run > $HOME/seen; ralph start Go --session s >> $HOME/seen";
    let world = backlog(&tasks(1), &format!("touch $T; {asks}; env >> $HOME/seen"));
    world.write(USER_FILE, "holdout = 'touch $HOME/secret'\n");
    run(&world, "").exits(0);
    assert!(world.exists("../home/secret"));
    has(&world.read("../home/seen"), "First prompt");
    lacks(&(prompt(&world, 1) + &world.read("../home/seen")), "secret");
}

#[test]
fn an_agent_that_creates_the_file_is_refused_until_it_is_gone() {
    for mode in ["--no-commit", "--no-config", "--worktree", "--jobs 2"] {
        let work = in_first_iteration("touch ralph.toml", "rm ralph.toml");
        let world = backlog(&tasks(1), &work);
        run(&world, mode).exits(0);
        has(&prompt(&world, 2), "ralph.toml (which must not exist)");
    }
}

#[test]
fn an_agent_that_changes_or_deletes_the_file_is_refused() {
    for (mode, harm) in MODES.into_iter().zip(["rm", "echo >>", "rm"]) {
        let harm = format!("{harm} ralph.toml");
        let work = in_first_iteration(&harm, "git checkout -q HEAD ralph.toml");
        let world = backlog(&tasks(1), &work);
        world.write("ralph.toml", CONFIG);
        world.commit();
        run(&world, mode).exits(0);
        has(&log(&world), "protected files changed: ralph.toml");
    }
}

#[test]
fn an_ignored_file_that_one_task_planted_blocks_no_other() {
    let world = backlog(&tasks(2), &in_first_iteration("touch ralph.toml", "true"));
    world.write(".git/info/exclude", "ralph.toml\n");
    run(&world, "--attempts 1").exits(3);
    has(&verdicts(&world), "T2 claimed");
    assert!(!world.exists("ralph.toml"));
}

#[test]
fn a_sessions_agent_that_creates_the_file_is_refused() {
    for options in ["", "--verify true", "--protect README"] {
        let world = World::new();
        world.slash(
            "ralph-loop",
            &format!("Go --completion-promise DONE {options}"),
        );
        world.write("ralph.toml", "");
        has(&world.stop(DONE).to_string(), "ralph.toml");
        world.is("running", 2);
    }
}

#[test]
fn an_edit_to_the_projects_file_raises_no_budget_above_the_users_at_a_resume() {
    let world = backlog(&tasks(2), "touch $T");
    world.write(USER_FILE, "max-tokens = 30000\n");
    world.write("ralph.toml", "max-tokens = 20000\n");
    world.stand_in_for_claude(&format!(
        "touch $RALPH_TASK_ID; {}",
        crate::run::result(DONE, 0.1)
    ));
    world
        .sh("ralph run --plan plan.md --max-iterations 1")
        .exits(4);
    world.write("ralph.toml", "max-tokens = 500000\n");
    let resume = "ralph resume --accept-changes --max-iterations 2";
    has(
        &world.sh(resume).exits(0),
        "but your own file has a lower one",
    );
    let stored = world.sh("cat $RALPH_HOME/loops/*/settings.json").json();
    assert_eq!(stored["limits"]["max_tokens"], 20000, "{stored}");
}

#[test]
fn a_session_that_moves_into_a_worktree_is_not_blamed_for_the_file_that_stays_behind() {
    let world = World::new();
    world.write("ralph.toml", "protect = 'README'\n");
    world.slash("ralph-loop", "Go --completion-promise DONE");
    world.git(&["worktree", "add", "--quiet", "../moved"]);
    let cwd = world.root.join("moved");
    let stop = serde_json::json!({"last_assistant_message": DONE, "cwd": cwd});
    world.hook("Stop", stop);
    world.is("done", 1);
}

#[test]
fn an_uncommitted_file_holds_up_no_run_and_goes_into_no_commit() {
    for mode in MODES {
        for tracked in [false, true] {
            let work = "touch $T; git add --all; [ $T = T2 ] || git commit -qm Mine";
            let world = backlog(&format!("See ralph.toml.\n\n{}", tasks(2)), work);
            if tracked {
                world.write("ralph.toml", "");
                world.commit();
            }
            let before = world.git(&["rev-parse", "HEAD"]);
            world.write("ralph.toml", "verify = 'true'\n");
            lacks(&run(&world, mode).exits(0), "lacks");
            has(&committed(&world, &before), "T2");
            lacks(&committed(&world, &before), "ralph.toml");
            assert_eq!(world.read("ralph.toml"), "verify = 'true'\n");
        }
    }
}

#[test]
fn an_uncommitted_file_that_an_agent_harms_comes_back() {
    for harm in ["git clean -qf ralph.toml", "echo 'jobs = 9' > ralph.toml"] {
        for (limit, code) in [("", 0), ("--attempts 1", 3), ("--max-iterations 1", 4)] {
            let world = backlog(&tasks(1), &in_first_iteration(harm, "true"));
            world.write("ralph.toml", CONFIG);
            run(&world, limit).exits(code);
            has(&log(&world), "protected files changed: ralph.toml");
            assert_eq!(world.read("ralph.toml"), CONFIG);
        }
    }
}

#[test]
fn a_persons_edit_is_adopted_at_a_resume_that_accepts_it() {
    for mode in MODES {
        let world = backlog(&tasks(2), "touch $T");
        world.write("ralph.toml", "max-iterations = 1\n");
        run(&world, mode).exits(4);
        let edited = "max-iterations = 9\nverify = 'touch $HOME/checked'\nattempts = 2\n";
        world.write("ralph.toml", edited);
        let said = refusal(&world, "ralph resume");
        has(&said, "max-iterations was 1, and is now 9\n");
        has(&said, "is now 2, which counts from the next loop on");
        world.sh(said.split_once("adopt it: ").unwrap().1).exits(0);
        assert!(world.exists("../home/checked"));
        assert_eq!(world.read("ralph.toml"), edited);
    }
}

#[test]
fn a_worktree_gets_an_uncommitted_file_that_is_named_with_a_dot() {
    let world = backlog(
        &format!("Keep to ./SPEC.md.\n\n{}", tasks(1)),
        "cp SPEC.md T1",
    );
    world.write("SPEC.md", "Two fields.\n");
    run(&world, "--worktree").exits(0);
    has(&committed(&world, "main"), "T1");
}

#[test]
fn a_leftover_with_an_accent_in_its_name_holds_up_no_later_run() {
    let world = backlog(&tasks(2), "touch $T");
    run(&world, "--task T1 --verify 'touch año.log'").exits(0);
    run(&world, "--task T2").exits(0);
    assert!(world.exists("año.log"));
}
