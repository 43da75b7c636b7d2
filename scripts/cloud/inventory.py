"""Prints, as JSON, what moto's account holds. It runs in moto's own environment, which has botocore."""

import importlib
import json
import sys
from typing import Any

session = importlib.import_module("botocore.session").get_session()


def client(service: str) -> Any:
    keys = {"aws_access_key_id": "x", "aws_secret_access_key": "x"}
    return session.create_client(service, "us-east-1", endpoint_url=sys.argv[1], **keys)


def objects(bucket: str) -> dict[str, str]:
    s3 = client("s3")
    keys = [it["Key"] for it in s3.list_objects_v2(Bucket=bucket).get("Contents", [])]
    return {key: s3.get_object(Bucket=bucket, Key=key)["Body"].read().decode() for key in keys}


def role(name: str) -> list[str]:
    iam = client("iam")
    attached = iam.list_attached_role_policies(RoleName=name)["AttachedPolicies"]
    return [*iam.list_role_policies(RoleName=name)["PolicyNames"], *(it["PolicyArn"] for it in attached)]


dynamodb = client("dynamodb")
inventory = {
    "buckets": {it["Name"]: objects(it["Name"]) for it in client("s3").list_buckets()["Buckets"]},
    "tables": {name: dynamodb.scan(TableName=name)["Items"] for name in dynamodb.list_tables()["TableNames"]},
    "functions": {it["FunctionName"]: it["Timeout"] for it in client("lambda").list_functions()["Functions"]},
    "roles": {it["RoleName"]: role(it["RoleName"]) for it in client("iam").list_roles()["Roles"]},
    "apis": {it["ApiId"]: it["Name"] for it in client("apigatewayv2").get_apis()["Items"]},
    "alarms": {it["AlarmName"]: it["Threshold"] for it in client("cloudwatch").describe_alarms()["MetricAlarms"]},
    "rules": [it["Name"] for it in client("events").list_rules()["Rules"]],
    "topics": [it["TopicArn"] for it in client("sns").list_topics()["Topics"]],
    "queues": client("sqs").list_queues().get("QueueUrls", []),
    "log groups": [it["logGroupName"] for it in client("logs").describe_log_groups()["logGroups"]],
}
json.dump(inventory, sys.stdout)
