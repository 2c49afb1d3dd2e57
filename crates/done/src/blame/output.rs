//! Comparing two outputs that no runner's rules explain, less what varies from run to run.

use std::collections::{BTreeMap, HashSet};

/// A number before one of these is a measurement.
const UNITS: &str = "b kb kib mb mib gb gib bytes hz khz mhz us µs ns ms s sec secs second \
    seconds min mins minutes";
const PASS_WORDS: &str = "ok pass passed passes passing success successful succeeded ✓ ✔";
/// Of the lines in which two runs differ, only so many are paired up.
const MOST_PAIRED: usize = 300;
const ANY: &str = "#";

type Words = Vec<String>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Difference {
    None,
    /// Lines are gone, or the new ones speak of passes. That may be progress, or may hide a break.
    Unclear,
    NewLines,
}

/// What differed between two runs on the same files.
#[derive(Default)]
pub struct Noise {
    /// Lines with `None` for each word that varied.
    shapes: Vec<Vec<Option<String>>>,
    /// Lines that only one of the runs had.
    strays: HashSet<Words>,
}

impl Noise {
    pub fn between(first: &str, second: &str) -> Self {
        let plain = Self::default();
        let [first, second] = [first, second].map(|output| plain.count_lines(output));
        let mut unpaired = surplus(&second, &first);
        let mut noise = Self::default();
        for line in surplus(&first, &second).into_iter().take(MOST_PAIRED) {
            let candidates = unpaired.iter().take(MOST_PAIRED).enumerate();
            let shapes = candidates.filter_map(|(at, other)| Some((at, shape_of(line, other)?)));
            match shapes.max_by_key(|(_, shape)| shape.iter().flatten().count()) {
                Some((at, shape)) => {
                    unpaired.remove(at);
                    noise.shapes.push(shape);
                }
                None => _ = noise.strays.insert(line.clone()),
            }
        }
        noise.strays.extend(unpaired.into_iter().cloned());
        noise
    }

    /// The order of lines does not count.
    pub fn difference(&self, before: &str, now: &str) -> Difference {
        let [before, now] = [before, now].map(|output| self.count_lines(output));
        if before == now {
            Difference::None
        } else if surplus(&now, &before).into_iter().all(speaks_of_passes) {
            Difference::Unclear
        } else {
            Difference::NewLines
        }
    }

    /// The lines that `now` has and `before` lacks, as they were printed.
    pub fn new_lines<'a>(&self, before: &str, now: &'a str) -> Vec<&'a str> {
        let counts = [now, before].map(|output| self.count_lines(output));
        let new: HashSet<_> = surplus(&counts[0], &counts[1]).into_iter().collect();
        now.lines().filter(|line| new.contains(&self.masked(words_of(line)))).collect()
    }

    fn count_lines(&self, output: &str) -> BTreeMap<Words, usize> {
        let mut counts = BTreeMap::new();
        let lines = output.lines().map(words_of);
        for line in lines.filter(|line| !line.is_empty() && !self.strays.contains(line)) {
            *counts.entry(self.masked(line)).or_insert(0) += 1;
        }
        counts
    }

    fn masked(&self, line: Words) -> Words {
        let fits = |shape: &&Vec<Option<String>>| {
            let mut pairs = shape.iter().zip(&line);
            shape.len() == line.len()
                && pairs.all(|(fixed, word)| fixed.as_ref().is_none_or(|fixed| fixed == word))
        };
        match self.shapes.iter().find(fits) {
            Some(shape) => shape.iter().map(|word| word.as_deref().unwrap_or(ANY).into()).collect(),
            None => line,
        }
    }
}

fn words_of(line: &str) -> Words {
    let line = runners::normalize(line);
    let words = line.split(|c: char| c.is_whitespace() || ",;=()[]".contains(c));
    let mut words: Words = words.filter(|word| !word.is_empty()).map(str::to_owned).collect();
    for at in 0..words.len() {
        let word = &words[at];
        let unit = word.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
        let next = words.get(at + 1).map_or("", String::as_str);
        if unit.len() < word.len() && is_unit(if unit.is_empty() { next } else { unit }) {
            words[at] = ANY.into();
        }
    }
    words
}

