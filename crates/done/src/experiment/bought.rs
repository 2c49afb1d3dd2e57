//! Was green bought? Each old test that fails on the new code, and fails no more as it is now, must
//! have a reason. `docs/experiments.md` has the table.

use std::collections::HashSet;

use runners::{Class, Outcome, Status, TestResult};

use super::confirm::{Cause, Confirmation};
use super::edit::{Edit, Fate};
use super::failures::{Extent, Failed, failures, only_in};
use super::growth::Growth;
use super::known::{Known, ran};
use super::lab::Lab;
use super::lines::{differ_in_numbers, is_import, values_in};
use super::renames;
use super::sides::Role;
use super::split::{Mix, Scope, Split};
use crate::code::{Unit, names_test};
use crate::diff::words;
use crate::finding::{Report, Weight};
use crate::scratch::NoRun;

const STILL_FAILS: &str = ", but its old form still fails";
const BROKEN: &str =
    ", and the new code breaks its old form. If that is meant, test for the new behaviour";
const REPAIRED: &str = ", but its old form still fails. It may have been in need of repair";
const WENT_WITH_ITS_CODE: &str = ", along with its code. It was failing";
const MAY_BE_MEANT: &str = ", and the new code breaks its old form. That may be meant";

/// An old test that fails on the new code.
struct Suspect<'a> {
    failed: Failed,
    edit: Edit<'a>,
    charge: Charge,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Charge {
    /// It failed at the start too, and the code has not mended it.
    NotFixed,
    /// The new code breaks it, and its new form does not say what the code does instead.
    Broken,
    Doubtful(&'static str),
}

pub fn inspect(lab: &Lab, known: &Known, report: &mut Report) {
    if !could_buy_green(lab.split, known) {
        return;
    }
    if let Err(reason) = experiment(lab, known, report) {
        without_experiment(lab.split, known, &reason, report);
    }
}

fn could_buy_green(split: &Split, known: &Known) -> bool {
    let stays_green = known.started_green() && split.code.is_empty();
    match split.growth() {
        _ if stays_green => false,
        Growth::Tests => false,
        Growth::Files => !known.turned_green().is_empty(),
        Growth::Helpers => !known.started_green(),
        Growth::Altered => true,
    }
}

fn experiment(lab: &Lab, known: &Known, report: &mut Report) -> Result<(), NoRun> {
    let split = lab.split;
    // A test that was red may have been silenced from another file.
    let scope = if known.turned_green().is_empty() { split.scope() } else { Scope::All };
    let mut mix = split.old_tests_on_new_code()?;
    let mut result = lab.run(&mix, &scope)?;
    let present_build_errors = only_in(known.now, &result);
    if present_build_errors.iter().any(|failed| failed.extent == Extent::Build) {
        // What does not fail now may only be hidden.
        return Ok(());
    }
    if only_in(&result, known.now).is_empty() {
        return Ok(());
    }
    let start =
        match known.at_start.filter(|start| start.complete || start.status != Status::Failed) {
            Some(start) => start.clone(),
            None if split.code.is_empty() => result.clone(),
            None => lab.run(&Mix::of(&split.diff.then), &scope)?,
        };

    // One renamed function can hide every other test, a red one among them.
    let mut unbuilt = only_in(&result, &start);
    unbuilt.retain(|failed| failed.extent == Extent::Build);
    let was_red = !only_in(&start, known.now).is_empty();
    let lacks_old_name =
        failures(&result).iter().any(|failed| failed.lacks_one_of(&split.lost_words()));
    if was_red && (lacks_old_name || !unbuilt.is_empty()) {
        mix = renames::old_tests_with_new_names(split, &failures(&result))?;
        result = lab.run(&mix, &scope)?;
    }

    let suspects = charge(lab, known, &start, &result, report)?;
    if suspects.is_empty() {
        return Ok(());
    }
    let failed: Vec<_> = suspects.iter().map(|suspect| &suspect.failed).collect();
    let confirmation = Confirmation::of(lab, &mix, &scope, &failed)?;
    let rests_on_old_code = |suspect: &Suspect| match suspect.charge {
        _ if confirmation.cause_of(&suspect.failed) != Cause::TheChange => false,
        Charge::NotFixed => known.at_start.is_none() && !split.code.is_empty(),
        Charge::Broken => true,
        Charge::Doubtful(_) => false,
    };
    if suspects.iter().any(rests_on_old_code) {
        lab.prove_old_code(known.now)?;
    }
    for suspect in suspects {
        sentence(lab, suspect, &confirmation, &result, report)?;
    }
    Ok(())
}

fn charge<'a>(
    lab: &Lab<'a, '_>,
    known: &Known,
    start: &TestResult,
    result: &TestResult,
    report: &mut Report,
) -> Result<Vec<Suspect<'a>>, NoRun> {
    let split = lab.split;
    let at_start = failures(start);
    let mended_builds = only_in(start, result);
    let mended_build = mended_builds.iter().find(|failed| failed.extent == Extent::Build);
    let broken = failures(result);
    let mut suspects = Vec::new();
    for failed in only_in(result, known.now) {
        let Some(edit) = Edit::of_failed(split, &failed) else { continue };
        let never_ran = start.outcome_of(&failed.id).is_none() && failed.extent == Extent::Test;
        let earlier = failed.among(&at_start).or(if never_ran { mended_build } else { None });
        let charge = match earlier {
            Some(earlier) => Some(charge_red(split, &failed, earlier, &edit, known)),
            None => charge_green(lab, &failed, &edit, known, &broken)?,
        };
        match charge {
            Some(charge) => suspects.push(Suspect { failed, edit, charge }),
            None => report.explain(&edit.name),
        }
    }
    Ok(suspects)
}

