//! The names of the packages that a manifest asks for, in lower case. Pure.

use std::collections::BTreeSet;

use regex::Regex;
use serde_json::Value;

/// How manifests' names end, and a pattern whose first group is a package.
const BY_LINE: [(&str, &str); 9] = [
    ("go.mod", r"(?m)^(?:require)?\s+([^\s(]+) v\S+\s*$"),
    ("Gemfile", r#"(?m)^\s*gem ["']([^"']+)"#),
    (".gemspec", r"add_\w*dependency\W+([\w.-]+)"),
    ("mix.exs", r#"\{:(\w+), *(?:"|git)"#),
    ("pom.xml", r"<artifactId>([^<]+)"),
    (".gradle", r#"["'][\w.-]+:([\w.-]+)[:"']"#),
    (".gradle.kts", r#"["'][\w.-]+:([\w.-]+)[:"']"#),
    ("proj", r#"<PackageReference Include="([^"]+)"#),
    ("Package.swift", r#"\.package\(url: "([^"]+)"#),
];

enum Syntax {
    Json,
    Toml,
    Lines(&'static str),
}

fn syntax(file: &str) -> Option<Syntax> {
    let name = file.rsplit('/').next().unwrap_or_default();
    match name {
        "package.json" | "composer.json" => Some(Syntax::Json),
        "Cargo.toml" | "pyproject.toml" | "Pipfile" => Some(Syntax::Toml),
        _ if name.starts_with("requirements") && name.rsplit('.').next() == Some("txt") => {
            Some(Syntax::Lines(r"(?m)^([A-Za-z0-9][\w.-]*)"))
        }
        _ => {
            let row = BY_LINE.iter().find(|(end, _)| name.ends_with(end));
            row.map(|(_, pattern)| Syntax::Lines(pattern))
        }
    }
}

pub fn is_manifest(file: &str) -> bool {
    syntax(file).is_some()
}

pub fn names(file: &str, text: &str) -> BTreeSet<String> {
    let text = text.trim_start_matches('\u{feff}');
    let mut names = BTreeSet::new();
    match syntax(file) {
        Some(Syntax::Json) => gather(&serde_json::from_str(text).unwrap_or_default(), &mut names),
        Some(Syntax::Toml) => gather(&toml::from_str(text).unwrap_or_default(), &mut names),
        Some(Syntax::Lines(pattern)) => {
            let pattern = Regex::new(pattern).expect("it is valid");
            names.extend(pattern.captures_iter(text).map(|it| it[1].to_lowercase()));
        }
        None => {}
    }
    names
}

/// Finds the tables and lists of dependencies, at any depth.
fn gather(manifest: &Value, names: &mut BTreeSet<String>) {
    for (key, value) in manifest.as_object().into_iter().flatten() {
        match key.as_str() {
            // Python's groups are lists under names of their own.
            "optional-dependencies" | "dependency-groups" => {
                for (_, group) in value.as_object().into_iter().flatten() {
                    take(group, names);
                }
            }
            "require" | "require-dev" | "packages" | "dev-packages" if value.is_object() => {
                take(value, names);
            }
            key if key.to_lowercase().ends_with("dependencies") => take(value, names),
            _ => gather(value, names),
        }
    }
}

fn take(dependencies: &Value, names: &mut BTreeSet<String>) {
    let keys = dependencies
        .as_object()
        .into_iter()
        .flat_map(|it| it.keys());
    names.extend(keys.map(|key| key.to_lowercase()));
    let requirements = dependencies.as_array().into_iter().flatten();
    for requirement in requirements.filter_map(Value::as_str) {
        let ends_name = |c: char| !c.is_alphanumeric() && !"-_.".contains(c);
        names.extend(requirement.split(ends_name).next().map(str::to_lowercase));
    }
}
