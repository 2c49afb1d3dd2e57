//! What cannot be taken back once other people have seen it, and deleting what they rely on.

use config::guard::Level;

use super::cloud::is_harmless_to_delete;
use crate::rule::{Rule, never, patterns_only};

pub const PUBLISHING: &[&str] = &[
    "npm|pnpm|yarn|bun|lerna|changeset|jsr|deno|vsce|ovsx publish \
        !--registry=*localhost*|--registry=*127.0.0.1*",
    "yarn ... npm publish",
    "semantic-release|release-it !-d|version|changelog|--noop",
    "goreleaser release !--snapshot|--skip=*publish*",
    "cargo publish !-n",
    "cargo release -x|--execute !--no-publish",
    "twine upload !--repository=testpypi|-r=testpypi|--repository-url=*test.pypi*",
    "poetry|uv|hatch|flit|pdm|maturin publish !--repository=testpypi|-r=testpypi|\
        --index=testpypi",
    "gem|nuget push",
    "dotnet nuget push",
    "mvn|mvnw ... deploy|release:perform",
    "gradle|gradlew ... publish|publishPlugins|publishToMavenCentral",
    "mix hex.publish",
    "dart|flutter pub publish !-n",
    "pod trunk push",
    "gh repo edit --visibility=public",
    "gh repo create --public --push",
];

pub const RULES: &[Rule] = &[
    Rule {
        id: "publish",
        level: Level::Ask,
        harm: "publish a package or make a repository public, which cannot be taken back",
        instead: "Check the package with a dry run, such as `npm publish --dry-run`, and leave the \
            release to the person.",
        catches: &[
            "npm publish",
            "cargo publish",
            "twine upload dist/*",
            "gh repo edit --visibility public",
        ],
        spares: &["npm publish --dry-run", "npm pack", "twine upload --repository testpypi dist/*"],
        patterns: PUBLISHING,
        unless: never,
        check: patterns_only,
    },
    Rule {
        id: "delete-published",
        level: Level::Ask,
        harm: "delete or withdraw something that other people rely on",
        instead: "Say what should go and why, and leave the deletion to the person.",
        catches: &[
            "gh repo delete acme/app --yes",
            "gh api -X DELETE repos/acme/app",
            "npm unpublish app@1.0.0",
        ],
        spares: &["gh release list", "gh pr close 42", "gh cache delete --all"],
        patterns: &[
            "gh|glab repo|release|issue|gist|secret|variable|project|ssh-key|gpg-key \
                delete|delete-asset|remove",
            "gh|glab repo archive|transfer",
            "gh|glab api -X=DELETE|-X=delete|-XDELETE|--method=DELETE|--method=delete",
            "gh api graphql -f=*mutation*delete[A-Z]*|-F=*mutation*delete[A-Z]*",
            "gh repo sync --force",
            "gh pr merge --admin",
            "npm|pnpm|yarn unpublish|deprecate",
            "npm owner|dist-tag rm|remove",
            "cargo|gem yank !--undo",
            "dotnet nuget delete",
        ],
        unless: |_, step| {
            let words = step.command.args();
            let is_path = |word: &&String| word.contains('/') && !word.contains(' ');
            words.first().is_some_and(|verb| verb == "api")
                && words.iter().find(is_path).is_some_and(|path| is_harmless_to_delete(path))
        },
        check: patterns_only,
    },
];
