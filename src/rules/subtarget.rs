//! A table with its CPU, features and options fixed.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::eval::{Context, NoHost};
use super::names::matches;
use super::syntax::Body;
use super::table::{Listing, Unit};
use super::{Action, Decision, Query, RuleId, Stop, Table, TableError, Triple, Value};
use crate::mir::{Dialect, Flags, Module, Opcode, Type, suggestion};

/// What picks a [`Subtarget`]. Empty fields stand for the table's defaults.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct TargetOptions {
    /// As for `llc -mtriple`.
    pub triple: String,
    /// As for `llc -mcpu`.
    pub cpu: String,
    /// As for `llc -mattr`: `+a,-b`.
    pub features: String,
    /// Other `llc` flags, without their dashes, and their values.
    pub options: Vec<(String, String)>,
}

/// Why there is no such [`Subtarget`].
#[derive(Clone, Debug, thiserror::Error)]
pub enum TargetError {
    /// The table does not know a name.
    #[error("target `{target}` has no {kind} `{name}`{hint}")]
    Unknown {
        /// The table's name.
        target: String,
        /// `CPU`, `feature`, `option` or `architecture`.
        kind: &'static str,
        /// The name.
        name: String,
        /// A suggestion, if any name is close.
        hint: String,
    },
    /// The IR module was made for another machine.
    #[error("the module's data layout contradicts the triple `{triple}`: {cause}")]
    Layout {
        /// The triple.
        triple: String,
        /// What differs.
        cause: String,
    },
    /// A setting or pointer width cannot be evaluated.
    #[error(transparent)]
    Table(#[from] TableError),
}

/// The definitions that actions read. `docs/rule-language.md` describes them.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Settings {
    pub register_bits: u32,
    pub vector_true_is_all_ones: bool,
    pub prefers_sign_extension: bool,
    /// Whether the undefined lanes of a vector that is made as a scalar become zeros.
    pub clears_undefined_lanes: bool,
    pub index_type: Type,
}

/// One configuration of a target, which answers queries.
pub struct Subtarget {
    table: Arc<Table>,
    options: TargetOptions,
    triple: Triple,
    knows_platform: bool,
    /// The first data layout that was found to fit.
    fitting_layout: OnceLock<String>,
    index_bits: Vec<(u32, u32)>,
    /// The same with the features that a function's attributes ask for, by those features.
    variants: Mutex<Vec<(String, Arc<Subtarget>)>>,
    pub(super) features: Vec<bool>,
    /// The value of each definition that depends on no instruction, once it is known.
    pub(super) constants: Vec<OnceLock<Value>>,
    pointer_bits: Vec<(u32, u32)>,
    settings: Settings,
}

impl Subtarget {
    /// Turns on the features of the CPU, then those of the triple, and then applies `options.features`.
    pub fn new(table: Arc<Table>, options: &TargetOptions) -> Result<Subtarget, TargetError> {
        let mut options = options.clone();
        if let (true, Some(first)) = (options.triple.is_empty(), table.triples.first()) {
            options.triple = table.text(first.key()).to_owned();
        }
        if options.cpu.is_empty() {
            options.cpu = "generic".to_owned();
        }
        let settings = Settings {
            register_bits: 32,
            vector_true_is_all_ones: true,
            prefers_sign_extension: false,
            clears_undefined_lanes: true,
            index_type: Type::S32,
        };
        let triple = Triple::parse(&options.triple);
        let (features, knows_platform) = (choose_features(&table, &options, &triple)?, knows(&table, &triple));
        if let Some((name, _)) = options.options.iter().find(|(name, _)| table.find(&table.options, name).is_none()) {
            return Err(unknown(&table, "option", name, &table.options));
        }

        let constants = vec![OnceLock::new(); table.macros.len()];
        let mut subtarget = Subtarget {
            table: table.clone(),
            options,
            triple,
            knows_platform,
            fitting_layout: OnceLock::new(),
            index_bits: Vec::new(),
            variants: Mutex::default(),
            features,
            constants,
            pointer_bits: Vec::new(),
            settings,
        };
        for (space, unit) in &table.pointers {
            let bits = subtarget.constant(unit, width)?;
            subtarget.pointer_bits.push((*space, bits));
        }
        for (space, unit) in &table.index_widths {
            let bits = subtarget.constant(unit, width)?;
            subtarget.index_bits.push((*space, bits));
        }
        subtarget.settings = Settings {
            register_bits: subtarget.setting("registerBits", settings.register_bits, width)?,
            vector_true_is_all_ones: subtarget.setting("vectorTrueIsAllOnes", true, Value::is_true)?,
            prefers_sign_extension: subtarget.setting("prefersSignExtension", false, Value::is_true)?,
            clears_undefined_lanes: subtarget.setting("clearsUndefinedLanes", true, Value::is_true)?,
            index_type: subtarget.setting("indexType", settings.index_type, Value::ty)?,
        };
        Ok(subtarget)
    }

