//! The browser's one tab, and what happens in it.

use std::collections::{HashSet, VecDeque};
use std::time::Duration;

use hwcode_core::{Output, short_line};
use hwcode_model::Image;
use serde_json::{Value, json};
use tokio::time::{Instant, timeout_at};
use url::Url;

use super::devtools::DevTools;

const PAGE_SCRIPT: &str = include_str!("page.js");
const SIZE: (u32, u32) = (1280, 800);
/// A page counts as settled after this long without a request.
const QUIET: Duration = Duration::from_millis(200);
/// A page that polls never settles.
const WAIT_FOR_REQUESTS: Duration = Duration::from_secs(5);
const WAIT_FOR_LOAD: Duration = Duration::from_secs(30);
const KEPT_MESSAGES: usize = 200;
const MOST_NEWS: usize = 10;

pub struct Tab {
    devtools: DevTools,
    /// Holds the cookies, storage and workers.
    profile: Option<Value>,
    page: Page,
}

#[derive(Default)]
struct Page {
    session: Option<String>,
    frame: Value,
    address: Option<Url>,
    is_loading: bool,
    requests: HashSet<String>,
    console: VecDeque<String>,
    /// Errors and dialogs that the model has yet to be told of.
    news: Vec<String>,
}

impl Tab {
    pub fn new(devtools: DevTools) -> Tab {
        Tab { devtools, profile: None, page: Page::default() }
    }

    pub fn is_broken(&self) -> bool {
        self.devtools.is_broken
    }

    pub fn address(&self) -> Option<Url> {
        self.page.address.clone()
    }

    /// Throws the profile away, and opens an empty tab in a new one.
    pub async fn renew(&mut self, proxy: &str) -> Result<(), String> {
        self.page = Page::default();
        if let Some(old) = self.profile.take() {
            self.call("Target.disposeBrowserContext", json!({ "browserContextId": old })).await?;
        }
        let through = json!({ "proxyServer": proxy, "proxyBypassList": "<-loopback>" });
        let profile = self.call("Target.createBrowserContext", through).await?["browserContextId"].take();
        self.call("Browser.setDownloadBehavior", json!({ "behavior": "deny", "browserContextId": profile })).await?;
        let target = json!({ "url": "about:blank", "browserContextId": profile });
        let frame = self.call("Target.createTarget", target).await?["targetId"].take();
        let attached = self.call("Target.attachToTarget", json!({ "targetId": frame, "flatten": true })).await?;
        self.page = Page { session: attached["sessionId"].as_str().map(String::from), frame, ..Page::default() };
        self.profile = Some(profile);
        for domain in ["Page", "Runtime", "Log", "Network", "Inspector"] {
            self.call(&format!("{domain}.enable"), json!({})).await?;
        }
        // The model has often just changed what it opens.
        self.call("Network.setCacheDisabled", json!({ "cacheDisabled": true })).await?;
        let metrics = json!({ "width": SIZE.0, "height": SIZE.1, "deviceScaleFactor": 1, "mobile": false });
        self.call("Emulation.setDeviceMetricsOverride", metrics).await.map(drop)
    }

    /// Takes in what has happened since the last call, and returns where the page is.
    pub async fn catch_up(&mut self) -> Result<Url, String> {
        self.call("Page.getFrameTree", json!({})).await?;
        self.address().ok_or_else(|| super::NO_PAGE.to_owned())
    }

    pub async fn open(&mut self, url: &Url) -> Result<(), String> {
        self.call("Page.getFrameTree", json!({})).await?;
        self.page.console.clear();
        self.page.news.clear();
        let opened = self.call("Page.navigate", json!({ "url": url.as_str() })).await?;
        self.settle().await?;
        match opened["errorText"].as_str() {
            Some(error) => Err(format!("Not opened: {error}.")),
            None => Ok(()),
        }
    }

    pub async fn read(&mut self) -> Result<String, String> {
        Ok(self.in_page("read", json!([])).await?.as_str().unwrap_or_default().to_owned())
    }

