//! The changes that detection proposes for a config: a merge of what it found last time, what it
//! finds now, and what the person has made of the file.

use std::path::Path;

use anyhow::{Context, Result};
use config::{CONFIG_FILE, Check, Config, When};

use super::baseline::{self, Key, Print};
use super::document::Document;
use crate::detect::{self, Demotion, Detected, Found};
use crate::embedded::Embedded;
use crate::{plan, starter};

const UNTICKED: &str = "you unticked it";

#[derive(Clone, Debug)]
pub struct Proposal {
    pub changes: Vec<Change>,
    /// A new value for `[work] setup`.
    pub setup: Option<String>,
    /// Where the project has changed, but the person's own version stays. Each is a sentence.
    pub kept: Vec<String>,
    /// The sources of checks that cannot be read. Each is a sentence.
    pub malformed: Vec<String>,
    /// What prepares a fresh checkout, whether or not that is news.
    pub detected_setup: Option<String>,
    baseline: Vec<Print>,
    /// The config as it is. `None` if there is none yet.
    before: Option<String>,
    /// Otherwise the file is left alone.
    has_news: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    Add(Found),
    Update { was: Check, found: Found },
    Remove(Check),
}

impl Change {
    pub fn found(&self) -> Option<&Found> {
        match self {
            Self::Add(found) | Self::Update { found, .. } => Some(found),
            Self::Remove(_) => None,
        }
    }

    pub fn found_mut(&mut self) -> Option<&mut Found> {
        match self {
            Self::Add(found) | Self::Update { found, .. } => Some(found),
            Self::Remove(_) => None,
        }
    }

    pub fn check(&self) -> &Check {
        match self {
            Self::Add(found) | Self::Update { found, .. } => &found.check,
            Self::Remove(check) => check,
        }
    }

    /// What is left to do if the person says no. A new check is written commented out.
    pub fn declined(self) -> Option<Self> {
        let Self::Add(found) = self else { return None };
        Some(Self::Add(Found { demotion: Some(Demotion::Off(UNTICKED.into())), ..found }))
    }
}

impl Proposal {
    /// Runs nothing, and changes nothing.
    pub fn of(root: &Path) -> Result<Self> {
        let file = root.join(CONFIG_FILE);
        let config = config::toml_file::source(&file)?.map(|text| Config::parse(&text, &file));
        let config = config.transpose()?.unwrap_or_default();
        let merged = Self::merge(plan::read(&file)?, &config, detect::detect(root));
        Ok(Self { malformed: detect::malformed_sources(root), ..merged })
    }

    fn merge(before: Option<String>, config: &Config, detected: Detected) -> Self {
        let text = before.as_deref().unwrap_or_default();
        let earlier = baseline::of_config(text, config);
        let mut merge = Merge {
            unmatched: earlier.clone(),
            checks: &config.checks,
            may_edit: !Document::new(text).has_inline_checks(),
            changes: Vec::new(),
            kept: Vec::new(),
        };
        merge.all(&detected.checks);
        let Merge { changes, kept, .. } = merge;

        let is_ours = |command: &str| earlier.contains(&Print::of_setup(command));
        let may_set_up = match &config.work.setup {
            Some(present) => is_ours(present),
            None => !earlier.iter().any(Print::is_setup),
        };
        let setup = detected.setup.clone().filter(|command| may_set_up && !is_ours(command));
        Self {
            has_news: !changes.is_empty() || setup.is_some(),
            changes,
            setup,
            kept,
            malformed: Vec::new(),
            baseline: baseline::of_detected(&detected),
            detected_setup: detected.setup,
            before,
        }
    }

    pub fn is_first(&self) -> bool {
        self.before.is_none()
    }

    /// Whether the config is still the text that the changes were worked out for.
    pub(crate) fn is_based_on(&self, text: Option<&str>) -> bool {
        self.before.as_deref() == text
    }

