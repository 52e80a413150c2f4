//! JavaScript and TypeScript, with npm, pnpm, Yarn or Bun.

use serde_json::Value;

use super::FolderKind::{Cache, Dependencies, Product};
use super::scripts::Scripts;
use super::{Commands, Folder, Manager, Sign, ToolFolder, Toolchain};

pub const JAVASCRIPT: Toolchain = Toolchain {
    name: "JavaScript",
    manifests: "package.json",
    sources: "js mjs cjs jsx ts mts cts tsx vue svelte",
    managers: &MANAGERS,
    tools: "tsc eslint prettier biome vitest jest",
    settings: ".npmrc .yarnrc .yarnrc.yml .bunfig.toml bunfig.toml",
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
        launchers: &["pnpm exec ", "pnpm "],
        cache: Some(r#"pnpm store path; echo "$CACHES/pnpm""#),
        // It would begin another store, since it cannot link from this one across the sandbox's
        // mounts, and would then refuse the packages that are installed.
        cache_variables: "npm_config_store_dir pnpm_config_store_dir",
        registry: Some("pnpm config get registry"),
        ..manager_row("pnpm", "pnpm-lock.yaml")
    },
    Manager {
        launchers: &["yarn "],
        cache: Some("yarn config get globalFolder | grep ^/ || yarn cache dir"),
        registry: Some("yarn config get npmRegistryServer; yarn config get registry"),
        ..manager_row("yarn", "yarn.lock")
    },
    Manager {
        launchers: &["bunx "],
        cache: Some("bun pm cache"),
        ..manager_row("bun", "bun.lock bun.lockb")
    },
    Manager {
        relock: Some("npm install --package-lock-only --ignore-scripts --no-audit --no-fund"),
        installs: &["install", "i", "ci", "update", "view"],
        subcommands: &["run", "test", "uninstall", "ls", "init", "pkg"],
        launchers: &["npx "],
        cache: Some("npm config get cache"),
        registry: Some("npm config get registry; npm config list | grep '^@.*:registry'"),
        ..Manager::new("npm", "package-lock.json npm-shrinkwrap.json")
    },
];

const fn manager_row(name: &'static str, locks: &'static str) -> Manager {
    Manager {
        installs: &["install", "add", "update"],
        subcommands: &["run", "test", "build", "lint", "remove", "init"],
        ..Manager::new(name, locks)
    }
}

fn requirements(_name: &str, text: &str) -> String {
    let package: Value = serde_json::from_str(text).unwrap_or_default();
    let keys = "name dependencies devDependencies optionalDependencies workspaces overrides";
    let values = keys.split(' ').map(|key| package[key].to_string());
    values.collect()
}

fn commands(folder: &Folder) -> Option<Commands> {
    folder.text("package.json")?;
    let package = folder.json("package.json");
    let manager = manager(folder, &package);
    let mut scripts = Scripts::of_json(&package["scripts"]);
    for member in &folder.members {
        let member: Value = serde_json::from_str(member).unwrap_or_default();
        scripts.follow_into(&Scripts::of_json(&member["scripts"]));
    }
    let run = |name: &str| match name {
        // `bun test` is bun's own runner, and not the script.
        "test" if manager.name != "bun" => format!("{} test", manager.name),
        _ => format!("{} run {name}", manager.name),
    };
    let build = scripts.first_check("build").map(run);
    let test_script = scripts.first_check(TEST_SCRIPTS);
    let mut test = test_script.map(|name| {
        let builds_first = scripts.0.contains_key(&format!("pre{name}"));
        let needs_build = !builds_first && tests_built_files(folder, &scripts.0[name]);
        match &build {
            Some(build) if needs_build => format!("{build} && {}", run(name)),
            _ => run(name),
        }
    });
    if manager.name == "bun" && !scripts.0.contains_key("test") {
        test.get_or_insert("bun test".into());
    }

    let mut chosen = Vec::from_iter(test_script);
    let mut lints = Vec::new();
    for name in LINT_SCRIPTS.iter().filter_map(|it| scripts.first_check(it)) {
        if !chosen.iter().any(|it| scripts.run_by(it).contains(name)) {
            chosen.push(name);
            lints.push(run(name));
        }
    }
    let covered: String = chosen.iter().map(|it| scripts.whole_text(it)).collect();
    lints.extend(unscripted_lints(folder, manager, &covered));
    Some(Commands {
        tests: Vec::from_iter(test),
        lints,
        setup: Some(install(folder, manager)),
        update: Some(update(folder, manager)),
        build,
    })
}

const TEST_SCRIPTS: &str =
    "test test:ci test-ci test:run test:unit test-unit unit test:coverage test-coverage";

/// The names of a script that lints, of one that checks types, and of one that checks the format.
const LINT_SCRIPTS: [&str; 3] = [
    "lint lint:check lint:ci",
    "typecheck type-check check-types check:types test:types",
    "format:check check-format check:format format-check fmt:check prettier:check",
];

/// The tools that are installed and configured, and that no script in `covered` runs.
fn unscripted_lints(folder: &Folder, manager: &Manager, covered: &str) -> Vec<String> {
    const PRETTIER: &str = ".prettierrc .prettierrc.json .prettierrc.yaml .prettierrc.yml \
        .prettierrc.js .prettierrc.cjs prettier.config.js prettier.config.mjs prettier.config.cjs";
    let is_due = |package: &str, program: &str| {
        folder.mentions("package.json", &format!("\"{package}\"")) && !covered.contains(program)
    };
    // npx would fetch a package of the program's name.
    let launcher = manager.launchers[0].replace("npx", "npx --no-install");
    // tsc checks the projects that one refers to only by building them.
    let is_one_project = !folder.mentions("tsconfig.json", "\"references\"");
    let mut lints = Vec::new();
    if folder.has("tsconfig.json") && is_one_project && is_due("typescript", "tsc") {
        lints.push(format!("{launcher}tsc --noEmit"));
    }
    if folder.has(PRETTIER) && is_due("prettier", "prettier") {
        lints.push(format!("{launcher}prettier --check ."));
    }
    lints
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
