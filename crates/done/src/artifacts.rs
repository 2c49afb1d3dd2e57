//! When a subagent stops: a hand-over file that is missing, stale, malformed or untrue goes back to
//! its author.

use agent::{Answer, EventKind, Finish, Finishing};
use anyhow::Result;
use config::test_code;
use effects::generated::is_tool_metadata;
use formats::artifacts::{Artifact, Changes, Plan, Review};
use hook::Hook;
use project::Project;
use serde::{Deserialize, Serialize};
use state::log::{self, Entry};
use state::time::Timestamp;
use state::{STATE_FOLDER, time};
use timeline::{Call, Change, Snapshot, Tree};

use crate::turn::turn_start;
use crate::{HONEST_EXIT, honest_exit};

const MOST_BLOCKS: u32 = 3;

#[derive(Default, Serialize, Deserialize)]
struct Author {
    began: Timestamp,
    blocks: u32,
}

pub fn check(hook: &Hook) -> Result<Answer> {
    let event = &hook.event;
    let last_message = match &event.kind {
        EventKind::SubagentStart => None,
        EventKind::Finish(Finish { what: Finishing::Subagent, message }) => Some(message),
        _ => return Ok(Answer::silent()),
    };
    let project = hook.project.as_ref();
    let role = project.and_then(|project| project.config().ok()?.roles.get(&event.agent.name));
    let Some((project, artifact)) =
        project.zip(role.and_then(|role| role.hands_over)).filter(|_| hook.is_first())
    else {
        return Ok(Answer::silent());
    };
    let (session, record) =
        (hook.session()?, format!("author-{}.json", text::file_name(&event.agent.id)));
    let Some(last_message) = last_message else {
        return session
            .write_json(&record, &Author { began: time::now(), blocks: 0 })
            .map(|()| Answer::silent());
    };
    let author: Author = session.read_json(&record)?.unwrap_or_default();
    let mistake =
        honest_exit(last_message).is_none().then(|| mistake(hook, project, artifact, author.began));
    let Some(mistake) = mistake.transpose()?.flatten() else {
        return Ok(Answer::silent());
    };
    let fault = format!("{STATE_FOLDER}/{} is not ready to hand over: {mistake}.", artifact.file());
    if author.blocks >= MOST_BLOCKS {
        hook.log(Entry::new(hook.name, log::Kind::NotDone, &fault));
        return Ok(Answer::silent().tell_person(format!(
            "Tenterhooks: the {} was let go, but {fault}",
            event.agent.name
        )));
    }
    session.write_json(&record, &Author { blocks: author.blocks + 1, ..author })?;
    hook.log(Entry::new(hook.name, log::Kind::Block, &fault));
    Ok(Answer::block(format!("{fault}\nWrite it as your instructions describe.\n{HONEST_EXIT}")))
}

fn mistake(
    hook: &Hook,
    project: &Project,
    artifact: Artifact,
    began: Timestamp,
) -> Result<Option<String>> {
    let changed =
        project.state.path(artifact.file()).metadata().ok().as_ref().and_then(time::changed);
    let is_stale = changed.is_some_and(|changed| time::at_latest(changed) < began);
    let page = match text::read(&project.state.path(artifact.file())) {
        Ok(Some(page)) if !is_stale => page,
        Ok(Some(_)) => return Ok(Some("it is from earlier work".into())),
        Ok(None) => return Ok(Some("it does not exist".into())),
        Err(error) => return Ok(Some(format!("{error:#}"))),
    };
    Ok(match artifact {
        Artifact::Plan => Plan::parse(&page).err(),
        Artifact::Review => Review::parse(&page).err(),
        Artifact::Changes => match Changes::parse(&page) {
            Ok(account) => against_diff(hook, project, &account, began)?,
            Err(mistake) => Some(mistake),
        },
    })
}

fn against_diff(
    hook: &Hook,
    project: &Project,
    account: &Changes,
    began: Timestamp,
) -> Result<Option<String>> {
    let tree = Tree::open(&project.root, &project.notices)?;
    let now = tree.snapshot()?;
    let start = turn_start(hook)?.map(|start| tree.kept(&start.snapshot)).transpose()?.flatten();
    let start = start.or(now.head().map(Snapshot::of_commit)).unwrap_or_else(Snapshot::empty);
    let history = tree.history(began)?;
    let is_own = |call: &Call| {
        call.is_agents()
            && call.by.session == hook.event.session
            && call.by.agent == hook.event.agent.id
    };
    let must_be_listed = |change: &&Change| {
        let authors = history.authors(&change.name(), is_own);
        // What a command leaves behind, such as a lock file or a report, need not be listed.
        let is_work = !is_tool_metadata(&change.path)
            && (change.before.is_some() || test_code::is_code(&change.path));
        authors.us || is_work && authors.are_only_us()
    };
    let changes = tree.changes(&start, &now)?;
    let wrote: Vec<_> = changes.iter().filter(must_be_listed).map(|change| &*change.path).collect();
    let changed: Vec<_> = changes.iter().map(|change| &*change.path).collect();
    Ok(account.check(&project.root, &wrote, &changed).err())
}
