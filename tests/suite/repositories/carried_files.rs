//! What a worktree is given of the files that git does not track.

use super::*;

#[test]
fn a_worktree_gets_local_settings_included_files_and_what_the_plan_names() {
    let files = [".mcp.json", "CLAUDE.local.md", "keys/test.pem", "design.md"];
    for mode in OWN_BRANCH {
        let work = format!("cat {} > $HOME/seen; touch T1", files.join(" "));
        let world = backlog(&format!("Keep to design.md.\n\n{}", tasks(1)), &work);
        world.write(".worktreeinclude", "*.pem\n");
        ignore(&world, ".mcp.json\nCLAUDE.local.md\nkeys/\n");
        for file in files {
            world.write(file, file);
        }
        run(&world, mode).exits(0);
        assert_eq!(world.read("../home/seen"), files.concat());
        for file in files {
            lacks(&ever_committed(&world), file);
        }
    }
}

#[test]
fn a_worktree_gets_an_uncommitted_file_that_the_prompt_names() {
    let world = backlog("", "cp design.md built");
    world.write("design.md", "Two fields.\n");
    let start = "ralph run 'Build design.md' --worktree --agent agent --completion-promise DONE";
    world.sh(start).exits(0);
    assert_eq!(landed(&world, "built"), "Two fields.");
}

#[test]
fn the_start_says_what_else_a_worktree_lacks() {
    let world = backlog(&tasks(1), "test -e .env || touch T1");
    ignore(&world, ".env\n");
    world.write(".env", "KEY=made-up\n");
    has(&run(&world, "--worktree").exits(0), ".env");
    has(&ever_committed(&world), "T1");
}

#[test]
fn a_plan_in_an_ignored_folder_can_be_run() {
    for mode in MODES {
        let world = backlog("", "touch $T");
        ignore(&world, ".notes/\n");
        world.write(".notes/plan.md", &tasks(2));
        let start = format!("ralph run --plan .notes/plan.md --agent agent {mode}");
        world.sh(&start).exits(0);
        assert_eq!(verdicts(&world).matches("claimed").count(), 2);
        has(&ever_committed(&world), "T2");
    }
}

#[test]
fn a_plan_outside_a_sparse_checkout_stays_in_the_worktree() {
    for narrow in ["--cone src", "--no-cone /src"] {
        for mode in OWN_BRANCH {
            let world = backlog("", "git reset -q --hard; touch src/$T");
            world.write("src/main", "");
            world.commit();
            world
                .sh(&format!("git sparse-checkout set {narrow}"))
                .exits(0);
            let patterns = world.git(&["sparse-checkout", "list"]);
            world.write("notes/plan.md", "- [ ] T1 One\n- [ ] T2 Two (after: T1)\n");
            let start = format!("ralph run --plan notes/plan.md --agent agent {mode}");
            world.sh(&start).exits(0);
            assert_eq!(verdicts(&world), "T1 claimed, T2 claimed");
            assert_eq!(world.git(&["sparse-checkout", "list"]), patterns);
        }
    }
}
