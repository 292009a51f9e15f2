//! `gisel schema`: the JSON schema of a rule file, which `rules/schema.json` holds.

use serde_json::{Map, Value, json};
use strum::{EnumMessage, IntoEnumIterator};

use super::failure::Outcome;
use super::output;
use crate::rules::editor::{FORMAT, Holds, Section};

pub fn run() -> Outcome {
    let sections: Map<String, Value> =
        Section::iter().map(|section| (<&str>::from(section).into(), describe(section))).collect();
    let scalar = json!({ "type": ["string", "number", "boolean"] });
    let labelled = json!({ "type": "object", "maxProperties": 1, "additionalProperties": { "type": "string" } });
    let list_of = |entry: Value| json!({ "anyOf": [{ "type": "null" }, scalar, { "type": "array", "items": entry }] });
    let schema = json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "A gisel rule file",
        "type": "object",
        "additionalProperties": false,
        "properties": sections,
        "$defs": { "one": scalar, "many": list_of(scalar.clone()), "rules": list_of(json!({ "anyOf": [scalar, labelled] })) },
    });
    output::print(&format!("{schema:#}\n"))
}

fn describe(section: Section) -> Value {
    let held = match section.holds() {
        Holds::One => "#/$defs/one",
        Holds::Many => "#/$defs/many",
        Holds::Rules => "#/$defs/rules",
    };
    let description = section.get_documentation();
    match section {
        Section::Format => {
            json!({ "description": description, "type": "integer", "maximum": FORMAT.parse::<u32>().ok() })
        }
        _ if section.has_keys() => {
            json!({ "description": description, "type": ["object", "null"], "additionalProperties": { "$ref": held } })
        }
        _ => json!({ "description": description, "$ref": held }),
    }
}
