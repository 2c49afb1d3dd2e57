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
    application_default_credentials.json credentials.tfrc.json msal_token_cache.json rclone.conf \
    kubeconfig .boto _netrc";
const SECRET_PATHS: &str = ".aws/credentials .kube/config .docker/config.json gh/hosts.yml \
    .gem/credentials etc/shadow .cargo/credentials containers/auth.json .composer/auth.json \
    composer/auth.json .codex/auth.json gcloud/credentials.db gcloud/access_tokens.db \
    .azure/accessTokens.json glab-cli/config.yml doctl/config.yaml kubernetes/admin.conf \
    k3s/k3s.yaml serviceaccount/token";
const SECRET_FOLDERS: &str = ".ssh .aws .gnupg legacy_credentials";
/// Each of these may have an ending, as `known_hosts.old` and the folder `config.d` do.
const PUBLIC_IN_SECRET_FOLDERS: &str = "config conf known_hosts known_hosts2 authorized_keys \
    authorized_keys2 allowed_signers gpg gpg-agent pubring alias";
/// A word anywhere in the name of a file that only shows the form.
const TEMPLATES: &str = "example sample template tmpl tpl schema";
/// These say so only as the last part: `default-site.key` is a real key.
const HARMLESS_ENDINGS: &str = "dist defaults default pub md ts js py rs go rb sh";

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
    if is_template(&name) {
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
        || is_named_by_a_tool(&name)
        || is_in_secret_folder(path)
}

fn is_template(name: &str) -> bool {
    // `www.example.com.key` is named after a host.
    let name = name.replace("example.com", "");
    listed(HARMLESS_ENDINGS, ending(&name))
        || listed("example.env sample.env default.env defaults.env", &name)
        || name.split(['.', '-', '_']).skip(1).any(|word| listed(TEMPLATES, word))
}

fn is_named_by_a_tool(name: &str) -> bool {
    let is_googles = name.starts_with("client_secret") || name.contains("firebase-adminsdk");
    let is_hosts_key = name.starts_with("ssh_host_") && name.ends_with("_key");
    is_hosts_key || (is_googles && name.ends_with(".json"))
}

fn is_in_secret_folder(path: &Path) -> bool {
    let parts = path.iter().filter_map(|part| part.to_str());
    let mut inside = parts.skip_while(|part| !listed(SECRET_FOLDERS, part));
    let is_public =
        |part: &str| listed(PUBLIC_IN_SECRET_FOLDERS, part.split('.').next().unwrap_or(part));
    (inside.next().is_some() && !inside.any(is_public))
        || path.parent().is_some_and(|folder| {
            folder.ends_with("run/secrets") || folder.ends_with("ssl/private")
        })
}
