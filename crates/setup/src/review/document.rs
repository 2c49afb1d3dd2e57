//! Changing the checks in a config's text, with every other byte left as the person wrote it.
//! A TOML editor would not do: it rewrites line ends, and moves or drops the comments of a table.

use std::ops::Range;

use anyhow::{Context, Result};
use config::Check;
use toml::de::{DeTable, DeValue};

use super::baseline::{self, Key};
use crate::detect::{Detected, Found, toml_string};
use crate::stamp;

const BOM: &str = "\u{feff}";

pub struct Document {
    bom: &'static str,
    text: String,
    newline: &'static str,
    was_unedited: bool,
}

/// Where a table stands in the text.
struct Table {
    /// Of its heading, or of its opening brace.
    start: usize,
    pairs: Vec<Pair>,
}

struct Pair {
    key: String,
    start: usize,
    value: Range<usize>,
    text: Option<String>,
}

impl Table {
    fn of(start: usize, table: &DeTable) -> Self {
        let pairs = table.iter().map(|(key, value)| Pair {
            key: key.get_ref().to_lowercase(),
            start: key.span().start,
            value: value.span(),
            text: value.get_ref().as_str().map(String::from),
        });
        let mut pairs: Vec<_> = pairs.collect();
        pairs.sort_by_key(|pair| pair.start);
        Self { start, pairs }
    }

    fn get(&self, key: &str) -> Option<&Pair> {
        self.pairs.iter().find(|pair| pair.key == key)
    }

    fn end(&self) -> usize {
        self.pairs.last().map_or(self.start, |pair| pair.value.end)
    }
}

impl Document {
    pub fn new(text: &str) -> Self {
        Self {
            bom: if text.starts_with(BOM) { BOM } else { "" },
            text: text.strip_prefix(BOM).unwrap_or(text).to_owned(),
            newline: if text.contains("\r\n") { "\r\n" } else { "\n" },
            was_unedited: stamp::is_unedited(text),
        }
    }

    /// A file that only we have written stays marked as such.
    pub fn finish(mut self, baseline: &str) -> String {
        match self.line_where(baseline::is_line) {
            Some(old) => self.replace(old, &format!("{baseline}\n")),
            None => self.insert_paragraph(self.footer_start(), &format!("{baseline}\n")),
        }
        if self.was_unedited
            && let Some(old) = self.line_where(stamp::is_stamp)
        {
            self.replace(old, "");
            let stamped = stamp::stamped(config::CONFIG_FILE, &stamp::plain(&self.text));
            self.replace(0..self.text.len(), &stamped);
        }
        format!("{}{}", self.bom, self.text)
    }

    /// Whether the checks are written as `check = [{ … }]`, where we only ever add one.
    pub fn has_inline_checks(&self) -> bool {
        self.inline_list().is_some()
    }

    pub fn add(&mut self, found: &Found) {
        let stale = self.switched_off(&found.check.name).or_else(|| {
            let none_found = Detected::default().to_toml().replace('\n', self.newline);
            self.text.find(&none_found).map(|start| start..start + none_found.len())
        });
        match (self.inline_list(), found.configured(), stale) {
            (Some(list), Some(check), _) => {
                let pair = |key: Key| Some(format!("{} = {}", key.name(), key.value(&check)?));
                let pairs: Vec<_> = Key::ALL.into_iter().filter_map(pair).collect();
                let comment = comment(found).replace("\n#", "\n  #");
                let entry = format!("\n  {comment}  {{ {} }},", pairs.join(", "));
                self.replace(list + 1..list + 1, &entry);
            }
            (_, _, Some(stale)) if self.is_between_tables(stale.end) => {
                self.replace(stale, &found.to_toml());
            }
            _ => self.insert_paragraph(self.end_of_checks(), &found.to_toml()),
        }
    }

