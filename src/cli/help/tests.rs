use super::*;

fn help(line: &str) -> String {
    let ralph = grouped().term_width(80);
    let answer = ralph.try_get_matches_from(line.split(' '));
    answer.unwrap_err().to_string()
}

fn members(groups: &[Group]) -> Vec<&'static str> {
    let members = groups.iter().flat_map(|group| group.members);
    members.copied().collect()
}

#[test]
fn every_visible_subcommand_is_in_one_group() {
    let ralph = grouped();
    let mut visible: Vec<_> = ralph
        .get_subcommands()
        .filter(|command| !command.is_hide_set())
        .map(Command::get_name)
        .collect();
    let mut listed = members(groups::COMMANDS);
    visible.sort_unstable();
    listed.sort_unstable();
    assert_eq!(listed, visible);
}

#[test]
fn every_visible_option_has_a_heading() {
    let ralph = grouped();
    for name in ["run", "start", "resume"] {
        for arg in ralph.find_subcommand(name).unwrap().get_arguments() {
            assert!(
                arg.is_hide_set() || arg.get_help_heading().is_some(),
                "add {} of `ralph {name}` to a group",
                arg.get_id()
            );
        }
    }
}

#[test]
fn no_group_lists_an_option_that_is_gone() {
    let ralph = grouped();
    let has = |command, name| find(ralph.find_subcommand(command).unwrap(), name).is_some();
    for name in members(groups::NEW_LOOP) {
        assert!(has("run", name) || has("start", name), "{name}");
    }
    for name in members(groups::RESUME) {
        assert!(has("resume", name), "{name}");
    }
}

#[test]
fn the_headings_of_a_run_are_printed_in_order() {
    let help = help("ralph run --help");
    let place = |group: &Group| help.find(&format!("\n{}:\n", group.heading)).unwrap();
    assert!(groups::NEW_LOOP.iter().map(place).is_sorted(), "{help}");
}

#[test]
fn the_list_of_subcommands_fits_in_80_columns() {
    for line in help("ralph --help").lines() {
        assert!(line.chars().count() <= 80, "{line}");
    }
}

#[test]
fn a_resume_names_no_default_of_a_start() {
    assert!(help("ralph run --help").contains("30,"));
    assert!(!help("ralph resume --help").contains("30,"));
}
