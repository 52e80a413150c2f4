//! JavaScript and TypeScript, with npm, pnpm, Yarn or Bun.

use serde_json::Value;

use super::FolderKind::{Cache, Dependencies, Product};
use super::{Commands, Folder, Manager, Sign, ToolFolder, Toolchain, only_checks};

pub const JAVASCRIPT: Toolchain = Toolchain {
    name: "JavaScript",
    manifests: "package.json",
    sources: "js mjs cjs jsx ts mts cts tsx vue svelte",
    managers: &MANAGERS,
    folders: &[
        ToolFolder::new("node_modules bower_components", Sign::Name, Dependencies),
        ToolFolder::new(
            "cache unplugged",
            Sign::Beside("install-state.gz"),
            Dependencies,
        ),
        ToolFolder::new(
            ".pnpm-store .nyc_output .next .nuxt .svelte-kit .turbo .parcel-cache .vite",
            Sign::Name,
            Cache,
        ),
        ToolFolder::new(
            "coverage",
            Sign::Holds("lcov.info coverage-final.json clover.xml tmp"),
            Cache,
        ),
        ToolFolder::new(
            "dist build",
            Sign::Says("package.json", "\"build\""),
            Product,
        ),
        ToolFolder::new(
            "",
            Sign::NamedAfter(
                "tsconfig.json tsconfig.build.json package.json",
                "outDir --outDir --out-dir --outdir",
            ),
            Product,
        ),
    ],
    installed_files: ".pnp.cjs .pnp.loader.mjs install-state.gz",
    requirements,
    commands,
    ..Toolchain::PLAIN
};

/// A project with the lock files of several uses the first.
const MANAGERS: [Manager; 4] = [
    Manager {
        relock: Some("pnpm install --lockfile-only --no-frozen-lockfile --ignore-scripts"),
        cache: Some("pnpm store path"),
        registry: Some("pnpm config get registry"),
        ..Manager::new("pnpm", "pnpm-lock.yaml")
    },
    Manager::new("yarn", "yarn.lock"),
    Manager::new("bun", "bun.lock bun.lockb"),
    Manager {
        relock: Some("npm install --package-lock-only --ignore-scripts --no-audit --no-fund"),
        cache: Some("npm config get cache"),
        registry: Some("npm config get registry"),
        ..Manager::new("npm", "package-lock.json npm-shrinkwrap.json")
    },
];

fn requirements(_name: &str, text: &str) -> String {
    let package: Value = serde_json::from_str(text).unwrap_or_default();
    let keys = "name dependencies devDependencies optionalDependencies workspaces overrides";
    let values = keys.split(' ').map(|key| package[key].to_string());
    values.collect()
}

fn commands(folder: &Folder) -> Option<Commands> {
    let package: Value = serde_json::from_str(folder.text("package.json")?).unwrap_or_default();
    let manager = manager(folder, &package);
    let script = |name: &str| package["scripts"][name].as_str();
    let first = |names: &[&'static str]| {
        // `npm init` writes a test script that only fails.
        let is_fit = |text: &str| only_checks(text) && !text.contains("no test specified");
        names
            .iter()
            .copied()
            .find(|name| script(name).is_some_and(is_fit))
    };
    let run = |name: &str| match name {
        // `bun test` is bun's own runner, and not the script.
        "test" if manager.name != "bun" => format!("{} test", manager.name),
        _ => format!("{} run {name}", manager.name),
    };
    let build = first(&["build"]).map(run);
    let mut test = first(&["test", "test:ci", "test:run", "test:unit"]).map(|name| {
        let builds_first = script(&format!("pre{name}")).is_some();
        let needs_build = !builds_first && tests_built_files(folder, script(name).unwrap_or(""));
        match &build {
            Some(build) if needs_build => format!("{build} && {}", run(name)),
            _ => run(name),
        }
    });
    if manager.name == "bun" {
        test.get_or_insert("bun test".into());
    }
    let lint = first(&["lint", "lint:check"]);
    let types = first(&["typecheck", "type-check", "check-types"]);
    Some(Commands {
        tests: Vec::from_iter(test),
        lints: lint.into_iter().chain(types).map(run).collect(),
        setup: Some(install(folder, manager)),
        update: Some(update(folder, manager)),
        build,
    })
}

/// Whether a TypeScript project's test script neither builds nor reads TypeScript itself.
fn tests_built_files(folder: &Folder, script: &str) -> bool {
    const READERS: &str = "build tsc tsx ts-node .ts strip-types vitest jest bun deno playwright \
        react-scripts turbo";
    let has_loader = folder.mentions("package.json", "\"ts-node\"")
        || folder.mentions("package.json", "\"tsx\"");
    let runs_another = script.contains(" run ") || script.contains(" -r ");
    let reads_sources = READERS.split_whitespace().any(|it| script.contains(it));
    folder.has("tsconfig.json") && !reads_sources && !has_loader && !runs_another
}

fn manager(folder: &Folder, package: &Value) -> &'static Manager {
    let declared = package["packageManager"].as_str().unwrap_or_default();
    let [.., npm] = &MANAGERS;
    let by_name = MANAGERS.iter().find(|it| declared.starts_with(it.name));
    let by_lock = || MANAGERS.iter().find(|it| folder.has(it.locks));
    by_name.or_else(by_lock).unwrap_or(npm)
}

/// Installs just what the lock file says, if there is one.
fn install(folder: &Folder, manager: &Manager) -> String {
    match (manager.name, folder.has(manager.locks)) {
        // Yarn has another word for it since version 2, which brought this file.
        ("yarn", _) if folder.has(".yarnrc.yml") => "yarn install --immutable".into(),
        ("npm", true) => "npm ci".into(),
        ("npm", false) => "npm install --no-package-lock".into(),
        (name, true) => format!("{name} install --frozen-lockfile"),
        (name, false) => format!("{name} install"),
    }
}

fn update(folder: &Folder, manager: &Manager) -> String {
    match manager.name {
        "npm" => "npm install --no-save --no-audit --no-fund".into(),
        // Without a terminal, pnpm would give up at its question.
        "pnpm" => install(folder, manager) + " --config.confirmModulesPurge=false",
        _ => install(folder, manager),
    }
}
