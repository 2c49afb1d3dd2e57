//! A child's output, bounded: runners put errors at the start and the summary at the end, so the
//! middle goes.

use std::collections::VecDeque;

const KEPT_AT_EACH_END: usize = 8 << 20;

#[derive(Default)]
pub struct Capture {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    pub dropped: usize,
}

impl Capture {
    pub fn push(&mut self, bytes: &[u8]) {
        let (head, tail) = bytes.split_at(bytes.len().min(KEPT_AT_EACH_END - self.head.len()));
        self.head.extend(head);
        self.tail.extend(tail);
        let excess = self.tail.len().saturating_sub(KEPT_AT_EACH_END);
        self.tail.drain(..excess);
        self.dropped += excess;
    }

    pub fn into_text(mut self) -> String {
        if self.dropped > 0 {
            self.head.extend(format!("\n{}\n", text::cut_mark(self.dropped)).bytes());
        }
        self.head.extend(self.tail);
        String::from_utf8_lossy(&self.head).into_owned()
    }
}
