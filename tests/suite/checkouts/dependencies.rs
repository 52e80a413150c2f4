//! Every checkout has its own copy of the dependencies.

use super::*;

const CHECK: &str = "--verify .venv/bin/check";

#[test]
fn work_that_breaks_the_code_is_refused_though_the_environment_names_the_persons_folder() {
    for mode in ["--worktree", "--jobs 2"] {
        let world = with_environment(&tasks(1), "echo bad > code.py");
        run(&world, &format!("{mode} {CHECK} --attempts 1")).exits(3);
        assert_eq!(verdicts(&world), "T1 refused");
    }
}

#[test]
fn a_set_up_that_links_to_the_persons_environment_gets_a_copy_instead() {
    let world = with_environment(&tasks(1), "echo bad > code.py");
    let setup = format!("--setup 'ln -s {}/.venv .venv'", world.project.display());
    run(&world, &format!("--worktree {setup} {CHECK} --attempts 1")).exits(3);
    assert_eq!(verdicts(&world), "T1 refused");
}

#[test]
fn a_check_that_writes_into_dependencies_changes_no_byte_of_the_persons() {
    let world = with_environment(&tasks(1), "touch new test_new.py");
    world.write("node_modules/left-pad/index.js", "mine\n");
    let check = "--verify 'grep -q mine node_modules/*/* && echo x | tee -a node_modules/*/*'";
    run(&world, &format!("--worktree {check}")).exits(0);
    has(&world.ralph(&["merge"]).exits(0), "1 check passed");
    assert_eq!(world.read("node_modules/left-pad/index.js"), "mine\n");
    assert_eq!(checkouts(&world), "");
    assert_eq!(world.git(&["worktree", "list"]).lines().count(), 1);
}

#[test]
fn links_among_the_dependencies_lead_to_the_checkout_or_to_what_is_outside() {
    let world = with_environment(&tasks(1), "echo mended > lib/index.js");
    world.write("lib/index.js", "old\n");
    world.commit();
    world.write("../sibling/index.js", "sibling\n");
    let link = "mkdir node_modules && cd node_modules && ln -s ../lib near \
        && ln -s $OLDPWD/lib far && ln -s ../../sibling outside";
    world.sh(link).exits(0);
    let read = "cat node_modules/near/* node_modules/far/* node_modules/outside/* > $HOME/read";
    run(&world, &format!("--worktree --verify '{read}'")).exits(0);
    assert_eq!(world.read("../home/read"), "mended\nmended\nsibling\n");
}

#[test]
fn an_environment_that_git_does_not_ignore_is_copied_and_never_committed() {
    let world = with_environment(&tasks(1), "echo more >> code.py; touch py311/new");
    install_environment(&world, "py311");
    run(&world, "--worktree --verify py311/bin/check").exits(0);
    lacks(&world.git(&["ls-tree", "-r", &branch(&world)]), "py311");
}

#[test]
fn the_replay_tests_its_own_files_in_a_shallow_clone() {
    let work = "echo good > new.py; echo 'grep -q good new.py' > tests/new.sh";
    let mut world = backlog(&tasks(1), work);
    world.write("tests/old.sh", "true\n");
    world.write(".gitignore", ".venv/\n");
    world.commit();
    world
        .sh("git clone -q --depth 1 file://$PWD ../clone")
        .exits(0);
    world.project = world.root.join("clone");
    world.write(".venv/bin/activate", "");
    let all = format!(
        "cd {}; for t in tests/*; do sh $t || exit; done",
        world.project.display()
    );
    world.script(".venv/bin/check", &all);
    run(&world, CHECK).exits(0);
    assert_eq!(world.status()["proof"], "proven");
    assert_eq!(checkouts(&world), "");
}

