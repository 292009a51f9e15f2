//! `gisel lsp`, as an editor talks to it.

use std::io::BufReader;
use std::process::{Child, ChildStdout, Command, Stdio};

use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

const TABLE: &str = "format: 2
extends: [generic]
define:
  # Größer than a word.
  isWide(t): bits(t) > registerBits
opcodes:
  G_ADD:
    - lowerIf(isWide(0))
";

struct Editor {
    server: Child,
    output: BufReader<ChildStdout>,
    uri: String,
}

impl Editor {
    fn send(&mut self, message: Message) {
        message.write(self.server.stdin.as_mut().unwrap()).unwrap();
    }

    fn receive(&mut self) -> Value {
        serde_json::to_value(Message::read(&mut self.output).unwrap().unwrap()).unwrap()
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(Request::new(1.into(), method.into(), params).into());
        self.receive()["result"].take()
    }

    fn ask_at(&mut self, what: &str, line: u32, character: u32) -> Value {
        let params =
            json!({ "textDocument": { "uri": self.uri }, "position": { "line": line, "character": character } });
        self.ask(&format!("textDocument/{what}"), params)
    }

    /// Gives the mistakes.
    fn type_in(&mut self, text: &str) -> Value {
        let params = json!({ "textDocument": { "uri": self.uri }, "contentChanges": [{ "text": text }] });
        self.send(Notification::new("textDocument/didChange".into(), params).into());
        let mut published = self.receive();
        assert_eq!(published["params"]["uri"], self.uri);
        published["params"]["diagnostics"].take()
    }
}

#[test]
fn a_session() {
    let folder = tempfile::Builder::new().prefix("two words").tempdir().unwrap();
    std::fs::write(folder.path().join("rules.yaml"), "").unwrap();
    let uri = format!("file://{}/rules.yaml", folder.path().display()).replace(' ', "%20");
    let mut server = Command::new(env!("CARGO_BIN_EXE_gisel"))
        .arg("lsp")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut editor = Editor { output: BufReader::new(server.stdout.take().unwrap()), server, uri };
    assert_eq!(editor.ask("initialize", json!({ "capabilities": {} }))["capabilities"]["hoverProvider"], true);
    editor.send(Notification::new("initialized".into(), json!({})).into());

    let mistakes = editor.type_in(&TABLE.replace("isWide(0)", "isWide(\"é\") or isWide(true)"));
    assert_eq!(
        mistakes[1]["range"],
        json!({ "start": { "line": 7, "character": 36 }, "end": { "line": 7, "character": 40 } })
    );
    assert_eq!(mistakes[1]["message"], "expected `index | type | register`, found `bool`");
    assert_eq!(editor.type_in(TABLE), json!([]));

    assert_eq!(
        editor.ask_at("hover", 7, 16)["contents"]["value"],
        "isWide(t index | type | register): bool\n\nGrößer than a word."
    );
    assert_eq!(editor.ask_at("hover", 4, 18)["contents"]["value"], "t index | type | register");
    let own = editor.ask_at("definition", 7, 16);
    assert_eq!((&own["uri"], &own["range"]["start"]), (&json!(editor.uri), &json!({ "line": 4, "character": 2 })));
    let inherited = editor.ask_at("definition", 4, 25)["uri"].as_str().unwrap().replace("file://", "");
    assert!(std::fs::read_to_string(inherited).unwrap().contains("export registerBits"));

    assert_eq!(editor.type_in(&TABLE.replace("- lowerIf", "- [lowerIf")).as_array().unwrap().len(), 1);
    let offered = editor.ask_at("completion", 7, 16);
    let is_offered = |name| offered.as_array().unwrap().iter().any(|item| item["label"] == name);
    assert_eq!(
        ["isWide", "minScalar", "legalFor", "bits", "G_ADD", "countOnes"].map(is_offered),
        [true, true, true, true, true, false]
    );

    editor.ask("shutdown", Value::Null);
    editor.send(Notification::new("exit".into(), Value::Null).into());
    assert!(editor.server.wait().unwrap().success());
}
