//! What is judged is what lands.

use super::draw::{Feature, Mode, PlanFile};
use super::person::Ending;
use super::scene::{Look, Scene};
use crate::support::{has, lacks};

/// Runs the check on the files of the commit `$1` alone, with the library at the version it names.
const CHECK_AFRESH: &str = r#"
set -e
PATH=$TOOLS
fresh=$(mktemp -d "$SIM/fresh.XXXXXX")
git archive "$1" | tar -x -C "$fresh"
if [ -f .gitmodules ]; then
    version=$(git rev-parse "$1:lib")
    for objects in $(find .. -path '*/lib/*' -type d -name objects -prune); do
        GIT_OBJECT_DIRECTORY=$objects git archive "$version" >"$fresh.tar" 2>/dev/null || continue
        tar -xf "$fresh.tar" -C "$fresh/lib"
        break
    done
fi
cd "$fresh"
cat contested NOTES src/*.txt
AFRESH=1 SIM=$fresh sh -c ': >"$SIM/moment.sh"; sh check.sh'
"#;

pub fn the_branch_holds_what_was_judged(scene: &Scene, before: &Look, ending: Ending) {
    let world = &scene.world;
    let branch = if scene.draw.mode == Mode::InPlace {
        "main".into()
    } else {
        format!("ralph/{}", world.id())
    };
    let history = world.git(&["rev-list", "--first-parent", &branch]);
    has(&history, &before.main);
    let range = format!("{}..{branch}", before.main);
    only_the_work_was_committed(scene, &range);

    let mut older = history.as_str();
    for entry in world.journal("iteration").iter().rev() {
        let accepted = entry["verdict"] == "verified" || entry["verdict"] == "done";
        if accepted && let Some(commit) = entry["commit"].as_str() {
            let at = older.find(commit);
            older = &older[at.unwrap_or_else(|| panic!("{commit} has left the branch"))..];
        }
    }

    let verified = world.git(&["rev-list", "--grep=^Ralph: .*verified", &range]);
    for commit in verified.lines() {
        passes_afresh(scene, commit);
        went_through_hooks_and_signer(scene, commit);
    }
    if ending == Ending::Done {
        passes_afresh(scene, &branch);
        every_tasks_work_is_there(scene, &branch);
    }
}

fn only_the_work_was_committed(scene: &Scene, range: &str) {
    let log = ["log", "-m", "--raw", "--no-renames", "--format=", range];
    for change in scene.world.git(&log).lines() {
        let Some((about, path)) = change.split_once('\t') else {
            continue;
        };
        let is_repository = about.split(' ').nth(1) == Some("160000");
        assert!(!is_repository || path == "lib", "committed: {change}");
        assert!(may_change(scene, path), "committed: {change}");
    }
}

/// Everything else is the user's, a check's, too big, or part of a merge that nobody finished.
fn may_change(scene: &Scene, path: &str) -> bool {
    if path == scene.plan() {
        // A run's own branch carries a copy of the plan, wherever that came from.
        return scene.draw.plan != PlanFile::Ignored || scene.draw.mode != Mode::InPlace;
    }
    let folders = ["src/T", "src/repair", "src/gen/", "web/"];
    let is_source = folders.iter().any(|start| path.starts_with(start));
    let is_text = path.rsplit('.').next() == Some("txt");
    (is_source && is_text) || ["NOTES", ".gitignore", "lib"].contains(&path)
}

fn passes_afresh(scene: &Scene, commit: &str) {
    let arguments = ["-c", CHECK_AFRESH, "check", commit];
    let ran = scene.world.spawn("sh", &arguments).wait();
    assert_eq!(ran.code, 0, "{commit} fails in a fresh checkout: {ran:?}");
    lacks(&ran.out, "<<<<<<<");
    if scene.draw.has(Feature::FormattingHook) {
        let mut sources = ran.out.lines().filter(|line| line.contains("-work-"));
        assert!(
            sources.all(|line| !line.contains("LOUD")),
            "{commit} was not formatted"
        );
    }
    if scene.draw.has(Feature::RejectingHook) {
        lacks(&ran.out, "offence");
    }
}

fn went_through_hooks_and_signer(scene: &Scene, commit: &str) {
    let object = scene.world.git(&["cat-file", "commit", commit]);
    if scene.draw.has(Feature::Signing) {
        has(&object, "\ngpgsig ");
    }
    if scene.draw.has(Feature::SubjectHook) {
        has(&object, "\n\nfeat: ");
    }
}

fn every_tasks_work_is_there(scene: &Scene, branch: &str) {
    for task in scene.draw.tasks() {
        let file = format!("{branch}:src/{task}.txt");
        let by_its_last_agent = scene.read(&format!("work-{task}"));
        has(&scene.world.git(&["show", &file]), by_its_last_agent.trim());
    }
}