    /// The subtarget for one function: this one, or one with the features that the function's attributes stand for.
    pub fn for_function(self: &Arc<Self>, module: &Module, function: &str) -> Result<Arc<Subtarget>, TargetError> {
        let (table, layout) = (&self.table, module.data_layout());
        if self.fitting_layout.get().is_none_or(|known| known != layout) {
            if let Some(cause) = self.contradiction_in(layout) {
                return Err(TargetError::Layout { triple: self.options.triple.clone(), cause });
            }
            _ = self.fitting_layout.set(layout.to_owned());
        }
        let holds = |entry: &&Listing| match table.text(entry.key()).split_once('=') {
            Some((name, wanted)) => module.attribute(function, name).is_some_and(|value| value == wanted),
            None => module.attribute(function, table.text(entry.key())).is_some(),
        };
        let asked =
            table.attributes.iter().filter(holds).flat_map(|&entry| table.items(entry)).map(|it| table.text(it));
        let missing = asked.filter(|name| self.has_feature(name.trim_start_matches('-')) == name.starts_with('-'));
        let switches = missing.collect::<Vec<_>>().join(",");
        if switches.is_empty() {
            return Ok(self.clone());
        }
        let mut variants = self.variants.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, variant)) = variants.iter().find(|(known, _)| *known == switches) {
            return Ok(variant.clone());
        }
        let features = [&*self.options.features, &switches].join(",");
        let variant = Arc::new(Subtarget::new(table.clone(), &TargetOptions { features, ..self.options.clone() })?);
        variants.push((switches, variant.clone()));
        Ok(variant)
    }

    /// What its triple says.
    pub fn triple(&self) -> &Triple {
        &self.triple
    }

    /// The same for a rule, which may rely only on a platform that the table lists.
    pub(super) fn platform(&self) -> Result<&Triple, Stop> {
        let refusal = || format!("that depends on the platform, and the table does not know `{}`", self.options.triple);
        self.knows_platform.then_some(&self.triple).ok_or_else(|| Stop::Refuse(refusal()))
    }

    /// The table.
    pub fn table(&self) -> &Arc<Table> {
        &self.table
    }

    /// The triple, CPU, features and options that it was made from, with defaults filled in.
    pub fn options(&self) -> &TargetOptions {
        &self.options
    }

    /// The settings that actions read.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Whether a feature is on.
    pub fn has_feature(&self, name: &str) -> bool {
        self.table.feature_named(name).is_some_and(|feature| self.features[feature])
    }

    /// The value of an `llc` flag that the table lists under `options`.
    pub fn option(&self, name: &str) -> Option<&str> {
        let given = self.options.options.iter().rev().find(|(given, _)| given == name).map(|(_, value)| value.as_str());
        let default = || self.table.find(&self.table.options, name).map(|entry| self.table.items(entry).next());
        given.or_else(|| Some(default()?.map_or("", |value| self.table.text(value))))
    }

    /// The type of a pointer into an address space.
    pub fn pointer(&self, address_space: u32) -> Type {
        Type::pointer(address_space, self.pointer_bits(address_space))
    }

    /// How many of a pointer's low bits an offset moves.
    pub fn index_bits(&self, address_space: u32) -> u32 {
        let stated = self.index_bits.iter().find(|&&(known, _)| known == address_space);
        stated.map_or_else(|| self.pointer_bits(address_space), |&(_, bits)| bits)
    }

    /// The first rule that matches a query.
    pub fn decide(&self, query: &Query) -> Decision {
        self.decide_after(query, 0)
    }

    /// The first rule that matches a query, after `skipped` rules.
    pub fn decide_after(&self, query: &Query, skipped: usize) -> Decision {
        Context::new(self, query).decide(skipped)
    }

    /// What one rule says to a query: `None` if it does not match.
    pub fn try_rule(&self, rule: RuleId, query: &Query) -> Option<Action> {
        Context::new(self, query).try_rule(rule)
    }

    /// The call that `lower()` stands for, if the table has one.
    pub fn lowering(&self, opcode: Opcode) -> Option<RuleId> {
        self.table.lowerings.get(&opcode).copied()
    }

    /// The call that `libcall()` stands for, if the table has one.
    pub fn libcall(&self, opcode: Opcode) -> Option<RuleId> {
        self.table.libcalls.get(&opcode).copied()
    }

    fn setting<T>(&self, name: &str, default: T, read: fn(&Value) -> Result<T, Stop>) -> Result<T, TableError> {
        self.table.macro_named(name).map_or(Ok(default), |id| self.constant(&self.table.macros[id], read))
    }

    /// Evaluates what depends on no instruction.
    fn constant<T>(&self, unit: &Unit, read: fn(&Value) -> Result<T, Stop>) -> Result<T, TableError> {
        let query = Query::new(Opcode::TARGET, &[]);
        if !matches!(self.table.code(unit).map_err(Clone::clone)?.body, Body::Expression(_)) {
            return Err(self.table.error(unit.body, "a setting belongs under `define`"));
        }
        let value = Context::new(self, &query).run(&mut NoHost, unit).and_then(|value| read(&value));
        value.map_err(|stop| stop.into_error(self.table.location(unit.body)))
    }
}

