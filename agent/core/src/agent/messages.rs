//! What enters the conversation from outside: a context's start, a message, an answer.

use std::path::Path;

use hwcode_guard::is_public_registry;
use hwcode_model::ToolSpec;

use super::Agent;
use crate::record::Provenance;
use crate::{Answer, Fault, Log, Moment, Origin, Prompt, Question, Record, State, fill_form, instructions, past};

impl Agent {
    /// Starts a new session from the conversation of the one at `log`, unless its driver asks for a fresh context.
    pub fn carry_on_from(&mut self, log: &Path) -> Result<(), Fault> {
        let (earlier, messages) = past::conversation(log)?;
        self.inherit(&State::fold(&Log::read(log)?.1)?.taint)?;
        if messages.is_empty() { Ok(()) } else { self.commit(Record::Carried { from: earlier.id, messages }) }
    }

    /// Gives the model a person's message, unless a hook objects.
    pub async fn prompt(&mut self, prompt: Prompt) -> Result<(), Fault> {
        match self.consult(Moment::BeforeTurn, serde_json::json!({ "prompt": prompt.text })).await? {
            Some(objection) => Err(Fault::new("the message was not sent").cause(objection)),
            None => self.add_message(prompt, Origin::Person),
        }
    }

    /// Gives the model a driver's message. `state().told` holds the tag afterwards, also after a crash.
    pub fn tell(&mut self, tag: &str, text: String) -> Result<(), Fault> {
        self.add_message(text.into(), Origin::Driver(tag.to_owned()))
    }

    /// Starts the model from nothing but the system prompt.
    pub fn fresh_context(&mut self) -> Result<(), Fault> {
        self.start_context(None)
    }

    pub(super) fn start_context(&mut self, role: Option<String>) -> Result<(), Fault> {
        self.drop_calls("the work moved on")?;
        let tools: Vec<_> = self.tools.iter().map(|(_, tool)| tool.spec()).collect();
        let system = self.system_prompt(&tools, role)?;
        self.commit(Record::Context { system, tools })
    }

    fn system_prompt(&self, tools: &[ToolSpec], role: Option<String>) -> Result<String, Fault> {
        let workspace = self.workspace();
        self.setup.redactor.refresh_top();
        let sections = self.features.iter().filter_map(|feature| feature.prompt(&workspace, tools).transpose());
        let sections = sections.chain(role.map(Ok)).collect::<Result<Vec<_>, _>>()?;
        instructions::system_prompt(&workspace, &self.setup.state_folder, &sections)
    }

    /// Where other instructions or rules hold, they replace the old ones, at the price of the provider's prompt cache.
    fn follow_move(&mut self) -> Result<(), Fault> {
        let Some(conversation) = self.context.conversation.as_ref().filter(|_| self.state.has_moved) else {
            return Ok(());
        };
        let system = self.system_prompt(conversation.tools(), None)?;
        match instructions::say_the_same(conversation.system(), &system) {
            true => Ok(()),
            false => self.commit(Record::System { system }),
        }
    }

    /// Offers those tools in the present context too, at the price of the provider's prompt cache.
    pub fn offer_new_tools(&mut self) -> Result<(), Fault> {
        let tools: Vec<_> = self.tools.iter().map(|(_, tool)| tool.spec()).collect();
        match &self.context.conversation {
            Some(conversation) if conversation.tools() != tools => self.commit(Record::Tools { tools }),
            _ => Ok(()),
        }
    }

    /// Answers the question of `state().question()`. The call goes on at the next `work`.
    pub fn answer(&mut self, answer: Answer) -> Result<(), Fault> {
        let Some(waiting) = self.state.waiting() else {
            return Err(Fault::usage("the session is not waiting for an answer"));
        };
        match (&waiting.question, &answer) {
            (Some(Question::Form { fields, .. }), Answer::Values { values }) => drop(fill_form(fields, values)?),
            (question, Answer::Remember) => self.remember(question.as_ref())?,
            (Some(Question::Form { .. }), Answer::Approve { .. }) => {
                return Err(Fault::usage("the open question needs an answer, not an approval"));
            }
            (_, Answer::Values { .. }) => return Err(Fault::usage("the open question needs a yes or a no")),
            _ => {}
        }
        self.commit(Record::Answered { call: waiting.call.id.clone(), answer })
    }

    pub(super) fn add_message(&mut self, Prompt { text, images, typed }: Prompt, origin: Origin) -> Result<(), Fault> {
        if self.context.conversation.is_none() {
            self.fresh_context()?;
            if !self.context.carried.is_empty() {
                self.commit(Record::Adopted {})?;
            }
        }
        self.drop_calls("a new message came first")?;
        self.log_reached(None, is_public_registry)?;
        self.follow_move()?;
        if origin != Origin::Loop {
            self.repeats.forget();
        }
        if !self.state.unheard.is_empty() {
            let text = self.state.unheard.join("\n\n");
            self.commit(Record::User { text, images: Vec::new(), origin: Origin::Aside })?;
        }
        let typed = typed.filter(|typed| typed.trim() != text.trim());
        let text = self.setup.redactor.redact_typed(&text).into_owned();
        if let Some(typed) = typed {
            self.record(&Provenance::Typed { text: self.setup.redactor.redact(&typed).into_owned() })?;
        }
        self.commit(Record::User { text, images, origin })
    }
}