    pub async fn click(&mut self, target: &str) -> Result<(), String> {
        let at = self.in_page("aim", json!([target])).await?;
        for (kind, button) in [("mouseMoved", "none"), ("mousePressed", "left"), ("mouseReleased", "left")] {
            let event = json!({ "type": kind, "x": at["x"], "y": at["y"], "button": button, "clickCount": 1 });
            self.call("Input.dispatchMouseEvent", event).await?;
        }
        self.settle().await
    }

    /// Takes the place of what the field holds. A last newline presses Enter.
    pub async fn type_into(&mut self, target: &str, text: &str) -> Result<(), String> {
        let (typed, presses_enter) = text.strip_suffix('\n').map_or((text, false), |typed| (typed, true));
        if self.in_page("focus", json!([target, typed])).await? == true && !(typed.is_empty() && presses_enter) {
            self.call("Input.insertText", json!({ "text": typed })).await?;
        }
        for kind in ["keyDown", "keyUp"].into_iter().filter(|_| presses_enter) {
            let event =
                json!({ "type": kind, "key": "Enter", "code": "Enter", "windowsVirtualKeyCode": 13, "text": "\r" });
            self.call("Input.dispatchKeyEvent", event).await?;
        }
        self.settle().await
    }

    /// Gives the value of the last expression, as a console does. A body with `return` works too.
    pub async fn run_script(&mut self, code: &str) -> Result<String, String> {
        let mut value = self.evaluate(code, true).await;
        if value.as_ref().is_err_and(|error| error.starts_with("SyntaxError: Illegal return")) {
            value = self.evaluate(&format!("await (async () => {{{code}\n}})()"), true).await;
        }
        self.settle().await?;
        Ok(match value? {
            Value::String(text) => text,
            other => other.to_string(),
        })
    }

    pub fn console(&mut self) -> String {
        self.page.news.clear();
        match self.page.console.make_contiguous() {
            [] => "The console is empty.".to_owned(),
            lines => lines.join("\n"),
        }
    }

    pub fn take_news(&mut self) -> Vec<String> {
        std::mem::take(&mut self.page.news)
    }

    pub async fn screenshot(&mut self) -> Result<Output, String> {
        let taken = self.call("Page.captureScreenshot", json!({ "format": "png" })).await?;
        let image = Image { media_type: "image/png".into(), base64: taken["data"].as_str().unwrap_or_default().into() };
        Ok(Output { images: vec![image], ..Output::text(format!("The window, {} by {} pixels.", SIZE.0, SIZE.1)) })
    }

    async fn in_page(&mut self, function: &str, arguments: Value) -> Result<Value, String> {
        self.evaluate(&format!("{}.{function}(...{arguments})", PAGE_SCRIPT.trim_end()), false).await
    }

    async fn evaluate(&mut self, code: &str, is_models: bool) -> Result<Value, String> {
        let params =
            json!({ "expression": code, "returnByValue": !is_models, "awaitPromise": true, "replMode": is_models });
        let mut answer = self.call("Runtime.evaluate", params).await?;
        // A console leaves a promise as it is, so a second step waits for it.
        if let Some(object) = answer["result"]["objectId"].as_str().filter(|_| answer["exceptionDetails"].is_null()) {
            let function =
                "async function () { const it = await this; return it instanceof Element ? it.outerHTML : it }";
            let params = json!({ "objectId": object, "functionDeclaration": function, "returnByValue": true, "awaitPromise": true });
            answer = self.call("Runtime.callFunctionOn", params).await?;
        }
        match answer["exceptionDetails"].is_null() {
            true => Ok(answer["result"]["value"].take()),
            false => Err(shown(&answer["exceptionDetails"]["exception"])),
        }
    }

    async fn settle(&mut self) -> Result<(), String> {
        let (began, mut last_request) = (Instant::now(), Instant::now());
        loop {
            let until = match (self.page.is_loading, self.page.requests.is_empty()) {
                (true, _) => began + WAIT_FOR_LOAD,
                (false, false) => began + WAIT_FOR_REQUESTS,
                (false, true) => (last_request + QUIET).min(began + WAIT_FOR_REQUESTS),
            };
            let Ok(message) = timeout_at(until, self.devtools.receive()).await else { break };
            let was_busy = self.page.is_loading || !self.page.requests.is_empty();
            self.take(&message?).await?;
            last_request = if was_busy { Instant::now() } else { last_request };
            // A time-out never fires while there is something to read.
            if Instant::now() > began + WAIT_FOR_LOAD {
                break;
            }
        }
        self.page.requests.clear();
        Ok(())
    }