fn is_unit(word: &str) -> bool {
    let word = word.trim_end_matches(['.', ':']).to_lowercase();
    ["/s", "/sec", "/second", "/op"].iter().any(|per| word.ends_with(per))
        || text::listed(UNITS, &word)
}

/// The lines of which `these` has more than `those`.
fn surplus<'a>(
    these: &'a BTreeMap<Words, usize>,
    those: &BTreeMap<Words, usize>,
) -> Vec<&'a Words> {
    let more = these.iter().filter(|(line, count)| those.get(*line).unwrap_or(&0) < count);
    more.map(|(line, _)| line).collect()
}

/// What two lines have in common, if they are the same line of two runs: they differ only in
/// numbers, or in fewer than half of their words.
fn shape_of(first: &Words, second: &Words) -> Option<Vec<Option<String>>> {
    let pairs = || first.iter().zip(second);
    let differing: Vec<_> = pairs().filter(|(a, b)| a != b).collect();
    let is_number = |word: &str| word == ANY || word.contains(|c: char| c.is_ascii_digit());
    let are_numbers = differing.iter().all(|(a, b)| is_number(a) && is_number(b));
    let is_same_line =
        first.len() == second.len() && (are_numbers || differing.len() * 2 < first.len());
    is_same_line.then(|| pairs().map(|(a, b)| (a == b).then(|| a.clone())).collect())
}

fn speaks_of_passes(line: &Words) -> bool {
    let bare = |word: &String| word.trim_matches(|c: char| c.is_ascii_punctuation()).to_lowercase();
    let words: Vec<_> = line.iter().map(bare).collect();
    words.iter().any(|word| text::listed(PASS_WORDS, word))
        && !words.iter().any(|word| word == "not")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn difference(before: &str, now: &str) -> Difference {
        Noise::default().difference(before, now)
    }

    #[test]
    fn times_rates_addresses_and_order_do_not_count() {
        let before = "a WRONG <X at 0x7fea77682990>\nb ok\n812.5 checks/s in 0.3s, 14 MB\n";
        let now = "b ok\r\na WRONG <X at 0x7f42ad881d50>\r\n\r\n77 checks/s in 2.1s, 9 MB\r\n";
        assert_eq!(difference(before, now), Difference::None);
    }

    #[test]
    fn a_new_or_changed_complaint_counts_wherever_it_stands() {
        let filler = "line\n".repeat(100);
        let before = format!("add ok\n{filler}fare is 500\n");
        for now in [format!("add WRONG\n{filler}fare is 500\n"), before.replace("500", "0")] {
            assert_eq!(difference(&before, &now), Difference::NewLines);
        }
        assert_eq!(difference("a ok\n", "a not ok\n"), Difference::NewLines);
    }

    #[test]
    fn more_passes_or_fewer_lines_prove_nothing() {
        let before = "a ok\nb WRONG\n";
        assert_eq!(difference(before, "a ok\nb WRONG\nc ok\n"), Difference::Unclear);
        assert_eq!(difference(before, "b WRONG\n"), Difference::Unclear);
    }

    #[test]
    fn two_runs_show_which_words_vary_and_the_rest_still_counts() {
        let run = |got: u32, load: u32, host: &str| {
            format!("got {got} under load {load}\nrunning on worker {host}\n")
        };
        let noise = Noise::between(&(run(3, 11, "ash") + "warming up\n"), &run(3, 12, "elm"));
        let now = run(3, 12, "elm");
        assert_eq!(difference(&run(3, 90, "oak"), &now), Difference::NewLines);
        assert_eq!(noise.difference(&(run(3, 90, "oak") + "warming up\n"), &now), Difference::None);
        assert_eq!(noise.difference(&run(4, 90, "oak"), &now), Difference::NewLines);
    }
}
