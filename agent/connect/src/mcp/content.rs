//! A server's answers, as the model gets them.

use base64::Engine;
use hwcode_core::{Output, encode_image, image_type, short_line};
use serde::Serialize;
use serde_json::Value;

use super::catalogue::{Catalogue, Offer};
use super::connection::Client;

const MOST_IMAGES: usize = 4;
const MOST_RESOURCES: usize = 100;
/// A listing longer than this gives names and short descriptions only.
const LONGEST_FULL_LISTING: usize = 8000;

pub fn of_call(result: &impl Serialize) -> Result<Output, String> {
    let result = serde_json::to_value(result).unwrap_or_default();
    let mut output = of_parts(&result, "content");
    if output.text.is_empty() {
        output.text = result.get("structuredContent").map_or("Done.".to_owned(), Value::to_string);
    }
    if result["isError"] == true { Err(output.text) } else { Ok(output) }
}

/// `key` holds a list of content blocks, of resources or of messages.
pub fn of_parts(result: &impl Serialize, key: &str) -> Output {
    let (result, mut images) = (serde_json::to_value(result).unwrap_or_default(), Vec::new());
    let lines = result[key].as_array().into_iter().flatten().map(|part| {
        let part = part.get("content").unwrap_or(part);
        let part = part.get("resource").unwrap_or(part);
        let field = |name: &str| part[name].as_str();
        if let Some(text) = field("text") {
            return text.to_owned();
        }
        let Some(data) = field("data").or(field("blob")) else { return format!("[resource] {}", resource(part)) };
        let bytes = base64::prelude::BASE64_STANDARD.decode(data).unwrap_or_default();
        // A provider refuses the whole request for one image that is not what it says.
        match image_type(&bytes).and_then(|kind| encode_image(kind, &bytes).ok()).filter(|_| images.len() < MOST_IMAGES)
        {
            Some(image) => {
                images.push(image);
                "[image]".to_owned()
            }
            None => String::from_utf8(bytes).ok().filter(|text| !text.contains('\0')).unwrap_or_else(|| {
                format!("[data of the type {}, which cannot be shown]", field("mimeType").unwrap_or("unknown"))
            }),
        }
    });
    Output { text: lines.collect::<Vec<_>>().join("\n"), images, facts: Vec::new() }
}

/// A line for each resource and each pattern of them. A server need not have both kinds.
pub async fn resources(client: &Client) -> Vec<String> {
    let fixed = serde_json::to_value(client.list_all_resources().await.unwrap_or_default());
    let patterns = serde_json::to_value(client.list_all_resource_templates().await.unwrap_or_default());
    let lists = [patterns, fixed].map(Result::unwrap_or_default);
    lists.iter().filter_map(Value::as_array).flatten().take(MOST_RESOURCES).map(resource).collect()
}

fn resource(listed: &Value) -> String {
    let first = |keys: [&str; 2]| keys.iter().find_map(|key| listed[key].as_str()).unwrap_or_default();
    format!("{}: {}", first(["uri", "uriTemplate"]), short_line(first(["description", "name"]), 160))
}

pub fn listing(catalogue: &Catalogue, tool: Option<&str>, resources: &[String]) -> Result<String, String> {
    if let Some(name) = tool {
        return catalogue.tool(name).map(Offer::in_full).ok_or_else(|| no_such_tool(catalogue, name));
    }
    let each = |offers: &[Offer], show: fn(&Offer) -> String| offers.iter().map(show).collect::<Vec<_>>().join("\n");
    let tools = match each(&catalogue.tools, Offer::in_full) {
        full if full.len() <= LONGEST_FULL_LISTING => ("Tools", full),
        _ => ("Tools (list with a `name` for its arguments)", each(&catalogue.tools, Offer::in_short)),
    };
    let sections = [
        tools,
        ("Prompts", each(&catalogue.prompts, Offer::in_full)),
        ("Resources", resources.join("\n")),
        ("The server's own notes", catalogue.instructions.clone()),
    ];
    let sections: Vec<_> =
        sections.iter().filter(|(_, text)| !text.is_empty()).map(|(title, text)| format!("{title}:\n{text}")).collect();
    Ok(if sections.is_empty() { "It offers nothing.".to_owned() } else { sections.join("\n\n") })
}

pub fn no_such_tool(catalogue: &Catalogue, name: &str) -> String {
    let names: Vec<_> = catalogue.tools.iter().map(|tool| tool.name.as_str()).collect();
    format!("The server has no tool `{name}`. It has {}.", names.join(", "))
}
