//! What must hold for every kind of project. It is one story, since installing is the slow part.

use super::shop::{Kind, REDUCED, Shop, TOTAL};
use crate::support::*;

pub fn only_sound_work_reaches_main(kind: Kind) {
    let shop = Shop::new(kind);

    let dependencies = shop.dependencies();
    broken_work_in_a_worktree_is_not_merged(&shop);
    a_fix_in_a_worktree_is_proven(&shop);
    the_fix_is_not_merged_while_main_relies_on_the_bug(&shop);
    the_fix_is_merged_into_a_main_that_has_moved(&shop);
    dependencies.are_unchanged();

    shop.build();
    let packages = shop.packages();
    a_fix_in_place_is_proven(&shop);
    broken_work_in_place_is_not_committed(&shop);
    packages.are_unchanged_but_for_bytecode();
}

fn broken_work_in_a_worktree_is_not_merged(shop: &Shop) {
    shop.plan(&[&shop.break_label()]);
    let shown = shop.run("--worktree");
    is_refused_by_a_check(shop, &shown);
    shop.world.ralph(&["merge"]);
    lacks(&shop.source_on_main(), "Broken");
}

fn a_fix_in_a_worktree_is_proven(shop: &Shop) {
    shop.plan(&[&shop.fix(TOTAL)]);
    let before = shop.main();
    let shown = shop.run("--worktree");
    shop.is_proven_by_a_new_test(&shown);
    assert_eq!(shop.main(), before);
}

fn the_fix_is_not_merged_while_main_relies_on_the_bug(shop: &Shop) {
    let wrong_answer = TOTAL.right_answer + 1;
    let test = shop.add_test("habit", TOTAL.function, wrong_answer);
    shop.world.sh(&test).exits(0);
    shop.world.commit();
    let before = shop.main();
    let ran = shop.world.ralph(&["merge"]);
    assert_ne!(ran.code, 0, "{}", ran.out);
    has(&(ran.out + &ran.err), "failed (exit status");
    assert_eq!(shop.main(), before);
}

fn the_fix_is_merged_into_a_main_that_has_moved(shop: &Shop) {
    shop.world.git(&["revert", "--no-edit", "HEAD"]);
    shop.world.write("README", "A shop.\n");
    shop.world.commit();
    has(&shop.world.ralph(&["merge"]).exits(0), " passed");
    shop.has_on_main_the_fix_of(TOTAL);
    assert_eq!(shop.world.git(&["status", "--porcelain"]), "");
    let copies = format!("../state/worktrees/{}", shop.world.id());
    assert!(!shop.world.exists(&copies), "{copies} is left");
}

fn a_fix_in_place_is_proven(shop: &Shop) {
    shop.plan(&[&shop.fix(REDUCED)]);
    let shown = shop.run("");
    shop.is_proven_by_a_new_test(&shown);
    shop.has_on_main_the_fix_of(REDUCED);
}

fn broken_work_in_place_is_not_committed(shop: &Shop) {
    shop.plan(&[&shop.break_label()]);
    let shown = shop.run("");
    is_refused_by_a_check(shop, &shown);
    lacks(&shop.source_on_main(), "Broken");
}

/// The check's output has the broken word, so it ran the agent's code.
#[track_caller]
fn is_refused_by_a_check(shop: &Shop, shown: &str) {
    assert_eq!(shop.world.status()["state"], "blocked", "{shown}");
    has(&shop.world.ralph(&["log", "--json"]).exits(0), "Broken");
}
