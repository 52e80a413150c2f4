#![no_main]

use ralph::judge::tally;

libfuzzer_sys::fuzz_target!(|output: &str| {
    let Some(tally) = tally::read(output) else {
        return;
    };
    assert!(tally.passed_names.is_disjoint(&tally.failed_names));
    assert!(tally.failed > 0 || tally.failed_names.is_empty());
});
