//! `gisel lsp`: a language server for rule files, on standard input and output.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::{Value, json};

use super::failure::{Failure, Outcome};
use crate::rules::editor::{Meaning, Stretch, Workspace};

const ESCAPED_IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub fn run() -> Outcome {
    let (connection, threads) = Connection::stdio();
    let capabilities = json!({
        "textDocumentSync": 1,
        "definitionProvider": true,
        "hoverProvider": true,
        "completionProvider": { "triggerCharacters": ["%", "."] },
    });
    connection.initialize(capabilities).map_err(Failure::refused)?;
    let mut server = Server::default();
    for message in &connection.receiver {
        let replies = match message {
            Message::Request(request) if connection.handle_shutdown(&request).map_err(Failure::refused)? => break,
            Message::Request(request) => vec![server.answer(request).into()],
            Message::Notification(notification) => server.note(notification).unwrap_or_default(),
            Message::Response(_) => Vec::new(),
        };
        replies.into_iter().try_for_each(|reply| connection.sender.send(reply)).map_err(Failure::refused)?;
    }
    drop(connection);
    threads.join().map_err(Failure::refused)
}

#[derive(Default)]
struct Server {
    /// The text of each open file, by its canonical path.
    open: Vec<(PathBuf, String)>,
    /// How the editor names each of those.
    uris: Vec<(PathBuf, Value)>,
    /// The files that it shows mistakes in.
    faulty: BTreeSet<PathBuf>,
    /// The last table that could be read, so that names can be completed in a file that is no YAML for the moment.
    readable: Option<Workspace>,
    /// Where built-in files are put for the editor to show.
    copies: Option<tempfile::TempDir>,
}

impl Server {
    fn note(&mut self, Notification { method, params }: Notification) -> Option<Vec<Message>> {
        let path = path_of(&params)?;
        let text = match &*method {
            "textDocument/didOpen" => params["textDocument"]["text"].as_str(),
            "textDocument/didChange" => params["contentChanges"].as_array()?.last()?["text"].as_str(),
            "textDocument/didClose" => None,
            _ => return None,
        };
        self.open.retain(|(open, _)| *open != path);
        self.open.extend(text.map(|text| (path.clone(), text.to_owned())));
        self.uris.retain(|(known, _)| *known != path);
        self.uris.push((path.clone(), params["textDocument"]["uri"].clone()));
        Some(self.publish(&path))
    }

    /// The mistakes of the table that a file belongs to, for each file that has or had any.
    fn publish(&mut self, path: &Path) -> Vec<Message> {
        let folder = path.parent().unwrap_or(path);
        let mistakes = self.mistakes(folder, path);
        let mut paths: BTreeSet<PathBuf> = self.faulty.extract_if(.., |it| it.parent() == Some(folder)).collect();
        self.faulty.extend(mistakes.iter().map(|(path, _)| path.clone()));
        paths.extend(mistakes.iter().map(|(path, _)| path.clone()).chain([path.to_owned()]));
        let publish = |path: PathBuf| {
            let own: Vec<&Value> = mistakes.iter().filter(|it| it.0 == path).map(|it| &it.1).collect();
            Notification::new(
                "textDocument/publishDiagnostics".into(),
                json!({ "uri": self.uri(&path), "diagnostics": own }),
            )
            .into()
        };
        paths.into_iter().map(publish).collect()
    }

    /// A mistake in a file that the editor cannot show goes to the top of `fallback`.
    fn mistakes(&mut self, folder: &Path, fallback: &Path) -> Vec<(PathBuf, Value)> {
        let mistake = |path: Option<&str>, range: Value, message: &str| {
            let path = path.and_then(|path| Path::new(path).canonicalize().ok()).filter(|path| path.is_file());
            let range = if path.is_some() { range } else { range_in("", 0, 0) };
            (
                path.unwrap_or(fallback.into()),
                json!({ "range": range, "severity": 1, "source": "gisel", "message": message }),
            )
        };
        match Workspace::open(folder, &self.open) {
            Ok(workspace) => {
                let analysis = self.readable.insert(workspace).analyse();
                analysis
                    .mistakes()
                    .map(|(at, message)| mistake((!at.is_built_in).then_some(at.path), range_of(&at), message))
                    .collect()
            }
            Err(errors) => {
                let unreadable = errors.iter().map(|error| {
                    let at = json!({ "line": error.location.line.saturating_sub(1), "character": error.column.saturating_sub(1) });
                    mistake(Some(&error.location.file), json!({ "start": at, "end": at }), &error.message)
                });
                unreadable.collect()
            }
        }
    }