    /// Has the next `--redetect` propose this check again.
    pub fn forget(&mut self, found: &Found) {
        let print = Print::of_found(found);
        self.baseline.retain(|noted| !noted.has_same_command(&print));
    }

    /// The whole config with the changes made.
    pub(crate) fn config_text(&self, embedded: &Embedded) -> Result<String> {
        let baseline = baseline::line(&self.baseline);
        let Some(before) = &self.before else {
            let checks = self.changes.iter().filter_map(Change::found).cloned().collect();
            let detected = Detected { checks, setup: self.setup.clone() };
            return Ok(Document::new(&starter::config_text(embedded, &detected)).finish(&baseline));
        };
        if !self.has_news {
            return Ok(before.clone());
        }
        let mut document = Document::new(before);
        for change in &self.changes {
            let edited = match change {
                Change::Remove(check) => document.remove(check),
                Change::Update { was, found } => document.update(was, found),
                Change::Add(found) => {
                    document.add(found);
                    Ok(())
                }
            };
            edited.with_context(|| format!("cannot change the check `{}`", change.check().name))?;
        }
        if let Some(command) = &self.setup {
            document.set_setup(command);
        }
        Ok(document.finish(&baseline))
    }
}

struct Merge<'a> {
    /// What was found last time, and has no counterpart so far.
    unmatched: Vec<Print>,
    checks: &'a [Check],
    may_edit: bool,
    changes: Vec<Change>,
    kept: Vec<String>,
}

impl<'a> Merge<'a> {
    fn all(&mut self, found: &[Found]) {
        // Names shift when a project gains a part, so the command is the better clue.
        let clues: [fn(&Print, &Print) -> bool; 3] =
            [Print::eq, Print::has_same_command, |one, other| one.agrees(other, Key::Name)];
        let mut new: Vec<_> = found.iter().collect();
        for is_same in clues {
            new.retain(|found| {
                let now = Print::of_found(found);
                let at = self.unmatched.iter().position(|earlier| is_same(earlier, &now));
                if let Some(at) = at {
                    let earlier = self.unmatched.remove(at);
                    self.found_again(&earlier, found);
                }
                at.is_none()
            });
        }
        for earlier in std::mem::take(&mut self.unmatched) {
            self.found_no_more(&earlier, &new);
        }
        for found in new {
            self.found_anew(found);
        }
    }

    /// The config's version of a check that was found. `None` if the person took it out.
    fn present(&self, earlier: &Print) -> Option<&'a Check> {
        let by_command =
            self.checks.iter().find(|check| Print::of(check).has_same_command(earlier));
        by_command.or(self.checks.iter().find(|check| Print::of(check).agrees(earlier, Key::Name)))
    }

    /// Each key that the project has changed is taken over, unless the person changed it too.
    fn found_again(&mut self, earlier: &Print, found: &Found) {
        let (Some(was), Some(now)) = (self.present(earlier), found.configured()) else { return };
        let theirs = Print::of(was);
        let ours = Print::of(&now);
        if !self.may_edit || !theirs.has_same_command(earlier) {
            if !ours.has_same_command(earlier) && !ours.has_same_command(&theirs) {
                self.keep_instead_of(was, found);
            }
            return;
        }
        let mut check = was.clone();
        for key in Key::ALL {
            if key != Key::Name && theirs.agrees(earlier, key) {
                key.copy(&now, &mut check);
            }
        }
        if check != *was {
            let demotion = if check.when == When::Task { found.demotion.clone() } else { None };
            let found = Found { check, demotion, ..found.clone() };
            self.changes.push(Change::Update { was: was.clone(), found });
        }
    }

    fn found_no_more(&mut self, earlier: &Print, new: &[&Found]) {
        let Some(check) = self.present(earlier) else { return };
        if self.may_edit && Print::of(check) == *earlier && check.timeout.is_none() {
            self.changes.push(Change::Remove(check.clone()));
        } else if let Some(why) = new.iter().find_map(|found| why_off(found, check)) {
            self.kept.push(format!("`{}` stays as you edited it, though {why}", check.name));
        } else {
            self.kept
                .push(format!("`{}` is no longer found, and stays as you edited it", check.name));
        }
    }

    fn found_anew(&mut self, found: &Found) {
        let is_removed = |check: &Check| self.changes.contains(&Change::Remove(check.clone()));
        let staying: Vec<_> = self.checks.iter().filter(|check| !is_removed(check)).collect();
        if staying.iter().any(|check| check.run == found.check.run && check.cwd == found.check.cwd)
        {
            return;
        }
        match staying.into_iter().find(|check| check.name == found.check.name) {
            Some(theirs) => self.keep_instead_of(theirs, found),
            None => self.changes.push(Change::Add(found.clone())),
        }
    }

    fn keep_instead_of(&mut self, theirs: &Check, found: &Found) {
        self.kept.push(format!(
            "`{}` stays as you have it, though {} has `{}`",
            theirs.name,
            found.origin,
            text::one_line(&found.check.run, 200)
        ));
    }
}

