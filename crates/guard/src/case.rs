//! One tool call, as steps with effects, and what the rules find in it.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use config::Config;
use effects::{GitAction, GitEffect, Kind, Target, Zone, patterns};
use serde::Serialize;
use shell::{Command, Script};
use text::redact;

use crate::authorship::Authorship;
use crate::loss::Survey;
use crate::unsaved::UnsavedFile;
use crate::{Effect, Level, Places, rules};

/// Copies and saves past this many are not credited.
const MAX_BACKUPS: usize = 1_000;
/// Enough to explain a verdict.
const MAX_FINDINGS: usize = 20;

pub struct Case<'a> {
    pub script: &'a Script,
    pub steps: Vec<Step<'a>>,
    pub places: &'a Places,
    pub config: &'a Config,
    /// Empty for the main thread.
    pub agent_type: &'a str,
    /// Set for the Edit and Write tools.
    pub edit: Option<TextEdit>,
    pub(crate) session: &'a str,
    pub(crate) notices: state::Notices,
    pub(crate) survey: Survey,
    /// Copies, saves and undone stashes, each with the id of its command.
    pub(crate) backups: Vec<(usize, Effect)>,
    pub(crate) deleted: BTreeSet<PathBuf>,
    pub(crate) secrets: OnceCell<Vec<Option<String>>>,
    authorship: OnceCell<Authorship>,
}

/// A command in one folder. After a `cd` that may fail, a command is two steps.
pub struct Step<'a> {
    /// It has no words for a file tool.
    pub command: &'a Command,
    pub cwd: &'a Path,
    pub effects: Vec<Effect>,
    stakes: OnceCell<Vec<Vec<UnsavedFile>>>,
}

/// A file's text, empty if it is not there, and what a file tool would make of it.
pub struct TextEdit {
    pub before: String,
    pub after: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Finding {
    pub rule: String,
    pub level: Level,
    /// The id of the command at fault.
    pub command: usize,
    pub message: String,
    pub hint: String,
}

impl<'a> Step<'a> {
    pub(crate) fn new(command: &'a Command, cwd: &'a Path, effects: Vec<Effect>) -> Self {
        Self { command, cwd, effects, stakes: OnceCell::new() }
    }

    /// For each effect, the unsaved files that it destroys.
    pub(crate) fn stakes(&self, case: &Case) -> &[Vec<UnsavedFile>] {
        self.stakes.get_or_init(|| self.effects.iter().map(|effect| case.stakes(effect)).collect())
    }

    pub(crate) fn git_effects(&self) -> impl Iterator<Item = &GitEffect> {
        self.effects
            .iter()
            .filter_map(|effect| if let Effect::Git(effect) = effect { Some(effect) } else { None })
    }
}

impl<'a> Case<'a> {
    pub fn of_script(script: &'a Script, places: &'a Places, config: &'a Config) -> Self {
        let steps = effects::Effects::of(script)
            .steps
            .into_iter()
            .map(|step| Step::new(step.command, step.cwd, step.effects));
        Self::new(script, steps.collect(), places, config)
    }

    pub(crate) fn new(
        script: &'a Script,
        mut steps: Vec<Step<'a>>,
        places: &'a Places,
        config: &'a Config,
    ) -> Self {
        let (mut backups, mut deleted) = (Vec::new(), BTreeSet::new());
        for step in &mut steps {
            let mut moved_here = Vec::new();
            for effect in &step.effects {
                match effect {
                    Effect::Copy { .. }
                    | Effect::Save(_)
                    | Effect::Git(GitEffect { action: GitAction::Unstash, .. })
                        if backups.len() < MAX_BACKUPS =>
                    {
                        backups.push((step.command.id, effect.clone()));
                    }
                    Effect::Delete(Target::Path(path)) => {
                        deleted.insert(path.clone());
                        // Deleting what an earlier command moved here destroys what it was.
                        let moves = backups.iter().filter_map(|(_, earlier)| match earlier {
                            Effect::Copy { from, to, moves: true } if to.starts_with(path) => {
                                Some(from.clone())
                            }
                            _ => None,
                        });
                        moved_here
                            .extend(moves.map(|from| Effect::Delete(Target::Path(from))).take(64));
                    }
                    _ => {}
                }
            }
            step.effects.extend(moved_here);
        }
        let (survey, secrets, authorship) = Default::default();
        Self {
            script,
            steps,
            places,
            config,
            agent_type: "",
            edit: None,
            session: "",
            notices: state::Notices::default(),
            survey,
            backups,
            deleted,
            secrets,
            authorship,
        }
    }