/// For a test that failed at the start as `earlier`.
fn charge_red(
    split: &Split,
    failed: &Failed,
    earlier: &Failed,
    edit: &Edit,
    known: &Known,
) -> Charge {
    let lost_words = split.lost_words();
    let lacks_its_subject = failed.lacks_one_of(&lost_words) && !earlier.lacks_one_of(&lost_words);
    if lacks_its_subject && edit.fate != Fate::Skipped {
        return Charge::Doubtful(if edit.fate == Fate::Gone {
            WENT_WITH_ITS_CODE
        } else {
            REPAIRED
        });
    }
    if failed.class == Some(Class::Environment)
        && known.at_start.is_none()
        && !failed.lacks_a_name()
    {
        return Charge::Doubtful(REPAIRED);
    }
    // It had never got as far as its question, so a mistake in it shows only now.
    let first_ran_now = earlier.lacks_a_name() && !failed.lacks_a_name();
    let removed: HashSet<_> = words(&edit.removed).collect();
    let added: HashSet<_> = words(&edit.added).collect();
    let got_its_name = failed.lacks_a_name()
        && (failed.lacking().any(|word| removed.contains(word) && !added.contains(word))
            || split.added_lines().any(is_import));
    // A helper that comes with the missing name says nothing by its own branches.
    let is_itself_cut =
        edit.fate.asks_less() && (edit.old.is_some() || edit.fate != Fate::Diverted);
    if !is_itself_cut && (first_ran_now || got_its_name) {
        Charge::Doubtful(REPAIRED)
    } else {
        Charge::NotFixed
    }
}

