# Terraform's types whose creation gets a new id, or fails if the name is in use. Any other may take over what exists.
new: >-
  terraform_data null_* random_* time_* tls_* local_* archive_* helm_release kubernetes_*
  azurerm_* azuread_* google_* huaweicloud_* alicloud_* tencentcloud_*
  aws_vpc aws_subnet aws_route aws_route_table aws_route_table_association aws_internet_gateway aws_nat_gateway aws_eip
  aws_egress_only_internet_gateway aws_network_acl aws_network_acl_rule aws_network_interface aws_vpc_endpoint
  aws_flow_log aws_security_group aws_security_group_rule aws_vpc_security_group_*_rule aws_instance aws_launch_template
  aws_key_pair aws_ebs_volume aws_autoscaling_group aws_lb aws_alb aws_lb_target_group aws_lb_listener_rule
  aws_iam_role aws_iam_user aws_iam_group aws_iam_policy aws_iam_instance_profile aws_iam_access_key
  aws_iam_openid_connect_provider aws_s3_bucket aws_dynamodb_table aws_db_instance aws_db_*_group aws_rds_cluster
  aws_rds_cluster_instance aws_rds_cluster_parameter_group aws_elasticache_cluster aws_elasticache_*_group
  aws_efs_file_system aws_efs_mount_target aws_lambda_function aws_lambda_alias aws_lambda_permission
  aws_lambda_layer_version aws_lambda_function_url aws_apigatewayv2_* aws_api_gateway_rest_api aws_api_gateway_resource
  aws_api_gateway_deployment aws_api_gateway_stage aws_cloudwatch_log_group aws_cloudwatch_event_bus
  aws_scheduler_schedule aws_ecr_repository aws_ecs_service aws_eks_cluster aws_eks_node_group aws_eks_addon
  aws_eks_access_entry aws_kms_key aws_kms_alias aws_secretsmanager_secret aws_acm_certificate* aws_route53_zone
  aws_route53_record aws_cloudfront_distribution aws_cloudfront_origin_access_* aws_cognito_user_pool*
  aws_kinesis_stream aws_wafv2_web_acl
# These set something on a resource that may be older.
except: >-
  google_*_iam_* google_project_service google_*_object google_*_acl google_*_metadata* google_*_default_* google_*_config
  azurerm_*_configuration azurerm_*_blob azurerm_*_setting azurerm_*_policy kubernetes_labels kubernetes_annotations
  kubernetes_env kubernetes_*_data kubernetes_default_* huaweicloud_obs_* huaweicloud_*_policy alicloud_oss_*
  alicloud_*_attachment tencentcloud_cos_* tencentcloud_*_attachment