    pub fn update(&mut self, was: &Check, found: &Found) -> Result<()> {
        let Some(check) = found.configured() else {
            self.remove(was)?;
            self.add(found);
            return Ok(());
        };
        for key in Key::ALL.into_iter().filter(|key| key.value(was) != key.value(&check)) {
            let table = self.check(&was.name)?;
            match (table.get(key.name()), key.value(&check)) {
                (Some(pair), Some(value)) => self.replace(pair.value.clone(), &value),
                (Some(pair), None) => self.erase(pair.start..pair.value.end),
                (None, Some(value)) => {
                    self.insert_line(table.end(), &format!("{} = {value}\n", key.name()));
                }
                (None, None) => {}
            }
        }
        let heading = self.check(&was.name)?.start;
        self.replace(self.our_comment(heading), &comment(found));
        Ok(())
    }

    /// The person's comments in and above it stay.
    pub fn remove(&mut self, check: &Check) -> Result<()> {
        let table = self.check(&check.name)?;
        for pair in table.pairs.iter().rev() {
            self.erase(pair.start..pair.value.end);
        }
        let comment = self.our_comment(table.start);
        let heading = self.text[table.start..].find("]]").context("a check has no heading")?;
        self.erase(table.start..table.start + heading + 2);
        self.replace(comment.clone(), "");
        let gap = comment.start..self.line_end(comment.start);
        let follows_gap = self.text[..gap.start].ends_with(&self.newline.repeat(2));
        if follows_gap && self.text[gap.clone()].trim().is_empty() {
            self.replace(gap, "");
        }
        Ok(())
    }

    /// Does nothing where `work` is not written under a heading of its own.
    pub fn set_setup(&mut self, command: &str) {
        let Some(work) = self.tables("work").pop() else {
            let detected = Detected { checks: Vec::new(), setup: Some(command.into()) };
            let table = detected.setup_toml().unwrap_or_default();
            return self.insert_paragraph(self.footer_start(), &table);
        };
        if let Some(pair) = work.get("setup") {
            self.replace(pair.value.clone(), &toml_string(command));
        } else if self.text[work.start..].starts_with('[') {
            self.insert_line(work.start, &format!("setup = {}\n", toml_string(command)));
        }
    }
}

/// Finding places in the text.
impl Document {
    /// The table or tables under a top-level key, which may be in any letter case.
    fn tables(&self, name: &str) -> Vec<Table> {
        let Ok(top) = DeTable::parse(&self.text) else { return Vec::new() };
        let values =
            top.get_ref().iter().filter(|(key, _)| key.get_ref().eq_ignore_ascii_case(name));
        let values = values.flat_map(|(_, value)| match value.get_ref() {
            DeValue::Array(values) => values.iter().collect(),
            _ => vec![value],
        });
        values
            .filter_map(|value| Some(Table::of(value.span().start, value.get_ref().as_table()?)))
            .collect()
    }

    fn check(&self, name: &str) -> Result<Table> {
        let is_named = |table: &Table| {
            table.get("name").is_some_and(|pair| pair.text.as_deref() == Some(name))
        };
        self.tables("check").into_iter().find(is_named).context("the check is not in the config")
    }

    /// The offset of the `[` in `check = [`.
    fn inline_list(&self) -> Option<usize> {
        let top = DeTable::parse(&self.text).ok()?;
        let (key, value) =
            top.get_ref().iter().find(|(key, _)| key.get_ref().eq_ignore_ascii_case("check"))?;
        (key.span().end <= value.span().start).then(|| value.span().start)
    }

    /// Whether a heading can go here without taking the keys that follow from their table.
    fn is_between_tables(&self, at: usize) -> bool {
        let mut lines = self.text[at..].lines().map(str::trim);
        let next = lines.find(|line| !line.is_empty() && !line.starts_with('#'));
        next.is_none_or(|line| line.starts_with('['))
    }

    /// After the last check and the comments that cling to it.
    fn end_of_checks(&self) -> usize {
        let last = self.tables("check").pop();
        let Some(last) = last.filter(|_| !self.has_inline_checks()) else {
            return self.footer_start();
        };
        let start = self.line_end(last.end());
        let clinging = self.text[start..].split_inclusive('\n');
        let clinging = clinging.take_while(|line| line.starts_with('#') && !is_footer(line));
        let end = start + clinging.map(str::len).sum::<usize>();
        // Comments right above the next heading are about that table.
        if self.text[end..].starts_with('[') { start } else { end }
    }

