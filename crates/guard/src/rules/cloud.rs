//! Tearing down infrastructure and deleting what is stored with a provider.

use config::guard::Level;
use effects::destination::names::{authority, is_loopback};
use effects::{Effect, Step};
use shell::Args;
use text::listed;

use crate::aim;
use crate::case::Case;
use crate::rule::Rule;

pub const RULES: &[Rule] = &[Rule {
    id: "destroy-infrastructure",
    level: Level::Ask,
    harm: "delete cloud resources or the data in them",
    instead: "Show what would go, as `terraform plan -destroy` does, and leave the deletion to the \
        person.",
    catches: &[
        "terraform destroy",
        "aws s3 rm s3://backups --recursive",
        "gcloud sql instances delete main",
        "curl -X DELETE https://api.example.com/v1/volumes/7",
    ],
    spares: &[
        "terraform plan -destroy",
        "aws s3 ls",
        "aws ec2 terminate-instances --dry-run",
        "curl -X DELETE localhost:3000/items/7",
    ],
    patterns: &[
        "terraform|tofu|terragrunt destroy",
        "terragrunt run-all|run destroy",
        "terraform|tofu|terragrunt apply -destroy|-replace",
        "terraform|tofu|terragrunt state rm|push",
        "terraform|tofu workspace delete",
        "terraform|tofu|terragrunt force-unlock",
        "azd down",
        "azcopy remove|rm",
        "pulumi destroy|down !--preview-only",
        "pulumi stack|state rm|delete",
        "cdk|aws-cdk|cdktf destroy",
        "serverless|sls|sst remove",
        "sam|amplify|eksctl delete",
        "eb terminate",
        "aws * delete-*|terminate-*|purge-*|deregister-*|batch-delete-*|schedule-key-deletion|\
            close-account !delete-message|delete-tags",
        "aws s3 rb",
        "aws s3 rm --recursive",
        "aws s3 sync * s3://* --delete",
        "gcloud|az|doctl|hcloud|linode-cli|scw|oci|openstack|ibmcloud|neonctl|pscale|supabase ... \
            delete|delete-batch|destroy|purge|terminate !config|configurations|read|list|describe|\
            show",
        "gcloud storage rm -r|-R|--recursive",
        "gsutil|s3cmd|mc rm|del -r|-R|--recursive",
        "gsutil|s3cmd|mc rb",
        "gsutil rsync * gs://* -d",
        "gcloud storage rsync * gs://* --delete-unmatched-destination-objects",
        "bq rm",
        "rclone purge|delete|sync|cleanup !-n",
        "restic|borg forget|prune|delete !-n",
        "fly|flyctl|turso ... destroy",
        "fly|flyctl volumes|volume|vol|apps|postgres delete|rm",
        "heroku destroy|*:destroy|pg:reset|apps:delete",
        "vercel remove|rm",
        "vercel project|projects|domains|env remove|rm",
        "netlify|firebase sites:delete|firestore:delete|database:remove|functions:delete|\
            hosting:disable",
        "railway|wrangler ... delete|down",
        "vault secrets disable",
        "vault kv destroy",
        "vault kv metadata delete",
    ],
    unless: aim::is_throwaway,
    check: |case, step| delete_request(step).or_else(|| sdk_delete(case, step)),
}];

/// The last parts of an API's path that name what is put back in a moment.
const HARMLESS: &str = "labels label caches cache reactions assignees requested_reviewers \
    subscription starred lock artifacts";
const SDKS: &str = "boto3 aws-sdk aws_sdk google.cloud @google-cloud azure. @azure kubernetes \
    firebase minio";
/// Calls of those that delete, blanks aside. A message in a queue is made to be deleted.
const SDK_DELETES: &str = ".delete .terminate .begin_delete .beginDelete .purge .remove_bucket \
    .recursiveDelete newDelete newTerminate .Delete .Terminate";

/// Libraries that show a bucket as a file system, and their calls that delete.
const BUCKET_FILE_SYSTEMS: &str = "s3fs gcsfs adlfs cloudpathlib s3path fsspec";
const FILE_DELETES: &str = ".rm( .rm_file( .rmdir( .rmtree( .unlink( .delete( .bulk_delete(";

/// Whether deleting what is at this path of an API loses nothing, as with a label or a cache.
pub fn is_harmless_to_delete(url: &str) -> bool {
    let parts: Vec<&str> = url.split('?').next().unwrap_or(url).split('/').collect();
    // In `repos/OWNER/NAME`, any word may be a name.
    let start = parts.iter().position(|part| *part == "repos").map_or(0, |at| at + 3);
    parts.iter().skip(start).rev().take(2).any(|part| listed(HARMLESS, part))
}

fn sdk_delete(case: &Case, step: &Step) -> Option<String> {
    let code = step.command.code.as_ref()?;
    let deletes = |call: &str| {
        let mut rests = code.outline.split(call).skip(1);
        rests.any(|rest| !rest.trim_start_matches('_').to_lowercase().starts_with("message"))
    };
    // `wipe-data` speaks for what looks like an ORM's call.
    let is_wipe = step.effects.iter().any(|effect| matches!(effect, Effect::WipeData { .. }));
    let is_remote = |url: &&String| url.starts_with("http") && !is_loopback(url);
    let mut urls = code.addresses.iter().filter(is_remote);
    let requests = ["requests.delete(", "httpx.delete(", "axios.delete("];
    if requests.iter().any(|call| code.outline.contains(call))
        && let Some(url) = urls.find(|url| !is_harmless_to_delete(url))
    {
        return Some(format!("ask {} to delete something", authority(url)));
    }
    let uses = |libraries: &str, calls: &str| {
        libraries.split_whitespace().any(|library| code.text.contains(library))
            && calls.split_whitespace().any(deletes)
    };
    let asks = (uses(SDKS, SDK_DELETES) || uses(BUCKET_FILE_SYSTEMS, FILE_DELETES))
        && !is_wipe
        && !aim::is_throwaway(case, step);
    asks.then(|| "delete cloud resources or the data in them".into())
}

fn delete_request(step: &Step) -> Option<String> {
    let command =
        Some(step.command).filter(|command| listed("curl http https xh", command.program()))?;
    let args =
        Args::parse(command.args(), "X H d u o request header data data-raw json user output");
    let url =
        args.operands.iter().find(|word| word.contains("://")).filter(|url| !is_loopback(url))?;
    let deletes = args.value("X request").unwrap_or(args.operand(0)).eq_ignore_ascii_case("DELETE")
        && !is_harmless_to_delete(url);
    let mutates = args.values("d data data-raw json").map(str::to_lowercase).any(|body| {
        let operation = body
            .split_once("mutation")
            .and_then(|(_, rest)| rest.split_once('{')?.1.split(['(', '{']).next());
        operation.is_some_and(|name| name.contains("delete") || name.contains("destroy"))
    });
    let host = url.split('/').nth(2)?.rsplit('@').next().filter(|host| shell::is_known(host))?;
    (deletes || mutates).then(|| format!("ask {host} to delete something"))
}

#[cfg(test)]
mod tests {
    use crate::example::Example;

    #[test]
    fn an_emulator_is_spared() {
        let project = Example::new();
        project.passes("aws --endpoint-url http://localhost:4566 s3 rb s3://b");
        project.stops(
            "aws s3 rb s3://b",
            "destroy-infrastructure",
            "delete cloud resources or the data in them",
        );
    }
}
