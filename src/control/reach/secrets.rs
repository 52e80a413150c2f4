//! The files that an agent in a sandbox may not read.

use std::fs;
use std::path::{Path, PathBuf};

use crate::control::configure::user_file;
use crate::store::Home;
use crate::toolchain::{self, registry};

/// From the home folder.
const CREDENTIALS: &str = ".ssh .gnupg .aws .azure .kube .config/gcloud .docker/config.json \
    .config/gh .config/glab-cli .git-credentials .config/git/credentials .netrc .pgpass \
    .vault-token .terraform.d/credentials.tfrc.json .pypirc .config/pypoetry/auth.toml \
    .local/share/uv/credentials .cargo/credentials .cargo/credentials.toml .gem/credentials \
    .local/share/gem/credentials .composer/auth.json .config/composer/auth.json .hex/hex.config \
    .claude/.credentials.json .codex/auth.json .gemini/oauth_creds.json \
    .local/share/opencode/auth.json .copilot/config.json";

/// A package manager's settings are among them only if they hold a login. `dir` is the project.
pub fn find(state: &Home, dir: &Path) -> Vec<PathBuf> {
    let home = std::env::home_dir().unwrap_or_default();
    let settings = toolchain::all().flat_map(|it| it.settings.split_whitespace());
    let settings = settings.map(|name| home.join(name));
    let holds_login =
        |file: &PathBuf| fs::read_to_string(file).is_ok_and(|it| registry::holds_login(&it));
    let mut secrets: Vec<_> = settings.filter(holds_login).collect();
    secrets.extend(CREDENTIALS.split_whitespace().map(|name| home.join(name)));
    // It may have the hidden check.
    secrets.extend(user_file());
    secrets.retain(|path| path.is_absolute() && path.exists());
    secrets.extend(state.records());
    secrets.retain(|path| !dir.starts_with(path));
    secrets
}
