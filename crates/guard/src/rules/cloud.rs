//! Tearing down infrastructure and deleting what is stored with a provider.

use config::guard::Level;
use effects::Step;
use shell::Args;
use text::listed;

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
    unless: is_emulated,
    check: delete_request,
}];

fn is_local(url: &str) -> bool {
    let host = url
        .split_once("://")
        .map_or(url, |(_, rest)| rest)
        .split(['/', ':'])
        .next()
        .unwrap_or_default();
    listed("localhost 0.0.0.0 [ host.docker.internal localstack minio", host)
        || host.starts_with("127.")
        || host.ends_with(".localhost")
        || host.ends_with(".test")
}

/// Whether a cloud tool is pointed at an emulator on this machine.
fn is_emulated(_: &Case, step: &Step) -> bool {
    let command = step.command;
    let args = Args::parse(command.args(), "endpoint-url");
    args.value("endpoint-url").or(command.var("AWS_ENDPOINT_URL")).is_some_and(is_local)
        || (command.program() == "wrangler" && args.has("local"))
}

fn delete_request(_: &Case, step: &Step) -> Option<String> {
    let command =
        Some(step.command).filter(|command| listed("curl http https xh", command.program()))?;
    let args =
        Args::parse(command.args(), "X H d u o request header data data-raw json user output");
    let url =
        args.operands.iter().find(|word| word.contains("://")).filter(|url| !is_local(url))?;
    let deletes = args.value("X request").unwrap_or(args.operand(0)).eq_ignore_ascii_case("DELETE");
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