    /// The end of the text, but for our own last lines.
    fn footer_start(&self) -> usize {
        let footer = self.text.split_inclusive('\n').rev().take_while(|line| is_footer(line));
        self.text.len() - footer.map(str::len).sum::<usize>()
    }

    /// The lines above a heading that say where the check came from. Empty if there are none.
    fn our_comment(&self, heading: usize) -> Range<usize> {
        let end = self.line_start(heading);
        let above = self.text[..end].split_inclusive('\n').rev();
        let ours = above.take_while(|line| is_our_comment(line));
        end - ours.map(str::len).sum::<usize>()..end
    }

    /// A check of this name that we wrote commented out.
    fn switched_off(&self, name: &str) -> Option<Range<usize>> {
        let opening = format!("# [[check]]\n# name = {}\n", toml_string(name));
        let heading = self.text.find(&opening.replace('\n', self.newline))?;
        let comment = self.our_comment(heading);
        let is_pair = |line: &&str| {
            Key::ALL.iter().any(|key| line.starts_with(&format!("# {} = ", key.name())))
        };
        let pairs = self.text[self.line_end(heading)..].split_inclusive('\n').take_while(is_pair);
        let end = self.line_end(heading) + pairs.map(str::len).sum::<usize>();
        (!comment.is_empty()).then_some(comment.start..end)
    }

    fn line_where(&self, is_wanted: fn(&str) -> bool) -> Option<Range<usize>> {
        let mut start = 0;
        for line in self.text.split_inclusive('\n') {
            if is_wanted(line) {
                return Some(start..start + line.len());
            }
            start += line.len();
        }
        None
    }

    fn line_start(&self, at: usize) -> usize {
        self.text[..at].rfind('\n').map_or(0, |end| end + 1)
    }

    /// Past its line break.
    fn line_end(&self, at: usize) -> usize {
        self.text[at..].find('\n').map_or(self.text.len(), |end| at + end + 1)
    }
}

/// Changing the text. What is put in has plain line breaks, and gets those of the file.
impl Document {
    fn replace(&mut self, range: Range<usize>, new: &str) {
        self.text.replace_range(range, &new.replace('\n', self.newline));
    }

    /// With its line, unless a comment is left on that.
    fn erase(&mut self, range: Range<usize>) {
        let line = self.line_start(range.start)..self.line_end(range.end);
        let rest = &self.text[range.end..line.end];
        if rest.trim().is_empty() {
            self.replace(line, "");
        } else {
            self.replace(range.start..line.end - rest.trim_start().len(), "");
        }
    }

    /// Below the line that holds `at`.
    fn insert_line(&mut self, at: usize, line: &str) {
        let end = self.line_end(at);
        let opening = if self.text[..end].ends_with('\n') { "" } else { "\n" };
        self.replace(end..end, &format!("{opening}{line}"));
    }

    /// With a blank line on each side.
    fn insert_paragraph(&mut self, at: usize, paragraph: &str) {
        let above = stamp::plain(&self.text[..at]);
        let opening = match above.strip_suffix('\n') {
            _ if above.is_empty() => "",
            Some(rest) if rest.ends_with('\n') => "",
            Some(_) => "\n",
            None => "\n\n",
        };
        let next = self.text[at..].lines().next().unwrap_or_default();
        let closing = if next.is_empty() || is_footer(paragraph) { "" } else { "\n" };
        self.replace(at..at, &format!("{opening}{paragraph}{closing}"));
    }
}

fn comment(found: &Found) -> String {
    found.to_toml().split_inclusive('\n').take_while(|line| is_our_comment(line)).collect()
}

fn is_our_comment(line: &str) -> bool {
    Found::MARKS.iter().any(|mark| line.starts_with(mark))
}

fn is_footer(line: &str) -> bool {
    baseline::is_line(line) || stamp::is_stamp(line)
}
