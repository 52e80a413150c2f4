//! The help, grouped by what a person wants to do.
//!
//! The options are declared by who shares them, which is no order to read them in. So the help is
//! printed from a rearranged copy of the command line, and that copy parses nothing else.

mod groups;

use clap::error::ErrorKind;
use clap::{Arg, ArgAction, Command, CommandFactory};

use self::groups::Group;

/// How every grouped help begins. A command's `before_help` holds its examples.
const OPENING: &str = "{about}\n\n{usage-heading} {usage}\n\n{before-help}";

/// Puts the grouped help in place of clap's own, which comes as an error.
pub fn regroup(error: clap::Error) -> clap::Error {
    match error.kind() {
        ErrorKind::DisplayHelp | ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => {
            grouped().try_get_matches().err().unwrap_or(error)
        }
        _ => error,
    }
}

fn grouped() -> Command {
    group_commands(super::RalphCommand::command())
        .mut_subcommand("run", |run| group_options(run, groups::NEW_LOOP))
        .mut_subcommand("start", |start| group_options(start, groups::NEW_LOOP))
        .mut_subcommand("fix", |fix| {
            group_options(fix.mut_args(without_default), groups::FIX)
        })
        .mut_subcommand("resume", |resume| {
            group_options(resume.mut_args(without_default), groups::RESUME)
        })
}

/// clap has only one heading for all subcommands, so the list is written into the template.
fn group_commands(ralph: Command) -> Command {
    let header = ralph.get_styles().get_header();
    let literal = ralph.get_styles().get_literal();
    let names = ralph.get_subcommands().map(Command::get_name);
    let width = names.map(str::len).max().unwrap_or_default();

    let mut lines = Vec::new();
    for Group { heading, members } in groups::COMMANDS {
        lines.push(format!("{header}{heading}:{header:#}"));
        for name in *members {
            if let Some(about) = ralph.find_subcommand(name).and_then(Command::get_about) {
                lines.push(format!("  {literal}{name:width$}{literal:#}  {about}"));
            }
        }
        lines.push(String::new());
    }
    lines.push(format!("{header}Options:{header:#}"));
    let list = lines.join("\n");
    ralph.help_template(format!("{OPENING}{list}\n{{options}}{{after-help}}"))
}

fn group_options(command: Command, groups: &[Group]) -> Command {
    // clap adds its own flag too late for it to be given a heading.
    let help = Arg::new("help")
        .short('h')
        .long("help")
        .action(ArgAction::Help)
        .help("Print help");
    let mut command = command
        .disable_help_flag(true)
        .arg(help)
        .mut_args(with_values_explained)
        .help_template(format!("{OPENING}{{all-args}}{{after-help}}"));

    for group in groups {
        for (place, name) in group.members.iter().enumerate() {
            let Some(id) = find(&command, name).map(Arg::get_id).cloned() else {
                continue;
            };
            // This also moves the argument to the end, which puts the headings in order.
            command = command.mut_arg(id, |arg| {
                arg.help_heading(group.heading).display_order(place)
            });
        }
    }
    command
}

fn find<'c>(command: &'c Command, name: &str) -> Option<&'c Arg> {
    command
        .get_arguments()
        .find(|arg| arg.get_long().unwrap_or(arg.get_id().as_str()) == name)
}

fn help_of(arg: &Arg) -> String {
    arg.get_help().map(ToString::to_string).unwrap_or_default()
}

/// If clap explained the values itself, it would spread every option over three lines.
fn with_values_explained(arg: Arg) -> Arg {
    let mut lines = vec![help_of(&arg)];
    for value in arg.get_possible_values() {
        if let Some(meaning) = value.get_help() {
            lines.push(format!("- {}: {meaning}", value.get_name()));
        }
    }
    if lines.len() == 1 {
        return arg;
    }
    arg.help(lines.join("\n")).hide_possible_values(true)
}

/// On a resume, an option that is left out keeps the loop's value, whatever a start defaults to.
fn without_default(arg: Arg) -> Arg {
    if arg.is_positional() {
        return arg;
    }
    match help_of(&arg).split_once(" [default: ") {
        Some((help, _)) => arg.help(help.to_owned()),
        None => arg,
    }
}

#[cfg(test)]
mod tests;
