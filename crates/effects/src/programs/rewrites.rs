//! Telling a file that is rewritten from its own content, which is an edit, from one that is
//! replaced.

use shell::{Command, Origin};
use text::listed;

use crate::site::Site;

const MAX_PIPELINE_STAGES: usize = 32;

/// Whether an earlier command wrote `file` from `original`, as in `sed ... a > tmp && mv tmp a`.
pub fn is_made_from(site: Site, file: &str, original: &str) -> bool {
    pipeline_names(site, site.model.writer_of(&shell::join(site.cwd, file)), original)
}

/// Whether the pipeline that ends in the command `last` names `file`.
pub fn pipeline_names(site: Site, last: Option<usize>, file: &str) -> bool {
    let commands = &site.script.commands;
    let names_it = |stage: &Command| {
        let redirected = stage.redirects.iter().map(|redirect| &redirect.path);
        stage.args().iter().chain(redirected).any(|word| word == file)
    };
    let stages = std::iter::successors(last, |id| commands[*id].piped_from);
    stages.take(MAX_PIPELINE_STAGES).any(|id| names_it(&commands[id]))
}

/// Whether the command prints what was made from `file`, as in `echo "$(sort a)" > a`.
pub fn writes_back(site: Site, file: &str) -> bool {
    let is_from_file = |origin: &Origin| match origin {
        Origin::File(path) => *path == shell::join(site.cwd, file),
        Origin::Output(id) => {
            let source = &site.script.commands[*id];
            listed("cat sed awk jq sort", source.program())
                && source.args().iter().any(|word| word == file)
        }
        _ => false,
    };
    match &site.command.words[..] {
        [cat, copy] if cat == "cat" => is_made_from(site, copy, file),
        [_, words @ ..] if listed("echo printf", site.command.program()) => {
            words.iter().flat_map(|word| site.script.origins(word)).any(is_from_file)
        }
        _ => false,
    }
}
