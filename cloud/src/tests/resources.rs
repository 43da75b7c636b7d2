use serde_json::{Value, json};

use super::argv;
use crate::command::Command;
use crate::ledger::{Evidence, made_by, reported_gone, targets};
use crate::{Answer, Connection, Existence, Ledger, Lookup, shown};

fn connection() -> Connection {
    let [provider, profile, region, account, identity] = ["p", "", "home-1", "", ""].map(String::from);
    Connection { provider, profile, region, account, identity }
}

pub(super) fn after(line: &str, output: Value) -> Ledger {
    let text = output.as_str().unwrap_or_default();
    let evidence = Evidence { json: if output.is_string() { &Value::Null } else { &output }, text, found: None };
    let before =
        Answer { existence: Existence::Missing, lookup: Some(Lookup { argv: vec![], query: None }), objects: vec![] };
    let mut ledger = Ledger::default();
    ledger.resources = made_by(&Command::parse(&argv(line)).unwrap(), &evidence, &before, &connection(), &ledger);
    ledger
}

fn deletions(line: &str, output: Value) -> Vec<String> {
    after(line, output).resources.iter().map(|resource| shown(&resource.delete[0])).collect()
}

fn removes(ledger: &Ledger, line: &str) -> bool {
    !targets(&Command::parse(&argv(line)).unwrap(), &connection(), ledger).is_empty()
}

#[test]
fn each_cli_has_its_resources_read_from_the_real_output() {
    let instances = json!({ "Instances": [{ "InstanceId": "i-1" }, { "InstanceId": "i-2" }] });
    assert_eq!(
        deletions("aws ec2 run-instances --region far-2", instances),
        ["i-1", "i-2"].map(|id| format!("aws ec2 terminate-instances --instance-ids {id} --region=far-2"))
    );
    let vnet = "/subscriptions/s/resourceGroups/g/providers/Microsoft.Network/virtualNetworks/n";
    for (line, output, deletion) in [
        ("aws s3 mb s3://shop", json!("make_bucket: shop"), "aws s3 rb s3://shop --force".to_owned()),
        (
            "aws sns create-topic --name t",
            json!({ "TopicArn": "arn:t" }),
            "aws sns delete-topic --topic-arn=arn:t".into(),
        ),
        (
            "aws ecs create-service --cluster c",
            json!({ "service": { "serviceName": "web" } }),
            "aws ecs delete-service --service web --force --cluster=c".into(),
        ),
        (
            "az network vnet create -g g -n n",
            json!({ "newVNet": { "id": vnet } }),
            format!("az resource delete --ids {vnet}"),
        ),
        ("gcloud compute disks create d --size 1 --zone z", json!([]), "gcloud compute disks delete d --zone=z".into()),
        (
            "hcloud VPC CreateSubnet --subnet.vpc_id=v",
            json!({ "subnet": { "id": "s" } }),
            "hcloud VPC DeleteSubnet --subnet_id=s --vpc_id=v".into(),
        ),
        (
            "aliyun vpc CreateVSwitch",
            json!({ "VSwitchId": "vsw-1" }),
            "aliyun vpc DeleteVSwitch --VSwitchId=vsw-1".into(),
        ),
        ("tccli vpc CreateVpc", json!({ "Vpc": { "VpcId": "vpc-1" } }), "tccli vpc DeleteVpc --VpcId=vpc-1".into()),
        (
            "kubectl apply -n shop -f ./a",
            json!("service/web created\nsecret/db unchanged"),
            "kubectl delete service/web --namespace=shop".into(),
        ),
        ("helm install web ./chart", json!("NAME: web\nREVISION: 1"), "helm uninstall web".into()),
    ] {
        assert_eq!(deletions(line, output), [deletion]);
    }
}

#[test]
fn what_was_made_without_a_known_id_is_still_on_the_ledger() {
    let resources = after("aws unheard create-costly-thing", json!({})).resources;
    assert!(resources[0].delete.is_empty() && resources[0].by_hand.contains("create-costly-thing"));
}

#[test]
fn what_makes_nothing_new_is_not() {
    assert!(after("aws ec2 create-tags --resources vpc-1", json!("")).resources.is_empty());
    assert!(after("aws ssm put-parameter --name old --overwrite", json!({ "Version": 2 })).resources.is_empty());
    assert!(
        after("aws rds modify-db-instance", json!({ "DBInstance": { "DBInstanceIdentifier": "old" } }))
            .resources
            .is_empty()
    );
    assert!(after("helm upgrade web ./chart", json!("NAME: web\nREVISION: 2")).resources.is_empty());
}

#[test]
fn only_the_deletion_of_that_very_resource_takes_it_off() {
    let bucket = after("aws s3api create-bucket --bucket shop", json!({}));
    assert!(removes(&bucket, "aws s3api delete-bucket --bucket shop") && removes(&bucket, "aws s3 rb s3://shop/"));
    for other in
        ["aws s3api delete-bucket-policy --bucket shop", "aws s3 rm s3://shop --recursive", "aws s3 rb s3://shop2"]
    {
        assert!(!removes(&bucket, other), "{other}");
    }
    let service = after("aws ecs create-service --cluster c", json!({ "service": { "serviceName": "web" } }));
    assert!(removes(&service, "aws ecs delete-service --cluster c --service web"));
    assert!(!removes(&service, "aws ecs delete-service --cluster other --service web"));
    assert!(!removes(&service, "aws ecs delete-service --cluster c --service web --region far-2"));
}

#[test]
fn an_azure_group_takes_its_members_along() {
    let vm =
        after("az vm create -g Shop -n web", json!({ "id": "/subscriptions/s/resourceGroups/Shop/providers/vm/web" }));
    assert!(removes(&vm, "az group delete -n shop") && removes(&vm, "az vm delete -g shop -n web"));
    assert!(!removes(&vm, "az group delete -n sho") && !removes(&vm, "az vm delete -g other -n web"));
}

#[test]
fn a_cluster_object_goes_when_kubectl_says_so() {
    let ledger = after("kubectl apply -n shop -f ./a", json!("deployment.apps/web created"));
    let gone = |line| reported_gone(&Command::parse(&argv(line)).unwrap(), "deployment.apps \"web\" deleted", &ledger);
    assert_eq!((gone("kubectl delete -n shop -f ./a").len(), gone("kubectl delete -n other -f ./a").len()), (1, 0));
}
