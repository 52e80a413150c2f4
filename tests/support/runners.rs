//! Real test runners for a [`World`]. None asks a registry for anything until it is connected.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::time::Duration;

use super::{Running, World, link, profile_dir};

/// The variables with which a machine says how to reach its registries.
const NETWORK_SETTINGS: &str = "SSL_CERT_FILE SSL_CERT_DIR REQUESTS_CA_BUNDLE CURL_CA_BUNDLE \
    NODE_EXTRA_CA_CERTS HTTP_PROXY HTTPS_PROXY NO_PROXY http_proxy https_proxy no_proxy \
    PIP_CERT PIP_INDEX_URL UV_DEFAULT_INDEX UV_INDEX_URL npm_config_registry NPM_CONFIG_REGISTRY \
    CARGO_HTTP_CAINFO";

const PYTEST: &str = "9.2.0";

/// Installed from the Python package index under the target folder on first use.
static VENV: LazyLock<PathBuf> = LazyLock::new(|| {
    let prefix = profile_dir().with_file_name("pytest").join(PYTEST);
    let venv = prefix.join("venv");
    fs::create_dir_all(&prefix).unwrap();
    let _turn = ralph::sys::file::lock(&prefix.join("lock")).unwrap();
    if !prefix.join("installed").exists() {
        let python = which::which("python3").expect("python3 is needed to install pytest");
        let create = ["-m", "venv", "--clear", venv.to_str().unwrap()];
        install(&python, &create);
        let package = format!("pytest=={PYTEST}");
        install(&venv.join("bin/pip"), &["install", "--quiet", &package]);
        fs::write(prefix.join("installed"), "").unwrap();
    }
    venv
});

fn install(program: &Path, arguments: &[&str]) {
    let mut command = Command::new(program);
    command.args(arguments);
    let running = Running::start(command, b"");
    running.wait_at_most(Duration::from_mins(10)).exits(0);
}

impl World {
    /// Lets package managers reach the registries as they do outside it.
    pub fn connect(&mut self) {
        self.env.remove("npm_config_offline");
        self.env.remove("CARGO_NET_OFFLINE");
        for name in NETWORK_SETTINGS.split_whitespace() {
            if let Ok(value) = std::env::var(name) {
                self.env.insert(name, value);
            }
        }
    }

    /// Puts `python` and the pinned `pytest` on the PATH.
    pub fn add_pytest(&mut self) {
        let path = format!("{}:{}", VENV.join("bin").display(), self.env["PATH"]);
        self.env.insert("PATH", path);
    }

    pub fn add_node(&mut self) {
        for name in ["node", "npm"] {
            let program = which::which(name).expect(name);
            link(&program, &self.root.join("bin").join(name));
        }
        self.env.insert("npm_config_offline", "true".into());
        for chatter in ["npm_config_update_notifier", "npm_config_audit"] {
            self.env.insert(chatter, "false".into());
        }
    }

    /// The toolchain that built these tests. It is named directly, since rustup needs the real home.
    pub fn add_cargo(&mut self) {
        for name in ["cargo", "rustc"] {
            let program = Path::new(env!("CARGO")).with_file_name(name);
            link(&program, &self.root.join("bin").join(name));
        }
        self.env.insert("CARGO_NET_OFFLINE", "true".into());
    }
}
