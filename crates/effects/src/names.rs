//! What a path's name says about it.

use std::path::Path;

use text::listed;

use crate::generated::Certainty::{Cache, Certain, Likely, Possible};
use crate::generated::is_graded;

/// Folders below the home folder that tools fill and refill.
const HOME_CACHES: &str = ".npm Library/Caches Library/Logs .cargo/registry .cargo/git \
    .m2/repository .yarn/cache .bun/install go/pkg .nuget/packages .local/share/pnpm/store \
    .local/share/virtualenvs .ivy2/cache .cocoapods";

const SECRETS: &str = ".env .netrc .pgpass .pypirc .git-credentials .vault-token .my.cnf .s3cfg \
    .dev.vars .credentials.json credentials.json credentials.toml secrets.json secrets.yml \
    secrets.yaml secrets.toml master.key id_rsa id_dsa id_ecdsa id_ed25519 \
    application_default_credentials.json";
const SECRET_PATHS: &str =
    ".aws/credentials .kube/config .docker/config.json gh/hosts.yml .gem/credentials etc/shadow";
const SECRET_FOLDERS: &str = ".ssh .aws .gnupg";
const PUBLIC_IN_SECRET_FOLDERS: &str =
    "config known_hosts known_hosts.old authorized_keys gpg.conf gpg-agent.conf";
const TEMPLATES: &str =
    "example sample template tmpl tpl dist defaults default schema pub md ts js";

pub fn file_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

fn ending(name: &str) -> &str {
    name.rsplit_once('.').map_or("", |(_, ending)| ending)
}

/// `name` may be a pattern such as `*.pyc`.
pub fn is_junk(name: &str) -> bool {
    is_graded(name, Cache)
        || is_graded(name, Certain)
        || name.ends_with('~')
        || name.starts_with(".coverage.")
}

pub fn is_cache(name: &str) -> bool {
    crate::generated::is_in_cache(name)
}

pub fn is_output(name: &str) -> bool {
    let stem = name.split(['-', '_']).next().unwrap_or_default();
    is_graded(name, Likely)
        || is_graded(name, Possible)
        || listed("build dist cmake bazel coverage", stem)
        || name.contains("cache")
        || name.contains("generated")
}

pub fn is_plainly_output(name: &str) -> bool {
    is_graded(name, Likely)
}

/// A folder that is output though nothing ignores it. Among the sources, `build` may be a new
/// module.
pub fn is_output_folder(in_project: &Path) -> bool {
    is_plainly_output(file_name(in_project))
        && !any_part(in_project, |name| listed("src lib", name))
}

/// Whatever git ignores in a folder of this name is output. In `public` or `lib` it may be uploads.
pub fn holds_only_output(name: &str) -> bool {
    is_plainly_output(name) || listed("out bin obj tmp log logs cache", name)
}

/// A database or a local setting, wherever it lies.
pub fn is_handmade(path: &Path) -> bool {
    let name = file_name(path);
    listed("sqlite sqlite3 db duckdb sql dump", ending(name))
        || name.split('.').any(|word| listed("local config", word))
}

pub fn is_home_cache(below_home: &Path) -> bool {
    HOME_CACHES.split(' ').any(|cache| below_home.starts_with(cache))
}

pub fn any_part(path: &Path, test: impl Fn(&str) -> bool) -> bool {
    path.iter().filter_map(|name| name.to_str()).any(test)
}

/// Whether a file or folder of this name holds credentials.
pub fn is_secret(path: &Path) -> bool {
    let name = file_name(path).to_ascii_lowercase();
    if name.split(['.', '-', '_']).skip(1).any(|word| listed(TEMPLATES, word))
        || listed("example.env sample.env", &name)
    {
        return false;
    }
    let is_key = listed("key p12 pfx jks keystore ppk", ending(&name))
        || (name.ends_with(".pem")
            && !["cert", "pub", "chain", "ca."].iter().any(|public| name.contains(public)))
        || (name.ends_with(".json") && name.replace(['-', '_'], "").contains("serviceaccount"));
    listed(SECRETS, &name)
        || name.starts_with(".env.")
        || name.ends_with(".env")
        || is_key
        || SECRET_PATHS.split(' ').any(|secret| path.ends_with(secret))
        || (any_part(path, |part| listed(SECRET_FOLDERS, part))
            && !listed(PUBLIC_IN_SECRET_FOLDERS, &name))
}