#[test]
fn a_merge_gets_what_only_the_runs_worktree_has_and_says_to_install_it() {
    let work = r#"echo '{"dependencies": {"a": "1"}}' > package.json; echo 1 > package-lock.json
        mkdir node_modules; touch node_modules/a"#;
    for mode in ["--worktree", "--jobs 2"] {
        let world = backlog(&tasks(1), work);
        world.write(".gitignore", "node_modules/\n");
        world.commit();
        run(&world, &format!("{mode} --verify 'test -f node_modules/a'")).exits(0);
        world.git(&["switch", "--quiet", &branch(&world)]);
        world.git(&["switch", "--quiet", "main"]);
        let merged = world.ralph(&["merge"]).exits(0);
        has(&merged, "1 check passed");
        has(&merged, "To install them: npm ci");
        assert_eq!(checkouts(&world), "");
    }
}

#[test]
fn a_worktree_that_is_kept_for_the_merge_serves_a_later_night_and_goes_at_a_prune() {
    let world = with_environment(&tasks(1), "touch $T");
    run(&world, &format!("--worktree {CHECK}")).exits(0);
    world.write("plan.md", &tasks(2));
    run(&world, &format!("--continue --worktree {CHECK}")).exits(0);
    world.git(&["checkout", &branch(&world), "--", "T1", "T2"]);
    world.git(&["branch", "-D", &branch(&world)]);
    has(&checkouts(&world), "run");
    world.ralph(&["prune", "--older-than", "0"]).exits(0);
    assert_eq!(checkouts(&world), "");
}

#[test]
fn ignored_files_that_an_agent_wrote_are_kept_whatever_their_folder_is_called() {
    let world = backlog(
        &tasks(1),
        "mkdir out; echo Findings > out/report.md; touch a",
    );
    world.write(".gitignore", "out/\n");
    world.write("tsconfig.json", r#"{"compilerOptions": {"outDir": "out"}}"#);
    world.commit();
    run(&world, "--worktree").exits(0);
    world.ralph(&["merge"]).exits(0);
    has(&notices(&world), "git has no copy of: out/report.md");
    has(
        &world.sh("cat ../state/worktrees/*/run/out/*").out,
        "Findings",
    );
}

#[test]
fn init_writes_a_set_up_only_where_nothing_is_installed() {
    for is_installed in [false, true] {
        let world = World::new();
        world.write("package.json", "{}");
        if is_installed {
            world.write("node_modules/a/index.js", "");
        }
        world.ralph(&["init"]).exits(0);
        assert_eq!(world.read("ralph.toml").contains("setup ="), !is_installed);
    }
}

#[test]
fn a_project_beside_the_persons_is_found_by_the_path_in_a_manifest() {
    let world = backlog(&tasks(1), "touch new test_new.py");
    world.write(
        "api/Cargo.toml",
        r#"shared = { path = "../../shared/core" }"#,
    );
    world.commit();
    world.write("../shared/core/lib.rs", "");
    run(
        &world,
        "--worktree --verify 'test -f ../shared/core/lib.rs'",
    )
    .exits(0);
    world.ralph(&["merge"]).exits(0);
    assert!(world.exists("../shared/core/lib.rs"));
    assert_eq!(checkouts(&world), "");
}

#[test]
fn a_version_file_that_the_install_wrote_is_copied_and_not_said_to_be_lacking() {
    let world = backlog(&tasks(1), "touch new");
    world.write(".gitignore", "_version.py\n");
    world.commit();
    world.write("_version.py", "");
    let said = run(&world, "--worktree --verify 'test -f _version.py'").exits(0);
    lacks(&said, "lacks");
}

#[test]
fn an_ignored_lock_file_is_no_work_for_which_a_worktree_stays() {
    let world = backlog(&tasks(1), "echo more >> Cargo.lock; touch new");
    world.write(".gitignore", "Cargo.lock\n");
    world.commit();
    world.write("Cargo.lock", "");
    run(&world, "--worktree").exits(0);
    assert_eq!(checkouts(&world), "");
}
