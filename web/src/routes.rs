//! Every address that the server answers. Only the page's own files need no token.

use std::sync::Arc;

use hwcode_core::{Answer, Command, Fault, Question, off_thread};
use serde::Deserialize;
use serde_json::json;
use tokio::net::TcpStream;
use tokio::time::timeout;

use crate::chats::Message;
use crate::http::{PATIENCE, Request, Response};
use crate::{App, assets};

#[derive(Deserialize)]
struct Decision {
    /// As the page showed it. A second click, or another tab, must not answer one that nobody has seen.
    question: Question,
    allow: bool,
}

pub async fn serve(app: Arc<App>, mut stream: TcpStream) {
    let Ok(request) = timeout(PATIENCE, Request::read(&mut stream)).await else { return };
    let (Ok(response) | Err(response)) = match request {
        Ok(request) => answer(&app, &request, &mut stream).await,
        Err(refusal) => Err(refusal),
    };
    // The page may have gone, and there is nobody else to tell.
    let _ = timeout(PATIENCE, response.send(stream)).await;
}

async fn answer(app: &App, request: &Request, stream: &mut TcpStream) -> Result<Response, Response> {
    app.entrance.check_origin(request)?;
    let Some(path) = request.path.strip_prefix("/api/") else {
        return assets::get(&request.path)
            .filter(|_| request.method == "GET")
            .ok_or_else(|| Response::not_found("page"));
    };
    if path == "enter" {
        return Ok(Response::json(&json!({ "token": app.entrance.enter(request)?, "about": app.about })));
    }
    app.entrance.check_token(request)?;
    let (runs, seen) = (app.runs.clone(), request.number("seen"));
    let value = match (request.method.as_str(), &path.split('/').collect::<Vec<_>>()[..]) {
        ("GET", ["chats"]) => app.chats.list(),
        ("POST", ["chats"]) => {
            let prompt = request.json::<Message>(stream).await?.into_prompt(app.about.sees_images)?;
            json!({ "id": app.chats.begin(prompt)? })
        }
        (_, ["chats", id, rest @ ..]) => return chat(app, request, stream, id, rest).await,
        ("GET", ["runs"]) => off_thread(move || Ok(runs.list())).await?,
        ("GET", ["runs", id]) => {
            let log = runs.find(id).ok_or_else(|| Response::not_found("run"))?;
            off_thread(move || runs.show(&log, seen)).await?
        }
        _ => return Err(Response::not_found("page")),
    };
    Ok(Response::json(&value))
}

async fn chat(
    app: &App,
    request: &Request,
    stream: &mut TcpStream,
    id: &str,
    rest: &[&str],
) -> Result<Response, Response> {
    let room = app.chats.room(id)?.ok_or_else(|| Response::not_found("conversation"))?;
    let command = match (request.method.as_str(), rest) {
        ("GET", []) => {
            let from = request.number("from").unwrap_or(0) as usize;
            return Ok(Response::json(&room.news(request.number("seen"), from).await));
        }
        ("GET", ["images", number]) => {
            return number
                .parse()
                .ok()
                .and_then(|number| room.image(number))
                .ok_or_else(|| Response::not_found("image"));
        }
        ("DELETE", []) => return Ok(app.chats.delete(id, &room).map(|()| Response::json(&json!({})))?),
        ("POST", ["stop"]) => {
            room.stop();
            return Ok(Response::json(&json!({})));
        }
        ("POST", ["messages"]) => {
            Command::Prompt(request.json::<Message>(stream).await?.into_prompt(app.about.sees_images)?)
        }
        ("POST", ["continue"]) => Command::Continue,
        ("POST", ["answer"]) => match request.json::<Decision>(stream).await? {
            Decision { question, .. } if !room.asks(&question) => {
                return Err(Fault::usage("that question is no longer open").into());
            }
            Decision { allow: true, .. } => Command::Answer(Answer::yes()),
            Decision { allow: false, .. } => Command::Answer(Answer::Revise { comment: String::new() }),
        },
        _ => return Err(Response::not_found("page")),
    };
    app.chats.carry_on(&room, command)?;
    Ok(Response::json(&json!({ "id": id })))
}