/// Why detection now switches off the command of `check`, if it does.
fn why_off<'a>(found: &'a Found, check: &Check) -> Option<&'a str> {
    let Some(Demotion::Off(why)) = &found.demotion else { return None };
    (found.check.run == check.run && found.check.cwd == check.cwd).then_some(why)
}

#[cfg(test)]
mod tests {
    use config::CheckKind;

    use super::*;
    use crate::stamp;

    const EMBEDDED: Embedded = Embedded {
        templates: &[],
        instructions: "",
        wiring: |_| "",
        config: "# Top.\n\n{checks}\n",
        config_schema: "",
    };
    /// As release 0.1.0 wrote it for a Go module.
    const RELEASED: &str = include_str!("released.toml");

    fn found(name: &str, run: &str) -> Found {
        let kind = if name == "lint" { CheckKind::Lint } else { CheckKind::Test };
        Found { check: Check::new(name, kind, run), origin: "CI".into(), demotion: None }
    }

    fn parse(text: &str) -> Config {
        Config::parse(&stamp::plain(text), Path::new("tenter.toml")).unwrap()
    }

    fn propose(before: Option<&str>, checks: &[Found]) -> Proposal {
        let detected = Detected { checks: checks.to_vec(), setup: None };
        Proposal::merge(before.map(String::from), &parse(before.unwrap_or_default()), detected)
    }

    /// Also holds that a second time changes nothing.
    fn redetect(before: Option<&str>, checks: &[Found]) -> String {
        let after = propose(before, checks).config_text(&EMBEDDED).unwrap();
        assert_eq!(propose(Some(&after), checks).changes, [], "{after}");
        after
    }

    fn runs(text: &str) -> Vec<String> {
        parse(text).checks.into_iter().map(|check| check.run).collect()
    }

    fn without_footer(text: &str) -> String {
        let is_footer = |line: &&str| baseline::is_line(line) || stamp::is_stamp(line);
        text.split_inclusive('\n').filter(|line| !is_footer(line)).collect()
    }

    #[test]
    fn an_unedited_config_becomes_what_a_first_init_would_write() {
        let slow = Found { demotion: Some(Demotion::TasksOnly("slow".into())), ..found("a", "a") };
        let off = Found { demotion: Some(Demotion::Off("harm".into())), ..found("a", "a") };
        let states: [&[_]; 7] = [
            &[found("a", "a")],
            &[slow, found("b", "b")],
            &[found("a", "a2"), found("c", "c")],
            &[found("a", "a")],
            &[off],
            &[found("a", "a")],
            &[found("z", "z")],
        ];
        let mut text = redetect(None, &[]);
        for checks in states {
            text = redetect(Some(&text), checks);
            assert_eq!(text, redetect(None, checks));
            assert!(stamp::is_unedited(&text));
        }
    }

