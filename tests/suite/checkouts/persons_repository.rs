//! What happens in a worktree leaves the person's repository as it was.

use super::*;

#[test]
fn a_hook_that_makes_a_repository_of_its_own_leaves_the_persons_settings() {
    let world = backlog(
        &tasks(1),
        "touch a; git add a; git commit -qm Mine; touch b",
    );
    let hook = "cd $(mktemp -d $HOME/XXXXXX); git init -q; git config user.name Fixture
        touch f; git add f; git config core.hooksPath >> $HOME/paths; echo >> $HOME/ran";
    world.script(".git/hooks/pre-commit", hook);
    let settings = world.read(".git/config");
    run(&world, "--worktree").exits(0);
    world.ralph(&["merge", "--squash"]).exits(0);
    assert_eq!(world.read("../home/ran"), "\n\n\n");
    assert_eq!(world.read("../home/paths"), "");
    assert_eq!(world.read(".git/config"), settings);
}

#[test]
fn a_hook_that_a_set_up_installs_runs_in_the_worktree_and_replaces_none_of_the_persons() {
    let world = backlog(&tasks(1), "touch a");
    world.script(".git/hooks/pre-commit", "true");
    world.script(
        "../bin/install-hook",
        "echo 'touch $HOME/ran' > $(git rev-parse --git-path hooks)/pre-commit",
    );
    run(&world, "--worktree --setup install-hook").exits(0);
    assert!(world.exists("../home/ran"));
    assert_eq!(world.read(".git/hooks/pre-commit"), "#!/bin/sh\ntrue\n");
}

#[test]
fn a_stash_entry_or_a_branch_that_goes_during_the_run_is_saved_and_not_put_back() {
    let world = backlog(&tasks(1), "git stash drop; git branch -D idea; touch a");
    let own_work = "git switch -qc idea; git commit -q --allow-empty -m Idea; git switch -q main
        git branch other; echo Stashed > README; git stash -q";
    world.sh(own_work).exits(0);
    run(&world, "--worktree").exits(0);
    has(&prompt(&world, 1), "never run `git stash`");
    assert_eq!(
        world.git(&["stash", "list"]) + &world.git(&["branch", "--list", "idea"]),
        ""
    );
    let saved = format!("refs/ralph/{}/saved", world.id());
    has(&notices(&world), &format!("git stash apply {saved}/stash"));
    world.git(&["stash", "apply", &format!("{saved}/stash")]);
    assert_eq!(world.read("README"), "Stashed\n");
    let kept = world.git(&["for-each-ref", "--format=%(subject)", "refs/ralph"]);
    assert_eq!(kept.lines().count(), 2);
    has(&kept, "Idea");
}

#[test]
fn claude_is_denied_what_would_change_the_repository_unless_the_person_allows_it() {
    let world = backlog(&tasks(1), "");
    let command = |options| {
        world
            .sh(&format!("ralph run --plan plan.md --dry-run {options}"))
            .exits(0)
    };
    has(
        &command("--worktree --permissions all"),
        "Bash(git stash *)",
    );
    lacks(&command(""), "Bash(git stash *)");
    lacks(
        &command("--worktree --allow 'git config user.name *'"),
        "Bash(git config *)",
    );
}

#[test]
fn a_link_out_of_the_worktree_is_never_committed() {
    for (link, commit) in [
        ("$HOME", ""),
        ("../../..", "git add -A; git commit -qm Link"),
    ] {
        let work = format!(
            "touch a; if [ -L data ]; then rm data; ln -s a near; else ln -s {link} data; {commit}\nfi"
        );
        let world = backlog(&tasks(1), &work);
        run(&world, "--worktree").exits(0);
        has(&prompt(&world, 2), "These links lead out");
        let committed = world.git(&["log", "--name-only", "--format=", &branch(&world)]);
        has(&committed, "near");
        lacks(&committed, "data");
    }
}

#[test]
fn a_hook_that_adds_everything_commits_no_private_file_at_a_merge() {
    let world = backlog(&tasks(1), "touch a");
    world.script(".git/hooks/pre-commit", "git add --all");
    world.write(".mcp.json", "{}");
    run(&world, "--worktree").exits(0);
    world.ralph(&["merge", "--squash"]).exits(0);
    assert_eq!(
        world.git(&["ls-tree", "--name-only", "main"]),
        "README\na\nplan.md"
    );
}

#[test]
fn a_filter_finds_git_crypts_key_in_a_worktree() {
    let world = backlog(&tasks(1), "touch a");
    world.write(".git/git-crypt/keys/default", "");
    let filter = "test -f $(git rev-parse --git-dir)/git-crypt/keys/default && tr a-z n-za-m";
    world.script("../bin/crypt", filter);
    for (key, value) in [
        ("smudge", "crypt"),
        ("clean", "crypt"),
        ("required", "true"),
    ] {
        world.git(&["config", &format!("filter.git-crypt.{key}"), value]);
    }
    world.write(".gitattributes", "secret filter=git-crypt\n");
    world.write("secret", "hush\n");
    world.commit();
    run(&world, "--worktree --verify 'grep hush secret'").exits(0);
}

#[test]
fn a_post_checkout_hook_runs_and_its_failure_is_only_told() {
    let world = backlog(&tasks(1), "touch a");
    world.script(".git/hooks/post-checkout", "echo No tool: $3.; false");
    run(&world, "--worktree").exits(0);
    has(
        &notices(&world),
        "The post-checkout hook failed in a new worktree: No tool: 1.",
    );
}

#[test]
fn beside_a_branch_called_ralph_the_runs_has_another_name() {
    let world = backlog(&tasks(1), "touch a");
    world.git(&["branch", "ralph"]);
    run(&world, "--worktree").exits(0);
    assert_eq!(branch(&world), format!("ralph-{}", world.id()));
    has(
        &world.ralph(&["prune", "--older-than", "0"]).exits(0),
        "is not merged",
    );
    world.ralph(&["merge"]).exits(0);
    assert!(world.exists("a"));
}

#[test]
fn a_rename_that_changes_only_case_is_committed_with_or_without_git() {
    for (mode, mover) in [("", "git mv"), ("", "mv"), ("--jobs 2", "mv")] {
        let work = format!("{mover} src/button.js src/Button.js; {mover} lib Lib");
        let world = backlog(&tasks(1), &work);
        world.write("src/button.js", "");
        world.write("lib/a.js", "");
        world.commit();
        world.git(&["config", "core.ignorecase", "true"]);
        run(&world, mode).exits(0);
        let files = world.git(&["ls-tree", "-r", "--name-only", &branch(&world)]);
        assert_eq!(
            files, "Lib/a.js\nREADME\nplan.md\nsrc/Button.js",
            "{mode} {mover}"
        );
    }
}
