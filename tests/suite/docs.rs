//! The commands, tables and links of the README and the manual.

use std::path::Path;

use clap::{CommandFactory, Parser};
use pulldown_cmark::{Event, Tag};
use ralph::judge::promise::{self, Said};

use crate::support::page::Page;
use crate::support::*;

/// The pages whose every block is run by the `agents` tier.
const RUN_IN_FULL: [&str; 2] = ["docs/tutorial.md", "docs/recipes.md"];

/// The lines of all other pages that may be commands.
fn examples() -> String {
    let mut examples = String::new();
    for page in Page::all() {
        if !RUN_IN_FULL.contains(&page.name.as_str()) {
            examples.extend(page.code("sh"));
            examples.extend(page.code("text"));
        }
    }
    examples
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
    world.write("TODO.md", &Page::read("docs/plans.md").code("markdown")[0]);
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
    let world = project();
    let examples = examples();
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
            ralph::cli::RalphCommand::try_parse_from(&words).is_ok(),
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
    for command in ralph::cli::RalphCommand::command().get_subcommands() {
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
    for Page { name, text } in Page::all() {
        let path = Path::new(SOURCE).join(&name);
        for event in pulldown_cmark::Parser::new(&text) {
            let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event
            else {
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
                "{name}: {dest_url}"
            );
        }
    }
}
