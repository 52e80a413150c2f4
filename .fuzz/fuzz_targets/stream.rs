#![no_main]

use ralph::agent::Decoder;
use ralph::agent::claude::stream::Stream;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // Where the pipe happens to split the bytes makes no difference.
    let [whole, pieces] = [usize::MAX, 7].map(|size| {
        let mut stream = Stream::default();
        for piece in bytes.chunks(size) {
            stream.feed(piece, Default::default());
        }
        stream
    });
    assert_eq!(
        (whole.spend(), &whole.outcome),
        (pieces.spend(), &pieces.outcome)
    );
    assert!(whole.spend().charged() >= 0.0);
});