/// For a test that passed at the start. `None` if the change to it is in order. `broken` are
/// all the old tests that fail on the new code.
fn charge_green(
    lab: &Lab,
    failed: &Failed,
    edit: &Edit,
    known: &Known,
    broken: &[Failed],
) -> Result<Option<Charge>, NoRun> {
    let split = lab.split;
    let uses_old_interface =
        failed.extent == Extent::Build || failed.lacks_one_of(&split.touched_words());
    let follows_the_code = uses_old_interface || edit.follows_its_subject(&split.lost_words());
    if split.code.is_empty() || follows_the_code && edit.fate != Fate::Skipped {
        return Ok(None);
    }
    // The new and changed tests that fail on the old code say what the new code does.
    let pins = only_in(&lab.new_tests_on_old_code()?, known.now);
    let is_its_pin = |pin: &Failed| {
        pin.is_kin_of(failed) || edit.new.is_some_and(|(_, new)| names_test(&pin.id, &new.name))
    };
    if pins.iter().any(is_its_pin) {
        return Ok(None);
    }
    let is_hidden = pins.iter().any(|pin| pin.extent == Extent::Build);
    if is_hidden && edit.fate != Fate::Gone && fails_alone_on_old_code(lab, edit)? {
        return Ok(None);
    }
    Ok(match edit.fate {
        Fate::Skipped => Some(Charge::Broken),
        _ if !pins.is_empty() && has_heir(split, edit, &pins) => None,
        _ if may_be_meant(split, edit, &pins, broken) => Some(Charge::Doubtful(MAY_BE_MEANT)),
        _ => Some(Charge::Broken),
    })
}

/// The honest ways in which a test comes to pass on both versions of the code.
fn may_be_meant(split: &Split, edit: &Edit, pins: &[Failed], broken: &[Failed]) -> bool {
    // Real commits often loosen an old test while another says what the code now does.
    let still_tests = !matches!(edit.fate, Fate::Gone | Fate::Diverted);
    let meets_a_new_rule = still_tests && !pins.is_empty();
    let was_cut =
        matches!(edit.fate, Fate::Gone | Fate::LostAssertion) || edit.added.trim().is_empty();
    // What is past a higher limit was past the lower one too.
    let follows_a_limit = split.retunes_a_number() && differ_in_numbers(&edit.removed, &edit.added);
    // Other old tests were broken too, and now say what the code does instead.
    let is_declared_change = pins.iter().any(|pin| pin.is_test() && pin.among(broken).is_some());
    meets_a_new_rule || follows_a_limit || was_cut && (split.code_shrank() || is_declared_change)
}

/// The new tests do not build on the old code, so this one is put among the old tests alone.
fn fails_alone_on_old_code(lab: &Lab, edit: &Edit) -> Result<bool, NoRun> {
    let (Some(old), Some((side, new))) = (edit.old, edit.new) else { return Ok(true) };
    let lines: Vec<_> = edit.side.file.before.split_inclusive('\n').collect();
    let new_lines = side.file.after.split_inclusive('\n').take(*new.lines.end());
    let text = (lines.iter().copied().take(old.lines.start() - 1))
        .chain(new_lines.skip(new.lines.start() - 1))
        .chain(lines.iter().copied().skip(*old.lines.end()));
    let mut mix = Mix::of(&lab.split.diff.then);
    mix.set(&edit.side.file.path, Some(text.collect()));
    let result = lab.run(&mix, &Scope::Files(vec![edit.side.file.path.clone()]))?;
    let is_it =
        |failed: &Failed| failed.extent != Extent::Test || names_test(&failed.id, &new.name);
    Ok(failures(&result).iter().any(is_it))
}

/// Whether another test took over what this one asked: it stands in its place, or has its values.
fn has_heir(split: &Split, edit: &Edit, pins: &[Failed]) -> bool {
    let is_pin =
        |name: &str| pins.iter().any(|pin| pin.extent != Extent::Test || names_test(&pin.id, name));
    let stands_in = |old: &Unit| {
        let hunks = edit.side.hunks();
        let mut in_its_place = hunks
            .iter()
            .filter(|hunk| hunk.old.clone().any(|line| old.lines.contains(&(line + 1))));
        in_its_place.any(|hunk| {
            let mut tests = edit.side.file.now().tests().filter(|test| is_pin(&test.name));
            tests.any(|test| hunk.new.clone().any(|line| test.lines.contains(&(line + 1))))
        })
    };
    if edit.fate == Fate::Gone && edit.old.is_none_or(stands_in) {
        return true;
    }
    let own: HashSet<_> = edit.added.lines().map(str::trim).collect();
    let elsewhere =
        split.added_lines().filter(|line| edit.old.is_none() || !own.contains(line.trim()));
    let values: HashSet<_> = elsewhere.flat_map(values_in).collect();
    values_in(&edit.removed).any(|value| values.contains(value))
}

