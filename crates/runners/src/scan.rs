//! One runner's rules applied to the output, line by line.

use std::collections::HashMap;

use crate::pattern::{self, Captures, Field, Line, Matcher};
use crate::result::{Outcome, Test, id_parts, same_test};
use crate::runner::{Message, Rule, Runner};
use crate::tally::Tally;

const MESSAGE_LINES: usize = 40;
/// Past so many failures of one name, a later one may be listed twice rather than cost their
/// square.
const MOST_NAMESAKES: usize = 300;

/// What the output says about one test or file.
#[derive(Default)]
pub struct Account<'a> {
    pub id: String,
    pub lines: Vec<&'a str>,
    /// The one-line form of the message, for when the full one is missing.
    pub brief: &'a str,
    pub failed: bool,
    pub timed_out: bool,
    pub unloaded: bool,
    /// It failed only because it holds no tests.
    pub empty: bool,
}

impl<'a> Account<'a> {
    /// A failure whose whole message is at hand.
    pub fn failure(id: &str, message: &'a str) -> Self {
        let lines = message.lines().map(str::trim).filter(|line| is_message(line));
        let lines = lines.take(MESSAGE_LINES).collect();
        Account { id: id.to_owned(), lines, failed: true, ..Account::default() }
    }
}

#[derive(Default)]
pub struct Scan<'a> {
    pub tally: Tally,
    pub starts: usize,
    pub summaries: usize,
    pub hollow: u32,
    /// The tests that passed or were skipped.
    pub tests: Vec<Test>,
    /// The tests that failed and the files that did not load.
    pub accounts: Vec<Account<'a>>,
    /// A report gives the verdict, whatever was cut from the console.
    pub reported: bool,
    /// The report may lack some of the run's tests.
    pub lacks_tests: bool,
    seen: Vec<Rule>,
    muted: bool,
    headings: Vec<Line<'a>>,
    /// Takes the lines that follow. Without an id it takes those that belong to nobody yet.
    open: Account<'a>,
    /// The end of a message whose start was cut off.
    fragment: Option<Account<'a>>,
}

impl<'a> Scan<'a> {
    /// With `last_only`, earlier summaries are taken for something that the tests printed.
    pub fn of(runner: &Runner, output: &'a str, last_only: bool) -> Self {
        let matcher = Matcher::new(runner.rules.iter().copied(), output);
        let mut scan = Scan::default();
        let mut in_list = false;
        for line in pattern::lines(output) {
            in_list &= line.indent > 0;
            match matcher.find(line) {
                _ if in_list => scan.begin(Rule::Fail(Message::Elsewhere), line, "", ""),
                Some((rule, captures)) => {
                    in_list = rule == Rule::Failures;
                    if rule == Rule::Summary && last_only {
                        scan.tally = Tally::default();
                    }
                    scan.apply(rule, line, &captures);
                }
                None => scan.say(line.text),
            }
        }
        scan.close();
        scan.merge_accounts(runner.full_names);
        scan
    }

    pub fn saw(&self, rule: Rule) -> bool {
        self.seen.contains(&rule)
    }

    /// A report has accounted for every part of the run.
    pub fn conclude(&mut self) {
        self.reported = true;
        self.summaries = self.summaries.max(self.starts).max(1);
        self.seen.retain(|rule| !matches!(rule, Rule::Untold | Rule::Ran));
    }

    /// Nothing in the output is this runner's.
    pub fn is_blank(&self) -> bool {
        let aside = |rule: &Rule| {
            matches!(
                rule,
                Rule::Say
                    | Rule::Noise
                    | Rule::Close
                    | Rule::Failures
                    | Rule::Heading
                    | Rule::LooseHeading
            )
        };
        self.seen.iter().all(aside)
    }

    fn apply(&mut self, rule: Rule, line: Line<'a>, captures: &Captures<'a>) {
        if !self.saw(rule) {
            self.seen.push(rule);
        }
        let (name, text) = (captures.get(Field::Id), captures.get(Field::Text));
        match rule {
            Rule::Noise => {}
            Rule::Say => self.say(text),
            Rule::Blame => {
                self.open.failed |= !self.open.id.is_empty();
                self.say(text);
            }
            Rule::Restart => {
                if !name.is_empty() && name != self.open.id {
                    self.begin(Rule::About, line, name, "");
                }
                self.open.lines.clear();
                self.say(text);
            }
            Rule::LooseHeading if !self.open.id.is_empty() => self.say(line.text),
            Rule::Heading | Rule::LooseHeading => {
                match rule {
                    Rule::LooseHeading => self.say(line.text),
                    _ if self.open.failed => self.close(),
                    _ => {}
                }
                self.headings.retain(|outer| outer.indent < line.indent);
                self.headings.push(Line { text: name, ..line });
            }
            Rule::Pass | Rule::Skip => {
                self.close();
                let outcome = if rule == Rule::Pass { Outcome::Passed } else { Outcome::Skipped };
                let id = self.full_id(name, line);
                if !self.tests.last().is_some_and(|last| holds(&id, &last.id)) {
                    self.tests.push(Test { id, outcome });
                }
            }
            Rule::Fail(_) if self.muted => {}
            Rule::Timeout if name.is_empty() => {
                self.close();
                self.accounts.iter_mut().rev().take(1).for_each(|account| account.timed_out = true);
            }
            Rule::About | Rule::Fail(_) | Rule::Unloaded(_) | Rule::Timeout => {
                self.begin(rule, line, name, text)
            }
            _ => {
                self.open.empty |= rule == Rule::NoTests;
                self.close();
                self.tally.add(captures);
                self.starts += usize::from(rule == Rule::Start);
                self.summaries += usize::from(rule.ends_part());
                self.muted = rule == Rule::Mute;
                self.tally.skipped += u32::from(rule == Rule::CountSkip);
                self.hollow += u32::from(rule == Rule::Hollow);
            }
        }
    }