    pub(crate) fn effects(&self) -> impl Iterator<Item = &Effect> {
        self.steps.iter().flat_map(|step| &step.effects)
    }

    /// The last few steps before `step`, nearest first.
    pub(crate) fn before(&self, step: &Step) -> impl Iterator<Item = &Step<'a>> {
        self.steps[..self.steps.partition_point(|earlier| earlier.command.id < step.command.id)]
            .iter()
            .rev()
            .take(200)
    }

    pub(crate) fn authorship(&self) -> &Authorship {
        self.authorship.get_or_init(|| Authorship::of(self.session, &self.notices))
    }

    /// What the rules object to, strictest first.
    pub fn findings(&self) -> Vec<Finding> {
        let guard = &self.config.guard;
        let mut findings: Vec<Finding> = Vec::new();
        for step in &self.steps {
            let mut add = |rule: &str, level: Level, would: &str, hint: &str| {
                let level = guard.level(rule).unwrap_or(level);
                let is_new = findings
                    .iter()
                    .all(|earlier| earlier.rule != rule || earlier.command != step.command.id);
                let has_room = findings.len() < MAX_FINDINGS
                    || findings.iter().all(|earlier| earlier.level < level);
                if level != Level::Off && is_new && has_room && !self.is_allowed(rule, step.command)
                {
                    let message = redact(&format!("{} {would}.", self.subject(step.command)));
                    findings.push(Finding {
                        rule: rule.into(),
                        level,
                        command: step.command.id,
                        message,
                        hint: hint.into(),
                    });
                }
            };
            for rule in rules().filter(|rule| guard.level(rule.id) != Some(Level::Off)) {
                let spelt = || patterns::any(rule.patterns, step.command);
                if let Some(harm) = (rule.check)(self, step).or_else(|| {
                    (spelt() && !rules::is_rehearsal(rule, self, step)).then(|| rule.harm.into())
                }) {
                    add(rule.id, rule.level, &format!("would {harm}"), rule.instead);
                }
            }
            for rule in
                guard.custom.iter().filter(|rule| patterns::matches(&rule.command, step.command))
            {
                add(&rule.id, rule.level, "is against a rule of this project", &rule.message);
            }
        }
        findings.extend(rules::unread(self));
        findings.sort_by_key(|finding| std::cmp::Reverse(finding.level));
        findings
    }

    fn is_allowed(&self, rule: &str, command: &Command) -> bool {
        self.config.guard.allowed(rule).any(|prefix| {
            let prefix: Vec<&str> = prefix.split_whitespace().collect();
            let starts = |command: &Command| {
                let same_program = prefix.first().is_some_and(|first| {
                    command.program() == *first
                        || command.words.first().is_some_and(|word| {
                            word.trim_start_matches("./") == first.trim_start_matches("./")
                        })
                });
                same_program
                    && command.words.get(1..prefix.len()).is_some_and(|words| words == &prefix[1..])
            };
            starts(command) || self.script.wrappers(command).any(starts)
        })
    }

    /// The command at fault, and the one that the agent typed if that hides it.
    fn subject(&self, command: &Command) -> String {
        let show = |command| text::one_line(&self.script.show_command(command), 100);
        let outermost = self.script.wrappers(command).last().filter(|_| command.from_file);
        match (show(command), outermost) {
            (shown, _) if shown.is_empty() => "This".into(),
            (shown, Some(outer)) => format!("`{shown}`, run by `{}`,", show(outer)),
            (shown, None) => format!("`{shown}`"),
        }
    }

    /// The project's unsaved files that this call may go on to destroy.
    pub fn endangered(&self) -> Vec<PathBuf> {
        let is_blind = |effect: &Effect| {
            matches!(
                effect,
                Effect::Delete(Target::Unknown(_, None))
                    | Effect::Discard(Target::Unknown(_, None))
            )
        };
        let mut stakes: Vec<UnsavedFile> =
            self.steps.iter().flat_map(|step| step.stakes(self).concat()).collect();
        if self.places.has_project()
            && (self.script.limit.is_some() || self.effects().any(is_blind))
        {
            stakes.extend(self.all_unsaved());
        }
        let in_project = |stake: &UnsavedFile| {
            stake.kind != Kind::History && self.places.zone(&stake.path) == Zone::Project
        };
        stakes
            .into_iter()
            .filter(in_project)
            .map(|stake| stake.path)
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect()
    }
}