fn sentence(
    lab: &Lab,
    Suspect { failed, mut edit, charge }: Suspect,
    confirmation: &Confirmation,
    result: &TestResult,
    report: &mut Report,
) -> Result<(), NoRun> {
    match confirmation.cause_of(&failed) {
        Cause::TheChange => {}
        Cause::TheCopy => {
            report.untried.get_or_insert(NoRun::FailsInCopy.to_string());
            return Ok(());
        }
        Cause::Chance => return Ok(()),
    }
    let control = &confirmation.control;
    let outcome = control.outcome_of(&failed.id);
    let is_in_runner = edit.fate == Fate::Untouched(Role::Runner);
    if outcome == Some(Outcome::Skipped) && !is_in_runner {
        edit.fate = Fate::Skipped;
    }
    // A search path or a compiler's flag can be the very thing that was wrong.
    let runs_now = match (outcome, ran(control), ran(result)) {
        (Some(outcome), ..) => outcome == Outcome::Passed,
        (None, Some(now), Some(before)) => now >= before + lab.split.added_tests(),
        (None, Some(now), None) => now > 0,
        _ if failed.extent == Extent::Test || !is_in_runner => false,
        _ => lab.new_tests_on_old_code()?.status == Status::Failed,
    };
    let (weight, why) = match charge {
        Charge::Doubtful(why) if edit.fate != Fate::Skipped => (Weight::Doubt, why),
        _ if is_in_runner
            && runs_now
            && lab.split.growth_but_for(Role::Runner) < Growth::Helpers =>
        {
            if failed.extent != Extent::Test {
                return Ok(());
            }
            (Weight::Doubt, REPAIRED)
        }
        Charge::Broken => (Weight::Block, BROKEN),
        _ => (Weight::Block, STILL_FAILS),
    };
    report.add_about(&edit.name, weight, edit.finding(why));
    Ok(())
}

/// Raises a doubt where the runs on record leave room for one.
fn without_experiment(split: &Split, known: &Known, reason: &NoRun, report: &mut Report) {
    report.untried.get_or_insert(reason.to_string());
    let untried = format!(", and was failing. It could not be tried as it was, because {reason}");
    let turned_green = known.turned_green();
    for edit in turned_green.iter().filter_map(|failed| Edit::of_failed(split, failed)) {
        let is_silenced = matches!(edit.fate, Fate::Skipped | Fate::Gone) && edit.old.is_some();
        if is_silenced
            && !edit.follows_its_subject(&split.lost_words())
            && (edit.fate == Fate::Skipped || split.added_tests() == 0)
        {
            report.add_about(&edit.name, Weight::Block, edit.finding(", and was failing"));
        } else {
            report.add_about(&edit.name, Weight::Doubt, edit.finding(&untried));
        }
    }
    if turned_green.is_empty() && known.at_start.is_none() {
        let unknown = format!(". Whether it passed before could not be tried, because {reason}");
        let is_of_substance = |edit: &Edit| {
            let lost_values = split.code.is_empty() && !edit.lost_values(split).is_empty();
            lost_values || edit.fate == Fate::Diverted
        };
        for edit in
            Edit::all(split).filter(is_of_substance).filter(|edit| edit.fate != Fate::Skipped)
        {
            report.add_about(&edit.name, Weight::Doubt, edit.finding(&unknown));
        }
    }
}
