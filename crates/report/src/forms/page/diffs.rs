//! Diffs cut to the room that the page has for them.

use serde::Serialize;

/// No one reads more of one file's diff than this many bytes.
const LARGEST: usize = 200_000;
const LONGEST_LINE: usize = 1_000;
/// The most that the template puts around a block, and that escaping makes of a character.
const BLOCK_MARKUP: usize = 32;
const LONGEST_ESCAPE: usize = "&quot;".len();

#[derive(Debug, Default, Serialize)]
pub struct CutDiff {
    pub blocks: Vec<Block>,
    pub lines_left_out: usize,
}

/// Neighbouring lines of one kind.
#[derive(Debug, Serialize)]
pub struct Block {
    kind: LineKind,
    text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
enum LineKind {
    Hunk,
    Added,
    Removed,
    Same,
}

/// Each of `diffs`, so that together they add at most `room` bytes to the page. Each gets an equal
/// share, and what the small ones do not need goes to the large.
pub fn fit(diffs: &[&str], mut room: usize) -> Vec<CutDiff> {
    let mut smallest_first: Vec<usize> = (0..diffs.len()).collect();
    smallest_first.sort_by_key(|&place| diffs[place].len());
    let mut fitted: Vec<_> = diffs.iter().map(|_| CutDiff::default()).collect();
    for (served, place) in smallest_first.into_iter().enumerate() {
        let share = room / (diffs.len() - served);
        room -= fitted[place].fill(diffs[place], share.min(LARGEST));
    }
    fitted
}

impl CutDiff {
    /// Returns how many bytes of `room` it took.
    fn fill(&mut self, hunks: &str, room: usize) -> usize {
        let mut taken = 0;
        let mut lines = hunks.lines();
        while let Some(line) = lines.next() {
            let kind = LineKind::of(line);
            let line = text::printable(&text::clip(line, LONGEST_LINE)).into_owned() + "\n";
            let is_new_block = self.blocks.last().is_none_or(|block| block.kind != kind);
            let size = escaped_size(&line) + if is_new_block { BLOCK_MARKUP } else { 0 };
            if taken + size > room {
                self.lines_left_out = 1 + lines.count();
                break;
            }
            taken += size;
            match self.blocks.last_mut() {
                Some(block) if !is_new_block => block.text += &line,
                _ => self.blocks.push(Block { kind, text: line }),
            }
        }
        taken
    }
}

impl LineKind {
    fn of(line: &str) -> Self {
        match line.as_bytes().first() {
            Some(b'@') => Self::Hunk,
            Some(b'+') => Self::Added,
            Some(b'-') => Self::Removed,
            _ => Self::Same,
        }
    }
}

fn escaped_size(text: &str) -> usize {
    let is_escaped = |byte| matches!(byte, b'<' | b'>' | b'&' | b'"' | b'\'' | b'/');
    text.bytes().map(|byte| if is_escaped(byte) { LONGEST_ESCAPE } else { 1 }).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_diff_does_not_crowd_out_a_small_one() {
        let large = "+123456789\n".repeat(1_000);
        let fitted = fit(&[&large, "@@ -1 +1 @@\r\n-a\r\n+b\r\n"], 1_000);
        assert_eq!(fitted[0].lines_left_out, 923);
        assert_eq!(fitted[1].lines_left_out, 0);
        let texts: Vec<_> = fitted[1].blocks.iter().map(|block| block.text.as_str()).collect();
        assert_eq!(texts, ["@@ -1 +1 @@\n", "-a\n", "+b\n"]);
    }
}
