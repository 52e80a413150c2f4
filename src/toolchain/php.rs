//! PHP with Composer.

use super::FolderKind::{Cache, Dependencies};
use super::scripts::Scripts;
use super::{Commands, Folder, Manager, Sign, ToolFolder, Toolchain};

pub const PHP: Toolchain = Toolchain {
    name: "PHP",
    manifests: "composer.json",
    sources: "php",
    managers: &[Manager {
        installs: &["install", "require", "update"],
        subcommands: &["remove", "dump-autoload", "run-script", "test"],
        launchers: &["vendor/bin/"],
        ..Manager::new("composer", "composer.lock")
    }],
    tools: "phpunit pest phpstan psalm phpcs php-cs-fixer pint",
    folders: &[
        ToolFolder::new("vendor", Sign::Beside("composer.json"), Dependencies),
        ToolFolder::new(".phpunit.cache", Sign::Name, Cache),
    ],
    commands,
    ..Toolchain::PLAIN
};

/// Each program, with the package that has it, its settings files and its arguments.
const LINTS: [(&str, &str, &str, &str); 5] = [
    (
        "phpstan",
        "stan/",
        "phpstan.neon phpstan.neon.dist phpstan.dist.neon",
        " analyse",
    ),
    ("psalm", "vimeo/psalm", "psalm.xml psalm.xml.dist", ""),
    (
        "phpcs",
        "php_codesniffer",
        "phpcs.xml phpcs.xml.dist .phpcs.xml",
        "",
    ),
    (
        "php-cs-fixer",
        "php-cs-fixer",
        ".php-cs-fixer.php .php-cs-fixer.dist.php",
        " fix --dry-run",
    ),
    ("pint", "laravel/pint", "composer.json", " --test"),
];

fn commands(folder: &Folder) -> Option<Commands> {
    let manifest = folder.text("composer.json")?;
    let scripts = Scripts::of_json(&folder.json("composer.json")["scripts"]);
    let script = scripts.first_check("test tests");
    let test = match script {
        Some(name) => Some(format!("composer {name}")),
        None if manifest.contains("pestphp/pest") => Some("vendor/bin/pest".into()),
        None => {
            let has_settings = folder.has("phpunit.xml phpunit.xml.dist phpunit.dist.xml");
            has_settings.then(|| "vendor/bin/phpunit".into())
        }
    };
    let covered = scripts.whole_text(script.unwrap_or_default());
    let mut lints = Vec::new();
    for (program, package, settings, arguments) in LINTS {
        if manifest.contains(package) && folder.has(settings) && !covered.contains(program) {
            lints.push(format!("vendor/bin/{program}{arguments}"));
        }
    }
    Some(Commands {
        tests: Vec::from_iter(test),
        lints,
        setup: Some("composer install".into()),
        ..Commands::default()
    })
}