    #[test]
    fn only_the_changed_value_is_touched_however_the_file_is_saved() {
        let first = redetect(None, &[found("test", "old"), found("lint", "lint")]);
        let edited = first
            .replace("run = \"old\"", "  RUN='old'   # ours\n# Slow on Mondays.\ntimeout = '5m'")
            .replace("run = \"lint\"", "run = \"my lint\"")
            + "\n[[check]]\nname = 'mine'\nkind = 'other'\nrun = 'mine'";
        for before in [edited.clone(), format!("\u{feff}{}", edited.replace('\n', "\r\n"))] {
            let now = [found("test", "new"), found("lint", "lint --strict")];
            assert_eq!(propose(Some(&before), &now).kept.len(), 1);
            let after = redetect(Some(&before), &now);
            assert_eq!(without_footer(&after), without_footer(&before).replace("'old'", "\"new\""));
        }
    }

    #[test]
    fn what_was_unticked_or_deleted_stays_out_though_it_changes() {
        let mut proposal = propose(None, &[found("a", "a"), found("b", "b"), found("c", "c")]);
        proposal.changes[0] = proposal.changes[0].clone().declined().unwrap();
        let first = proposal.config_text(&EMBEDDED).unwrap();
        let edited = first.replace(&found("b", "b").to_toml(), "");
        let now = [found("a", "a2"), found("renamed", "b"), found("c", "c"), found("d", "d")];
        assert_eq!(runs(&redetect(Some(&edited), &now)), ["c", "d"]);
    }

    #[test]
    fn an_edited_check_that_may_now_do_harm_stays_with_the_reason() {
        let edited = redetect(None, &[found("a", "a")]).replace("run = ", "timeout = 9\nrun = ");
        let off = Found { demotion: Some(Demotion::Off("it harms".into())), ..found("a", "a") };
        let proposal = propose(Some(&edited), &[off]);
        assert_eq!(proposal.kept, ["`a` stays as you edited it, though it harms"]);
    }

    #[test]
    fn the_comments_of_a_removed_check_stay() {
        let first = redetect(None, &[found("a", "a")]).replace("run = \"a\"", "run = \"a\" # Why.");
        let after = redetect(Some(&first), &[]);
        assert!(runs(&after).is_empty() && after.contains("\n# Why.\n"), "{after}");
    }

    #[test]
    fn a_check_is_added_to_any_layout() {
        for before in [
            "check = [{ name = 'mine', kind = 'test', run = 'mine' }]\nnotify = 'x'",
            "[[Check]]\nname = 'mine'\nkind = 'test'\nrun = 'mine'\n# Guards.\n[guard]\nallow = []",
            "[[check]]\nname = 'mine'\nkind = 'test'\nrun = '''\nmine'''",
        ] {
            let after = redetect(Some(before), &[found("new", "new")]);
            let mut runs = runs(&after);
            runs.sort();
            assert_eq!(runs, ["mine", "new"], "{after}");
            assert_eq!(after.contains("# Guards.\n[guard]"), before.contains("[guard]"));
        }
    }

    #[test]
    fn what_the_release_found_is_told_from_what_the_person_added() {
        let now = [found("test", "make test")];
        assert_eq!(runs(&redetect(Some(RELEASED), &now)), ["make test"]);
        let added = format!("{RELEASED}[[check]]\nname = 'mine'\nkind = 'test'\nrun = 'mine'\n");
        let added = added.replace("test ./...\"\n", "test ./...\"\nwhen = 'task' # Slow.\n");
        let after = redetect(Some(&added.replace('\n', "\r\n")), &now);
        assert_eq!(runs(&after), ["make test", "mine"]);
        assert!(after.contains("when = 'task' # Slow.\r\n"), "{after}");
        let edited = RELEASED.replace("go test", "go test -short");
        assert_eq!(runs(&redetect(Some(&edited), &now)), runs(&edited));
    }
}
