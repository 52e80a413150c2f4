mod anatomy;
mod assertions;
mod commands;
mod manifests;
mod roles;
mod rust;

use super::Conventions;

fn conventions(globs: &[&str], checks: &[&str], inside: &str) -> Conventions {
    let owned = |texts: &[&str]| texts.iter().map(ToString::to_string).collect::<Vec<_>>();
    Conventions::new(
        &owned(globs),
        &owned(checks),
        inside.as_ref(),
        &super::NoFiles,
    )
    .unwrap()
}

fn with_tests_of(path: &std::path::Path, tests: &str, rest: &str) -> Option<String> {
    conventions(&[], &[], "").with_tests_of(path, tests, rest)
}
