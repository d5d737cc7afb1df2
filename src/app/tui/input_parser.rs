//! Parses terminal input bytes into key, mouse and paste events.
//!
//! A slow connection can split an escape sequence anywhere, and crossterm would read the fragments
//! as separate keys. Sequences are therefore buffered here and parsed only when complete.

use std::time::{Duration, Instant};

use crossterm::event::{Event, KeyCode, KeyModifiers};

const ESCAPE: u8 = 0x1b;
const BACKSPACE: u8 = 0x7f;
const PASTE_START: &[u8] = b"\x1b[200~";
const PASTE_END: &[u8] = b"\x1b[201~";

/// How long to wait after Esc for the rest of a sequence. A longer delay would be noticeable.
const ESCAPE_TIMEOUT: Duration = Duration::from_millis(120);
/// Maximum delay within a sequence, which allows a few retransmissions on a poor connection.
const SEQUENCE_TIMEOUT: Duration = Duration::from_secs(2);
/// A paste that stalls for this long is assumed to have lost its end marker.
const PASTE_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(super) struct InputParser {
    /// The bytes received so far of an incomplete sequence.
    pending: Vec<u8>,
    last_byte_time: Option<Instant>,
    /// Whether the last byte was an Esc that has already been emitted as a key.
    was_escape: bool,
    /// Whether the last byte was a carriage return, which a line feed may complete.
    was_carriage_return: bool,
}

impl InputParser {
    /// Consumes `bytes` received at `now`, and returns the events that they complete.
    pub fn feed_bytes(&mut self, bytes: &[u8], now: Instant) -> Vec<Event> {
        let mut events = self.flush_expired(now);
        let is_recent = self
            .last_byte_time
            .is_some_and(|last| now < last + SEQUENCE_TIMEOUT);
        // A byte read separately from a preceding Esc is its own key, unless it most likely
        // continues a sequence.
        let may_follow_escape = matches!(bytes, [b'[' | b'O' | BACKSPACE, ..]);
        if std::mem::take(&mut self.was_escape) && is_recent && may_follow_escape {
            self.pending.push(ESCAPE);
        } else if self.pending == [ESCAPE]
            && !may_follow_escape
            && !matches!(bytes, [b'b' | b'd' | b'f', ..])
        {
            self.pending.clear();
            events.push(Event::Key(KeyCode::Esc.into()));
        }
        for &byte in bytes {
            let follows_return = std::mem::replace(&mut self.was_carriage_return, byte == b'\r');
            // CR LF is one Enter. Inside a paste, `pending` is not empty.
            if follows_return && byte == b'\n' && self.pending.is_empty() {
                continue;
            }
            if interrupts_sequence(&self.pending, byte) {
                self.pending.clear();
            }
            self.pending.push(byte);
            if is_complete_sequence(&self.pending) {
                events.extend(parse_sequence(&std::mem::take(&mut self.pending)));
            }
        }
        self.last_byte_time = Some(now);
        events
    }

    /// When to call [`flush_expired`](Self::flush_expired) if no more bytes arrive.
    pub fn deadline(&self) -> Option<Instant> {
        let timeout = match &self.pending[..] {
            [] => return None,
            [ESCAPE] | [ESCAPE, ESCAPE] => ESCAPE_TIMEOUT,
            pending if strip_alt_prefix(pending).starts_with(PASTE_START) => PASTE_TIMEOUT,
            _ => SEQUENCE_TIMEOUT,
        };
        Some(self.last_byte_time? + timeout)
    }

    /// Discards an incomplete sequence whose timeout has passed. Lone Esc bytes are emitted as
    /// keys.
    pub fn flush_expired(&mut self, now: Instant) -> Vec<Event> {
        if self.deadline().is_none_or(|deadline| now < deadline) {
            return Vec::new();
        }
        let pending = std::mem::take(&mut self.pending);
        self.was_escape = pending.iter().all(|&byte| byte == ESCAPE);
        vec![Event::Key(KeyCode::Esc.into()); if self.was_escape { pending.len() } else { 0 }]
    }
}

/// Strips the extra Esc that some terminals send before an arrow key's sequence to mean Alt.
fn strip_alt_prefix(sequence: &[u8]) -> &[u8] {
    if sequence.starts_with(&[ESCAPE, ESCAPE]) {
        &sequence[1..]
    } else {
        sequence
    }
}

/// Whether `byte` cannot continue the `pending` sequence, and so starts a new one.
fn interrupts_sequence(pending: &[u8], byte: u8) -> bool {
    match strip_alt_prefix(pending) {
        paste if paste.starts_with(PASTE_START) => false,
        [ESCAPE, b'[' | b'O', ..] => byte.is_ascii_control() && byte != BACKSPACE,
        [0x80..=0xff, ..] | [ESCAPE, 0x80..=0xff, ..] => byte.is_ascii(),
        _ => false,
    }
}

/// Whether `sequence` is complete under the ECMA-48 grammar and the exceptions that terminals make
/// to it.
fn is_complete_sequence(sequence: &[u8]) -> bool {
    match strip_alt_prefix(sequence) {
        paste if paste.starts_with(PASTE_START) => paste.ends_with(PASTE_END),
        [ESCAPE] | [ESCAPE, b'[' | b'O'] => false,
        // Legacy X10 mouse reports, and the Linux console's function keys.
        [ESCAPE, b'[', b'M', report @ ..] => report.len() == 3,
        [ESCAPE, b'[', b'[', key @ ..] => key.len() == 1,
        // rxvt ends its shifted keys with `$`.
        [ESCAPE, b'[' | b'O', .., last] => matches!(last, b'@'..=b'~' | b'$'),
        [ESCAPE, character @ ..] | character => std::str::from_utf8(character)
            .err()
            .is_none_or(|error| error.error_len().is_some()),
    }
}

