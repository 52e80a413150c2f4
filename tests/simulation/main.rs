//! A seed draws a repository, a workspace mode, an agent's misdeeds and some power cuts. Whatever it
//! draws, nothing may be lost, what lands must be what was judged, and the run must end.
//!
//! `RALPH_TEST_SEEDS=1-1000 cargo test --test simulation` runs a range of seeds, and
//! `RALPH_TEST_SEEDS=7` one. The folder of a seed that fails is then kept.

#![cfg(unix)]

#[path = "../support/mod.rs"]
mod support;

mod bounds;
mod draw;
mod landed;
mod losses;
mod person;
mod scene;

use std::ops::RangeInclusive;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Mutex;

use self::draw::Draw;
use self::scene::Scene;

const USUAL_SEEDS: RangeInclusive<u64> = 1..=8;
const THREADS: usize = 2;

fn chosen_seeds() -> Option<RangeInclusive<u64>> {
    let text = std::env::var("RALPH_TEST_SEEDS").ok()?;
    let (first, last) = text.split_once('-').unwrap_or((&text, &text));
    let number = |word: &str| word.parse().expect("RALPH_TEST_SEEDS is N or FIRST-LAST");
    Some(number(first)..=number(last))
}

fn passes(seed: u64) -> bool {
    let draw = Draw::from_seed(seed);
    let mut scene = Scene::new(&draw);
    let played = panic::catch_unwind(AssertUnwindSafe(|| {
        scene.build();
        let before = scene.look();
        let ending = person::see_it_through(&scene);
        losses::every_token_survives(&scene);
        losses::the_users_work_is_untouched(&scene, &before);
        landed::the_branch_holds_what_was_judged(&scene, &before, ending);
        bounds::the_run_ended_as_it_had_to(&scene, ending);
    }));
    if played.is_err() {
        eprintln!("seed {seed} failed: {draw:?}\n{}", scene.read("screen"));
        if chosen_seeds().is_some() {
            eprintln!("seed {seed} is kept in {}", scene.world.keep().display());
        }
    }
    played.is_ok()
}

#[test]
fn whatever_is_drawn_nothing_is_lost_what_lands_was_judged_and_the_run_ends() {
    let seeds = chosen_seeds().unwrap_or(USUAL_SEEDS);
    assert!(!seeds.is_empty(), "the range of seeds is empty");
    let waiting = Mutex::new(seeds);
    let next = || waiting.lock().unwrap().next();
    let failed = Mutex::new(Vec::new());
    std::thread::scope(|scope| {
        for _ in 0..THREADS {
            scope.spawn(|| {
                while let Some(seed) = next() {
                    if passes(seed) {
                        eprintln!("seed {seed} passed");
                    } else {
                        failed.lock().unwrap().push(seed);
                    }
                }
            });
        }
    });
    let failed = failed.into_inner().unwrap();
    assert!(failed.is_empty(), "these seeds failed: {failed:?}");
}
