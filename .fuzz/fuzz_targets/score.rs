#![no_main]

use ralph::judge::score::reading;

libfuzzer_sys::fuzz_target!(|output: &str| {
    let Ok(score) = reading::read(output) else {
        return;
    };
    // A score that is no number would win or lose every comparison.
    assert!(score.value.is_finite());
    assert_eq!(score.in_unit(&score.unit), Ok(score.value));
});
