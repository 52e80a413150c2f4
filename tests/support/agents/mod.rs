//! The real agents, each pinned from npm and set up to talk to the scripted model.

mod claude;
mod codex;
mod copilot;
mod gemini;
mod opencode;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde_json::Value;

pub use self::claude::Claude;
pub use self::codex::Codex;
pub use self::copilot::Copilot;
pub use self::gemini::Gemini;
pub use self::opencode::OpenCode;
use super::{Reply, Running, World, link, profile_dir, say};

pub const RIGS: &[&dyn Rig] = &[&Claude, &Codex, &Gemini, &OpenCode, &Copilot];

/// What differs between agents in a test. Requests and replies are scripted in the form of
/// Anthropic's Messages API, and an agent with another API translates them.
pub trait Rig: Sync {
    /// As `--with` takes it.
    fn name(&self) -> &'static str;

    /// Installs the pinned program if need be.
    fn program(&self) -> PathBuf;

    /// Writes its settings in the world's home, and its environment.
    fn configure(&self, world: &mut World, url: &str);

    /// The request with `model`, `messages` and `tools`. The agent's own chores have no tools.
    fn read_request(&self, _path: &str, body: Value) -> Value {
        body
    }

    /// The content type and the text of an answer with one block, which takes 1,100 tokens.
    fn write_answer(&self, block: Value, request: &Value, id: usize) -> (&'static str, String) {
        super::model::messages_answer(block, request, id)
    }

    /// The block that runs a command with the agent's own shell tool.
    fn shell(&self, command: &str) -> Value;

    /// Every way in which the model might try to make this file, in an order that could succeed.
    fn ways_to_write(&self, file: &Path) -> Vec<Reply>;

    fn approval(&self) -> Reply {
        say(r#"{"approve": true, "findings": []}"#)
    }

    fn bad_key(&self) -> Reply;

    fn no_credit(&self) -> Reply;

    /// Readies the world for usage limits, and gives one that is over at that second.
    fn usage_limit(&self, world: &mut World, resets: i64) -> Reply;

    /// The second until which ralph waits for such a limit, if it begins now.
    fn goes_on_at(&self, resets: i64) -> i64 {
        resets
    }
}

/// Installs a package under the target folder on first use, and gives its `node_modules`.
pub fn install(folder: &str, package: &str, version: &str) -> PathBuf {
    let prefix = profile_dir().with_file_name(folder).join(version);
    fs::create_dir_all(&prefix).unwrap();
    let _turn = ralph::sys::file::lock(&prefix.join("lock")).unwrap();
    if !prefix.join("installed").exists() {
        let npm = which::which("npm").expect("npm is needed to install the pinned agents");
        let package = format!("{package}@{version}");
        let mut install = Command::new(npm);
        install.args(["install", "--silent", "--ignore-scripts", "--prefix"]);
        install.arg(&prefix).arg(&package);
        let ran = Running::start(install, b"").wait_at_most(Duration::from_mins(10));
        assert_eq!(ran.code, 0, "npm could not install {package}: {}", ran.err);
        fs::write(prefix.join("installed"), "").unwrap();
    }
    prefix.join("node_modules")
}

/// The version that ralph names as tested.
pub fn install_tested(name: &str) -> PathBuf {
    let choice: ralph::choice::Choice = name.parse().unwrap();
    let profile = ralph::agent::profile(choice.agent).unwrap();
    install(&format!("agents/{name}"), profile.package, profile.tested)
}

impl World {
    /// With these agents on the PATH, and no other.
    pub fn with_agents(rigs: &[&dyn Rig]) -> Self {
        let mut world = Self::new();
        link(&which::which("node").unwrap(), &world.root.join("bin/node"));
        for rig in rigs {
            link(&rig.program(), &world.root.join("bin").join(rig.name()));
            let url = format!("{}/{}", world.model.url, rig.name());
            rig.configure(&mut world, &url);
        }
        world
    }
}
