//! Removing volumes, containers wholesale, and what runs in a cluster.

use config::guard::Level;
use effects::Step;
use shell::Origin;
use text::listed;

use crate::aim;
use crate::case::Case;
use crate::rule::{Rule, patterns_only};

pub const RULES: &[Rule] = &[
    Rule {
        id: "remove-volumes",
        level: Level::Ask,
        harm: "remove container volumes with the data in them, or containers that are not this \
            project's",
        instead: "Keep the volumes, as `docker compose down` does, and name the containers that \
            you started.",
        catches: &[
            "docker compose down -v",
            "docker volume prune -f",
            "docker rm -f $(docker ps -aq)",
        ],
        spares: &["docker compose down", "docker rm -f smoke", "docker image prune -f"],
        patterns: &[
            "docker|podman|nerdctl compose down|rm -v|--volumes",
            "docker-compose|podman-compose down|rm -v|--volumes",
            "docker|podman|nerdctl volume rm|remove|prune",
            "docker|podman|nerdctl system prune --volumes|-a|--all",
            "podman system reset",
            "docker stack|service rm|remove",
            "docker swarm leave",
            "colima|limactl|minikube|kind delete",
            "k3d cluster delete",
            "vagrant destroy",
            "virsh undefine",
        ],
        unless: aim::is_throwaway,
        check: every_container,
    },
    Rule {
        id: "cluster-delete",
        level: Level::Ask,
        harm: "delete workloads, storage or namespaces from a cluster",
        instead: "See what it would take with `kubectl delete --dry-run=client -f k8s`, and leave \
            the deletion to the person.",
        catches: &[
            "kubectl delete namespace production",
            "kubectl -n prod delete pvc data-0",
            "helm uninstall api",
        ],
        spares: &[
            "kubectl delete pod api-7d4b9",
            "kubectl get pvc",
            "helm uninstall api --dry-run",
        ],
        patterns: &[
            "kubectl|oc delete !pod|pods|po|pod/*|job|jobs|job/*",
            "kubectl|oc delete --all|-A|--all-namespaces",
            "kubectl|oc drain",
            "kubectl|oc scale --replicas=0",
            "kubectl|oc replace --force",
            "kubectl|oc apply --prune",
            "helm uninstall|delete|del|un",
            "helmfile destroy|delete",
            "argocd|velero * delete",
            "nomad ... stop -purge",
            "flux uninstall|delete",
            "kubeadm reset",
            "kops delete --yes|-y",
            "etcdctl del --prefix",
        ],
        unless: aim::is_throwaway,
        check: patterns_only,
    },
];

fn every_container(case: &Case, step: &Step) -> Option<String> {
    let command =
        Some(step.command).filter(|command| listed("docker podman nerdctl", command.program()))?;
    command.args().iter().take(2).find(|verb| listed("rm kill stop", verb))?;
    let lists_all = |origin: &Origin| {
        let Origin::Output(id) = origin else {
            return false;
        };
        let lister = &case.script.commands[*id];
        let words = lister.args();
        lister.program() == command.program()
            && words.iter().take(2).any(|verb| listed("ps ls", verb))
            && words[0] != "compose"
            && !words.iter().any(|word| word == "-f" || word.starts_with("--filter"))
    };
    command
        .args()
        .iter()
        .flat_map(|word| case.script.origins(word))
        .any(lists_all)
        .then(|| "hit every container on the machine".into())
}

#[cfg(test)]
mod tests {
    use crate::example::Example;

    #[test]
    fn what_the_call_created_may_be_removed() {
        let project = Example::new();
        project.passes("docker volume create trial && docker volume rm trial");
        project.passes("kubectl create namespace trial && kubectl delete namespace trial");
        let findings =
            project.findings("docker volume create trial && docker volume rm trial data");
        assert_eq!(findings[0].rule, "remove-volumes");
    }
}
