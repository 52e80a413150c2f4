#![no_main]

use ralph::agent::calls::Calls;
use ralph::agent::claude::transcript::Transcript;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (mut transcript, mut calls) = (Transcript::default(), Calls::default());
    for line in bytes.split(|&byte| byte == b'\n') {
        let before = transcript.tokens();
        transcript.take(line, Some("turn"), Some(&mut calls));
        assert!(transcript.tokens() >= before);
    }
});
