//! Variables and paths lead to the checkout.

use super::*;

fn activate(world: &mut World, folder: &str) {
    let folder = world.root.join(folder).display().to_string();
    let path = format!("{folder}/bin:{}", world.env["PATH"]);
    world.env.extend([("PATH", path), ("VIRTUAL_ENV", folder)]);
}

#[test]
fn an_activated_environment_is_the_checkouts_own_wherever_the_persons_is() {
    for folder in ["project/.venv", "elsewhere"] {
        let mut world = with_environment(&tasks(1), "echo bad > code.py; touch $VIRTUAL_ENV/new");
        install_environment(&world, &format!("../{folder}"));
        activate(&mut world, folder);
        run(&world, "--worktree --verify check --attempts 1").exits(3);
        assert_eq!(verdicts(&world), "T1 refused");
        assert!(!world.root.join(folder).join("new").exists());
    }
}

#[test]
fn a_check_that_names_the_project_runs_in_the_checkout_and_the_agent_is_told_that_path() {
    for spelling in ["{root}/project", "~/project", "\"$HOME/project\""] {
        let mut world = with_environment(&tasks(1), "rm code.py");
        world.sh("cp ../home/.gitconfig ..").exits(0);
        let root = world.root.display().to_string();
        world.env.insert("HOME", root.clone());
        let check = format!(
            "cd {} && test -f code.py",
            spelling.replace("{root}", &root)
        );
        run(
            &world,
            &format!("--worktree --attempts 1 --verify '{check}'"),
        )
        .exits(3);
        has(&world.read("../prompt-1"), &format!("{}/run", world.id()));
    }
}

#[test]
fn a_variable_for_a_file_that_only_the_person_has_is_left_alone() {
    let mut world = with_environment(&tasks(1), "echo $KEY $CODE > $HOME/seen; touch a");
    world.write("key.pem", "");
    let project = world.project.display().to_string();
    world.env.insert("KEY", format!("{project}/key.pem"));
    world.env.insert("CODE", format!("{project}/code.py"));
    run(&world, "--worktree").exits(0);
    let worktree = world.status()["worktree"].as_str().unwrap().to_owned();
    let expected = format!("{project}/key.pem {worktree}/code.py\n");
    assert_eq!(world.read("../home/seen"), expected);
}

#[test]
fn a_hidden_check_runs_from_the_persons_folder_on_the_checkouts_files() {
    let world = with_environment(&tasks(1), "touch new");
    world.script("hidden.sh", "test -f new");
    let holdout = format!("--holdout {}/hidden.sh", world.project.display());
    has(
        &run(&world, &format!("--worktree {holdout}")).exits(0),
        "the hidden check passed",
    );
}

#[test]
fn jobs_share_no_cargo_build_folder_however_it_is_set() {
    let work = format!("{MEET}; echo $CARGO_TARGET_DIR >> $HOME/folders; touch $T");
    for by_variable in [true, false] {
        let mut world = backlog(&tasks(2), &work);
        let shared = world.root.join("shared").display().to_string();
        if by_variable {
            world.env.insert("CARGO_TARGET_DIR", shared.clone());
        } else {
            world.write(
                "../home/.cargo/config.toml",
                &format!("build.target-dir = '{shared}'"),
            );
        }
        run(&world, "--jobs 2").exits(0);
        let folders = world.read("../home/folders");
        let folders: Vec<_> = folders.lines().collect();
        assert_ne!(folders[0], folders[1]);
        assert!(!folders.contains(&shared.as_str()));
    }
}

#[test]
fn without_ralph_home_a_checkout_is_below_no_dot_folder() {
    let mut world = backlog(&tasks(1), "pwd > $HOME/place; touch a");
    world.env.remove("RALPH_HOME");
    run(&world, "--worktree").exits(0);
    let expected = format!("{}/ralph-worktrees/{}/run\n", world.env["HOME"], world.id());
    assert_eq!(world.read("../home/place"), expected);
    assert!(!world.exists("../home/ralph-worktrees"));
}

#[test]
fn the_agent_reads_the_persons_edits_and_no_check_does() {
    let world = backlog(
        "- [ ] T1 See value.txt\n",
        "cp value.txt $HOME/seen; touch a",
    );
    world.write("value.txt", "committed\n");
    world.commit();
    world.write("value.txt", "edited\n");
    run(
        &world,
        "--worktree --verify 'cat value.txt >> $HOME/checked'",
    )
    .exits(0);
    assert_eq!(world.read("../home/seen"), "edited\n");
    has(&world.read("../home/checked"), "committed");
    lacks(&world.read("../home/checked"), "edited");
}
