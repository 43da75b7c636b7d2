//! Where the network cuts a stream makes no difference.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

use super::protocols::WIRES;
use super::server::{finish, piece, text};
use crate::chat::Chat;
use crate::protocol::{Answer, Protocol};
use crate::reader::{BadBody, Reader};
use crate::{Ending, Progress, read_body};

fn read<'a>(chunks: impl IntoIterator<Item = &'a [u8]>) -> Result<(Answer, Vec<Progress>), BadBody> {
    let mut shown = Vec::new();
    let mut reader = Reader::new(Chat.assembler());
    for chunk in chunks {
        reader.push(chunk, &mut |progress| shown.push(progress))?;
    }
    Ok((reader.finish(&mut |progress| shown.push(progress))?, shown))
}

fn cut<'a>(bytes: &'a [u8], at: &[Index]) -> Vec<&'a [u8]> {
    let mut ends: Vec<_> = at.iter().map(|at| at.index(bytes.len() + 1)).chain([0, bytes.len()]).collect();
    ends.sort();
    ends.windows(2).map(|pair| &bytes[pair[0]..pair[1]]).collect()
}

#[test]
fn split_characters_comments_and_crlf_give_the_same_text() {
    let event = "data: {\"choices\":\r\ndata:[{\"delta\":{\"content\":\"añ你😀\"}}]}";
    let stream = format!("\u{feff}: hello\r\n\r\nevent: chunk\r\n{event}\r\n\r\ndata: ping\r\n\r\ndata: [DONE]");

    assert_eq!(read(stream.as_bytes().chunks(1)).unwrap().0.reply.text, "añ你😀");
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_chunking_gives_what_was_sent(
        words in vec(vec(any::<char>(), 0..8).prop_map(String::from_iter), 0..8),
        gap in select(vec!["\n\n", "\r\n\r\n", "\r\r", "\n", "\n: keep-alive\n\n"]),
        cuts in vec(any::<Index>(), 0..60),
    ) {
        let mut events = vec![piece(0, Some("a"), Some("write"), "{\"n\":")];
        events.extend(words.iter().map(|word| text(word)));
        events.extend([piece(0, None, None, "\"é\"}"), finish("tool_calls")]);
        let stream: String = events.iter().map(|event| format!("data: {event}{gap}")).collect();

        let (answer, shown) = read(cut(stream.as_bytes(), &cuts)).unwrap();

        prop_assert_eq!(&answer.reply.text, &words.concat());
        prop_assert_eq!(&answer.reply.calls[0].arguments, "{\"n\":\"é\"}");
        prop_assert_eq!(Ok((answer, shown)), read([stream.as_bytes()]));
    }

    #[test]
    fn any_chunking_gives_what_was_sent_in_the_other_protocols_too(
        wire in select(&WIRES[..]),
        words in vec(vec(any::<char>(), 0..8).prop_map(String::from_iter), 0..8),
        gap in select(vec!["\n\n", "\r\n\r\n", "\n\n: keep-alive\n\n"]),
        cuts in vec(any::<Index>(), 0..60),
    ) {
        let mut events: Vec<_> = words.iter().flat_map(|word| wire.text(word)).collect();
        events.extend(wire.call(Some("a"), &["{\"n\":".into(), "\"é\"}".into()]));
        events.extend(wire.end(Ending::Complete));
        let stream: String = events.iter().map(|event| format!("event: {}\ndata: {event}{gap}", event["type"])).collect();

        let done = read_body(wire.api(), cut(stream.as_bytes(), &cuts)).unwrap();

        prop_assert_eq!(&done.reply.text, &words.concat());
        prop_assert_eq!(&done.reply.calls[0].arguments, "{\"n\":\"é\"}");
        prop_assert_eq!(Ok(done), read_body(wire.api(), [stream.as_bytes()]));
    }

    #[test]
    fn any_chunking_of_nonsense_gives_the_same_outcome(
        parts in vec(select(vec![
            &b"data: "[..], b"\n", b"\r", b" ", b":", b"{", b"}", b"<", b"[DONE]", b"error: ", b"\xEF\xBB\xBF", b"\xFF",
            b"\\ud800", b"data: {\"choices\":[{\"delta\":{\"content\":\"x\"}}]}\n",
        ]), 0..12),
        cuts in vec(any::<Index>(), 0..12),
    ) {
        let bytes = parts.concat();
        prop_assert_eq!(read(cut(&bytes, &cuts)), read([&bytes[..]]));
    }
}

#[test]
fn an_absurd_count_of_tokens_is_no_count() {
    let body = |output: u64| {
        let choice = r#"{"message":{"content":"a"},"finish_reason":"stop"}"#;
        format!(r#"{{"choices":[{choice}],"usage":{{"prompt_tokens":9,"completion_tokens":{output}}}}}"#)
    };
    let total = |output| read([body(output).as_bytes()]).unwrap().0.usage.map(|usage| usage.total());
    assert_eq!([total(2), total(u32::MAX.into()), total(u64::MAX)], [Some(11), None, None]);
}

#[test]
fn a_reply_too_deep_to_be_read_from_the_log_is_garbled() {
    let event = |depth: usize| {
        let details = format!(r#"[{{"a":{}{}}}]"#, "[".repeat(depth), "]".repeat(depth));
        format!(
            "data: {{\"choices\":[{{\"delta\":{{\"reasoning_details\":{details}}},\"finish_reason\":\"stop\"}}]}}\n\n"
        )
    };
    assert!(read([event(90).as_bytes()]).is_ok());
    assert_eq!(read([event(121).as_bytes()]).err(), Some(BadBody::Garbled));
}
