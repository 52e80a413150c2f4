//! The examples in the README and the manual.

use std::path::PathBuf;

use clap::{CommandFactory, Parser};
use pulldown_cmark::{CodeBlockKind, Event, Tag};
use ralph::judge::promise::{self, Said};

use crate::support::*;

fn pages() -> Vec<(PathBuf, String)> {
    let docs = std::fs::read_dir(format!("{SOURCE}/docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let paths = docs
        .chain([format!("{SOURCE}/README.md").into()])
        .filter(|path| path.extension().unwrap() == "md");
    paths
        .map(|path| (path.clone(), std::fs::read_to_string(path).unwrap()))
        .collect()
}

fn blocks(language: &str) -> Vec<String> {
    let mut blocks = Vec::new();
    for (_, text) in pages() {
        let mut events = pulldown_cmark::Parser::new(&text);
        while let Some(event) = events.next() {
            if matches!(&event, Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(name))) if **name == *language)
                && let Some(Event::Text(code)) = events.next()
            {
                blocks.push(code.to_string());
            }
        }
    }
    blocks
}

/// The first two cells of the rows that open with code, in the table under this header.
fn rows(name: &str, header: &str) -> Vec<(String, String)> {
    let text = source(name);
    let rows = text
        .split_once(header)
        .unwrap()
        .1
        .lines()
        .skip(2)
        .map_while(|row| row.strip_prefix("| `")?.split_once("` | "));
    let rows: Vec<_> = rows
        .map(|(first, rest)| (first.into(), rest.trim_end_matches(" |").into()))
        .collect();
    assert!(rows.len() > 3);
    rows
}

fn project() -> World {
    let world = World::new();
    world.write("TODO.md", &blocks("markdown")[0]);
    world.write("PROMPT.md", "Fix it.");
    world.write(
        "prd.json",
        r#"[{"id": "US-1", "title": "A", "passes": false}]"#,
    );
    world.write(
        ".taskmaster/tasks/tasks.json",
        r#"{"tasks": [{"id": 1, "title": "A", "status": "pending"}]}"#,
    );
    world.write("tests/a", "");
    world.write("bench.py", "");
    // A dry run only looks for them.
    for rig in agents::RIGS {
        world.script(&format!("../bin/{}", rig.name()), "exit 1");
    }
    world.commit();
    world
}

#[test]
fn every_command_is_accepted() {
    let (world, examples) = (project(), [blocks("sh"), blocks("text")].concat().concat());
    let commands: Vec<_> = examples
        .lines()
        .flat_map(|line| line.split(" && "))
        .collect();
    let mut tried = 0;
    for command in commands
        .iter()
        .filter(|command| command.starts_with("ralph "))
    {
        let mut words = shlex::split(command.split(" >> ").next().unwrap()).unwrap();
        assert!(
            ralph::cli::Command::try_parse_from(&words).is_ok(),
            "{command}"
        );
        if words[1] == "run" {
            words.insert(2, "--dry-run".into());
            let shown = Running::start(world.command("ralph", &words[1..]), b"")
                .wait()
                .exits(0);
            lacks(&shown, "would be refused");
            tried += 1;
        }
    }
    for typed in commands.iter().filter_map(|command| {
        command
            .trim_start_matches("claude '")
            .strip_prefix("/ralph-loop ")
    }) {
        has(&world.slash("ralph-loop", typed).to_string(), "started");
        tried += 1;
    }
    for typed in commands
        .iter()
        .filter_map(|command| command.strip_prefix("/ralph-resume"))
    {
        ralph::settings::typed::arguments::<ralph::control::Resume>(typed).unwrap();
    }
    assert!(tried > 12, "{tried}");
    has(
        &world.ralph(&["plan", "TODO.md"]).exits(0),
        "0 of 4 required items done. Ready, in order: T1.",
    );
}

#[test]
fn the_tables_of_promises_and_refusals_are_true() {
    for (message, counts) in rows("docs/prompts.md", "| Final message |") {
        assert_eq!(
            promise::read(&message, &["DONE".into()], None) == Said::Done,
            counts == "yes",
            "{message}"
        );
    }
    for (typed, _) in rows("docs/session.md", "| Refused |") {
        assert!(ralph::settings::typed::read(&typed).is_err(), "{typed}");
    }
}

