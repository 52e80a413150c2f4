//! Commits that git signs with the real `ssh-keygen`.

use crate::support::*;

const SIGN: &str = "ssh-keygen -q -t ed25519 -N '' -f $HOME/key && git config gpg.format ssh &&
    git config user.signingKey $HOME/key && git config commit.gpgSign true";

#[test]
fn commits_are_signed_where_the_user_signs() {
    for mode in ["", "--worktree", "--jobs 2"] {
        let world = World::new();
        world.write("plan.md", "- [ ] T1 One\n- [ ] T2 Two (after: T1)\n");
        world.commit();
        let work = format!("touch $RALPH_TASK_ID; echo '{DONE}'");
        world.script("../bin/agent", &work);
        world.sh(SIGN).exits(0);
        let start = world.git(&["rev-parse", "HEAD"]);
        let line = format!("ralph run --plan plan.md --agent agent {mode}");
        world.sh(&line).exits(0);
        let status = world.status();
        let range = format!("{start}..{}", status["branch"].as_str().unwrap());
        let log = world.git(&["log", "--format=raw", &range]);
        assert_eq!(log.matches("\ngpgsig ").count(), 2, "{log}");
    }
}
