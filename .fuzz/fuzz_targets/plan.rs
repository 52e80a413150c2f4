#![no_main]

use ralph::judge::goals::{Goals, Ids};
use ralph::plan::{Format, Mark, Plan, Reading};

libfuzzer_sys::fuzz_target!(|text: &str| {
    for (path, reading) in [
        ("plan.md", Reading::Original),
        ("plan.md", Reading::Undecided),
        (".kiro/tasks.md", Reading::Headings),
        ("prd.json", Reading::Undecided),
        ("sprint.yaml", Reading::Undecided),
    ] {
        let format = Format::of(path.as_ref(), reading);
        let Ok(plan) = Plan::parse(text.into(), format) else {
            continue;
        };
        let format = plan.format;
        let ids = |plan: &Plan| {
            plan.tasks
                .iter()
                .map(|task| task.id.clone())
                .collect::<Vec<_>>()
        };
        let ticked =
            Plan::parse(plan.ticked(true, |_| true), format).expect("a ticked plan can be read");
        assert_eq!(ids(&ticked), ids(&plan));
        assert!(ticked.tasks.iter().all(|task| task.status == Mark::Done));
        // ralph's own ticks are never damage.
        let dropped = Goals::of(&plan).dropped(&ticked, &Ids::new(), &Ids::new());
        assert_eq!(dropped, [""; 0]);
        // A backlog must be able to get past any task that it hands out.
        if let Some(task) = plan.ready().first().filter(|task| task.unfinished()) {
            plan.source(task);
            let blocked =
                Plan::parse(plan.blocked(task, "why"), format).expect("a blocked plan can be read");
            assert!(
                blocked
                    .task(&task.id)
                    .is_some_and(|task| task.status == Mark::Blocked)
            );
        }
    }
});