    fn answer(&mut self, Request { id, method, params }: Request) -> Response {
        match &*method {
            "textDocument/hover" | "textDocument/definition" | "textDocument/completion" => {
                Response::new_ok(id, self.look_up(&method, &params))
            }
            _ => Response::new_err(id, ErrorCode::MethodNotFound as i32, format!("`{method}` is not supported")),
        }
    }

    fn look_up(&mut self, method: &str, params: &Value) -> Option<Value> {
        let path = path_of(params)?;
        let text = self.open.iter().find(|(open, _)| *open == path).map(|(_, text)| text.clone());
        let offset = offset_in(&text.or_else(|| fs::read_to_string(&path).ok())?, &params["position"])?;
        let workspace = Workspace::open(path.parent()?, &self.open).ok().or(self.readable.take())?;
        let analysis = workspace.analyse();
        let answer = match method {
            "textDocument/completion" => {
                let item = |it: Meaning| json!({ "label": it.name, "detail": it.detail, "documentation": it.comment });
                Some(analysis.completions(&path, offset).into_iter().map(item).collect())
            }
            "textDocument/hover" => analysis.meaning_at(&path, offset).map(|Meaning { detail, comment, .. }| {
                json!({ "contents": { "kind": "plaintext", "value": format!("{detail}\n\n{comment}").trim_end() } })
            }),
            _ => analysis.meaning_at(&path, offset).and_then(|meaning| self.location(&meaning.declared?)),
        };
        drop(analysis);
        self.readable = Some(workspace);
        answer
    }

    fn location(&mut self, at: &Stretch) -> Option<Value> {
        let mut path = PathBuf::from(at.path);
        if at.is_built_in {
            self.copies = self.copies.take().or_else(|| tempfile::tempdir().ok());
            path = self.copies.as_ref()?.path().join(path);
            fs::create_dir_all(path.parent()?).and_then(|()| fs::write(&path, at.yaml)).ok()?;
        }
        Some(json!({ "uri": self.uri(&path.canonicalize().ok()?), "range": range_of(at) }))
    }

    fn uri(&self, path: &Path) -> Value {
        let known = self.uris.iter().find(|(known, _)| known == path).map(|(_, uri)| uri.clone());
        known.unwrap_or_else(|| {
            format!("file://{}", utf8_percent_encode(&path.to_string_lossy(), ESCAPED_IN_PATH)).into()
        })
    }
}

fn path_of(params: &Value) -> Option<PathBuf> {
    let escaped =
        params["textDocument"]["uri"].as_str()?.strip_prefix(if cfg!(windows) { "file:///" } else { "file://" })?;
    Path::new(&*percent_decode_str(escaped).decode_utf8().ok()?).canonicalize().ok()
}

fn range_of(at: &Stretch) -> Value {
    range_in(at.yaml, at.range.start, at.range.end)
}

/// The protocol counts lines from 0, and characters in UTF-16.
fn range_in(text: &str, start: usize, end: usize) -> Value {
    let position = |offset: usize| {
        let line = text[..offset].rsplit('\n').next().unwrap_or_default();
        json!({ "line": text[..offset].matches('\n').count(), "character": line.encode_utf16().count() })
    };
    json!({ "start": position(start), "end": position(end) })
}

fn offset_in(text: &str, position: &Value) -> Option<usize> {
    let start: usize = text.split_inclusive('\n').take(position["line"].as_u64()? as usize).map(str::len).sum();
    let (line, mut left) = (text[start..].lines().next().unwrap_or_default(), position["character"].as_i64()?);
    let is_past = |each: char| {
        left -= each.len_utf16() as i64;
        left < 0
    };
    Some(start + line.find(is_past).unwrap_or(line.len()))
}