    async fn call(&mut self, method: &str, params: Value) -> Result<Value, String> {
        let id = self.devtools.send(self.page.session.as_deref(), method, params).await?;
        loop {
            let mut message = self.devtools.receive().await?;
            if message["id"] == id {
                let error = message["error"]["message"].as_str().map(|error| format!("The browser says: {error}."));
                return error.map_or_else(|| Ok(message["result"].take()), Err);
            }
            self.take(&message).await?;
        }
    }

    async fn take(&mut self, message: &Value) -> Result<(), String> {
        let (page, event) = (&mut self.page, &message["params"]);
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        match message["method"]
            .as_str()
            .filter(|_| message["sessionId"].as_str() == page.session.as_deref())
            .unwrap_or_default()
        {
            "Page.frameStartedLoading" if event["frameId"] == page.frame => page.is_loading = true,
            "Page.frameStoppedLoading" if event["frameId"] == page.frame => page.is_loading = false,
            "Page.frameNavigated" if event["frame"]["id"] == page.frame => {
                page.address = Url::parse(&text(&event["frame"]["url"])).ok();
                page.requests.clear();
            }
            "Network.requestWillBeSent" if event["type"] != "EventSource" => {
                page.requests.insert(text(&event["requestId"]));
            }
            "Network.loadingFinished" | "Network.loadingFailed" => {
                page.requests.remove(&text(&event["requestId"]));
            }
            "Runtime.consoleAPICalled" => {
                let words: Vec<_> = event["args"].as_array().into_iter().flatten().map(shown).collect();
                page.note(&text(&event["type"]), &words.join(" "));
            }
            "Runtime.exceptionThrown" => {
                page.note("error", &format!("Uncaught {}", shown(&event["exceptionDetails"]["exception"])))
            }
            "Log.entryAdded" if !text(&event["entry"]["url"]).ends_with("/favicon.ico") => {
                let entry = &event["entry"];
                page.note(&text(&entry["level"]), &format!("{} {}", text(&entry["text"]), text(&entry["url"])));
            }
            "Page.javascriptDialogOpening" => {
                page.note("dialog", &format!("{} (accepted)", text(&event["message"])));
                self.devtools
                    .send(page.session.as_deref(), "Page.handleJavaScriptDialog", json!({ "accept": true }))
                    .await?;
            }
            "Inspector.targetCrashed" | "Inspector.detached" => {
                return Err(self.devtools.give_up("the page crashed or closed itself"));
            }
            _ => {}
        }
        Ok(())
    }
}

impl Page {
    fn note(&mut self, level: &str, text: &str) {
        let line = format!("Console {level}: {}", short_line(text, 500));
        if matches!(level, "error" | "assert" | "dialog") && self.news.len() < MOST_NEWS {
            self.news.push(line.clone());
        }
        self.console.push_back(line);
        self.console.drain(..self.console.len().saturating_sub(KEPT_MESSAGES));
    }
}

/// A value of the page's, as a console prints it.
fn shown(object: &Value) -> String {
    let fields = object["preview"]["properties"].as_array().filter(|_| object["subtype"] != "error");
    match (&object["value"], fields) {
        (Value::String(text), _) => text.clone(),
        (Value::Null, Some(fields)) => {
            let field = |it: &Value| {
                format!("{}: {}", it["name"].as_str().unwrap_or_default(), it["value"].as_str().unwrap_or("…"))
            };
            format!("{{{}}}", fields.iter().map(field).collect::<Vec<_>>().join(", "))
        }
        (Value::Null, None) => {
            ["description", "subtype", "type"].iter().find_map(|key| object[key].as_str()).unwrap_or_default().into()
        }
        (value, _) => value.to_string(),
    }
}
