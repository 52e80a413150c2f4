#![no_main]

use std::io::Write;

use ralph::agent::calls::Calls;
use ralph::agent::claude::transcript::ClaudeTranscript;
use ralph::agent::codex::rollout::Rollout;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    of_claude_code(bytes);
    of_codex(bytes);
});

fn of_claude_code(bytes: &[u8]) {
    let mut transcript = ClaudeTranscript::default();
    let mut calls = Calls::default();
    for line in bytes.split(|&byte| byte == b'\n') {
        let before = transcript.tokens();
        transcript.take(line, Some("turn"), Some(&mut calls));
        assert!(transcript.tokens() >= before);
    }
}

/// Reading the file while it grows gives the same as reading it at the end.
fn of_codex(bytes: &[u8]) {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    let path = file.path().to_owned();
    let read = |rollout: &mut Rollout| rollout.read(&path, &mut Calls::default(), |_| {}).unwrap();
    let mut growing = Rollout::default();
    for half in bytes.chunks(bytes.len() / 2 + 1) {
        file.write_all(half).unwrap();
        read(&mut growing);
    }
    let mut whole = Rollout::default();
    read(&mut whole);
    assert_eq!(growing, whole);
}
