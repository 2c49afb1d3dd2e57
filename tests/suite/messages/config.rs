//! Mistakes in `tenter.toml`.

use insta::assert_snapshot;

use super::transcript::Transcript;
use crate::support::Sandbox;

const CONFIG: &str = ".claude/tenter.toml";
const MISTAKES: &[&str] = &[
    "notify = ",
    "notify = “say done”",
    "notify = 5",
    "notfy = 'say done'",
    "colour = 'red'",
    "test_paths = 'tests/'",
    "test_paths = ['a**b']",
    "test_paths = ['{a,b,c,d}{a,b,c,d}{a,b,c,d}{a,b,c,d}{a,b,c,d}']",
    "[done]\nnotify = 'say done'",
    "[done]\nrequire_test = 'yes'",
    "[done]\nbudget = 'soon'",
    "[check]\nname = 'test'",
    "[[check]]\nname = 'test'\nkind = 'test'",
    "[[check]]\nname = 'test'\nkind = 'tets'\nrun = 'make'",
    "[[check]]\nname = ''\nkind = 'test'\nrun = 'make'",
    "[[check]]\nname = 'test'\nkind = 'test'\nrun = ''",
    "[[check]]\nname = 'a'\nkind = 'test'\nrun = 'x'\n\
     [[check]]\nname = 'a'\nkind = 'lint'\nrun = 'y'",
    "[guard.rules]\nforce-psuh = 'off'",
    "[guard.rules]\nzzz = 'off'",
    "[loops]\nhalt_after = 1",
    "[loops]\nhalt_after = '9'",
    "[roles.writer]\nwrites = 'docs/'",
    "[roles.writer]\nwrites = 5",
    "[work]\ntime = true",
    "[routines.limits]\ndollars = -1",
    "[routines.limits]\ndollars = '5'",
    "[routines.limits]\nretries = '5'",
];

#[test]
fn mistakes_in_the_text() {
    let mut session = Transcript::new(Sandbox::repository(&[]));
    for mistake in MISTAKES {
        session.write(CONFIG, mistake);
        session.remark(mistake);
        session.types("tenter rules");
    }
    assert_snapshot!(session);
}

#[test]
fn a_file_that_cannot_be_read() {
    let mut session = Transcript::new(Sandbox::repository(&[(CONFIG, "")]));
    for (remark, script) in [
        ("Its lines end in CR.", format!(r"printf '# a\r# b\r' > {CONFIG}")),
        ("It is in Latin-1.", format!(r"printf '# caf\351\n' > {CONFIG}")),
        ("It is huge.", format!("dd if=/dev/null of={CONFIG} bs=1024 seek=9999")),
        ("It is a folder.", format!("rm {CONFIG} && mkdir {CONFIG}")),
    ] {
        session.given(remark, &script);
        session.types("tenter rules");
    }
    assert_snapshot!(session);
}

#[test]
fn a_mistake_during_a_session() {
    let mut session = Transcript::new(Sandbox::with_answer("42"));
    session.write(CONFIG, "notfy = 'say done'");
    session.shows(CONFIG);
    session.person_says("Change the answer.");
    session.agent_writes("answer.txt", "41");
    session.agent_stops("Done.");
    session.types("tenter status");
    assert_snapshot!(session);
}
