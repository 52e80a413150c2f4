//! Ruby with Bundler, and `CocoaPods`.

use super::FolderKind::Dependencies;
use super::{Commands, Folder, Manager, Sign, ToolFolder, Toolchain};

pub const RUBY: Toolchain = Toolchain {
    name: "Ruby",
    manifests: "Gemfile Podfile",
    sources: "rb",
    managers: &[
        Manager {
            installs: &["install"],
            ..Manager::new("pod", "Podfile.lock")
        },
        Manager {
            installs: &["install", "add"],
            launchers: &["bundle exec "],
            ..Manager::new("bundle", "Gemfile.lock")
        },
    ],
    tools: "rspec rubocop standardrb",
    settings: ".bundle/config .gemrc",
    folders: &[
        ToolFolder::new(".bundle", Sign::Name, Dependencies),
        ToolFolder::new("bundle", Sign::Holds("ruby jruby"), Dependencies),
        ToolFolder::new("Pods", Sign::Beside("Podfile"), Dependencies),
    ],
    commands,
    ..Toolchain::PLAIN
};

fn commands(folder: &Folder) -> Option<Commands> {
    folder.text("Gemfile")?;
    let is_rails = folder.has("config.ru") && folder.has("app");
    let test = if folder.has(".rspec") || folder.has("spec") && !folder.has("test") {
        Some("bundle exec rspec")
    } else if !folder.has("test") {
        None
    } else if is_rails {
        Some("bundle exec rails test")
    } else {
        folder.has("Rakefile").then_some("bundle exec rake test")
    };
    Some(Commands {
        tests: Vec::from_iter(test.map(Into::into)),
        lints: folder.configured(&[
            (".rubocop.yml", "bundle exec rubocop"),
            (".standard.yml", "bundle exec standardrb"),
        ]),
        setup: Some("bundle install".into()),
        ..Commands::default()
    })
}
