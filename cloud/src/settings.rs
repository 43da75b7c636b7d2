//! The `[cloud]` table of the settings. All of it decides where credentials go, so a project can set none of it.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CloudSettings {
    pub aws_endpoint: String,
    pub azure_endpoint: String,
    pub google_endpoint: String,
    pub huawei_endpoint: String,
    pub alibaba_endpoint: String,
    pub tencent_endpoint: String,
    /// Variables that the CLIs get from the user's environment, such as a proxy or a CA bundle.
    pub env: Vec<String>,
    /// The project's own tools that may run with the account's keys, each as the words that start it.
    pub deploy_commands: Vec<String>,
    pub timeout_seconds: u64,
}

impl Default for CloudSettings {
    fn default() -> Self {
        Self {
            aws_endpoint: String::new(),
            azure_endpoint: String::new(),
            google_endpoint: String::new(),
            huawei_endpoint: String::new(),
            alibaba_endpoint: String::new(),
            tencent_endpoint: String::new(),
            env: Vec::new(),
            deploy_commands: Vec::new(),
            // Clusters and databases take a quarter of an hour.
            timeout_seconds: 1800,
        }
    }
}

impl CloudSettings {
    /// `None` for the provider's own.
    pub fn endpoint(&self, provider: &str) -> Option<&str> {
        let endpoint = match provider {
            "aws" => &self.aws_endpoint,
            "azure" => &self.azure_endpoint,
            "google" => &self.google_endpoint,
            "huawei" => &self.huawei_endpoint,
            "alibaba" => &self.alibaba_endpoint,
            "tencent" => &self.tencent_endpoint,
            _ => "",
        };
        Some(endpoint.trim_end_matches('/')).filter(|endpoint| !endpoint.is_empty())
    }
}