/// Parses the bytes of one complete key, mouse or paste sequence. Returns `None` if it is not
/// recognised.
fn parse_sequence(sequence: &[u8]) -> Option<Event> {
    let stripped = strip_alt_prefix(sequence);
    if let Some(pasted) = stripped.strip_prefix(PASTE_START) {
        return Some(Event::Paste(
            String::from_utf8_lossy(pasted.strip_suffix(PASTE_END)?).into(),
        ));
    }
    let normalised = match *stripped {
        [b'\n'] => &[b'\r'][..],
        // In application mode the keypad sends SS3 and the key's ASCII code plus 0x40. `M` is Enter.
        [ESCAPE, b'O', key @ (b'M' | b'j'..=b'y')] => &[key - 0x40],
        _ => stripped,
    };
    let mut event =
        terminput_crossterm::to_crossterm(terminput::Event::parse_from(normalised).ok()??).ok()?;
    if let Event::Key(key) = &mut event {
        key.modifiers.set(
            KeyModifiers::ALT,
            key.modifiers.contains(KeyModifiers::ALT) || stripped != sequence,
        );
        if key.code == KeyCode::Tab && key.modifiers.contains(KeyModifiers::SHIFT) {
            key.code = KeyCode::BackTab;
        }
    }
    Some(event)
}

#[cfg(test)]
mod tests {
    use crossterm::event::{KeyEvent, MouseButton, MouseEvent, MouseEventKind};

    use super::*;

    /// Returns the events parsed from `chunks` that arrive `interval` apart.
    fn parse_chunks(chunks: &[&[u8]], interval: Duration) -> Vec<Event> {
        let mut parser = InputParser::default();
        let mut now = Instant::now();
        let mut events = Vec::new();
        for chunk in chunks {
            now += interval;
            events.extend(parser.feed_bytes(chunk, now));
        }
        events.extend(parser.flush_expired(now + PASTE_TIMEOUT));
        events
    }

    fn key_event(code: KeyCode) -> Event {
        Event::Key(code.into())
    }

    fn alt_key_event(code: KeyCode) -> Event {
        Event::Key(KeyEvent::new(code, KeyModifiers::ALT))
    }

    #[test]
    fn split_sequence_parses_to_the_same_event_at_every_offset() {
        let kind = MouseEventKind::Down(MouseButton::Left);
        let click = Event::Mouse(MouseEvent {
            kind,
            column: 11,
            row: 4,
            modifiers: KeyModifiers::NONE,
        });
        let cases: [(&[u8], Event); 10] = [
            (b"\x1b[A", key_event(KeyCode::Up)),
            (b"\x1b[6~", key_event(KeyCode::PageDown)),
            (b"\x1bOP", key_event(KeyCode::F(1))),
            (b"\x1b[[B", key_event(KeyCode::F(2))),
            (
                b"\x1b[Z",
                Event::Key(KeyEvent::new(KeyCode::BackTab, KeyModifiers::SHIFT)),
            ),
            (b"\x1b[<0;12;5M", click.clone()),
            (b"\x1b[M ,%", click),
            (b"\x1b\x7f", alt_key_event(KeyCode::Backspace)),
            ("ł".as_bytes(), key_event(KeyCode::Char('ł'))),
            (
                b"\x1b[200~d\x1b[3~\rq\x1b[201~",
                Event::Paste("d\x1b[3~\rq".into()),
            ),
        ];
        for (bytes, event) in cases {
            for split in 1..bytes.len() {
                let (front, back) = bytes.split_at(split);
                assert_eq!(
                    parse_chunks(&[front, back], ESCAPE_TIMEOUT / 2),
                    std::slice::from_ref(&event)
                );
                // After a long delay the Esc has been emitted, but the remaining bytes still form
                // one event.
                let mut late = parse_chunks(&[front, back], SEQUENCE_TIMEOUT / 2);
                late.retain(|event| *event != key_event(KeyCode::Esc));
                assert_eq!(late, std::slice::from_ref(&event));
            }
        }
    }

    #[test]
    fn line_feed_and_keypad_enter_are_one_enter_key() {
        for bytes in [&b"\r"[..], b"\n", b"\r\n", b"\x1bOM"] {
            assert_eq!(
                parse_chunks(&[bytes], Duration::ZERO),
                [key_event(KeyCode::Enter)]
            );
        }
        assert_eq!(
            parse_chunks(&[b"\x1bOk\x1bOq"], Duration::ZERO),
            [key_event(KeyCode::Char('+')), key_event(KeyCode::Char('1'))]
        );
    }

    #[test]
    fn alt_chords_parse_as_one_key_and_lone_esc_stays_separate() {
        let short_interval = Duration::from_millis(5);
        assert_eq!(
            parse_chunks(&[b"\x1bf\x1b\x1b[C"], short_interval),
            [
                alt_key_event(KeyCode::Char('f')),
                alt_key_event(KeyCode::Right)
            ]
        );
        assert_eq!(
            parse_chunks(&[b"\x1b", b"q"], short_interval),
            [key_event(KeyCode::Esc), key_event(KeyCode::Char('q'))]
        );
        assert_eq!(
            parse_chunks(&[b"\x1b\x1b"], short_interval),
            [key_event(KeyCode::Esc), key_event(KeyCode::Esc)]
        );
        assert_eq!(
            parse_chunks(&[b"\x1b[\r\xe9n"], short_interval),
            [key_event(KeyCode::Enter), key_event(KeyCode::Char('n'))]
        );
    }
}
