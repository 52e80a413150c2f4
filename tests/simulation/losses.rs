//! Nothing is destroyed that was not saved.

use std::fs;

use super::draw::Mode;
use super::scene::{Look, Scene};
use crate::support::has;

/// Prints every token that is in a file, or in a commit that a ref of any repository leads to. A
/// mention in a log or journal is no copy of the work.
const SEARCH: &str = r#"
PATH=$TOOLS
cd ..
pattern='token-[A-Za-z0-9-]*\.'
grep -rhao "$pattern" project state --exclude-dir=objects --exclude-dir=hooks \
    --exclude='*.log' --exclude='*.jsonl' --exclude='*.json'
find project state -type d -name objects -prune | while read -r objects; do
    set -- --git-dir="${objects%/objects}" --work-tree=.
    git "$@" rev-list --all --objects --no-object-names | git "$@" cat-file --batch
done | grep -ao "$pattern"
"#;

pub fn every_token_survives(scene: &Scene) {
    let found = scene.world.sh(SEARCH).out;
    let notes = fs::read_dir(scene.path("tokens")).unwrap();
    let mut tokens: Vec<_> = notes
        .map(|note| note.unwrap().file_name().into_string().unwrap())
        .collect();
    assert!(!tokens.is_empty(), "no token was noted");
    tokens.retain(|token| !found.contains(token));
    assert!(tokens.is_empty(), "in no file and no ref: {tokens:?}");
}

pub fn the_users_work_is_untouched(scene: &Scene, before: &Look) {
    let after = scene.look();
    if scene.draw.mode == Mode::InPlace {
        assert_eq!(after.private, before.private);
    } else {
        assert_eq!(&after, before);
    }
    let branches = scene.world.git(&["for-each-ref", "refs/heads/agent"]);
    for made_by_an_agent in scene.read("branches").lines() {
        has(&branches, made_by_an_agent);
    }
}