impl Dialect for Subtarget {
    fn pointer_bits(&self, address_space: u32) -> u32 {
        let bits = |space| self.pointer_bits.iter().find(|&&(known, _)| known == space).map(|&(_, bits)| bits);
        bits(address_space).or_else(|| bits(0)).unwrap_or(64)
    }

    fn target_flags(&self, opcode_name: &str) -> Flags {
        self.table.instruction_flags(opcode_name)
    }

    fn has_generic_opcode(&self, name: &str) -> bool {
        self.table.declares_instruction(name)
    }
}

fn width(value: &Value) -> Result<u32, Stop> {
    value.count().ok().filter(|bits| (8..=1024).contains(bits)).ok_or_else(|| value.expected("a width from 8 to 1024"))
}

fn knows(table: &Table, triple: &Triple) -> bool {
    let lists_it = |entry: &Listing| {
        table.text(entry.key()).split(',').any(|os| os.trim() == <&str>::from(triple.os))
            && table.items(*entry).any(|environment| table.text(environment) == <&str>::from(triple.environment))
    };
    table.platforms.is_empty() || triple.has_usual_format() && table.platforms.iter().any(lists_it)
}

fn choose_features(table: &Table, options: &TargetOptions, triple: &Triple) -> Result<Vec<bool>, TargetError> {
    let mut features = Features { table, on: vec![false; table.features.len()] };
    match table.find(&table.cpus, &options.cpu) {
        Some(cpu) => features.take(cpu, &mut Vec::new()),
        None if options.cpu == "generic" => {}
        None => return Err(unknown(table, "CPU", &options.cpu, &table.cpus)),
    }
    let mut is_served = table.triples.is_empty();
    for &entry in table.triples.iter().filter(|entry| triple_matches(table.text(entry.key()), triple)) {
        features.take(entry, &mut Vec::new());
        is_served = true;
    }
    if !is_served {
        return Err(unknown(
            table,
            "architecture",
            options.triple.split('-').next().unwrap_or_default(),
            &table.triples,
        ));
    }
    for switch in options.features.split(',').map(str::trim).filter(|switch| !switch.is_empty()) {
        let name = switch.strip_prefix(['+', '-']).unwrap_or(switch);
        let feature = table.feature_named(name).ok_or_else(|| unknown(table, "feature", name, &table.features))?;
        if switch.starts_with('-') { features.clear(feature) } else { features.set(feature, true, &mut Vec::new()) }
    }
    Ok(features.on)
}

/// Whether a pattern matches the whole triple, or all of it up to some dash.
pub(super) fn triple_matches(pattern: &str, triple: &Triple) -> bool {
    let triple = triple.to_string();
    triple.match_indices('-').map(|(end, _)| &triple[..end]).chain([&*triple]).any(|start| matches(pattern, start))
}

fn unknown(table: &Table, kind: &'static str, name: &str, known: &[Listing]) -> TargetError {
    let hint = suggestion(name, known.iter().map(|entry| table.text(entry.key())));
    TargetError::Unknown { target: table.name.clone(), kind, name: name.to_owned(), hint }
}

struct Features<'a> {
    table: &'a Table,
    on: Vec<bool>,
}

impl Features<'_> {
    /// Applies the members of a CPU, triple or feature. `seen` holds the entries applied so far, so that cycles end.
    fn take(&mut self, listing: Listing, seen: &mut Vec<(u32, u32)>) {
        let identity = (listing.file, listing.entry.key.start);
        if listing.entry.item_count == 0 || seen.contains(&identity) {
            return;
        }
        seen.push(identity);
        for member in self.table.items(listing).map(|member| self.table.text(member)) {
            let name = member.trim_start_matches('-');
            if let Some(feature) = self.table.feature_named(name) {
                self.set(feature, name == member, seen);
            } else if let Some(cpu) = self.table.find(&self.table.cpus, name) {
                self.take(cpu, seen);
            }
        }
    }

    /// Turns off a feature, and each that implies it.
    fn clear(&mut self, feature: usize) {
        let (table, mut pending) = (self.table, vec![feature]);
        while let Some(feature) = pending.pop() {
            if std::mem::take(&mut self.on[feature]) {
                let name = table.text(table.features[feature].key());
                let implies = |&other: &usize| table.items(table.features[other]).any(|it| table.text(it) == name);
                pending.extend((0..self.on.len()).filter(|&other| self.on[other]).filter(implies));
            }
        }
    }

    fn set(&mut self, feature: usize, on: bool, seen: &mut Vec<(u32, u32)>) {
        self.on[feature] = on;
        if on {
            self.take(self.table.features[feature], seen);
        }
    }
}