#[test]
fn the_reference_has_every_command_option_and_key() {
    let reference = source("docs/reference.md");
    for command in ralph::cli::Command::command().get_subcommands() {
        has(&reference, &format!("`ralph {}", command.get_name()));
        for option in command
            .get_arguments()
            .filter(|option| !option.is_hide_set())
            .filter_map(clap::Arg::get_long)
        {
            has(&reference, &format!("--{option}"));
        }
    }
    let world = project();
    world.slash("ralph-loop", "go");
    for object in [
        world.status(),
        world.ralph(&["plan", "TODO.md", "--json"]).json()["tasks"][0].clone(),
    ] {
        object
            .as_object()
            .unwrap()
            .keys()
            .for_each(|key| has(&reference, &format!("`{key}`")));
    }
}

#[test]
fn every_link_within_the_project_leads_somewhere() {
    for (path, text) in pages() {
        for event in pulldown_cmark::Parser::new(&text) {
            let Event::Start(Tag::Link { dest_url, .. }) = event else {
                continue;
            };
            if dest_url.starts_with("https://") {
                continue;
            }
            let (file, anchor) = dest_url.split_once('#').unwrap_or((&dest_url, ""));
            let target = if file.is_empty() {
                text.clone()
            } else {
                std::fs::read_to_string(path.with_file_name(file)).expect(file)
            };
            let mut headings = target
                .lines()
                .filter(|line| line.starts_with('#'))
                .map(ralph::text::slug);
            assert!(
                anchor.is_empty() || headings.any(|heading| heading == anchor),
                "{dest_url}"
            );
        }
    }
}

#[test]
fn the_readmes_run_is_what_the_rehearsal_prints() {
    let (world, shown) = (rehearsal::stage(), blocks("console").remove(0));
    let (command, expected) = shown.split_once('\n').unwrap();
    has(command, rehearsal::OPTIONS);
    let printed = world
        .sh(&command[2..])
        .exits(0)
        .replace(&world.id(), "d1bf9dbf");
    let varying = regex::Regex::new(r"[0-9.]+s\b|\$0\.[0-9]+").unwrap();
    let unstamped: Vec<_> = printed.lines().map(|line| &line[20..]).collect();
    assert_eq!(
        varying.replace_all(&unstamped.join("\n"), ""),
        varying.replace_all(expected.trim_end(), "")
    );
}

#[test]
fn the_matrix_workflow_runs_its_tasks_in_two_clones() {
    let workflow = source("docs/matrix.yml");
    let step = |id: &str| {
        let script = workflow
            .split_once(&format!("- id: {id}\n"))
            .unwrap()
            .1
            .split_once("run: |\n")
            .unwrap()
            .1;
        script
            .lines()
            .map_while(|line| line.strip_prefix("          "))
            .collect::<Vec<_>>()
            .join("\n")
    };
    let mut world = World::with_host();
    world.write(
        "TODO.md",
        "- [ ] T1 One\n\n- [ ] T2 Two\n\n- [ ] T3 Three (after: T1, T2)\n",
    );
    world.commit();
    world.model.script(|turn| {
        if turn.step() == 0 {
            bash(&format!("touch {}", turn.word_after("Your one task is ")))
        } else {
            say(DONE)
        }
    });
    let outputs = world.root.join("outputs").to_str().unwrap().to_owned();
    world.env.extend([
        ("GITHUB_OUTPUT", outputs.clone()),
        ("GITHUB_STEP_SUMMARY", outputs),
    ]);
    let run = |script: String| {
        world
            .spawn("bash", &["-eo", "pipefail", "-c", &script])
            .wait()
            .exits(0)
    };
    run(step("ready"));
    assert_eq!(world.read("../outputs"), "ids=[\"T1\",\"T2\"]\n");
    for task in ["T1", "T2"] {
        run(format!(
            "TASK={task}; git clone -q . ../{task}; cd ../{task}\n{}\n{}",
            step("work"),
            step("report")
        ));
        world.git(&["merge", "--quiet", "--no-edit", &format!("task/{task}")]);
    }
    run(step("ready"));
    assert!(
        world.exists("T1")
            && world.exists("T2")
            && world.read("../outputs").ends_with("ids=[\"T3\"]\n")
    );
}