    fn begin(&mut self, rule: Rule, line: Line, name: &str, brief: &'a str) {
        let place = match rule {
            Rule::Fail(place) | Rule::Unloaded(place) => place,
            _ => Message::Below,
        };
        let lines =
            if place == Message::Above { std::mem::take(&mut self.open.lines) } else { Vec::new() };
        self.close();
        self.open = Account {
            id: self.full_id(if name.is_empty() { line.text } else { name }, line),
            lines,
            brief,
            failed: rule != Rule::About,
            timed_out: rule == Rule::Timeout,
            unloaded: matches!(rule, Rule::Unloaded(_)),
            empty: false,
        };
        if place != Message::Below {
            self.close();
        }
    }

    fn say(&mut self, text: &'a str) {
        if self.fragment.is_none() && self.open.id.is_empty() && self.open.brief.is_empty() {
            self.open.brief = name_in_code_frame(text);
        }
        if is_message(text) && !self.open.lines.contains(&text) {
            // Lines that belong to nobody may be the message of a failure still to be named.
            if self.open.lines.len() == MESSAGE_LINES && self.open.id.is_empty() {
                self.open.lines.clear();
            }
            if self.open.lines.len() < MESSAGE_LINES {
                self.open.lines.push(text);
            }
        }
    }

    fn close(&mut self) {
        let account = std::mem::take(&mut self.open);
        if account.failed || !account.id.is_empty() && !account.lines.is_empty() {
            self.fragment.get_or_insert_default();
            self.accounts.push(account);
        } else if account.id.is_empty() && self.fragment.is_none() {
            self.fragment = Some(account);
        }
    }

    fn full_id(&self, name: &str, line: Line) -> String {
        if self.headings.is_empty() {
            return name.to_owned();
        }
        let outer = self
            .headings
            .iter()
            .filter(|heading| heading.indent < line.indent)
            .map(|heading| heading.text);
        outer.chain(name.split(" › ")).collect::<Vec<_>>().join(" > ")
    }

    /// A runner names a failure several times, with more or less of its path. Leaves one account of
    /// each.
    fn merge_accounts(&mut self, full_names: bool) {
        let mut merged: Vec<Account> = Vec::new();
        let mut by_name: HashMap<String, Vec<usize>> = HashMap::new();
        for account in std::mem::take(&mut self.accounts) {
            let namesakes = by_name.entry(id_parts(&account.id).take(1).collect()).or_default();
            let is_same = |known: &str| {
                if full_names { known == account.id } else { same_test(known, &account.id) }
            };
            let Some(&at) =
                namesakes.iter().take(MOST_NAMESAKES).find(|&&at| is_same(&merged[at].id))
            else {
                namesakes.push(merged.len());
                merged.push(account);
                continue;
            };
            let known = &mut merged[at];
            if account.id.len() > known.id.len() {
                known.id = account.id;
            }
            let new: Vec<_> =
                account.lines.into_iter().filter(|line| !known.lines.contains(line)).collect();
            known.lines.extend(new.into_iter().take(MESSAGE_LINES - known.lines.len()));
            known.brief = known.brief.max(account.brief);
            known.failed |= account.failed;
            known.timed_out |= account.timed_out;
            known.unloaded |= account.unloaded;
        }
        merged.retain(|account| account.failed);
        // A suite fails with its tests, right after them.
        merged.dedup_by(|suite, before| holds(&suite.id, &before.id));
        self.accounts = merged;
        self.place_fragment();
    }

    fn place_fragment(&mut self) {
        let Some(fragment) =
            self.fragment.take().filter(|fragment| !fragment.lines.is_empty() && self.starts == 0)
        else {
            return;
        };
        let unnamed = self.accounts.len() < self.tally.failed as usize;
        if unnamed && !fragment.brief.is_empty() {
            self.accounts.push(Account { id: fragment.brief.to_owned(), failed: true, ..fragment });
        } else if let Some(account) =
            self.accounts.iter_mut().rfind(|account| account.lines.is_empty())
        {
            account.lines = fragment.lines;
        }
    }
}

fn holds(suite: &str, test: &str) -> bool {
    test.strip_prefix(suite).is_some_and(|rest| rest.starts_with(" > "))
}

/// The name in a quoted line of source such as `20 |   it("splits invoice", () => {`.
fn name_in_code_frame(line: &str) -> &str {
    let code = line.split_once('|').map_or("", |(_, code)| code.trim_start());
    let arguments = code.strip_prefix("it(").or(code.strip_prefix("test(")).unwrap_or_default();
    let quote = arguments.chars().next().filter(|quote| "\"'`".contains(*quote));
    quote.and_then(|quote| arguments[1..].split(quote).next()).unwrap_or_default()
}

/// Stack frames and quoted source say where a failure is, not what it is, and change with every
/// edit.
pub fn is_message(line: &str) -> bool {
    let numbered =
        line.trim_start_matches(['>', ' ']).trim_start_matches(|c: char| c.is_ascii_digit());
    let frame = ["at ", "from ", "❯ ", "File \""].iter().any(|start| line.starts_with(start))
        && line.contains([':', '(', ',']);
    !frame
        && !numbered.trim_start().starts_with('|')
        && line.contains(|c: char| c.is_alphanumeric())
}
