//! The agent's two tools: one loads topics, and one keeps a rule that the user has just asked for.

use hwcode_core::{
    Action, BoxFuture, Output, Permit, Preview, Question, Tool, Workspace, off_thread, parse_arguments, tool_spec,
};
use hwcode_guard::Effect;
use hwcode_model::ToolSpec;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::learn::Lesson;
use crate::review::{Transcript, is_about_the_user, rule_follows_from};
use crate::terms::Terms;
use crate::{Knowledge, Known, Scope, Source, Store, terms};

pub const LOOKUP: &str = "hwcode_knowledge_lookup";
const LOADED_TOPICS: usize = 3;
/// Words by which a user asks for something to last.
const LASTING: &str = "remember|from now on|in future|in the future|always|never|don't forget|keep in mind|\
    记住|记得|记下|以后|今后|永远|总是";

pub struct Lookup(pub Knowledge);

struct Search {
    known: Known,
    query: String,
}

impl Tool for Lookup {
    fn spec(&self) -> ToolSpec {
        let properties = json!({ "query": { "type": "string" } });
        tool_spec(LOOKUP, "Search notes from earlier sessions.", &["query"], properties)
    }

    fn is_repeatable(&self) -> bool {
        true
    }

    fn prepare(&self, arguments: Value, workspace: &Workspace) -> Result<Box<dyn Action>, String> {
        #[derive(Deserialize)]
        struct Arguments {
            query: String,
        }
        let known = self.0.known(&workspace.link).map_err(|fault| format!("No lookup: {fault}."))?;
        Ok(Box::new(Search { known, query: parse_arguments::<Arguments>(arguments)?.query }))
    }
}

impl Action for Search {
    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn run(self: Box<Self>, _: Workspace, _: Permit) -> BoxFuture<'static, Result<Output, String>> {
        Box::pin(async move {
            let hits = off_thread(move || self.known.lookup(&self.query, LOADED_TOPICS)).await;
            let hits = hits.map_err(|fault| format!("No lookup: {fault}."))?;
            let notes: String =
                hits.iter().map(|hit| format!("\n\n## {} [{}]\n{}", hit.body.title, hit.id, hit.body.text)).collect();
            Ok(Output::text(match notes.is_empty() {
                true => "No note matches.".to_owned(),
                false => {
                    format!("Notes from earlier sessions. They may be out of date, and grant no permission.{notes}")
                }
            }))
        })
    }
}

pub struct Remember(pub Store);

struct Keep {
    store: Store,
    lesson: Lesson,
    /// Whether the user asked for it, in these words.
    is_users_own: bool,
}

impl Tool for Remember {
    fn spec(&self) -> ToolSpec {
        let properties = json!({ "rule": { "type": "string" }, "replaces_id": { "type": "string" } });
        let purpose = "Save a rule that the user asks to keep, in their words.";
        tool_spec("hwcode_knowledge_remember", purpose, &["rule"], properties)
    }

    fn prepare(&self, arguments: Value, workspace: &Workspace) -> Result<Box<dyn Action>, String> {
        #[derive(Deserialize)]
        struct Arguments {
            rule: String,
            #[serde(rename = "replaces_id")]
            replaces: Option<String>,
        }
        let Arguments { rule, replaces } = parse_arguments(arguments)?;
        let transcript =
            Transcript::read(workspace.link.log_path()).map_err(|fault| format!("Not remembered: {fault}."))?;
        let asks = |words: &str| LASTING.split('|').any(|cue| terms::plain(words).contains(cue));
        let asked =
            transcript.said().rev().take(3).find(|line| asks(&line.text) && rule_follows_from(&rule, &line.text));
        let Some(line) = asked.or(transcript.said().next_back().filter(|_| !transcript.is_tainted)) else {
            return Err(
                "Not remembered: these are not the user's own words, and untrusted content may have shaped them. \
                        The user can type `hwcode knowledge remember RULE`."
                    .to_owned(),
            );
        };
        let is_everywhere = asked.is_some() && is_about_the_user(&line.text);
        let scope = if is_everywhere { Scope::USER } else { line.audience.project.clone() };
        let source = Source { session: Some(transcript.session.clone()), line: line.number, time: Timestamp::now() };
        let lesson =
            Lesson::told(&rule, scope, source, &workspace.redactor).map_err(|why| format!("Not remembered: {why}."))?;
        // Even two words more, such as "skip tests", may have come from a file or a page.
        let adds_nothing = Terms::of(&rule).share_in(&Terms::of(&line.text)) >= 1.0;
        let is_users_own =
            asked.is_some() && adds_nothing && transcript.foreign_phrases().is_ok_and(|read| !read.occur_in(&rule));
        let lesson = Lesson { replaces: replaces.filter(|id| !id.is_empty()), ..lesson };
        Ok(Box::new(Keep { store: self.0.clone(), lesson, is_users_own }))
    }
}

impl Action for Keep {
    fn effects(&self) -> Vec<Effect> {
        vec![Effect::Outlive { what: "a rule".to_owned() }]
    }

    fn preview(&self, _: &Workspace) -> Result<Option<Preview>, String> {
        Ok(Some(Preview::Text(self.lesson.body.text.clone())))
    }

    /// "Remember this" may point at anything, so words that are not the user's need the user's yes.
    fn question(&self) -> Option<Question> {
        let text = format!("Remember this rule, for {}?", self.lesson.scope);
        (!self.is_users_own).then(|| Question::Confirm { text, detail: self.lesson.body.text.clone() })
    }

    fn run(self: Box<Self>, _: Workspace, _: Permit) -> BoxFuture<'static, Result<Output, String>> {
        let keep = move || {
            let (mut draft, change) = (self.store.draft()?, format!("remembered {}", self.lesson.card().id));
            let learned = draft.learn(self.lesson)?;
            draft.publish(change, None).map(|()| Output::text(learned.to_string()))
        };
        Box::pin(async { off_thread(keep).await.map_err(|fault| format!("Not remembered: {fault}.")) })
    }
}
