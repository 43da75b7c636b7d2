//! `generate_image`, through an OpenAI-compatible images endpoint.

use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use hwcode_core::{
    Action, BoxFuture, Fault, Output, Permit, Tool, Workspace, encode_image, excerpt, image_type, parse_arguments,
    tool_spec,
};
use hwcode_guard::{Effect, ExposeSecret, SecretString};
use hwcode_model::http::{body_within, client_for, root_cause};
use hwcode_model::{Dollars, Image, Meter, ToolSpec, Usage};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::Url;

pub const NAME: &str = "generate_image";
const PATH: &str = "/images/generations";
const LARGEST_ANSWER: usize = 16 << 20;
const TIME_LIMIT: Duration = Duration::from_secs(300);

/// The `[images]` table of the settings.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ImageSettings {
    pub base_url: String,
    pub model: String,
    pub api_key_env: String,
    /// In dollars, for one image.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub price: Option<f64>,
}

#[derive(Clone)]
pub struct GenerateImage {
    endpoint: Url,
    model: String,
    price: Option<Dollars>,
    key: Option<SecretString>,
    meter: Arc<dyn Meter>,
}

#[derive(Deserialize)]
struct Arguments {
    prompt: String,
    size: Option<String>,
}

struct Generating(GenerateImage, Arguments);

impl GenerateImage {
    /// `None` if no endpoint is set. An error says what is missing.
    pub fn new(
        settings: &ImageSettings,
        key: Option<SecretString>,
        meter: Arc<dyn Meter>,
    ) -> Result<Option<Self>, String> {
        let ImageSettings { base_url, model, api_key_env, price } = settings;
        if base_url.is_empty() {
            return Ok(None);
        } else if !api_key_env.is_empty() && key.is_none() {
            return Err(format!("set the variable {api_key_env}"));
        } else if meter.needs_price() && price.is_none() {
            return Err("your allowance is in dollars, so set `images.price`".to_owned());
        }
        let endpoint = format!("{}{PATH}", base_url.trim_end_matches('/').trim_end_matches(PATH));
        let endpoint = Url::parse(&endpoint).map_err(|error| format!("mend `images.base_url` ({error})"))?;
        Ok(Some(Self { endpoint, model: model.clone(), price: price.map(Dollars), key, meter }))
    }

    async fn generate(&self, Arguments { prompt, size }: Arguments) -> Result<Image, String> {
        self.meter.admit(&self.model, true).map_err(|refusal| Fault::from(refusal).to_string())?;
        // OpenAI's newer models always answer in Base64, and refuse to be asked for it.
        let format = if self.model.contains("gpt-image") { "" } else { "b64_json" };
        let size = size.unwrap_or_default();
        let fields = [("prompt", &*prompt), ("model", &self.model), ("size", &size), ("response_format", format)];
        let body: Value = fields.into_iter().filter(|(_, value)| !value.is_empty()).collect();

        let client = client_for(&self.endpoint).map_err(root_cause)?;
        let mut request = client.post(self.endpoint.clone()).header("Content-Type", "application/json");
        if let Some(key) = &self.key {
            request = request.bearer_auth(key.expose_secret().trim());
        }
        let mut response = request.timeout(TIME_LIMIT).body(body.to_string()).send().await.map_err(root_cause)?;
        let body = body_within(&mut response, LARGEST_ANSWER).await.map_err(root_cause)?;
        if body.len() > LARGEST_ANSWER {
            return Err(format!("the service's answer is over {} MiB. Ask for a smaller image", LARGEST_ANSWER >> 20));
        }
        let answer: Value = serde_json::from_slice(&body).unwrap_or_default();
        if !response.status().is_success() {
            let said = answer["error"]["message"].as_str().unwrap_or("The user should check the `images` settings");
            return Err(format!("the service answered {}. {}", response.status(), excerpt(said, 2_000)));
        }
        let tokens = |name: &str| answer["usage"][name].as_u64().unwrap_or(0);
        let usage = Usage { input: tokens("input_tokens"), output: tokens("output_tokens"), ..Usage::default() };
        self.meter.count(usage, self.price);

        let bytes = answer["data"][0]["b64_json"].as_str().and_then(|text| BASE64_STANDARD.decode(text).ok());
        let bytes = bytes.unwrap_or_default();
        let media_type =
            image_type(&bytes).ok_or("the service's answer holds no PNG, JPEG, GIF or WebP in `b64_json`")?;
        encode_image(media_type, &bytes).map_err(|error| error.to_string())
    }
}

impl Tool for GenerateImage {
    fn spec(&self) -> ToolSpec {
        let properties = json!({
            "prompt": { "type": "string", "description": "A full description of the picture" },
            "size": { "type": "string", "description": "Such as 1024x1024; leave it out unless the user asks" },
        });
        tool_spec(NAME, "Make a picture, and show it to the user.", &["prompt"], properties)
    }

    fn prepare(&self, arguments: Value, _: &Workspace) -> Result<Box<dyn Action>, String> {
        let arguments: Arguments = parse_arguments(arguments)?;
        match arguments.prompt.trim() {
            "" => Err("Describe the picture in `prompt`.".to_owned()),
            _ => Ok(Box::new(Generating(self.clone(), arguments))),
        }
    }
}

impl Action for Generating {
    /// Like the conversation itself, the prompt goes only to a model that the user chose.
    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn run(self: Box<Self>, workspace: Workspace, _: Permit) -> BoxFuture<'static, Result<Output, String>> {
        let Self(tool, arguments) = *self;
        Box::pin(async move {
            let made = workspace.link.cancel.run_until_cancelled(tool.generate(arguments)).await;
            let made = made.unwrap_or_else(|| Err("it was interrupted".to_owned()));
            let image = made.map_err(|why| format!("No image was made: {why}."))?;
            Ok(Output { images: vec![image], ..Output::text("The user sees the picture now.") })
        })
    }
}
